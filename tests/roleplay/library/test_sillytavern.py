"""SillyTavern's other files, written by hand after its formats, and its habits in a story."""

import json

import pytest

from harness import markdown
from harness.roleplay.lore.keys import CpuBudget, Index, Key
from tests.roleplay.stories.table import Table, narrate, whole


def card(name, *greetings, **extensions):
    data = {"name": name, "first_mes": greetings[0], "alternate_greetings": greetings[1:]}
    return encoded({"spec": "chara_card_v2", "data": data | {"extensions": extensions}})


def encoded(*documents):
    return "\n".join(map(json.dumps, documents)).encode()


async def content(world, imported):
    return (await world.call("library.get", asset_id=imported["asset_id"]))["content"]


async def test_presets_and_personas_import_and_a_package_does_not(world, library):
    prompts = [
        {"identifier": "after", "name": "After", "content": "Be brief.", "role": "user"},
        {"identifier": "main", "name": "Main", "content": "Narrate."},
        {"identifier": "off", "content": "Rhyme."},
        {"identifier": "chatHistory", "marker": True},
    ]
    order = [
        {"identifier": each, "enabled": each != "off"}
        for each in ("main", "off", "chatHistory", "after")
    ]
    orders = [{"character_id": 100000, "order": []}, {"character_id": 100001, "order": order}]
    file = {
        "temperature": 1,
        "proxy_password": "hunter2",
        "prompts": prompts,
        "prompt_order": orders,
    }
    preset = await library.bring(encoded(file), "Mine.json")
    kept = await content(world, preset)
    assert [(each["text"], each["position"], each["enabled"]) for each in kept["fields"]] == [
        ("Narrate.", "top", True),
        ("Rhyme.", "top", False),
        ("Be brief.", "bottom", True),
    ]
    assert any("temperature` has no effect" in each for each in preset["warnings"])
    assert "hunter2" not in json.dumps([preset, kept])

    described = {"a.png": {"description": "Tall.", "position": 4}}
    backup = encoded(
        {"personas": {"a.png": "Al", "b.png": "Bea"}, "persona_descriptions": described}
    )
    personas = await library.bring(backup)
    assert (personas["others"], (await content(world, personas))["description"]) == (1, "Tall.")
    assert (await library.bring(backup))["duplicate"]

    package = encoded({"name": "pad", "version": "1.0.0", "description": "Pads strings."})
    file_id = (await library.upload(package, "package.json"))["file_id"]
    assert (await world.refusal("library.import", file_id=file_id)).code == "invalid-file"
    assert await library.names() == ["Al", "Bea", "Mine"]


async def test_a_chat_becomes_a_story_that_goes_on_with_its_card_and_world(world, library):
    world.fake.script = narrate
    mira = await library.bring(card("Mira", "Hello.", world="Coast"))
    lore = {"entries": {"0": {"key": ["harbour"], "content": "The harbour is frozen."}}}
    await library.bring(encoded(lore), "Coast.json")
    said = [
        {"name": "Al" if n % 2 else "Mira", "is_user": n % 2 == 1, "mes": f"{n}"}
        for n in range(202)
    ]
    hidden = {"name": "System", "is_system": True, "mes": "Hidden."}
    imported = await library.bring(encoded({"user_name": "unused"}, hidden, *said), "Old.jsonl")
    table = Table(world, imported["asset_id"])
    assert await table.texts() == [each["mes"] for each in said]
    assert [each["opening"] for each in await table.messages()][:3] == [True, False, False]
    assert ((await table.wait())["status"], world.fake.requests) == ("idle", [])
    assert (await table.refusal("context", message_id=(await table.ids())[2])).code == "not-found"
    read_by_a_load = """SELECT count(*) FROM session_events JOIN sessions USING (session_id)
                        WHERE session_id = ? AND seq >= loads_from"""
    database = world.runtime.database
    assert database.peek(lambda db: db.value(read_by_a_load, imported["asset_id"])) == 1

    message = {"message_id": "m", "text": "{{user}} shows {{char}} the _harbour_. {{roll:1d1}}"}
    assert await table.do("send", **message) == await table.do("send", **message)
    await table.wait()
    assert (await table.texts())[-1] == "re: Al shows Mira the _harbour_. 1"
    assert "The harbour is frozen." in whole(world.fake.requests[-1])

    await library.edit(mira["asset_id"], nickname="Mi")
    await world.call("library.delete", asset_id=mira["asset_id"])
    assert ((await table.do("get"))["char"], await library.names()) == ("Mi", ["Coast"])


async def test_another_character_starts_with_its_first_opening(world, library):
    one, other = [await library.bring(card(*each)) for each in (("A", "a1", "a2"), ("B", "b1"))]
    table = await Table.open(world, resources={"card": one["asset_id"]}, scene={"opening_index": 1})
    await table.configure(resources={"card": other["asset_id"]})
    assert await table.texts() == ["b1"]


def test_underscores_around_a_key_are_emphasis():
    index = Index({0: Key("owl", False, True)})
    texts = ("an _owl_.", "__owl__", "barn_owl", "owl_house")
    assert [bool(index.scan(text, CpuBudget())) for text in texts] == [True, True, False, False]


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ('<div class="x">One<br>two<!-- hint --></div>', "<p>One<br />\ntwo</p>"),
        ("First.\n\n    Indented.", "<p>First.</p>\n<p>Indented.</p>"),
        ("1999. A year.", "<p>1999. A year.</p>"),
        (
            "<b>Oh</b> <sigh> `<br>`",
            "<p><strong>Oh</strong> &lt;sigh&gt; <code>&lt;br&gt;</code></p>",
        ),
        ("<scr<!-- -->ipt>x", "<p>&lt;script&gt;x</p>"),
    ],
)
def test_a_greeting_reads_as_prose(text, html):
    assert markdown.render_all([text], prose=True) == [f"{html}\n"]
