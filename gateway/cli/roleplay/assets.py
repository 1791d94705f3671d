"""Naming the roleplay library's assets, and their fields, on the command line."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, TypeVar

import msgspec
import typer
from msgspec import Struct, structs

from gateway.cli.terminal import pairs
from gateway.cli.terminal.asking import read_text
from gateway.client import Client
from harness.errors import Refusal
from harness.ids import name_key
from harness.roleplay.library.records import Asset, AssetList, Kind

S = TypeVar("S", bound=Struct)

AssetName = Annotated[str, typer.Argument(metavar="ASSET", help="Its name or id.")]
KindOption = Annotated[Kind | None, typer.Option("--kind", help="Only assets of this kind.")]
Fields = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="FIELD=VALUE...",
        help="FIELD@=FILE reads the value from a file. A list is JSON, or for keys and tags a,b.",
    ),
]


async def find(client: Client, name_or_id: str, kind: Kind | None) -> Asset:
    """A card goes before its own books, which often have its name."""
    query = {"kind": kind, "search": name_or_id[:200], "limit": 200}
    page = await client.call("library.list", AssetList, **query)
    listed = list(page.assets)
    while page.cursor:
        page = await client.call("library.list", AssetList, **query, cursor=page.cursor)
        listed += page.assets
    named = {each.asset_id: each for each in listed if name_key(each.name) == name_key(name_or_id)}
    ids = [each.asset_id for each in named.values() if each.card_id not in named]
    if len(ids) > 1:
        choices = ", ".join(ids[:10])
        raise Refusal("ambiguous-asset", f"Several have that name. Give an id: {choices}.")
    found = await client.call("library.get", Asset, asset_id=ids[0] if ids else name_or_id)
    if kind not in (None, found.kind):
        raise Refusal("not-found", f"{found.name} is a {found.kind}, not a {kind}.")
    return found


def changed(record: S, words: list[str] | None) -> S:
    known = {field.name: field.type for field in structs.fields(record)}
    texts = [name for name, kind in known.items() if kind is str]
    values = pairs.parse(map(_from_file, words or ()), texts)
    if unknown := [name for name in values if name not in known]:
        raise Refusal("invalid-params", f"`{unknown[0]}` is not one of: {', '.join(known)}.")
    for name, value in values.items():
        if known[name] == tuple[str, ...] and not isinstance(value, list):
            whole = name == "alternate_greetings" or str(value).startswith("/")
            parts = [str(value)] if whole else str(value).split(",")
            values[name] = [part.strip() for part in parts if part.strip()]
    try:
        return msgspec.convert(msgspec.to_builtins(record) | values, type(record))
    except msgspec.ValidationError as error:
        raise Refusal("invalid-params", f"{str(error).replace('`$.', '`')}.") from None


def rows(record: Struct) -> Iterator[tuple[str, str]]:
    """Its fields that are not empty, in the form that `changed` takes."""
    for name, value in structs.asdict(record).items():
        if value not in ("", (), None):
            yield name, value if isinstance(value, str) else msgspec.json.encode(value).decode()


def entries(count: int) -> str:
    return f"{count:,} lore {'entry' if count == 1 else 'entries'}"


def _from_file(word: str) -> str:
    name, _, value = word.partition("=")
    return f"{name[:-1]}={read_text(Path(value)).strip()}" if name.endswith("@") else word
