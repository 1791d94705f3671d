import { component, fill, h } from "../core/dom.js";
import { t } from "../core/language.js";
import { link } from "../core/rpc.js";

// A restart is over before it is worth a word.
const GRACE_MS = 700;

export const connectionBanner = component("connection-banner", (self, life) => {
  self.role = "status";
  let timer = 0;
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
