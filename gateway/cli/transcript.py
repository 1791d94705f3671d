"""How a message looks on a terminal."""

from collections.abc import Mapping

from rich.console import Group, RenderableType
from rich.panel import Panel
from rich.text import Text

from gateway.cli.output import excerpt, printable, when
from gateway.cli.prose import Prose
from harness.messaging.records import AuthorKind, Message


def message_block(message: Message, names: Mapping[str, str]) -> RenderableType:
    """Only headings and the frame of a Host notice have colour, so no text passes for them."""
    time, body = when(message.sent_at), Prose(message.text)
    if message.author.kind is AuthorKind.SYSTEM:
        title = Text(f"Host notice {time}")
        return Group(Panel(body, title=title, title_align="left", border_style="yellow"), "")
    if message.author.kind is AuthorKind.HUMAN:
        heading = _heading("You", "bold green", time)
    else:
        heading = _heading(names.get(message.author.id, message.author.id), "bold cyan", time)
    if message.quote:
        heading.append(f"\n> {printable(excerpt(message.quote.excerpt))}", "dim")
    return Group(heading, body, "")


def draft_block(name: str, text: str) -> RenderableType:
    return Group(_heading(name, "bold cyan", "writing…"), Prose(text), "")


def aside_block(text: str, style: str = "dim") -> RenderableType:
    """A word from the command itself."""
    return Group(Prose(text, style), "")


def _heading(name: str, style: str, detail: str) -> Text:
    return Text.assemble((printable(name), style), (f"  {detail}", "dim"))
