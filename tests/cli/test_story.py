import trio

from harness.roleplay.library.records import Card
from tests.kit.fake_model import http_error
from tests.kit.world import open_world
from tests.roleplay.stories.table import Table, book, commit, narrate, shelve


async def test_a_story_is_played_from_the_command_line(world, quick, tmp_path_factory):
    world.fake.script = narrate
    card = await shelve(world, Card("Mira", first_mes="One.", alternate_greetings=("Two.",)))
    gate = {"title": "Gate", "keys": ("gate",), "content": "It is old."}
    lore = await book(world, gate, card_id=card)
    await quick.ok("story", "new", "Mira", "--greeting", 2)
    await shelve(world, Card("Kit"))
    for asset, titles in [("mira", ["Mira"]), (lore, ["Mira"]), ("Kit", [])]:
        listed = (await quick.ok("story", "list", "--using", asset, "--json")).json["stories"]
        assert [each["title"] for each in listed] == titles
    await quick.fails("not-found", "story", "list", "--using", "Nobody")
    await quick.ok("story", "state", "define", "Mira", '{"hp": 3}')
    assert (await quick.ok("story", "send", "Mira", "The gate.")).out == "re: The gate.\n"
    assert "Gate fired key gate" in (await quick.ok("story", "context", "Mira")).lines
    await quick.ok("story", "regenerate", "Mira")
    assert 'story 2 {"hp":9}' in (await quick.ok("story", "state", "set", "Mira", "/hp", 9)).lines
    await quick.ok("story", "fork", "Mira", "--title", "Other")
    messages = (await quick.ok("story", "show", "Other", "--json")).json["messages"]
    assert [each["text"] for each in messages] == ["Two.", "The gate.", "re: The gate."]
    await quick.fails("confirmation-required", "story", "purge", "Other")

    for options, stories in [((), 2), (("--no-sessions",), 0)]:
        folder = tmp_path_factory.mktemp("backup")
        await quick.ok("backup", "export", folder / "file", *options)
        restored = type(quick)(type(world.home)(folder / "home"))
        await restored.ok("backup", "import", folder / "file")
        async with open_world(folder / "home", narrate, empty=True) as other:
            listed = (await other.call("story.list"))["stories"]
            assert len(listed) == stories
            for story in listed:
                assert await Table(other, story["story_id"]).values() == {"story": {"hp": 9}}

    assert "stay in Other" in (await quick.ok("story", "purge", "Mira", "--yes")).out
    assert (await quick.ok("story", "send", "Other", "On.")).out == "re: On.\n"


async def test_prose_streams_in_a_terminal_and_ctrl_c_stops_only_the_reply(world, cli):
    table = await Table.open(world)
    halted = commit("Half and more").in_fragments(4).paused(trio.Event(), "Half")
    world.fake.script = lambda request: halted
    async with cli.terminal("story", "play", table.id) as terminal:
        await terminal.expect("User> ")
        await terminal.type("Go.\n")
        await terminal.expect("Half")
        terminal._process.send_signal(2)
        await terminal.expect("stopped", "User> ")
        world.fake.script = narrate
        await terminal.type("/again Run.\n")
        await terminal.expect("re: Run.", "User> ")
        world.fake.script = lambda request: http_error(401)
        await terminal.type("/again\n")
        await terminal.expect("The earlier reply is kept: /again", "User> ")
    assert await table.texts() == ["Run.", "re: Run."]


async def test_json_keeps_a_name_in_any_locale(world, cli):
    await shelve(world, Card("小明"))
    cli.env |= {"PYTHONIOENCODING": "ascii"}
    assert (await cli.ok("roleplay", "list", "--json")).json["assets"][0]["name"] == "小明"


async def test_a_new_initial_value_leaves_the_schema_in_force(world, quick):
    table = await Table.open(world)
    await table.define({"hp": 1})
    await quick.ok("story", "state", "define", table.id, '{"hp": 5}')
    await quick.fails("invalid-params", "story", "state", "set", table.id, "/hp", '"many"')
    await quick.ok("story", "state", "reset", table.id)
    assert await table.values() == {"story": {"hp": 5}}
