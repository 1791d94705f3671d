from typing import Annotated

import typer

from gateway.cli.invocation import Invocation
from gateway.cli.registry import BotName, Commands, Cursor, Limit
from gateway.cli.setup.persona import PersonaOptions
from gateway.cli.showing import outages, pauses, session_log, tallies
from gateway.cli.showing.names import Names
from gateway.cli.terminal.output import Table, excerpt, listed, when
from gateway.cli.topics import Topic
from gateway.client import Client
from gateway.protocol import TurnStopped
from harness.attention.records import AdmissionState
from harness.audiences.records import HOME
from harness.bot_inbox.records import InboxItem, InboxPage, Repair
from harness.bots.records import Bot, BotPage
from harness.errors import Refusal
from harness.overview.records import BotStatistics, Wakes
from harness.purge.records import BotDeleted, BotDependents, DependentKind
from harness.sessions.records import Session
from harness.settings.records import Settings

commands = Commands("bot", "Create, inspect, change and pause bots.", topic=Topic.BOTS)

_ENDS = {
    DependentKind.ASSIGNMENTS: "Assignments that stop",
    DependentKind.GROUPS: "Groups that it leaves",
    DependentKind.SCHEDULES: "Schedules that go",
    DependentKind.ACCOUNTS: "Accounts that are left with no bot",
    DependentKind.GRANTS: "Granted folders that it loses (the files stay)",
    DependentKind.MACHINES: "Machines that it loses",
    DependentKind.MCP_SERVERS: "MCP servers that go",
    DependentKind.SECRETS: "Secrets that go",
}

ModelName = Annotated[str | None, typer.Option(metavar="NAME", help="One from `model list`.")]
Description = Annotated[
    str | None, typer.Option(metavar="TEXT", help="What other bots are told of it.")
]
DailyTokens = Annotated[
    int | None,
    typer.Option(metavar="N", min=0, help="Its budget for a day. 0 follows the profile's setting."),
]


@commands.add("create")
async def create(
    cli: Invocation,
    client: Client,
    name: Annotated[str, typer.Argument(metavar="NAME")],
    persona: PersonaOptions,
    model: ModelName = None,
    description: Description = None,
    daily_tokens: DailyTokens = None,
) -> None:
    """Create a bot. With just one model, --model may be left out."""
    model = model or await only_model(cli, client)
    created = await client.create_bot(name, model, persona.read(), description, daily_tokens)
    cli.show(created, f"Created {name}. Say hello with `{cli.command('chat', name)}`.")


@commands.add("list")
async def list_(cli: Invocation, client: Client) -> None:
    """List the bots."""
    bots = await client.bots()
    rows = [
        (bot.name, bot.model, outages.state(bot), excerpt(bot.description or bot.persona))
        for bot in bots
    ]
    empty = f"There are no bots yet. Create the first with `{cli.command('init')}`."
    cli.show(BotPage(bots, None), Table(rows, ["Name", "Model", "State", "About"], empty))


@commands.add("show")
async def show(cli: Invocation, client: Client, bot: BotName) -> None:
    """Show one bot."""
    found = await client.bot(bot)
    fields = [
        ("Name", found.name),
        ("Id", found.bot_id),
        ("Model", found.model),
        ("State", _state(cli, found)),
        ("Created", when(found.created_at)),
        ("Budget", f"{found.daily_tokens:,} tokens a day" if found.daily_tokens else None),
        ("Description", found.description or None),
        ("Persona", found.persona or None),
    ]
    cli.show(found, Table(fields))


@commands.add("update")
async def update(
    cli: Invocation,
    client: Client,
    bot: BotName,
    persona: PersonaOptions,
    name: Annotated[str | None, typer.Option(help="Its new name.")] = None,
    model: ModelName = None,
    description: Description = None,
    daily_tokens: DailyTokens = None,
) -> None:
    """Change a bot's name, model, persona, description or budget."""
    texts = {"name": name, "model": model, "persona": persona.read(), "description": description}
    if {*texts.values(), daily_tokens} == {None}:
        raise Refusal(
            "invalid-params",
            "Say what to change: --name, --model, --persona, --description or --daily-tokens.",
        )
    changed = await client.update_bot(bot, daily_tokens=daily_tokens, **texts)
    advice = [pauses.advice(cli, changed, changed.paused)] if changed.paused else []
    cli.show(changed, f"Updated {changed.name}.", *advice)


@commands.add("reset")
async def reset(cli: Invocation, client: Client, bot: BotName) -> None:
    """Clear a bot's context, keeping its DM, Inbox and Assignments."""
    session = await client.call("bot.reset", Session, bot_id=bot)
    cli.show(session, f"{bot} starts afresh. Its messages, Inbox and Assignments are kept.")


@commands.add("pause")
async def pause(cli: Invocation, client: Client, bot: BotName) -> None:
    """Halt a bot and its Assignments at once. Its Inbox keeps filling."""
    paused = await client.call("bot.pause", Bot, bot_id=bot)
    remedy = pauses.remedy(cli, paused)
    cli.show(paused, f"{paused.name} is paused. Its messages are kept until you run `{remedy}`.")


@commands.add("resume")
async def resume(cli: Invocation, client: Client, bot: BotName) -> None:
    """End a pause, and retry what failed."""
    resumed = await client.call("bot.resume", Bot, bot_id=bot)
    cli.show(resumed, f"{resumed.name} is going on with whatever was waiting.")


@commands.add("archive")
async def archive(cli: Invocation, client: Client, bot: BotName) -> None:
    """Stop all of a bot's work and close its Inbox. Nothing is deleted."""
    archived = await client.call("bot.archive", Bot, bot_id=bot)
    cli.show(archived, f"{archived.name} is archived. `{pauses.remedy(cli, archived)}` undoes it.")


@commands.add("unarchive")
async def unarchive(cli: Invocation, client: Client, bot: BotName) -> None:
    """Let an archived bot take new messages."""
    back = await client.call("bot.unarchive", Bot, bot_id=bot)
    cli.show(back, f"{back.name} takes messages again. Its schedules and accounts stay paused.")


@commands.add("delete")
async def delete(
    cli: Invocation,
    client: Client,
    bot: BotName,
    memory: Annotated[bool, typer.Option("--memory", help="Also remove its Memory.")] = False,
    purge: Annotated[bool, typer.Option("--purge", help="Also its Sessions and usage.")] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False,
) -> None:
    """End a bot for good. Its messages stay, and by default so does its Memory."""
    found = await client.call("bot.get", Bot, bot_id=bot)
    warning = f"Deleting {found.name} cannot be undone. Its Memory {'goes' if memory else 'stays'}."
    if purge:
        warning += " Its Sessions, usage, scratch folders and desktop files go."
    ending = await client.call("bot.dependents", BotDependents, bot_id=found.bot_id)
    for each in ending.dependents:
        warning += f"\n{_ENDS[each.kind]}: {listed(each.names, total=each.count)}"
    cli.require_consent(warning, "Delete?", yes=yes)
    done = await client.call(
        "bot.delete", BotDeleted, bot_id=found.bot_id, memory=memory, purge=purge
    )
    kept = [f"Its Memory is in {done.memory_kept_at}."] if done.memory_kept_at else []
    cli.show(done, f"{found.name} is deleted. Its id is {done.bot_id}.", *kept)


@commands.add("stats")
async def stats(cli: Invocation, client: Client, bot: BotName) -> None:
    """Show how much a bot has done, and what woke it in the last seven days."""
    done = await client.call("bot.statistics", BotStatistics, bot_id=bot)
    wakes = await client.call("bot.wakes", Wakes, bot_id=bot)
    rows = [
        ("Messages", *tallies.cells(done.messages)),
        (
            "Tokens, partly estimated" if done.tokens_estimated else "Tokens",
            *tallies.cells(done.tokens),
        ),
        ("Memory commits", *tallies.cells(done.commits)),
        ("Assignments", "", f"{done.assignments:,}"),
    ]
    cli.show(
        {"statistics": done, "wakes": wakes},
        Table(rows, ["", *tallies.HEADERS]),
        Table(
            list(wakes.turns.items()), ["Woken by", "Turns in 7 days"], "Nothing woke it in 7 days."
        ),
    )


@commands.add("stop")
async def stop(cli: Invocation, client: Client, bot: BotName) -> None:
    """Cancel the turn that a bot is taking. Its Assignments go on."""
    stopped = await client.call("bot.stop", TurnStopped, bot_id=bot)
    cli.show(stopped, f"Stopped {bot}'s turn." if stopped.was_busy else f"{bot} was not in a turn.")


@commands.add("inbox")
async def inbox(
    cli: Invocation,
    client: Client,
    bot: BotName,
    state: Annotated[AdmissionState | None, typer.Option(help="Only items in this state.")] = None,
    limit: Limit = 20,
    cursor: Cursor = None,
) -> None:
    """List what reached a bot's Inbox, newest first."""
    page = await client.call(
        "inbox.list", InboxPage, bot_id=bot, state=state, limit=limit, cursor=cursor
    )
    names = await Names.load(client, [i.audience_id for i in page.items])
    rows = [
        (i.source_event_id, when(i.created_at), _source(names, i), i.state, excerpt(i.excerpt))
        for i in page.items
    ]
    headers = ["Item", "Time", "Source", "State", "Text"]
    cli.show(page, Table(rows, headers, "There are no such items.", page.cursor))


@commands.add("repair")
async def repair(
    cli: Invocation,
    client: Client,
    bot: BotName,
    item: Annotated[int, typer.Argument(metavar="ITEM", help="Its number in `bot inbox`.")],
    action: Annotated[Repair, typer.Argument(metavar="ACTION", help="retry or drop.")],
) -> None:
    """Retry or drop an Inbox item that a failed turn left."""
    repaired = await client.call(
        "inbox.repair", InboxItem, bot_id=bot, source_event_id=item, action=action
    )
    cli.show(repaired, f"Item {item} is {'dropped' if action is Repair.DROP else 'tried again'}.")


@commands.add("log")
async def log(
    cli: Invocation, client: Client, bot: BotName, limit: Limit = 50, cursor: Cursor = None
) -> None:
    """Show what a bot's model was told, and what it did."""
    await session_log.show(cli, client, (await client.bot(bot)).bot_id, limit, cursor)


def _source(names: Names, item: InboxItem) -> str:
    if item.audience_id == HOME:
        return item.source_class
    return f"{item.source_class} of {names.audience(item.audience_id)}"


def _state(cli: Invocation, bot: Bot) -> str:
    if bot.paused:
        return pauses.advice(cli, bot, bot.paused)
    return outages.advice(cli, bot, bot.outage) if bot.outage else "ready"


async def only_model(cli: Invocation, client: Client) -> str:
    ears = (await client.call("settings.get", Settings)).transcription_model
    names = [model.name for model in await client.models() if model.name != ears]
    if not names:
        raise Refusal("not-found", f"There is no model yet. Add one with `{cli.command('init')}`.")
    if len(names) > 1:
        raise Refusal("invalid-params", f"Give --model one of these: {', '.join(names)}.")
    return names[0]
