from typing import Annotated

import typer

from gateway.cli.invocation import Invocation
from gateway.cli.registry import BotName, Commands, Cursor, Limit
from gateway.cli.showing import audiences, session_log
from gateway.cli.terminal.output import Table, excerpt, when
from gateway.cli.topics import Topic
from gateway.client import Client
from harness.audiences.records import Access
from harness.bot_inbox.records import AudienceDetail, AudienceNotes, AudiencePage
from harness.providers.records import GrantDetail
from harness.sessions.records import Session

commands = Commands(
    "audience", "See a bot's guests and members, and set their access.", topic=Topic.PLATFORMS
)

Which = Annotated[str, typer.Argument(metavar="ID", help="One from `audience list BOT`.")]


@commands.add("list")
async def list_(
    cli: Invocation, client: Client, bot: BotName, limit: Limit = 20, cursor: Cursor = None
) -> None:
    """List the conversations that a bot keeps apart from yours, newest first."""
    page = await client.call("audience.list", AudiencePage, bot_id=bot, limit=limit, cursor=cursor)
    rows = [
        (a.audience_id, a.access, _state(a), f"{a.tokens_today:,}", a.platform, excerpt(a.name))
        for a in page.audiences
    ]
    headers = ["Id", "Access", "State", "Tokens today", "Platform", "Conversation"]
    empty = f"No guest or member has written to {bot}."
    cli.show(page, Table(rows, headers, empty, page.cursor))


@commands.add("show")
async def show(cli: Invocation, client: Client, audience: Which) -> None:
    """Show one conversation, with the notes that the bot keeps for it."""
    found = await client.call("audience.get", AudienceDetail, audience_id=audience)
    notes = await client.call("audience.notes", AudienceNotes, audience_id=audience)
    fields = [
        ("Id", found.audience_id),
        ("Bot", (await client.bot(found.bot_id)).name),
        ("Platform", found.platform),
        ("Conversation", excerpt(found.conversation_id, 200)),
        ("Name", excerpt(found.name, 200)),
        ("Access", f"{found.access}. {found.access.meaning}"),
        ("State", _state_in_full(found)),
        ("Browser profile", found.browser_profile),
        ("Opened", when(found.opened_at)),
        ("Tokens today", f"{found.tokens_today:,}"),
        ("Folder", notes.folder),
        ("Session", cli.command("audience", "log", found.audience_id)),
    ]
    quoted = [f"> {line}" for line in notes.text.splitlines()]
    heading = "Its notes:" if quoted else "It has no notes."
    cli.show({"audience": found, "notes": notes}, Table(fields), "", heading, *quoted)


@commands.add("log")
async def log(
    cli: Invocation, client: Client, audience: Which, limit: Limit = 50, cursor: Cursor = None
) -> None:
    """Show what the model was told in that conversation, and what it did."""
    found = await client.call("audience.get", AudienceDetail, audience_id=audience)
    await session_log.show(cli, client, found.session_id, limit, cursor)


@commands.add("access")
async def access(
    cli: Invocation,
    client: Client,
    audience: Which,
    level: Annotated[Access, typer.Argument(metavar="LEVEL", help=audiences.LEVELS)],
) -> None:
    """Set a conversation's access.

    Lowering it starts that conversation afresh, stops its Assignments and pauses its reminders.
    """
    found = await client.call("audience.get", AudienceDetail, audience_id=audience)
    granted = await client.call(
        "audience.set_access", GrantDetail, audience_id=audience, access=level
    )
    was = Access.HOME if found.now_home else found.access
    cli.show(granted, *map(cli.adapt, audiences.after_change(was, granted.access)))


@commands.add("reset")
async def reset(cli: Invocation, client: Client, audience: Which) -> None:
    """Stop the bot's turn in one conversation, and clear its context there."""
    session = await client.call("audience.reset", Session, audience_id=audience)
    cli.show(session, "It starts afresh. Its notes, reminders and Assignments are kept.")


def _state(audience: AudienceDetail) -> str:
    if audience.closed_at is not None:
        return "closed"
    return "now home" if audience.now_home else "waiting" if audience.held_because else "open"


def _state_in_full(audience: AudienceDetail) -> str:
    if audience.closed_at is not None:
        return f"closed ({when(audience.closed_at)}). Only its log and notes are kept."
    if audience.now_home:
        return "now home. New messages go to your own Session, and this one finishes its work."
    if audience.held_because:
        return f"waiting until midnight, because {audience.held_because}."
    return "open"
