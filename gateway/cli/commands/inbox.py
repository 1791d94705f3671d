from collections.abc import Iterator
from typing import Annotated

import typer

from gateway.cli.invocation import Invocation
from gateway.cli.registry import Commands, Cursor, Limit, OnlyBot, OnlyChannel
from gateway.cli.showing import audiences, pauses
from gateway.cli.showing.names import Names
from gateway.cli.terminal.asking import STDIN, read_text
from gateway.cli.terminal.output import counted, excerpt, when
from gateway.cli.topics import Topic
from gateway.client import Client
from gateway.protocol import Done
from harness.audiences.records import Access
from harness.human_inbox.records import Category, Counts, HumanItem

commands = Commands(
    "inbox", "See what needs you, and deal with it.", lists_by_default=True, topic=Topic.MESSAGES
)

_CHARACTERS = 300
_TAKE_TEXT = ("answer", "reply")
_EMPTY = {
    Category.ACTION: "Nothing needs your action.",
    Category.MENTIONS: "No bot has mentioned or answered you in a group.",
    Category.UNREAD: "Nothing is unread.",
    Category.INFORMATION: "No Assignment has finished since you last cleared these.",
    Category.HANDLED: "You have not dealt with any item yet.",
}
_OUTCOMES = {
    "allow": "Allowed.",
    "allow-exact": "Allowed, and so is this very input from now on.",
    "allow-broad": "Allowed, and so is any such call from now on.",
    "deny": "Denied.",
    "grant": "Granted. Its earlier messages were not kept.",
    "conversation-request decline": "Declined. That conversation will not ask again.",
    "account-stopped retry": "It is connecting again.",
    "arrived": "It counts as sent.",
    "send-again": "It is queued again.",
    "abandon": "It will not be sent.",
    "continue": "The bots go on, with their limits counted afresh.",
    "dismiss": "Dismissed.",
    "retry": "The bot will try it again.",
    "drop": "Dropped. The bot will not try it again.",
    "accept": "The bot is now in the group.",
    "decline": "Declined. The bot is told.",
    "answer": "Your answer is sent.",
    "reply": "Your reply is sent.",
    "read": "Marked read.",
    "resume": "The bot is going on with whatever was waiting.",
}


@commands.add("list")
async def list_(
    cli: Invocation,
    client: Client,
    category: Annotated[
        Category, typer.Argument(metavar="CATEGORY", help="What to show.")
    ] = Category.ACTION,
    bot: OnlyBot = None,
    channel: OnlyChannel = None,
    limit: Limit = 20,
    cursor: Cursor = None,
) -> None:
    """Show action, mentions, unread, information or handled items.

    Each comes with the command for each choice. The word `list` may be left out.
    """
    page = await client.human_inbox(category, bot=bot, channel=channel, limit=limit, cursor=cursor)
    names = await Names.load(client, page)
    paragraphs = ["\n  ".join(_lines(cli, names, item)) for item in page.items] or [
        _EMPTY[category]
    ]
    if page.cursor:
        paragraphs.append(f"For more, add --cursor={page.cursor}")
    if category is Category.ACTION:
        counts = await client.call("human_inbox.counts", Counts)
        if counts.unread:
            unread = counted(counts.unread, "unread message")
            paragraphs.append(f"You have {unread}: {cli.command('inbox', 'unread')}")
    cli.show(page, "\n\n".join(paragraphs))


@commands.add("act")
async def act(
    cli: Invocation,
    client: Client,
    item: Annotated[str, typer.Argument(metavar="ITEM", help="Its id, as `inbox` shows it.")],
    action: Annotated[str, typer.Argument(metavar="ACTION", help="One of its choices.")],
    text: Annotated[
        str | None,
        typer.Argument(
            metavar="TEXT", help="For answer and reply; - for stdin. For grant, the access."
        ),
    ] = None,
) -> None:
    """Deal with one item."""
    await client.act(item, action, read_text(STDIN).removesuffix("\n") if text == "-" else text)
    cli.show(
        Done(),
        _OUTCOMES.get(f"{item.partition(':')[0]} {action}") or _OUTCOMES.get(action, "Done."),
    )


@commands.add("read-all")
async def read_all(cli: Invocation, client: Client) -> None:
    """Mark every Channel read, and clear what is only for information."""
    done = await client.call("human_inbox.mark_all_read", Done)
    cli.show(done, "All is marked read. What needs your action stays.")


def _lines(cli: Invocation, names: Names, item: HumanItem) -> Iterator[str]:
    """What a bot wrote is always quoted, so that it cannot pass for a choice."""
    facts = [when(item.at), *([f"{item.unread:,} unread"] if item.unread else [])]
    if item.channel_id and item.kind == "loop-paused":
        facts.insert(0, names.channel(item.channel_id))
    yield f"{excerpt(item.title, _CHARACTERS)} ({', '.join(facts)})"
    if item.via:
        yield audiences.on_account(item.via)
    if item.kind == "approval":
        yield from (f"> {line}" for line in item.excerpt.split("\n"))
    elif item.excerpt:
        yield f"> {excerpt(item.excerpt, _CHARACTERS)}"
    yield from (f"> - {excerpt(option, _CHARACTERS)}" for option in item.options)
    if item.answer:
        yield f"You: {excerpt(item.answer, _CHARACTERS)}"
    choices = dict(_choices(cli, names, item))
    width = max(map(len, choices), default=0)
    yield from (f"{label:{width}}  {command}" for label, command in choices.items())
    if item.kind == "conversation-request":
        yield f"For your own chat, choose home. {audiences.LEVELS}"


def _choices(cli: Invocation, names: Names, item: HumanItem) -> Iterator[tuple[str, str]]:
    if item.kind == "bot-paused" and item.bot_id:
        yield "fix", pauses.remedy(cli, names.bots[item.bot_id])
    elif item.kind == "grant-request" and item.bot_id:
        words = (names.bot(item.bot_id), item.path or "FOLDER", "--request", item.item_id)
        yield "grant", cli.command("workspace", "grant", *words)
    elif item.kind == "unpublished" and item.bot_id:
        yield "review", cli.command("memory", "publish", names.bot(item.bot_id))
    elif item.kind == "mcp-sign-in" and item.bot_id and item.subject:
        yield "sign in", cli.command("mcp", "sign-in", names.bot(item.bot_id), item.subject)
    elif item.kind == "search-request":
        yield "set up", cli.command("web-search", "set")
    elif item.kind == "secret-request" and item.bot_id and item.path:
        hosts = [word for host in item.options for word in ("--host", host)]
        yield "set", cli.command("secret", "set", names.bot(item.bot_id), item.path, *hosts)
    elif item.kind == "unread" and item.channel_id:
        yield "show", cli.command("read", names.handle(item.channel_id))
    elif item.channel_id and item.message_id:
        handle = names.handle(item.channel_id)
        yield "show", cli.command("history", handle, "--around", item.message_id)
    for action in item.actions:
        text = ["TEXT"] if action in _TAKE_TEXT else []
        yield action, cli.command("inbox", "act", item.item_id, action, *text)
        if (item.kind, action) == ("conversation-request", "grant"):
            for access in (Access.MEMBER, Access.HOME):
                yield f"as {access}", cli.command("inbox", "act", item.item_id, action, access)
