"""The commands under `roleplay entry`."""

from typing import Annotated

import typer

from gateway.cli.invocation import Invocation
from gateway.cli.registry import Commands, Cursor, Limit
from gateway.cli.roleplay import assets
from gateway.cli.roleplay.assets import Fields
from gateway.cli.terminal.output import Table, excerpt
from gateway.client import Client
from gateway.protocol import Done
from harness.roleplay.library.records import EntryList, LoreEntry, NumberedEntry
from harness.roleplay.lore.records import Activation

commands = Commands("entry", "Edit and try the entries of a world book.")

_Book = Annotated[str, typer.Argument(metavar="BOOK", help="Its name or id.")]
_Number = Annotated[int, typer.Argument(metavar="NUMBER", min=0, help="From `entry list`.")]


@commands.add("list")
async def list_(
    cli: Invocation,
    client: Client,
    book: _Book,
    search: Annotated[str, typer.Argument(metavar="[SEARCH]", help="Part of a key or text.")] = "",
    limit: Limit = 50,
    cursor: Cursor = None,
) -> None:
    """List a book's entries."""
    query = {"book_id": await _id(client, book), "search": search, "limit": limit, "cursor": cursor}
    page = await client.call("library.entries", EntryList, **query)
    rows = [
        (each.entry_id, _trigger(each.entry), excerpt(each.entry.title or each.entry.content))
        for each in page.entries
    ]
    cli.show(page, Table(rows, ["Number", "Keys", "Entry"], "There are none.", page.cursor))


@commands.add("show")
async def show(cli: Invocation, client: Client, book: _Book, number: _Number) -> None:
    """Show an entry's fields."""
    which = {"book_id": await _id(client, book), "entry_id": number}
    found = await client.call("library.get_entry", NumberedEntry, **which)
    cli.show(found, Table(list(assets.rows(found.entry))))


@commands.add("add")
async def add(cli: Invocation, client: Client, book: _Book, fields: Fields) -> None:
    """Add an entry, as in `add Eldoria keys=ford,river content="It floods in spring."`."""
    book_id, entry = await _id(client, book), assets.changed(LoreEntry(), fields)
    added = await client.call("library.add_entry", NumberedEntry, book_id=book_id, entry=entry)
    cli.show(added, f"Added entry {added.entry_id}.")


@commands.add("set")
async def set_(
    cli: Invocation, client: Client, book: _Book, number: _Number, fields: Fields
) -> None:
    """Change some fields of an entry."""
    which = {"book_id": await _id(client, book), "entry_id": number}
    found = await client.call("library.get_entry", NumberedEntry, **which)
    change = {"expected_revision": found.revision, "entry": assets.changed(found.entry, fields)}
    saved = await client.call("library.update_entry", NumberedEntry, **which, **change)
    cli.show(saved, f"Saved entry {number}.")


@commands.add("delete")
async def delete(cli: Invocation, client: Client, book: _Book, number: _Number) -> None:
    """Delete an entry."""
    which = {"book_id": await _id(client, book), "entry_id": number}
    cli.show(await client.call("library.delete_entry", Done, **which), f"Deleted entry {number}.")


@commands.add("try")
async def try_(
    cli: Invocation,
    client: Client,
    book: _Book,
    text: Annotated[str, typer.Argument(metavar="MESSAGE")],
    budget: Annotated[int, typer.Option(metavar="TOKENS", min=0, help="For all lore.")] = 8000,
) -> None:
    """Show which entries a message would fire, and why."""
    trial = {"book_id": await _id(client, book), "text": text, "budget": budget}
    result = await client.call("library.try_lore", Activation, **trial)
    rows: list[tuple[object, ...]] = [
        (each.entry_id, "yes", each.cause, each.key, excerpt(each.title or each.text))
        for each in sorted(result.fired, key=lambda each: each.step)
    ]
    rows += [(m.entry_id, "no", m.obstacle, m.key, excerpt(m.title)) for m in result.missed]
    cli.show(result, Table(rows, ["Number", "Fired", "Why", "Key", "Entry"], "None would fire."))


async def _id(client: Client, book: str) -> str:
    return (await assets.find(client, book, "book")).asset_id


def _trigger(entry: LoreEntry) -> str:
    if not entry.enabled:
        return "(off)"
    return "(always)" if entry.constant else excerpt(", ".join(entry.keys), 40)
