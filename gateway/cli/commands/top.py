import sys
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Annotated

import trio
import typer

from actors.kernel.snapshot import Snapshot, State
from gateway.cli.invocation import Invocation
from gateway.cli.registry import Commands
from gateway.cli.showing.names import Names
from gateway.cli.terminal.output import counted, excerpt, open_console, print_json, printable
from gateway.cli.topics import Topic
from gateway.client import Client
from harness.assignments.records import Scope
from harness.audiences.records import Audience

if TYPE_CHECKING:
    from rich.tree import Tree

commands = Commands(topic=Topic.WATCHING)

_REFRESH_SECONDS = 0.5
_STYLES = {State.BUSY: "green", State.BACKING_OFF: "yellow", State.PARKED: "red"}


@commands.add("top")
async def top(
    cli: Invocation,
    client: Client,
    once: Annotated[bool, typer.Option("--once", help="Print it once, as in a pipe.")] = False,
) -> None:
    """Watch the live actor tree. Bots at rest are not in it."""
    if cli.json:
        print_json(await client.call("host.actors", Snapshot))
    elif once or not sys.stdout.isatty():
        open_console().print(await _look(client))
    else:
        await _watch(client)


async def _watch(client: Client) -> None:
    from rich.console import Group
    from rich.live import Live
    from rich.text import Text

    hint = Text("Bots at rest are not shown. Ctrl-C leaves.\n", "dim")
    with Live(console=open_console(), screen=True, auto_refresh=False) as live:
        while True:
            live.update(Group(hint, await _look(client)), refresh=True)
            await trio.sleep(_REFRESH_SECONDS)


async def _look(client: Client) -> "Tree":
    root = await client.call("host.actors", Snapshot)
    # In recovery mode the tree matters most, and no name can be read.
    return _tree(root, {} if (await client.status()).problem else await _titles(client, root))


async def _titles(client: Client, root: Snapshot) -> dict[str, str]:
    """What to show for each id."""
    current = (await client.assignments(scope=Scope.CURRENT, limit=200)).assignments
    names = await Names.load(client, root, current)
    titles = {bot_id: bot.name for bot_id, bot in names.bots.items()}
    for actor in _all(root):
        if actor.name.startswith("audience "):
            subject = actor.name.removeprefix("audience ")
            audience = Audience.parse(subject)
            titles[subject] = f"{audience.audience_id} ({names.bot_for(*audience)})"
    for each in current:
        owner = names.bot_for(each.bot_id, each.audience_id)
        titles[each.assignment_id] = f"{each.assignment_id} ({owner}: {excerpt(each.purpose, 40)})"
    return titles


def _all(actor: Snapshot) -> Iterator[Snapshot]:
    yield actor
    for child in actor.children:
        yield from _all(child)


def _tree(actor: Snapshot, titles: Mapping[str, str]) -> "Tree":
    from rich.text import Text
    from rich.tree import Tree

    label = Text(printable(" ".join(titles.get(word, word) for word in actor.name.split())))
    label.append(f"  {actor.state}", _STYLES.get(actor.state, "dim"))
    if actor.mailbox_depth:
        label.append(f"  {actor.mailbox_depth} queued")
    if actor.restarts:
        label.append(f"  {counted(actor.restarts, 'restart')}", "yellow")
    if actor.last_error:
        label.append(f"  {printable(excerpt(actor.last_error, 100))}", "red")
    tree = Tree(label, guide_style="dim")
    tree.children = [_tree(child, titles) for child in actor.children]
    return tree
