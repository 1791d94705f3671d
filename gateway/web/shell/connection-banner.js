import { component, fill, h } from "../core/dom.js";
import { t } from "../core/language.js";
import { link, on } from "../core/rpc.js";

// A restart is over before it is worth a word.
const GRACE_MS = 700;

export const connectionBanner = component("connection-banner", (self, life) => {
  self.role = "status";
  let timer = 0;
  on(life, "writes.paused", ({ paused }) => {
    const text = t(
      "A purge is waiting for the disk. What you send waits until it is done.",
      "清除操作正在等待磁盘。你发送的内容会等到完成后再处理。",
    );
    clearTimeout(timer);
    if (paused) timer = setTimeout(() => fill(self, h("p", {}, text)), GRACE_MS);
    else fill(self);
  });
  link.watch(life, (state) => {
    clearTimeout(timer);
    const command = h("code", {}, "botharness open");
    if (state === "online") fill(self);
    else if (state === "signed-out") {
      fill(self, h("p", {}, t("You are signed out. Run ", "你已退出登录。请运行 "), command));
    } else {
      const text = t("The host cannot be reached. Reconnecting…", "暂时连不上主机，正在重新连接…");
      timer = setTimeout(() => fill(self, h("p", {}, text)), GRACE_MS);
    }
  });
});
