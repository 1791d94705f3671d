from pathlib import Path
from typing import Annotated

import msgspec
import trio
import typer

from gateway.cli.commands.bot import ModelName, only_model
from gateway.cli.invocation import Invocation
from gateway.cli.registry import Commands, Cursor, Limit, Yes
from gateway.cli.roleplay import assets, lore_entries
from gateway.cli.roleplay.assets import AssetName, Fields, KindOption
from gateway.cli.terminal.output import Table, counted, excerpt, printable
from gateway.cli.topics import Topic
from gateway.client import Client
from gateway.client.files import save, sendable_size
from harness.bots.records import CreatedBot
from harness.errors import Refusal
from harness.roleplay.library.records import (
    CONTENTS,
    Asset,
    AssetImported,
    AssetList,
    AssetsDeleted,
    Card,
    Kind,
    require_file_size,
)

commands = Commands(
    "roleplay",
    "Keep the cards, world books and other assets that stories use.",
    topic=Topic.STORIES,
)
commands.typer.add_typer(lore_entries.commands.typer)

_CardName = Annotated[str, typer.Argument(metavar="CARD", help="Its name or id.")]


@commands.add("import")
async def import_(
    cli: Invocation,
    client: Client,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="JSON, JSONL, PNG or CHARX.")],
    again: Annotated[bool, typer.Option("--again", help="Even if it is there already.")] = False,
) -> None:
    """Import a card or a world book, or SillyTavern's preset, personas or chat."""
    require_file_size(sendable_size(file))
    upload = await client.files.upload(file)
    done = await client.call("library.import", AssetImported, file_id=upload.file_id, again=again)
    facts: list[str] = [done.asset_id]
    facts += [counted(done.greetings, "greeting")] if done.kind == "card" else []
    facts += [assets.entries(done.lore_entries)] if done.lore_entries else []
    facts += [f"and {done.others} more"] if done.others else []
    what = f"the {done.kind} {done.name} ({', '.join(facts)})"
    lines = [f"The library already has {what}. Add --again for a copy."]
    if not done.duplicate:
        lines = [f"Imported {what}.", *(f"Warning: {warning}" for warning in done.warnings)]
    if done.untrusted_overrides:
        trust = cli.command("roleplay", "trust", done.asset_id)
        lines.append(f"It has prompts of its own, which are off. `{trust}` shows them and asks.")
    cli.show(done, *lines)


@commands.add("export")
async def export(
    cli: Invocation,
    client: Client,
    asset: AssetName,
    to: Annotated[
        Path, typer.Argument(metavar="[TO]", help="A new file, or a folder.", show_default=False)
    ] = Path(),
    form: Annotated[
        str | None,
        typer.Option("--format", help="png, charx or json; v1, v2 or v3 for JSON of a version."),
    ] = None,
    kind: KindOption = None,
) -> None:
    """Save an asset as a file. A card takes its linked books along."""
    found = await assets.find(client, asset, kind)
    in_folder = await trio.Path(to).is_dir()
    suffix = to.suffix[1:].lower()
    form = form or (suffix if not in_folder and suffix in ("png", "charx", "json") else None)
    name, data = await client.files.export_asset(found.asset_id, form)
    save(path := to / name if in_folder else to, data)
    cli.show({"path": printable(str(path)), "size": len(data)}, f"Saved {path}.")


@commands.add("list")
async def list_(
    cli: Invocation,
    client: Client,
    search: Annotated[str, typer.Argument(metavar="[SEARCH]", help="Part of a name.")] = "",
    kind: KindOption = None,
    limit: Limit = 50,
    cursor: Cursor = None,
) -> None:
    """List the assets by name."""
    query = {"kind": kind, "search": search, "limit": limit, "cursor": cursor}
    page = await client.call("library.list", AssetList, **query)
    rows = [
        (a.asset_id, a.kind, a.name, assets.entries(a.entries) if a.entries else excerpt(a.excerpt))
        for a in page.assets
    ]
    empty = f"There are none. Add one with `{cli.command('roleplay', 'import', 'FILE')}`."
    cli.show(page, Table(rows, ["Id", "Kind", "Name", "About"], empty, page.cursor))


@commands.add("show")
async def show(cli: Invocation, client: Client, asset: AssetName, kind: KindOption = None) -> None:
    """Show an asset's fields."""
    found = await assets.find(client, asset, kind)
    head = [("id", found.asset_id), ("books", ", ".join(found.book_ids) or None)]
    cli.show(found, Table([*head, ("entries", found.entries or None), *assets.rows(found.content)]))


@commands.add("create")
async def create(
    cli: Invocation,
    client: Client,
    kind: Annotated[Kind, typer.Argument(metavar="KIND", help=", ".join(CONTENTS) + ".")],
    name: Annotated[str, typer.Argument(metavar="NAME")],
    fields: Fields = None,
) -> None:
    """Create an asset, as in `create persona Sam description="A mapmaker."`."""
    content = assets.changed(CONTENTS[kind](name), fields)
    made = await client.call("library.create", Asset, content=content)
    cli.show(made, f"Created the {kind} {made.name} ({made.asset_id}).")


@commands.add("set")
async def set_(
    cli: Invocation, client: Client, asset: AssetName, fields: Fields, kind: KindOption = None
) -> None:
    """Change some fields. Stories see the change from their next turn."""
    found = await assets.find(client, asset, kind)
    saved = await _save(client, found, assets.changed(found.content, fields))
    cli.show(saved, f"Saved {saved.name}.")


@commands.add("trust")
async def trust(
    cli: Invocation,
    client: Client,
    card: _CardName,
    off: Annotated[bool, typer.Option("--off", help="Stop using them.")] = False,
    yes: Yes = False,
) -> None:
    """Let a card's own system prompt and closing instructions reach the model."""
    found = await assets.find(client, card, "card")
    content = found.content
    assert isinstance(content, Card)
    if not off:
        cli.tell(f"System prompt:\n{content.system_prompt or '(none)'}\n")
        cli.tell(f"After the history:\n{content.post_history_instructions or '(none)'}\n")
        cli.require_consent("The model will follow these.", "Trust the card?", yes=yes)
    saved = await _save(client, found, msgspec.structs.replace(content, trusted=not off))
    cli.show(saved, f"The own prompts of {saved.name} are {'off' if off else 'on'}.")


@commands.add("avatar")
async def avatar(
    cli: Invocation,
    client: Client,
    asset: AssetName,
    picture: Annotated[Path | None, typer.Argument(metavar="[PICTURE]")] = None,
    remove: Annotated[bool, typer.Option("--remove", help="Take it away instead.")] = False,
    kind: KindOption = None,
) -> None:
    """Give a card or a persona a picture."""
    if remove == bool(picture):
        raise Refusal("invalid-params", "Give either a picture or --remove.")
    found = await assets.find(client, asset, kind)
    file_id = (await client.files.upload(picture)).file_id if picture else None
    saved = await client.call("library.set_avatar", Asset, asset_id=found.asset_id, file_id=file_id)
    cli.show(saved, f"{'Removed' if remove else 'Set'} the avatar of {saved.name}.")


@commands.add("delete")
async def delete(
    cli: Invocation,
    client: Client,
    asset: AssetName,
    keep_books: Annotated[bool, typer.Option("--keep-books", help="Of a card.")] = False,
    purge: Annotated[
        bool, typer.Option("--purge", help="Leave no byte, and let no backup bring it back.")
    ] = False,
    kind: KindOption = None,
    yes: Yes = False,
) -> None:
    """Delete an asset, and a card's linked books. Stories go on without them."""
    found = await assets.find(client, asset, kind)
    what = f"the {found.kind} {found.name}"
    if found.book_ids and not keep_books:
        what += f" and {counted(len(found.book_ids), 'linked book')}"
    method, verb = ("library.purge", "purge") if purge else ("library.delete", "delete")
    cli.require_consent(f"This {verb}s {what}.", "Go ahead?", yes=yes)
    done = await client.call(method, AssetsDeleted, asset_id=found.asset_id, keep_books=keep_books)
    cli.show(done, f"{verb.title()}d {what}.")


@commands.add("bot")
async def bot(
    cli: Invocation,
    client: Client,
    card: _CardName,
    name: Annotated[str | None, typer.Option(help="By default the card's.")] = None,
    model: ModelName = None,
) -> None:
    """Start a bot with a card's character and avatar."""
    found = await assets.find(client, card, "card")
    name, model = name or found.name, model or await only_model(cli, client)
    wanted = {"card_id": found.asset_id, "name": name, "model": model}
    created = await client.call("library.create_bot", CreatedBot, **wanted)
    cli.show(created, f"Created {name}. Say hello with `{cli.command('chat', name)}`.")


async def _save(client: Client, asset: Asset, content: object) -> Asset:
    which = {"asset_id": asset.asset_id, "expected_revision": asset.revision}
    return await client.call("library.update", Asset, **which, content=content)
