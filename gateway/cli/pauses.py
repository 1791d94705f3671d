"""Why a bot is paused, in the user's words, and what ends the pause."""

from gateway.cli.invocation import Invocation
from harness.bots.records import Bot, Pause

_REASONS = {
    Pause.MODEL_UNAVAILABLE: "its model is unavailable",
    Pause.CONTEXT_FULL: "the conversation is too long for its model",
    Pause.CRASHED: "it keeps running into an internal error",
}


def reason(pause: Pause) -> str:
    return _REASONS.get(pause, pause.replace("-", " "))


def advice(cli: Invocation, bot: Bot, pause: Pause) -> str:
    match pause:
        case Pause.MODEL_UNAVAILABLE:
            cure = cli.command("model", "update", bot.model)
        case Pause.CONTEXT_FULL:
            cure = cli.command("bot", "reset", bot.name)
        case _:
            cure = cli.command("bot", "resume", bot.name)
    return f"{bot.name} is paused: {reason(pause)}. Your messages are kept; run `{cure}`."
