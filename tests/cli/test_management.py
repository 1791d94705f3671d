import re
import subprocess
import sys
from importlib.metadata import version

import msgspec
import typer.main

from gateway.cli.main import create_app
from gateway.cli.topics import Topic
from harness.settings.records import Settings
from tests.kit.fake_model import say

KEY = "sk-a-secret-key"


def leaves(command, words=()):
    for name, child in getattr(command, "commands", {}).items():
        yield from leaves(child, (*words, name))
    if not hasattr(command, "commands"):
        yield " ".join(words), {option for param in command.params for option in param.opts}


def test_every_command_takes_home_and_none_takes_a_key():
    commands = dict(leaves(typer.main.get_command(create_app())))
    assert commands.pop("worker") == {"--root"}  # It has no profile.
    assert [words for words, options in commands.items() if "--home" not in options] == []
    without_json = {words for words, options in commands.items() if "--json" not in options}
    assert without_json == {"chat", "run", "serve", "story play"}
    assert "--api-key" not in set().union(*commands.values())


async def test_client_commands_import_neither_the_host_nor_a_terminal_library(cli):
    cli.env["PYTHONPROFILEIMPORTTIME"] = "1"
    heavy = {"apsw", "quart", "hypercorn", "httpx2", "rich", "prompt_toolkit", "pydantic"}
    heavy |= {"actors.host.root", "actors.runtime", "gateway.methods", "gateway.server", "pygit2"}
    # The first imports the module of every command.
    for words in (["--help", "status"], ["bot", "list", "--help"], ["send", "Ada", "hi", "--wait"]):
        imported = {line.split()[-1] for line in (await cli.ok(*words)).err.splitlines()}
        assert "typer" in imported
        assert not imported & heavy


async def test_the_help_lists_each_command_once_under_its_topic_and_the_first_steps_on_top(fresh):
    _, _, listing = (await fresh.ok("--help", "status")).out.partition("and exit.\n\n")
    topics = {
        part.partition(":\n")[0]: re.findall(r"^  (\S+)", part, re.MULTILINE)
        for part in listing.split("\n\n")
    }
    assert next(iter(topics)) == Topic.FIRST
    assert topics[Topic.FIRST][:4] == ["run", "init", "chat", "send"]
    every = typer.main.get_command(create_app()).commands
    assert sorted(name for names in topics.values() for name in names) == sorted(every)


def test_version():
    printed = subprocess.check_output([sys.executable, "-m", "gateway", "--version"], text=True)
    assert printed == f"botharness {version('botharness')}\n"


async def test_a_slip_in_the_command_line_points_to_help(fresh):
    ran = await fresh.fails("invalid-usage", "bot", "show", "--json")
    assert ran.status == 2
    assert "`botharness bot show --help`" in ran.json["error"]["message"]


async def test_a_persona_file_with_a_bom_and_crlf_reads_like_a_clean_one(world, quick, tmp_path):
    file = tmp_path / "persona.md"
    file.write_bytes("\ufeffYou are 小明.\r\nBe brief.\r\n".encode())
    await quick.ok("bot", "create", "[b]Bo", "--persona-file", file)
    assert (await world.call("bot.get", bot_id="[b]Bo"))["persona"] == "You are 小明.\nBe brief."
    assert "[b]Bo" in (await quick.ok("bot", "list")).out

    for encoding in ("utf-16", "gbk"):
        file.write_text(persona := f"你是小明。请用中文回答 {encoding}", encoding)
        await quick.ok("bot", "update", "Ada", "--persona-file", file)
        assert (await world.call("bot.get", bot_id="Ada"))["persona"] == persona
    file.write_bytes(b"\x7fELF\0\0")
    ran = await quick.fails("invalid-params", "bot", "update", "Ada", "--persona-file", file)
    assert f"{file} is binary" in ran.err


async def test_with_two_models_a_new_bot_must_name_one(world, quick):
    await world.add_model("other")
    assert "main, other" in (await quick.fails("invalid-params", "bot", "create", "Bo")).err
    await quick.ok("settings", "transcription_model=other")
    await quick.ok("bot", "create", "Bo")


async def test_a_model_keeps_its_key_through_an_update_and_never_shows_it(world, cli):
    world.fake.key, world.fake.script = KEY, lambda request: say("OK")
    where = ("--preset", "deepseek", "--base-url", world.fake.base_url, "--max-concurrent", 2)
    outputs = [
        await cli.ok("model", "add", "ds", *where, "--api-key-stdin", stdin=f"{KEY}\n".encode()),
        await cli.ok("model", "update", "ds", "--model", "newer", "--unset", "max-concurrent"),
        await cli.ok("model", "test", "ds"),
        listed := await cli.ok("model", "list", "--json"),
    ]
    assert world.fake.requests[-1].model == "newer"
    assert "max_concurrent" not in listed.json["models"][0]
    assert not any(KEY in ran.out + ran.err for ran in outputs)


async def test_a_key_is_not_carried_over_to_another_service(world, quick):
    await world.add_model("ds", preset="deepseek", api_key=KEY)
    where = ("--preset", "openai", "--model", "m", "--base-url", world.fake.base_url)
    assert (
        "needs a key" in (await quick.fails("invalid-params", "model", "update", "ds", *where)).err
    )


async def test_a_narrow_terminal_gets_a_table_as_records_with_values_unbroken(world, cli):
    cli.env["COLUMNS"] = "40"
    async with cli.terminal("model", "list") as terminal:
        assert await terminal.exit_status() == 0
    assert f"Address  {world.fake.base_url}\r\n" in terminal.raw


async def test_adding_does_not_replace_a_model(quick):
    await quick.fails("conflict", "model", "add", "main", "--preset", "demo")


async def test_settings_and_call_take_pairs_or_json(quick):
    assert (await quick.ok("settings", "assignment-limit=5", "--json")).json[
        "assignment_limit"
    ] == 5
    assert (await quick.ok("call", "settings.set", '{"assignment_steps": 7}')).json == {
        **msgspec.to_builtins(Settings()),
        "assignment_limit": 5,
        "orchestrator_steps": 25,
        "assignment_steps": 7,
    }
    await quick.fails("not-found", "call", "bot.get", "bot_id=Nobody")


async def test_top_names_the_bots_and_a_turn_can_be_stopped(world, quick, model):
    await world.send("hello")
    await model.next()
    assert "bot Ada" in (await quick.ok("top", "--once")).out
    assert (await quick.ok("bot", "stop", "Ada", "--json")).json == {"was_busy": True}
