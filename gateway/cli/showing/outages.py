"""What a bot does about a model that is out, in the user's words."""

from gateway.cli.invocation import Invocation
from gateway.cli.showing import pauses
from gateway.cli.terminal.output import when
from harness.bots.records import Bot, Outage, OutageCause
from harness.overview.records import BotDay

_CAUSES = {
    OutageCause.SILENT: "silent",
    OutageCause.UNREACHABLE: "down",
    OutageCause.RATE_LIMITED: "rate-limited",
    OutageCause.NO_CREDIT: "out of credit",
    OutageCause.UNUSABLE: "unusable",
}


def state(bot: Bot | BotDay) -> str:
    """For a table."""
    if (outage := bot.outage) is None:
        return pauses.state(bot.paused)
    why = f"{outage.model} is {_CAUSES[outage.cause]}"
    if outage.fallback:
        return f"on the fallback {outage.fallback}: {why}"
    until = f" until {when(outage.retry_at)}" if outage.retry_at else ""
    return f"waiting on an outage{until}: {why}"


def advice(cli: Invocation, bot: Bot, outage: Outage) -> str:
    why = f"{outage.model} has been {_CAUSES[outage.cause]} since {when(outage.since)}."
    if outage.fallback:
        after = f" after {when(outage.retry_at)}" if outage.retry_at else ""
        return f"On the fallback {outage.fallback}: {why} It is tried with the next call{after}."
    if outage.calling:
        return f"Waiting on an outage: {why} A call to it is under way."
    resume = cli.command("bot", "resume", bot.name)
    if outage.retry_at:
        until = when(outage.retry_at)
        return f"Waiting on an outage until {until}: {why} To try now, run `{resume}`."
    return f"Waiting on an outage: {why} It has stopped trying; write again, or run `{resume}`."
