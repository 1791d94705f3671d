"""Faults that the simulation has found, each in its smallest form."""

from functools import partial

import pytest
import trio

from actors.agent.call import Call
from actors.agent.jobs import Jobs
from actors.agent.loop import Agent
from actors.agent.steps import Steps
from actors.host.root import TOOLS
from actors.providers import supervising
from actors.toolbox.tool import Tool
from harness.search import index
from tests.context.test_compaction import WINDOW, asks_for_summary, colleague, replacements, talk
from tests.kit.fake_model import call, calls, http_error, say
from tests.kit.hands import Hands
from tests.kit.waiting import hurry, hurrying, skip_a_wait
from tests.kit.world import eventually, open_world, reply, report
from tests.providers.direct_adapter import Pigeon, held_send, loft, said  # noqa: F401
from tests.providers.test_crossings import outcomes

LATER = {"retry-after": "600"}


async def test_a_send_that_succeeds_after_unbinding_is_not_in_doubt(world, held_send):  # noqa: F811
    await world.call("provider.unbind", account_id="pigeon")
    held_send.set()
    await eventually(partial(outcomes, world), ["sent"])
    assert await world.notices() == []


@pytest.mark.parametrize(
    ("method", "params"),
    [("bot.delete", {"bot_id": "Ada"}), ("provider.remove", {"account_id": "pigeon"})],
)
async def test_a_send_left_open_by_an_ended_account_is_put_to_the_human(
    clock,
    world,
    held_send,  # noqa: F811
    method,
    params,
):
    await world.call(method, **params)
    await hurry(clock, partial(outcomes, world), ["unknown-outcome"])


async def test_a_text_that_cannot_be_rendered_fails_alone(world, loft, monkeypatch):  # noqa: F811
    monkeypatch.setattr(Pigeon, "render", lambda self, text: [str(int(text.split()[-1]))])
    await loft.add("Ada")
    await loft.bring("Ada", said("1", "one"))
    await eventually(partial(outcomes, world), ["failed"])
    await loft.bring("Ada", said("2", "2"))
    await eventually(partial(outcomes, world), ["sent", "failed"])
    assert "could not be converted" in (await world.notices())[0]["text"]


def failing(times, function):
    """`function`, after raising so many times. `left` counts them down."""

    def flaky(*given, **named):
        flaky.left -= 1
        if flaky.left >= 0:
            raise RuntimeError("a bug")
        return function(*given, **named)

    flaky.left = times
    return flaky


@pytest.mark.parametrize(("module", "name"), [(supervising.accounts, "every"), (index, "catch_up")])
async def test_actors_that_nobody_could_revive_are_never_parked(
    clock, world, monkeypatch, module, name
):
    monkeypatch.setattr(module, name, flaky := failing(6, getattr(module, name)))
    await world.restart()

    async def has_recovered():
        return flaky.left < 0

    await hurry(clock, has_recovered, True)


async def test_a_bot_that_was_parked_answers_once_it_is_unarchived(clock, world, monkeypatch):
    monkeypatch.setattr(Steps, "__init__", failing(6, Steps.__init__))
    await world.send("Hello?")

    async def paused():
        return (await world.call("bot.get", bot_id="Ada"))["paused"]

    await hurry(clock, paused, "crashed")
    await world.call("bot.archive", bot_id="Ada")
    await world.call("bot.unarchive", bot_id="Ada")
    assert await world.ask("Again.") == "done"


@pytest.mark.parametrize("crashes", [6, 1000], ids=["cured", "for good"])
async def test_a_bot_that_was_parked_in_a_turn_can_be_archived(clock, world, monkeypatch, crashes):
    async def paused():
        return (await world.call("bot.get", bot_id="Ada"))["paused"]

    monkeypatch.setattr(Steps, "record", failing(1, Steps.record))
    monkeypatch.setattr(Steps, "recover", recover := failing(crashes - 1, Steps.recover))
    await world.send("Hello?")
    await hurry(clock, paused, "crashed")
    assert await world.states() == ["observed"]
    async with hurrying(clock):
        await world.call("bot.archive", bot_id="Ada")
        await eventually(world.states, ["ignored"])
    recover.left = 0
    await world.call("bot.unarchive", bot_id="Ada")
    assert await world.ask("Again.") == "done"


async def test_no_actor_of_a_bot_is_left_when_its_rows_are_purged(world, model, monkeypatch):
    run_turns, ended = Agent.run_turns, trio.Event()

    async def linger(agent):
        await run_turns(agent)
        if agent._role.session.role == "assignment":
            ended.set()
            await trio.sleep_forever()

    monkeypatch.setattr(Agent, "run_turns", linger)
    ada = await Hands.of_orchestrator(world)
    worker = await ada.assignment()
    ada.request.answer(reply("On it."))
    worker.request.answer(say("Done."))
    await ended.wait()
    await world.call("bot.delete", bot_id="Ada", purge=True)
    left = str(world.runtime.supervisor.snapshot())
    assert "assignment ses_" not in left and "orchestrator" not in left


async def test_an_archived_bots_assignment_asks_the_human_nothing(world, model):
    async def asked():
        return [item["kind"] for item in (await world.call("human_inbox.list"))["items"]]

    ada = await Hands.of_orchestrator(world)
    worker = await ada.assignment()
    ada.request.answer(reply("On it."))
    worker.request.answer(report("waiting-human", "Which one?", expects_reply=True))
    await model.step(say(""))
    await eventually(asked, ["assignment-question"])
    await world.call("bot.archive", bot_id="Ada")
    assert await asked() == []


async def test_a_bug_in_the_flush_loses_no_wake(clock, world, monkeypatch):
    def crash(_):
        monkeypatch.undo()
        raise RuntimeError("a bug")

    await world.settle()
    monkeypatch.setattr("harness.store.writer.sync_data", crash)
    async with world.connect() as rpc:
        await rpc.begin("channel.send", channel_id="Ada", message_id="m", text="hi")
        await rpc.until(lambda: rpc.closed)
    async with hurrying(clock):
        await world.runtime.database.changed.until(world.runtime.database.is_lasting)
    await eventually(world.said, ["re: hi"])


async def test_a_job_that_crashes_is_not_started_again(clock, tmp_path, monkeypatch, caplog):
    async def dawdle(call: Call) -> str:
        """Take a minute."""
        await trio.sleep(31)
        return "Done."

    def script(request):
        return say("") if len(request.messages) > 1 else call("dawdle")

    monkeypatch.setattr(Jobs, "_close", close := failing(1, Jobs._close))
    tools = {role: [*each, Tool(dawdle, slow=True)] for role, each in TOOLS.items()}
    async with open_world(tmp_path, script, tools=tools) as world:
        await world.send("Go.")
        await world.fake.wait_for_requests(1)
        while close.left or "dawdle job" in str(world.runtime.supervisor.snapshot()):
            assert caplog.text.count("crashed") <= 1
            await skip_a_wait(clock)


async def test_a_compaction_keeps_messages_that_no_model_has_read(tmp_path):
    async with open_world(tmp_path, colleague(), context_tokens=WINDOW) as world:
        await world.add_model(context_tokens=WINDOW)
        await talk(world, 6)
        world.fake.script = lambda request: http_error(400, "No.")
        assert await world.ask("unread " + "y" * 14_000) == "failed"
        world.fake.script = colleague()
        assert await world.ask("more " + "z" * 6000) == "done"
        *_, summary, answered = world.fake.requests
        assert asks_for_summary(summary) and b"unread yyy" in answered.raw


@pytest.mark.parametrize(("size", "reads", "how"), [(10, 3, "clipped"), (24_000, 2, "summarised")])
async def test_a_message_whose_read_is_compacted_unseen_returns_to_the_inbox(
    tmp_path, size, reads, how
):
    late = "late " + "y" * 11_000

    async def script(request):
        if len(world.fake.requests) == 1:
            await world.send(late)
            return calls(*[call("channel_read", limit=1)] * reads)
        return say("We talked.") if asks_for_summary(request) else reply("ok")

    async with open_world(tmp_path, script) as world:
        await world.add_model(context_tokens=WINDOW)
        await world.send("x" * size)
        await eventually(world.states, ["handled"] * 2)
        assert (await replacements(world))[0] == how
        assert any(late.encode() in r.raw for r in world.fake.requests if not asks_for_summary(r))


async def test_an_outage_does_not_pile_up_more_than_the_model_can_read(tmp_path):
    async with open_world(tmp_path, lambda _: http_error(429, headers=LATER)) as world:
        await world.add_model(context_tokens=WINDOW)
        for number in range(12):
            await world.send(f"question {number} " + "y" * 5000)
            await world.settle()
        world.fake.script, before = colleague(), len(world.fake.requests)
        await world.call("bot.resume", bot_id="Ada")
        await eventually(world.states, ["handled"] * 12)
        read = b"".join(r.raw for r in world.fake.requests[before:] if not asks_for_summary(r))
        assert [n for n in range(12) if b"question %d " % n not in read] == []


async def test_a_guest_whose_session_was_parked_is_answered_without_asking_again(
    clock,
    world,
    loft,  # noqa: F811
    monkeypatch,
):
    await loft.add("Ada")
    monkeypatch.setattr(Steps, "__init__", failing(12, Steps.__init__))
    await loft.bring("Ada", said("1", "one"))
    await hurry(clock, partial(outcomes, world), ["sent"])
    assert [each["notice"]["code"] for each in await world.notices()] == ["crashed"]
