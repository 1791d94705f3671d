"""How a message looks on a terminal."""

from rich.console import Group, RenderableType
from rich.panel import Panel
from rich.text import Text

from gateway.cli.invocation import Invocation
from gateway.cli.showing.audiences import on_account
from gateway.cli.showing.channel_view import ChannelView, file_lines
from gateway.cli.showing.names import Names
from gateway.cli.terminal.output import excerpt, listed, printable, when
from gateway.cli.terminal.wrapping import WrappedText
from harness.bot_inbox.records import Receipts, ReceiptState
from harness.messaging.records import AuthorKind, ChannelKind, Message

_RECEIPTS = {
    ReceiptState.WORKING: "being worked on by",
    ReceiptState.HANDLED: "handled by",
    ReceiptState.READ: "read by",
    ReceiptState.DELIVERED: "delivered to",
    ReceiptState.DEFERRED: "put off by",
    ReceiptState.IGNORED: "ignored by",
    ReceiptState.RETRYABLE: "kept for another try by",
    ReceiptState.NEEDS_REPAIR: "needs repair for",
}


def message_block(
    cli: Invocation, view: ChannelView, message: Message, receipts: Receipts | None = None
) -> RenderableType:
    """Only headings and the frame of a Host notice have colour, so no text passes for them.

    With `receipts` it is the full record: the message's id, and how far each bot has come with it.
    """
    names, time = view.names, when(message.sent_at)
    via = None if view.kind is ChannelKind.EXTERNAL else message.via
    mark = [WrappedText(f"[{on_account(via)}]", "yellow")] if via else []
    if message.author.kind is AuthorKind.SYSTEM:
        title, body = Text(f"Host notice {time}"), WrappedText(cli.adapt(message.text))
        framed = Group(*mark, body)
        return Group(Panel.fit(framed, title=title, title_align="left", border_style="yellow"), "")
    style = "bold green" if message.author.kind is AuthorKind.HUMAN else "bold cyan"
    detail = f"{time}  {message.message_id}" if receipts else time
    name = names.author(message.author)
    if external := message.external:
        name, style = f"{excerpt(external.sender)} on {external.platform.title()}", "bold blue"
        if message.author.kind is AuthorKind.HUMAN:
            name, style = f"You on {external.platform.title()}", "bold green"
        if external.imported:
            name = f"{excerpt(external.sender)} (imported)"
        detail += "".join(
            f"  [{excerpt(each)}]" for each in (external.revision, *external.files) if each
        )
    heading = _heading(name, style, detail)
    if targets := names.targets(message):
        heading.append(f"  {printable(listed(targets))}", "magenta")
    if quote := message.quote:
        quoted = names.author(quote.author) + " (relayed)" * quote.from_outside
        heading.append(printable(f"\n> {quoted}: {excerpt(quote.excerpt)}"), "dim")
    elif external and (copied := external.quoted) and external.answers:
        quoted = excerpt(external.answers.sender) or "Somebody"
        heading.append(printable(f"\n> {quoted}: {excerpt(copied[0])}"), "dim")
    footer = (
        [WrappedText(f"↳ {_progress(names, receipts)}", "dim")]
        if receipts and receipts.bots
        else []
    )
    files = [WrappedText(line, "dim") for line in file_lines(cli, view, message)]
    return Group(
        heading, *mark, *([WrappedText(message.text)] if message.text else []), *files, *footer, ""
    )


def draft_block(name: str, text: str) -> RenderableType:
    return Group(_heading(name, "bold cyan", "writing…"), WrappedText(text), "")


def aside_block(text: str, style: str = "dim") -> RenderableType:
    """A word from the command itself."""
    return Group(WrappedText(text, style), "")


def _heading(name: str, style: str, detail: str) -> Text:
    return Text.assemble((printable(name), style), (f"  {printable(detail)}", "dim"))


def _progress(names: Names, receipts: Receipts) -> str:
    parts = []
    for state, words in _RECEIPTS.items():
        if bots := [names.bot(bot_id) for bot_id, its in receipts.bots.items() if its is state]:
            parts.append(f"{words} {listed(sorted(bots))}")
    return " · ".join(parts)
