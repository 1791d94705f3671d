from dataclasses import dataclass
from datetime import datetime
from typing import Annotated

import typer

from gateway.cli.invocation import Invocation
from gateway.cli.registry import BotName, Commands, OnlyBot
from gateway.cli.showing.names import Names
from gateway.cli.terminal import durations
from gateway.cli.terminal.output import Table, excerpt, listed
from gateway.cli.topics import Topic
from gateway.client import Client
from gateway.protocol import Done
from harness import times
from harness.audiences.records import HOME
from harness.errors import Refusal
from harness.ids import name_key
from harness.schedules.records import Schedule, ScheduleList

commands = Commands("schedule", "Wake a bot at set times.", topic=Topic.BOTS)


@dataclass(frozen=True)
class When:
    in_seconds: Annotated[
        float | None,
        typer.Option(
            "--in",
            parser=durations.parse,
            metavar="DURATION",
            help="Once, after 90s, 2h, 2w or '20 minutes'.",
        ),
    ] = None
    at: Annotated[
        str | None,
        typer.Option(metavar="TIME", help="Once, at 18:00, 'friday 9am' or 2027-03-14T09:30."),
    ] = None
    every_seconds: Annotated[
        float | None,
        typer.Option(
            "--every",
            parser=durations.parse,
            metavar="DURATION",
            help="Again and again; --in or --at then sets the first time.",
        ),
    ] = None
    cron: Annotated[
        str | None,
        typer.Option(metavar="FIELDS", help="By five cron fields, like '0 9 * * 1-5', or @daily."),
    ] = None
    time_zone: Annotated[
        str | None,
        typer.Option(
            "--zone", metavar="ZONE", help="Like Europe/Berlin or UTC+8; by default the profile's."
        ),
    ] = None


@dataclass(frozen=True)
class WhichSchedule:
    schedule: Annotated[str, typer.Argument(metavar="SCHEDULE", help="Its name or id.")]
    bot: OnlyBot = None

    async def find(self, client: Client) -> Schedule:
        found = [
            each
            for each in await client.schedules(self.bot)
            if name_key(self.schedule) in (each.schedule_id, name_key(each.name))
        ]
        if not found:
            raise Refusal(
                "not-found",
                f"There is no schedule {self.schedule!r}. See `botharness schedule list`.",
            )
        if len(found) > 1:
            names = await Names.load(client, found)
            choices = listed(f"{each.schedule_id} ({_who(names, each)})" for each in found)
            raise Refusal(
                "ambiguous-schedule", f"Several have that name. Add --bot, or use an id: {choices}."
            )
        return found[0]


# The host names its own params when they do not fit together.
_OPTIONS = {
    "`at`": "--at",
    "`in_seconds`": "--in",
    "`every_seconds`": "--every",
    "`cron`": "--cron",
}


@commands.add("add")
async def add(
    cli: Invocation,
    client: Client,
    bot: BotName,
    text: Annotated[str, typer.Argument(metavar="TEXT", help="What it is to do each time.")],
    when: When,
    name: Annotated[str | None, typer.Option(help="Using a name again replaces that one.")] = None,
    channel: Annotated[
        str | None, typer.Option(metavar="GROUP", help="Where it answers; by default its DM.")
    ] = None,
) -> None:
    """Wake a bot once, at an interval, or by cron."""
    what = {"bot_id": bot, "text": text, "name": name, "channel_id": channel}
    try:
        schedule = await client.call("schedule.create", Schedule, **what, **vars(when))
    except Refusal as refusal:
        for param, option in _OPTIONS.items():
            refusal.message = refusal.message.replace(param, option)
        raise
    cli.show(schedule, f"Added {schedule.name} ({_recurrence(schedule)}). {_outlook(schedule)}")


@commands.add("list")
async def list_(cli: Invocation, client: Client, bot: OnlyBot = None) -> None:
    """List the schedules, yours and the bots' own, soonest first."""
    schedules = await client.schedules(bot)
    names = await Names.load(client, schedules)
    rows = [
        (
            each.name,
            _who(names, each),
            _recurrence(each),
            _next(each) or ("paused" if each.paused else "done" if each.has_run else "missed"),
            each.fired,
            excerpt(each.text),
        )
        for each in schedules
    ]
    headers = ["Name", "Bot", "When", "Next", "Fired", "Text"]
    cli.show(ScheduleList(schedules), Table(rows, headers, "There are no schedules."))


@commands.add("edit")
async def edit(
    cli: Invocation,
    client: Client,
    which: WhichSchedule,
    text: Annotated[str | None, typer.Option(help="What the bot is to do.")] = None,
    when: Annotated[
        str | None, typer.Option(help="As `18:00`, `every day 9:00`, `every 2 hours` or cron.")
    ] = None,
    name: Annotated[str | None, typer.Option(help="A new name.")] = None,
) -> None:
    """Change a schedule's text, time or name."""
    schedule_id = (await which.find(client)).schedule_id
    schedule = await client.call(
        "schedule.update", Schedule, schedule_id=schedule_id, text=text, at=when, name=name
    )
    outlook = "It is paused." if schedule.paused else _outlook(schedule)
    cli.show(schedule, f"Changed {schedule.name}. {outlook}")


@commands.add("pause")
async def pause(cli: Invocation, client: Client, which: WhichSchedule) -> None:
    """Hold a schedule. The times that pass meanwhile are not made up for."""
    schedule = await _set_paused(client, which, paused=True)
    cli.show(schedule, f"Paused {schedule.name}.")


@commands.add("resume")
async def resume(cli: Invocation, client: Client, which: WhichSchedule) -> None:
    """Let a paused schedule fire again."""
    schedule = await _set_paused(client, which, paused=False)
    cli.show(schedule, f"Resumed {schedule.name}. {_outlook(schedule)}")


@commands.add("delete")
async def delete(cli: Invocation, client: Client, which: WhichSchedule) -> None:
    """Delete a schedule, whoever set it."""
    schedule = await which.find(client)
    done = await client.call("schedule.delete", Done, schedule_id=schedule.schedule_id)
    cli.show(done, f"Deleted {schedule.name}.")


async def _set_paused(client: Client, which: WhichSchedule, *, paused: bool) -> Schedule:
    schedule_id = (await which.find(client)).schedule_id
    return await client.call("schedule.pause", Schedule, schedule_id=schedule_id, paused=paused)


def _who(names: Names, schedule: Schedule) -> str:
    bot = names.bots[schedule.bot_id]
    if schedule.channel_id == bot.dm_channel_id or schedule.audience_id != HOME:
        return names.bot_for(bot.bot_id, schedule.audience_id)
    return f"{bot.name} in {names.channel(schedule.channel_id)}"


def _recurrence(schedule: Schedule) -> str:
    if schedule.every_seconds:
        return f"every {durations.describe(schedule.every_seconds)}"
    return schedule.cron or "once"


def _next(schedule: Schedule) -> str | None:
    if schedule.next_at is None:
        return None
    moment = datetime.fromtimestamp(schedule.next_at, times.zone(schedule.time_zone))
    return f"{moment:%a %Y-%m-%d %H:%M:%S}".removesuffix(":00") + f" {schedule.time_zone}"


def _outlook(schedule: Schedule) -> str:
    moment = _next(schedule)
    return f"It fires next on {moment}." if moment else "Its time has passed, so it will not fire."
