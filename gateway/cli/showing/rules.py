"""Attention rules, in the user's words."""

from gateway.cli.terminal import durations
from gateway.cli.terminal.output import counted
from harness.attention.records import Delivery, Editor, Mode, Rule, RuleEdit

_EFFECTS = {
    Mode.ALL: "each one wakes it",
    Mode.MENTIONS: "only a mention wakes it, and brings the rest along",
    Mode.SILENT: "only a mention wakes it; it sees the rest if it looks",
    Mode.CONDITIONAL: "wakes it only when there is news",
}


def effect(rule: Rule | RuleEdit) -> str:
    if rule.mode is None:
        return "back to the wider rule"
    if rule.mode is Mode.DIGEST:
        count, wait = counted(rule.count or 0, "message"), durations.describe(rule.seconds or 0)
        return f"wakes it after {count} or {wait}"
    steers = rule.mode is Mode.ALL and rule.delivery is Delivery.STEER
    return f"{_EFFECTS[rule.mode]}{', even in mid-turn' if steers else ''}"


def editor(who: Editor | None) -> str:
    return {Editor.HUMAN: "you", Editor.BOT: "the bot", None: "default"}[who]
