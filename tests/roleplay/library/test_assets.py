"""The library of a running host."""

import io
import json
from functools import partial

import trio
from PIL import Image

from harness.purge import ledger
from harness.roleplay.library import bulk
from harness.roleplay.lore import compiling
from tests.cli.conftest import QuickCli
from tests.kit.world import eventually
from tests.roleplay.library import files
from tests.roleplay.library.files import card, encoded, png, text

BOOK = {"name": "Coast", "entries": [{"keys": ["reef"], "content": "Sharp.", "mine": 1}]}


async def test_writes_are_checked_against_revisions_and_lists_are_paged(world, library):
    for name in ("b", "C", "Á"):
        made = await world.call("library.create", content={"kind": "style", "name": name})
    which = {"asset_id": made["asset_id"], "expected_revision": 1}
    await library.edit(made["asset_id"], name="A")
    assert (
        await world.refusal("library.update", **which, content=made["content"])
    ).code == "conflict"
    assert (await world.refusal("library.delete", **which)).code == "conflict"
    other = which | {"expected_revision": 2, "content": {"kind": "card", "name": "A"}}
    assert (await world.refusal("library.update", **other)).code == "invalid-params"
    first = await world.call("library.list", limit=2)
    assert [each["name"] for each in first["assets"]] == ["A", "b"]
    assert await library.names(cursor=first["cursor"]) == ["C"]
    assert (await library.names(search="c"), await library.names(kind="card")) == (["C"], [])


async def test_a_large_book_is_edited_entry_by_entry_and_goes_without_a_trace(world, library):
    book_id = (await library.bring(encoded(files.world(1000)), "Atlas.json"))["asset_id"]
    compiled = partial(world.runtime.database.query, lambda db: compiling.books(db, [book_id]))
    [before] = await compiled()
    assert await compiled() == [before]

    found = (await world.call("library.entries", book_id=book_id, search="KEY99"))["entries"]
    assert [each["entry_id"] for each in found] == [99, *range(990, 1000)]
    for each in found[:2]:
        change = {"entry_id": each["entry_id"], "entry": each["entry"] | {"keys": ["comet"]}}
        await world.call("library.update_entry", book_id=book_id, expected_revision=1, **change)
    stale = {"book_id": book_id, "expected_revision": 1, **change}
    assert (await world.refusal("library.update_entry", **stale)).code == "conflict"
    await world.call("library.delete_entry", book_id=book_id, entry_id=999)
    added = await world.call("library.add_entry", book_id=book_id, entry={"constant": True})
    trial = await world.call("library.try_lore", book_id=book_id, text="A comet, key99, key999.")
    assert [each["entry_id"] for each in trial["fired"]] == [99, 990, added["entry_id"]]
    assert (added["entry_id"], len((await library.fetch(book_id)).json()["entries"])) == (
        1000,
        1000,
    )

    await world.call("library.delete", asset_id=book_id)
    assert await compiled() == []
    await eventually(library.bulk_rows, 0)


async def test_a_card_comes_once_with_its_book_and_a_clean_avatar(world, library):
    data = png(text(card(character_book=BOOK, system_prompt="{{original}} Rhyme.")))
    done = await library.bring(data)
    card_id, [book_id] = done["asset_id"], done["book_ids"]
    assert (done["greetings"], done["lore_entries"], done["untrusted_overrides"]) == (1, 1, True)
    await eventually(library.has_bytes, False)
    avatar = (await library.fetch(card_id, done["avatar"])).content
    assert (Image.open(io.BytesIO(avatar)).format, b"chara" in avatar) == ("WEBP", False)

    async def persona(name):
        await world.call("library.create_bot", card_id=card_id, model="main", name=name)
        bot = await world.call("bot.get", bot_id=name)
        assert bot["avatar"]
        return bot["persona"]

    assert (await persona("Mira")).startswith("You are Mira.\n\nMira keeps the lighthouse")
    await library.edit(card_id, trusted=True)
    assert (await persona("Poet")).startswith("You are Mira. Rhyme.")
    again = await library.bring(data, "copy.png")
    assert (again["duplicate"], again["asset_id"], again["book_ids"]) == (True, card_id, [book_id])

    entry = {"book_id": book_id, "entry_id": 0, "expected_revision": 1}
    await world.call("library.update_entry", **entry, entry={"content": "Blunt."})
    [out] = (await library.fetch(card_id, format="json")).json()["data"]["character_book"][
        "entries"
    ]
    assert (out["content"], out["mine"]) == ("Blunt.", 1)
    assert (await library.fetch(book_id, format="png")).json()["code"] == "invalid-params"

    copy = await library.bring(data)
    assert (copy["duplicate"], copy["untrusted_overrides"]) == (False, True)
    await world.call("library.delete", asset_id=copy["asset_id"], keep_books=True)
    assert (await world.call("library.delete", asset_id=card_id))["asset_ids"] == [card_id, book_id]
    assert await library.names() == ["Coast"]
    assert (await library.fetch(card_id, done["avatar"])).status_code == 404


async def test_nothing_is_half_imported(world, library, clock):
    bad = await library.upload(encoded(card(character_book={"entries": [{}] * 50_001})))
    assert (await world.refusal("library.import", file_id=bad["file_id"])).code == "too-large"
    await eventually(library.has_bytes, False)

    def stranded(tx):
        bulk.reserve(tx, ["book_crashed"])
        bulk.put_entries(tx, "book_crashed", [(0, "{}", "{}")])

    await world.runtime.database.write(stranded)
    await world.crash()
    clock.jump(3601)
    await world.start()
    await eventually(library.bulk_rows, 0)
    assert await library.names() == []


async def test_a_backup_holds_the_library_and_a_purge_reaches_into_it(
    world, library, tmp_path_factory
):
    tmp_path = tmp_path_factory.mktemp("outside")
    secret = {"entries": [{"keys": ["a"], "content": "zebra-secret", "note": "zebra-secret"}]}
    kept = await library.bring(png(text(card(character_book=BOOK))))
    gone = await library.bring(encoded(card(name="zebra-secret", character_book=secret)))
    cli, file, home = QuickCli(world.home), tmp_path / "b.backup", tmp_path / "restored"
    await cli.ok("backup", "export", file)
    picture = (await library.fetch(kept["asset_id"])).content
    await cli.ok("roleplay", "delete", "zebra-secret", "--purge", "--yes")
    assert await library.names() == ["Coast", "Mira"]
    for path in world.home.root.glob(f"{world.home.database.name}*"):
        assert b"zebra-secret" not in await trio.Path(path).read_bytes()

    await world.crash()
    purged, world.home = world.home, type(world.home)(home)
    await QuickCli(world.home).ok("backup", "import", file)
    ledger.merge(world.home, ledger.checkpoint(purged))
    await world.start()
    assert await library.names() == ["Coast", "Mira"]
    assert (await library.fetch(gone["book_ids"][0])).status_code == 404
    assert (await library.fetch(kept["asset_id"])).content == picture


async def test_the_command_line_imports_edits_tries_and_exports(world, tmp_path):
    cli = partial(QuickCli(world.home).ok, "roleplay")
    fails = QuickCli(world.home).fails
    (file := tmp_path / "given.json").write_bytes(encoded(card(character_book=BOOK | {"name": ""})))
    done = (await cli("import", file, "--json")).json
    assert (done["name"], done["greetings"], done["lore_entries"]) == ("Mira", 1, 1)
    assert "already has" in (await cli("import", file)).out
    (note := tmp_path / "note.txt").write_text("12\n")
    await cli("set", "mira", "tags=sea,night", f"scenario@={note}")
    await fails("confirmation-required", "roleplay", "trust", "Mira")
    await cli("entry", "add", "Mira", "keys=sharp", "content=Ouch.", "probability=0")
    assert (await cli("entry", "try", "Mira", "The reef!")).lines[1:] == [
        "0 yes key reef reef",
        "1 no chance sharp sharp",
    ]
    await cli("export", "Mira", tmp_path)
    await fails("file-exists", "roleplay", "export", "Mira", tmp_path)
    data = json.loads((tmp_path / "Mira.json").read_text())["data"]
    assert (data["tags"], data["scenario"]) == (["sea", "night"], "12")
    (face := tmp_path / "face.jpg").write_bytes(files.picture("JPEG"))
    await cli("create", "persona", "Sam", "description=A mapmaker.")
    assert (await cli("avatar", "Sam", face, "--json")).json["avatar"]
    assert "description A mapmaker." in (await cli("show", "Sam")).lines
