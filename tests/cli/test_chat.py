import trio
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len
from rich.console import Console

from gateway.cli.terminal.wrapping import WrappedText
from tests.kit.fake_model import call, calls, http_error
from tests.kit.world import items, reply, results


def rows(text, width):
    console = Console(width=width, color_system=None)
    with console.capture() as captured:
        console.print(WrappedText(text))
    return captured.get().splitlines()


async def test_a_draft_streams_in_while_the_user_types_on(world, cli, model):
    async with cli.terminal("chat", "Ada") as terminal:
        await terminal.answer("Chatting with Ada", "hello")
        await terminal.expect_live("Ada is thinking")
        finish = trio.Event()
        text = "北京 \x1b]0;title\x07[bold]first half, second half"
        await model.step(reply(text).in_fragments(1).paused(finish, "first half"))
        await terminal.expect_live("writing…")
        await terminal.type("\x1b[200~pasted\rlines\x1b[201~\r")
        await terminal.expect("You")
        finish.set()
        await terminal.expect("[bold]first half, second half")
        assert [item["text"] for item in items((await model.next()).last)] == ["pasted\nlines"]
        await terminal.type("/stop\r")
        await terminal.expect("Stopped the turn of Ada.")
        await terminal.type("\x04")
        assert await terminal.exit_status() == 0
    assert "\x1b]0;title" not in terminal.raw


async def test_a_chat_shows_history_and_outlives_the_host(world, cli):
    await world.ask("earlier")
    async with cli.terminal("chat", "Ada") as terminal:
        await terminal.expect("re: earlier")
        await terminal.type("live\r")
        await terminal.expect("re: live")
        await world.wait((await world.timeline())[2]["message_id"])
        await world.crash()
        await terminal.expect_live("The host is away")
        await terminal.type("meanwhile\r")
        await terminal.expect_live("1 message to send")
        await world.start()
        await terminal.expect("re: meanwhile")
    assert await world.said() == ["re: earlier", "re: live", "re: meanwhile"]
    assert terminal.raw.count("re: earlier") == 1


async def test_a_chat_shows_assignments_notices_and_a_pause(world, cli, model):
    async with cli.terminal("chat", "Ada") as terminal:
        await terminal.answer("Chatting with Ada", "work")
        await model.step(
            calls(call("create_assignment", purpose="p", instructions="i"), reply("ok"))
        )
        await terminal.expect_live("1 Assignment running")
        await terminal.type("more\r")
        await model.step(http_error(401))
        await terminal.expect("─ Host notice")
        await terminal.expect_live("Ada is paused")


def test_text_without_spaces_fills_its_rows_and_keeps_punctuation_off_their_start():
    assert rows("1. 我去北京了。今天很好", 14) == ["1. 我去北京", "了。今天很好"]


@given(st.text("ab 北。\n😀", max_size=200), st.integers(4, 40))
def test_wrapping_loses_no_character_and_overfills_no_row(text, width):
    wrapped = rows(text, width)
    assert "".join("".join(wrapped).split()) == "".join(text.split())
    assert all(cell_len(row) <= width for row in wrapped)


async def test_cards_are_answered_in_place(world, cli, model, tmp_path_factory):
    folder, risky = (
        tmp_path_factory.mktemp("asked"),
        {"command": "echo ran", "access": "unsandboxed"},
    )
    async with cli.terminal("chat", "Ada") as terminal:
        await terminal.answer("Chatting with Ada", "/allow 1")
        await terminal.expect("no longer open")
        await terminal.type("go\r")
        await model.step(call("shell", **risky))
        await terminal.answer("/deny 1", "/deny")
        assert results(await model.step(call("shell", **risky)))[0]["code"] == "denied"
        await terminal.answer("/deny 2", "/allow 2 always")
        asking = call("ask_user_question", question="Which?", options=["Red", "Blue"])
        assert "ran" in results(await model.step(asking))[0]["output"]
        await terminal.answer("/answer TEXT", "/answer 2")
        wanting = call(
            "request_workspace_grant", reason="To read.", path=str(folder), end_turn=True
        )
        assert results(await model.step(wanting))[0]["answer"] == "Blue"
        await terminal.answer("/grant FOLDER", "/grant")
        assert f"Granted {folder}" in (await model.next()).last.text
    assert len((await world.call("approval_rule.list", bot_id="Ada"))["rules"]) == 1
    assert not any("/allow" in message["text"] for message in await world.timeline())


async def test_an_answer_goes_to_the_question_on_the_screen(world, cli, model):
    await world.send("go")
    await model.step(call("ask_user_question", question="Delete it all?"))
    async with cli.terminal("chat", "Ada") as terminal:
        await terminal.answer("Chatting with Ada", "Later. Order tea.")
        await model.step(call("ask_user_question", question="With milk?"))
        await terminal.answer("With milk?", "/answer yes")
        await terminal.expect("still open: Delete it all?")
        assert results(await model.next())[0]["answer"] == "yes"
