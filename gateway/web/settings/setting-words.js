/**
 * Each setting in plain words. Its type, range and default come from the host, and one that is
 * missing here is still shown, under "More", in the host's own words.
 */
/** @import { Settings } from "../protocol.js" */
import { t } from "../core/language.js";

/** @typedef {[label: string, hint: string]} Words */

/** @type {Words} */
export const INDEX_WORDS = [
  t("The index's URL", "索引地址"),
  t(
    "A JSON file that lists bots and skills. Empty means GitHub.",
    "列出 Bot 和技能的 JSON 文件。留空则使用 GitHub。",
  ),
];

/** @type {[heading: string, words: Partial<Record<keyof Settings, Words>>][]} */
export const SETTING_WORDS = [
  [
    t("You", "你"),
    {
      human_name: [t("Your name", "你的名字"), t("What bots call you.", "Bot 对你的称呼。")],
      time_zone: [
        t("Time zone", "时区"),
        t(
          "For schedules and daily budgets. Leave it empty to follow the host.",
          "用于定时任务和每日预算。留空则跟随主机。",
        ),
      ],
    },
  ],
  [
    t("Work and budgets", "工作与预算"),
    {
      assignment_limit: [
        t("Assignments at once", "同时进行的任务数"),
        t(
          "Over all bots. Lowering it stops nothing that is running.",
          "所有 Bot 合计。调低不会中止正在进行的任务。",
        ),
      ],
      daily_tokens: [
        t("Tokens a day for each bot", "每个 Bot 每天的 token 数"),
        t(
          "A bot that has spent them pauses. Its profile can give it a budget of its own. All stories together have one such budget.",
          "用完后 Bot 会暂停。可以在它的资料页单独设置预算。所有故事合用一份同样的预算。",
        ),
      ],
      transcription_model: [
        t("Model for voice notes", "语音转写模型"),
        t(
          "Add a speech-to-text model under Models without trying it, and give its name here. Without one, bots cannot hear audio.",
          "先在“模型”中添加语音转文字模型（不要勾选试用），再在此填写它的名称。未设置时，Bot 无法听取语音。",
        ),
      ],
      orchestrator_steps: [
        t("Steps for one reply", "每次回复的步数"),
        t("Model calls that a bot may make in answering.", "Bot 回复一次最多可调用模型的次数。"),
      ],
      assignment_steps: [
        t("Steps for one Assignment", "每项任务的步数"),
        t(
          "Model calls that it may make for one request.",
          "任务收到一次请求后最多可调用模型的次数。",
        ),
      ],
    },
  ],
  [
    t("Guests and members", "访客与成员"),
    {
      guest_percent: [
        t("Percent of a bot's budget for one conversation", "单个对话可用的预算百分比"),
        t(
          "Past it, that conversation waits until midnight. Yours go on.",
          "超过后，该对话会等到午夜，你的对话不受影响。",
        ),
      ],
      guests_percent: [
        t("Percent for all of them together", "所有访客与成员合计可用的百分比"),
        t("The last fifth of a budget is always kept for you.", "预算的最后五分之一始终留给你。"),
      ],
      guest_turns: [
        t("Turns an hour for one conversation", "单个对话每小时的轮数"),
        t("Further messages wait, and are answered together.", "超出的消息会等待，之后一并回复。"),
      ],
    },
  ],
  [
    t("Bots among themselves", "Bot 之间"),
    {
      hop_limit: [
        t("Longest chain of bot replies", "Bot 连续互相回复的上限"),
        t(
          "Past it, they wait until you let them go on. Mere thanks and repeats stop much sooner.",
          "超过后，它们会等你决定是否继续。只是道谢或重复时，会早得多地停下。",
        ),
      ],
      bot_wakes: [
        t("Times that bots may wake one bot", "一个 Bot 可被其他 Bot 唤醒的次数"),
        t("Counted afresh for each thing that you ask.", "你每提出一件事，都会重新计数。"),
      ],
      report_wakes: [
        t("Times that its own work may wake a bot", "Bot 可被自己的任务唤醒的次数"),
        t("Counted afresh for each thing that you ask.", "你每提出一件事，都会重新计数。"),
      ],
      channel_rate: [
        t("Bot posts a minute in a group", "群组内 Bot 每分钟的发言数"),
        t("On top of one for each member.", "在每位成员一条之外的额度。"),
      ],
      auto_accept_invites: [
        t("Invited bots join at once", "受邀的 Bot 直接加入"),
        t("Otherwise each bot decides for itself.", "关闭后，由 Bot 自己决定是否加入。"),
      ],
    },
  ],
  [
    t("Storage", "存储"),
    {
      expiry_days: [
        t("Days to keep what can be made again", "可重新生成的内容保留天数"),
        t(
          "Tools' long output, fetched pages and dropped checkpoints.",
          "工具的长输出、抓取的网页和已丢弃的检查点。",
        ),
      ],
      scratch_days: [
        t("Days to keep finished scratch folders", "已结束任务的临时文件夹保留天数"),
        t(
          "Also downloads and replaced files. They may hold results, and are then deleted without asking. 0 keeps them for ever.",
          "也包括下载的文件和被覆盖的旧文件。其中可能有工作成果，到期后会直接删除。0 表示永久保留。",
        ),
      ],
    },
  ],
  [
    t("Safety", "安全"),
    {
      approval_seconds: [
        t("Seconds to wait for your approval", "等待你批准的秒数"),
        t("After that, the request is denied.", "超时后请求会被拒绝。"),
      ],
      command_memory_mb: [
        t("Memory for one command, in MB", "单条命令可用的内存（MB）"),
        t("A command that takes more is ended.", "超出后命令会被终止。"),
      ],
      command_processes: [
        t("Processes of one command", "单条命令的进程数"),
        t("A command that runs more at once is ended.", "同时运行的进程超出后，命令会被终止。"),
      ],
      command_disk_mb: [
        t("Disk space for one command, in MB", "单条命令可写入的磁盘空间（MB）"),
        t("A command that adds more is ended.", "新增的数据超出后，命令会被终止。"),
      ],
      fetch_private_hosts: [
        t("Private addresses that bots may fetch", "允许 Bot 访问的内网地址"),
        t(
          "As host:port, with commas between. The rest of your network stays closed to fetching and to commands.",
          "格式为 主机:端口，用英文逗号分隔。其余内网地址不可抓取，命令也无法访问。",
        ),
      ],
    },
  ],
  [
    t("Marketplace", "市场"),
    {
      marketplace_index: INDEX_WORDS,
    },
  ],
];
