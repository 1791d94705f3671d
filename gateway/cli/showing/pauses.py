"""Why a bot is paused, in the user's words, and what ends the pause."""

from gateway.cli.invocation import Invocation
from harness.bots.records import CLOSED, Bot, Pause


def remedy(cli: Invocation, bot: Bot) -> str:
    match bot.paused:
        case Pause.ARCHIVED:
            return cli.command("bot", "unarchive", bot.name)
        case Pause.BUDGET:
            return cli.command("bot", "update", "--daily-tokens", "N", bot.name)
        case Pause.MODEL_UNAVAILABLE:
            return cli.command("model", "update", bot.model)
        case Pause.CONTEXT_FULL:
            return cli.command("bot", "reset", bot.name)
        case Pause.RESTORED:
            return cli.command("backup", "activate", bot.name)
        case _:
            return cli.command("bot", "resume", bot.name)


def advice(cli: Invocation, bot: Bot, pause: Pause) -> str:
    if pause is Pause.DELETED:
        return f"{bot.name} is deleted."
    if pause is Pause.ARCHIVED:
        return f"{bot.name} is archived. To bring it back, run `{remedy(cli, bot)}`."
    step = "wait for midnight, or run" if pause is Pause.BUDGET else "run"
    command = remedy(cli, bot)
    return f"{bot.name} is paused: {pause.reason}. Your messages are kept; {step} `{command}`."


def state(pause: Pause | None) -> str:
    if pause in CLOSED:
        return str(pause)
    return f"paused: {pause.reason}" if pause else "ready"
