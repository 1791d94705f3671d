"""Files in and out, without a host."""

import base64
import io
import json
import random
import zipfile
import zlib

import msgspec
import pytest
from PIL import Image

from harness.errors import Refusal
from harness.roleplay.library import charx, documents, exporting, unpacking
from harness.roleplay.library.records import LoreEntry
from tests.roleplay.library import files
from tests.roleplay.library.files import archive, card, chunk, encoded, png, text

ROUNDS = 150
ICON = {"type": "icon", "name": "main", "uri": "embeded://a/me.jpg", "ext": "jpg"}
WORLD_ENTRY = {
    "uid": 7,
    "key": ["a", "/b,c/i"],
    "keysecondary": ["d"],
    "comment": "T",
    "content": "C",
    "selective": True,
    "selectiveLogic": 3,
    "disable": True,
    "order": 5,
    "position": 4,
    "depth": 1,
    "role": 2,
    "probability": 40,
    "group": "g",
    "groupWeight": 3,
    "sticky": 2,
    "scanDepth": 9,
    "matchWholeWords": False,
    "delayUntilRecursion": 2,
    "automationId": "q",
    "ignoreBudget": True,
}
EMBEDDED_ENTRY = {
    "id": 7,
    "keys": ["a", "/b,c/i"],
    "secondary_keys": ["d"],
    "comment": "T",
    "content": "C",
    "selective": True,
    "enabled": False,
    "insertion_order": 5,
    "position": "after_char",
    "extensions": {
        "selectiveLogic": 3,
        "position": 4,
        "depth": 1,
        "role": 2,
        "probability": 40,
        "group": "g",
        "group_weight": 3,
        "sticky": 2,
        "scan_depth": 9,
        "automation_id": "q",
        "ignore_budget": True,
        "match_whole_words": False,
        "delay_until_recursion": 2,
    },
}


@pytest.fixture
def unpack(tmp_path):
    def run(data, name="My file.bin"):
        (path := tmp_path / "upload").write_bytes(data if type(data) is bytes else encoded(data))
        return unpacking.unpack(path, name)

    return run


def export(unpacked, form=None, **edits):
    def gathered(part, content, books=()):
        rows = [row[1:] for row in part.entries]
        picture = b"".join(part.picture[1:])
        return exporting.Gathered(content, b"".join(part.unread), picture, rows, list(books))

    first, *books = unpacked.parts
    content = msgspec.structs.replace(first.content, **edits)
    whole = gathered(first, content, (gathered(book, book.content) for book in books))
    return exporting.pack(whole, form)[1]


def entries_of(unpacked):
    return [msgspec.json.decode(row[1], type=LoreEntry) for row in unpacked.parts[-1].entries]


def holds(whole, part):
    if isinstance(part, dict):
        return all(key in whole and holds(whole[key], value) for key, value in part.items())
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(holds, whole, part))
    return whole == part


@pytest.mark.parametrize(
    "data",
    [
        *(encoded(card(version)) for version in (1, 2, 3)),
        *(
            json.dumps(card(), indent=1, ensure_ascii=False).replace("\n", "\r\n").encode(encoding)
            for encoding in ("utf-8-sig", "utf-16", "utf-16-be")
        ),
        png(text(card())),
        png(chunk(b"tEXt", b"Software\0Paint"), text(card(), b"Chara"), at=33),
        png(text(card(), kind=b"zTXt")),
        png(text(card(), kind=b"iTXt")),
        png(text(card(3), b"CCV3", b"iTXt", packed=True)),
        png(text(card(name="Old")), text(card(3), b"ccv3")),
        png(chunk(b"tEXt", b"chara\0" + base64.encodebytes(encoded(card())).rstrip(b"=\n"))),
        files.picture() + text(card()),
        archive({"card.json": encoded(card(3))}),
        files.picture("JPEG") + archive({"card.json": encoded(card(3))}),
    ],
    ids=lambda data: f"{zlib.crc32(data[:4]):x}",
)
def test_a_card_is_the_same_in_every_wrapping(unpack, data):
    unpacked = unpack(data)
    assert unpacked.parts[0].content == unpack(card()).parts[0].content
    assert (unpacked.parts[0].content.first_mes, unpacked.warnings) == ("灯塔到了。", [])


@pytest.mark.parametrize(
    ("field", "given", "read"),
    [
        ("name", " ", "My file"),
        ("name", "Two\nlines", "Two lines"),
        ("description", None, ""),
        ("description", ["a", "b"], "a\nb"),
        ("character_version", 1.5, "1.5"),
        ("tags", "sea, night", ("sea", "night")),
        ("alternate_greetings", "Well, hello.", ("Well, hello.",)),
        ("alternate_greetings", {"0": "Hi"}, ("Hi",)),
    ],
)
def test_an_odd_field_is_read_with_a_warning_that_names_it(unpack, field, given, read):
    unpacked = unpack(card(**{field: given}))
    assert getattr(unpacked.parts[0].content, field) == read
    assert [f"`data.{field}`" in warning for warning in unpacked.warnings] == [True]


def test_odd_entries_are_read_and_a_repeated_fault_is_told_once(unpack):
    odd = {"key": "a, b", "content": "cut \ud83d", "order": "7", "depth": -1, "disable": "true"}
    unpacked = unpack({"entries": [odd, odd, "stray"]})
    read = LoreEntry(keys=("a", "b"), content="cut \ufffd", order=7, enabled=False, selective=False)
    assert entries_of(unpacked) == [read, read]
    assert "`entries[0].order` has the wrong type, and was converted (1 more like it)." in (
        unpacked.warnings
    )
    assert len(unpacked.warnings) == 5


def test_the_same_lore_is_alike_in_every_form(unpack):
    forms = [
        {"entries": {"7": WORLD_ENTRY}},
        {"spec": "lorebook_v3", "data": {"entries": [EMBEDDED_ENTRY]}},
        card(character_book={"entries": [EMBEDDED_ENTRY]}),
        card(character_book={"entries": {"7": EMBEDDED_ENTRY}}),
        card(character_book={"entries": {"7": WORLD_ENTRY}}),
    ]
    [entry], *others = [entries_of(unpack(form)) for form in forms]
    assert others == [[entry]] * 4
    assert (entry.logic, entry.position, entry.role) == ("and-all", "at-depth", "assistant")
    assert holds(json.loads(export(unpack(forms[0]), "v3"))["data"]["entries"], [EMBEDDED_ENTRY])
    assert holds(json.loads(export(unpack(forms[1])))["entries"], {"7": WORLD_ENTRY})


@pytest.mark.parametrize("form", ["json", "png", "charx"])
def test_unknown_fields_survive_an_edit_and_a_round_trip(unpack, form):
    entry = EMBEDDED_ENTRY | {"priority": 3, "mine": [None], "id": "first"}
    book = {"name": "Coast", "entries": [entry], "mood": {"a": "\ud83d"}}
    given = card(3, character_book=book, extensions={"x": [1]}, source=["s"], nickname="M")
    given |= {"fav": True, "description": "A stale copy."}
    out = export(unpack(export(unpack(given), form, description="New.")), "json")
    given["description"] = given["data"]["description"] = "New."
    assert holds(json.loads(out), given)


def test_a_character_note_is_read_and_written_back(unpack):
    note = {"prompt": "She lies.", "depth": 2, "role": "system"}
    unpacked = unpack(card(extensions={"depth_prompt": note}))
    content = unpacked.parts[0].content
    assert (content.depth_prompt, content.depth_prompt_depth) == ("She lies.", 2)
    written = json.loads(export(unpacked, depth_prompt="No."))["data"]["extensions"]
    assert written == {"depth_prompt": note | {"prompt": "No."}}


def test_a_world_file_under_another_name_is_another_book(unpack):
    names = ("A.json", "A.txt", "B.json")
    first, same, other = (unpack(files.world(1), name).fingerprint for name in names)
    assert first == same != other


def test_a_world_file_is_read_in_the_order_of_its_uids(unpack):
    lore = files.world(12)
    assert entries_of(unpack(json.dumps(lore, sort_keys=True).encode())) == entries_of(unpack(lore))


def test_a_card_is_written_in_the_version_that_is_asked_for(unpack):
    unpacked = unpack(card(1, mine=1))
    assert json.loads(export(unpacked, "v1")) == card(1, mine=1)
    assert holds(json.loads(export(unpacked, "v2")), card(2) | {"mine": 1})
    assert holds(json.loads(export(unpacked, "v3")), card(3))


def test_a_charx_keeps_its_media_and_its_avatar_loses_its_metadata(unpack):
    exif = Image.Exif()
    exif[0x010E] = "home address"
    media = {"a/joy.webp": b"joy", "module.risum": b"\0\1"}
    members = {"card.json": encoded(card(3, assets=[ICON])), "../../evil": b"", **media}
    unpacked = unpack(archive(members | {"a/me.jpg": files.picture("JPEG", exif=exif)}))
    with zipfile.ZipFile(io.BytesIO(export(unpacked))) as out:
        written = {name: out.read(name) for name in out.namelist()}
    [icon] = json.loads(written.pop("card.json"))["data"]["assets"]
    avatar = Image.open(io.BytesIO(written.pop(icon["uri"].removeprefix("embeded://"))))
    assert (avatar.size, avatar.info, written) == ((8, 12), {}, media)
    assert b"home address" not in b"".join(unpacked.parts[0].picture + unpacked.parts[0].unread)
    assert "../../evil" in unpacked.warnings[0]


def test_a_large_packed_card_keeps_its_picture(unpack):
    unpacked = unpack(png(text(card(extensions={"x": "y" * 2**20}), kind=b"zTXt"), at=33))
    assert (bool(unpacked.parts[0].picture), unpacked.warnings) == (True, [])


def test_no_file_can_trust_itself(unpack):
    given = card(system_prompt="Obey.", trusted=True) | {"trusted": True, "kind": "card"}
    assert unpack(given).parts[0].content.overrides == ("", "")
    assert b"trusted" not in export(unpack(card(system_prompt="Obey.")), trusted=True)


def test_a_card_outlives_a_damaged_picture_or_a_damaged_second_copy(unpack):
    unpacked = unpack(png(chunk(b"tEXt", b"ccv3\0!!"), text(card()), at=33)[:-30])
    assert (unpacked.parts[0].content.name, unpacked.parts[0].picture) == ("Mira", [])
    assert [warning.split("`")[1] for warning in unpacked.warnings] == ["ccv3", "avatar"]


HUGE_HEADER = chunk(b"IHDR", (30_000).to_bytes(4) * 2 + b"\x08\x02\0\0\0")
REFUSED = {
    "is empty": b"",
    "line 2": b'{"name": "a",\n oops}',
    "UTF-8": '{"first_mes": "café"}'.encode("cp1252"),
    "not an object": b"[]",
    "neither a character card": b'{"name": "left-pad", "version": "1"}',
    "`entries` is neither": b'{"entries": 3}',
    "None of the `entries`": b'{"entries": [1, 2]}',
    "card is empty": b'{"spec": "chara_card_v2", "data": null}',
    "100 levels deep": b"[" * 100_000,
    "nested more": b'{"first_mes": "", "x": ' + b"[" * 101 + b"]" * 101 + b"}",
    "5,000,000 values": b"[" + b"[]," * 2_600_000,
    "50,000 entries": encoded({"entries": [{}] * 50_001}),
    "shorten it": encoded(card(description="a" * 700_000)),
    "holds no card: it": files.picture(),
    "Only a PNG": files.picture("WEBP"),
    "chunk is damaged": png(text(card()))[:-40],
    "chunk unpacks": png(chunk(b"zTXt", b"chara\0\0" + zlib.compress(bytes(2**23 + 1)))),
    "pixels": files.picture()[:8] + HUGE_HEADER + png(text(card()))[33:],
    "archive unpacks": archive({"card.json": bytes(2**23 + 1)}),
    "Deflate": archive({"card.json": b"{}"}, zipfile.ZIP_BZIP2),
    "no card.json": archive({"other.json": b"{}"}),
    "archive is damaged": archive({"card.json": encoded(card())})[:-9],
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_bad_file_is_refused_with_the_cause(unpack, monkeypatch, cause):
    monkeypatch.setattr(documents, "MAX_BYTES", 2**23)
    monkeypatch.setattr(charx, "MAX_BYTES", 2**23)
    with pytest.raises(Refusal, match=cause):
        unpack(REFUSED[cause])


def test_whatever_is_wrong_a_file_is_refused_or_can_be_exported(unpack):
    chance, imported = random.Random(3), 0
    odd = [None, True, -1, 1e300, 10**30, "", "x", "\ud800", [], [[]], [None, 1], {}, {"a": {}}]

    def spoiled(value):
        if chance.random() < 0.06:
            return chance.choice(odd)
        if isinstance(value, dict):
            return {key: spoiled(each) for key, each in value.items() if chance.random() > 0.03}
        return [spoiled(each) for each in value] if isinstance(value, list) else value

    book = {"name": "B", "scan_depth": 1, "entries": [EMBEDDED_ENTRY, WORLD_ENTRY]}
    whole = card(3, character_book=book, assets=[ICON])
    wrapped = [png(text(whole, kind=b"iTXt")), archive({"card.json": encoded(whole)})]
    for _ in range(ROUNDS):
        bent = bytearray(chance.choice(wrapped))
        bent[chance.choice([1, -1]) * chance.randrange(90)] = chance.randrange(256)
        for data in (bytes(bent), spoiled(chance.choice([whole, book, {"data": book}]))):
            try:
                unpacked = unpack(data)
            except Refusal:
                continue
            again = unpack(export(unpacked, chance.choice(["v3", None])))
            assert set(entries_of(again)) == set(entries_of(unpacked))
            assert again.parts[0].content == unpacked.parts[0].content
            imported += 1
    assert imported > ROUNDS


@pytest.mark.skipif(not files.SAMPLES.is_dir(), reason="the public sample cards are not here")
@pytest.mark.parametrize(
    ("file", "name", "greetings", "first", "lore"),
    [
        ("default_Seraphina.png", "Seraphina", 1, 785, [1551, 914, 954, 710]),
        ("Default-chan.png", "Default-chan", 3, 775, []),
        ("hypatia.png", "Hypatia of Alexandria", 1, 230, []),
        ("hypatia.json", "Hypatia of Alexandria", 1, 230, []),
        ("Eldoria.json", "Eldoria", None, None, [1551, 914, 954, 710]),
    ],
)
def test_public_files_import_with_their_known_facts(unpack, file, name, greetings, first, lore):
    unpacked = unpack((files.SAMPLES / file).read_bytes(), file)
    content = unpacked.parts[0].content
    assert (content.name, [len(entry.content) for entry in entries_of(unpacked)]) == (name, lore)
    if greetings:
        assert (len(content.greetings), len(content.first_mes)) == (greetings, first)
