"""The commands are the real ones. Only the model, the chat platforms and GitHub are fakes."""

import base64
import os
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
import trio

from tests.kit.fake_model import call, calls, say
from tests.kit.hands import Hands
from tests.kit.world import eventually, open_world, reply
from tests.manual.reader import Reader
from tests.providers.fake import open_fake
from tests.providers.fakes.slack import FakeSlack
from tests.providers.fakes.telegram import FakeTelegram
from tests.shell.bots import Ada, Runner, git, repository
from tests.shell.servers import Outside

pytestmark = pytest.mark.slow


@pytest.fixture
async def world(tmp_path):
    async with open_world(tmp_path / "profile", empty=True, deepseek=True) as opened:
        yield opened


@pytest.fixture
async def telegram():
    async with open_fake(FakeTelegram()) as fake:
        yield fake


@pytest.fixture
async def slack():
    async with open_fake(FakeSlack()) as fake:
        yield fake


@pytest.fixture
def outside(tmp_path, monkeypatch):
    with ExitStack() as stack:
        yield Outside(monkeypatch, stack, tmp_path / "internet")


async def test_a_personal_assistant_on_telegram(telegram, world, tmp_path):
    reader, dm = Reader("telegram-assistant.md", world, tmp_path), telegram.dm

    async def write():
        await telegram.say(dm, text := reader.line("You"))
        ada = Hands(reader.model, await reader.model.next())
        assert text in ada.request.last.text
        return ada

    async def sends():
        return {each["state"] for each in (await world.call("outbox.list"))["intents"]}

    await reader.create_the_bot()
    assert len((await reader.run("botharness settings")).splitlines()) == 3  # Only what changed.
    await reader.connect(telegram)

    ada = await write()
    assert "personal assistant" in ada.request.system and "Sam" in ada.request.system
    await ada("remember", text="Sam is vegetarian.")
    await reader.hear(telegram, dm, ada.request)
    await reader.run("botharness memory show")

    ada = await write()
    await ada("schedule_create", text="Water the plants.", when="in two hours")
    await reader.hear(telegram, dm, ada.request)
    assert "Europe/Berlin" in await reader.run("botharness schedule list")
    (schedule,) = (await world.call("schedule.list"))["schedules"]
    await world.settle()
    await eventually(sends, {"sent"})
    await world.crash()
    world.set_clock(schedule["next_at"] - world.now() + 1)
    await world.start()
    due = await reader.model.next()
    assert "Water the plants." in due.last.text
    await reader.hear(telegram, dm, due)

    await reader.run("mkdir", "botharness workspace grant")
    ada = await write()
    await ada("write_file", path=str(tmp_path / "lists/shopping.md"), content="- lentils\n")
    await reader.hear(telegram, dm, ada.request)
    await reader.run("cat")

    ada = await write()
    ada.request.answer(call("shell", command="df -h /", access="unsandboxed"))
    await telegram.until(lambda: telegram.posted[-1].buttons)
    card = telegram.posted[-1]
    assert "df -h /" in card.text and list(card.buttons) == ["Allow", "Deny"]
    await telegram.click(card, card.buttons["Allow"])
    assert "Mounted on" in (await ada.results())[0]["output"]
    await reader.hear(telegram, dm, ada.request)

    await world.settle()
    printed = await reader.run("botharness why", "botharness provider test")
    assert "disk" in printed and "They work" in printed
    assert reader.is_done


@pytest.mark.skipif(sys.platform != "linux", reason="The guide needs the sandbox.")
async def test_a_coding_bot_on_your_repository(world, outside, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.defpath}")
    await Ada(world).need_sandbox()
    outside.serve("github.com")
    (remote := outside.folder / "git/private").mkdir(parents=True)
    git(remote, "init", "--bare")
    (shop := tmp_path / "code/shop").mkdir(parents=True)
    (shop / "price.py").write_text("def gross(net):\n    return net\n")
    (shop / "test_price.py").write_text(
        "import unittest, price\n\n\nclass Tax(unittest.TestCase):\n"
        "    def test_tax(self):\n        assert price.gross(100) == 119\n"
    )
    git(repository(shop), "remote", "add", "origin", "https://github.com/git/private")
    reader, token = Reader("coding-bot.md", world, tmp_path), "github_pat_of_the_guide"

    await reader.create_the_bot()
    model, world.fake.script = reader.model, lambda request: say("Ready.")
    await reader.run("botharness doctor", "cd", "echo", "botharness workspace grant")
    world.fake.script = model

    async with trio.open_nursery() as nursery:
        nursery.start_soon(reader.run, "botharness send")
        work = {"purpose": "Fix the tax", "instructions": "Go.", "grant_id": str(shop)}
        await model.step(calls(call("create_assignment", **work), reply("I'm on it.")))
        worker = Runner(model, await model.next_assignment())
        assert b"Work on a new branch." in worker.request.raw
        assert "FAILED" in (await worker.run("python -m unittest"))["output"]
        await worker("edit_file", path="price.py", old_text="n net", new_text="n net * 119 // 100")
        await worker.output(
            "git switch -c fix-tax && python -B -m unittest"
            " && git commit -am 'Add the tax to the price'"
        )
        worker.request.answer(say("Committed."))
        await model.step(
            say("Fixed on the branch fix-tax: the tax was never added. The tests pass.")
        )
    assert "Fix the tax" in await reader.run("git log", "git diff", "botharness assignment list")

    async with reader.terminal("botharness secret set") as terminal:
        await terminal.answer("(hidden)", token)
    await reader.run("botharness send")
    ada = Runner(model, await model.next())
    ada.begin("git push -u origin fix-tax", folder=str(shop))

    async def needs():
        return [each["kind"] for each in (await world.call("human_inbox.list"))["items"]]

    await eventually(needs, ["approval"])
    assert not outside.requests
    await reader.run("botharness inbox")
    await reader.run("botharness inbox act")
    assert (await ada.result())["exit_status"] == 0
    ada.request.answer(say("Pushed fix-tax."))
    await world.settle()
    await reader.run("botharness history")
    assert git(remote, "rev-parse", "fix-tax") == git(shop, "rev-parse", "HEAD")
    signed_in = base64.b64decode(outside.requests[-1][1]["Authorization"].split()[1])
    assert signed_in.endswith(token.encode())
    assert all(token.encode() not in request.raw for request in world.fake.requests)

    undoing = ("botharness approval rules", "botharness secret", "botharness workspace revoke")
    assert "github.com" in await reader.run(*undoing)
    assert (await world.call("workspace.list"))["grants"] == []
    assert reader.is_done


async def test_a_team_bot_for_a_companys_slack(slack, world, tmp_path):
    reader, colleague = Reader("slack-team-bot.md", world, tmp_path), "D0COLLEAGUE"
    (tmp_path / "handbook.md").write_text("Leave: 28 days a year.\n")
    (runbook := tmp_path / "runbooks/queue.md").parent.mkdir()
    runbook.write_text("Drain it first.\n")

    async def ask(where):
        text = reader.line("A colleague")
        mention = "<@U0HARNESS> " * text.startswith("@Ada ")
        message = {"user": "U0COLLEAGUE", "text": mention + text.removeprefix("@Ada ")}
        slack.write(where, message)
        return Hands(reader.model, await reader.model.next())

    await reader.create_the_bot()
    await reader.run("botharness bot update")
    await reader.connect(slack)
    await reader.run("botharness memory save", "botharness provider grant")

    ada = await ask(slack.group)
    assert "28 days" in str(await ada("read_file", path="shared/handbook.md"))
    assert (await reader.hear(slack, slack.group, ada.request)).thread_id

    await world.settle()
    assert slack.group in await reader.run("botharness workspace grant", "botharness provider show")
    await reader.run("botharness provider grant")
    ada = await ask(slack.group)
    assert "Drain it" in str(await ada("read_file", path=str(runbook)))
    await reader.hear(slack, slack.group, ada.request)

    ada = await ask(colleague)
    assert b"restart the queue" not in ada.request.raw
    assert await ada.refusal("read_file", path=str(runbook)) == "out-of-reach"
    await ada("tell_owner", text="May leave be carried over? The handbook is silent.")
    await reader.hear(slack, colleague, ada.request)
    assert "guest" in (await reader.hear(slack, slack.dm)).text

    await world.settle()
    listed = await reader.run("botharness audience list", "botharness usage")
    assert "member" in listed and "guest" in listed
    assert reader.is_done
