import json

import pytest
import trio
from hypothesis import given
from hypothesis import strategies as st

from actors.agent.partial_json import StringFields
from actors.host.root import TOOLS
from actors.toolbox.tool import Tool
from harness.bots import registry as bots
from harness.bots.records import Pause
from harness.sessions.records import Role
from tests.kit.fake_model import call, calls
from tests.kit.waiting import until
from tests.kit.world import Puppet, open_world, reply, results


class Launcher:
    """A tool with an outside effect, which ends when the test lets it."""

    def __init__(self):
        self.launched = []
        self.land = trio.Event()

        async def launch(call, *, name: str) -> str:
            """Launch something."""
            self.launched.append(name)
            await self.land.wait()
            return name

        def divide(tx, call) -> float:
            """Write, then fail."""
            tx.run("UPDATE bots SET persona = 'half done'")
            return 1 / 0

        extra = [Tool(launch, outside=True), Tool(divide)]
        self.tools = {**TOOLS, Role.ORCHESTRATOR: [*TOOLS[Role.ORCHESTRATOR], *extra]}

    async def wait_for(self, count):
        await until(lambda: len(self.launched) >= count)


@pytest.fixture
def launcher():
    return Launcher()


@pytest.fixture
async def world(tmp_path, launcher):
    async with open_world(tmp_path, Puppet(), tools=launcher.tools) as opened:
        yield opened


async def test_calls_run_in_parallel_and_a_dm_waits_for_all_their_results(world, model, launcher):
    await world.send("go")
    await model.step(calls(call("launch", name="a"), call("launch", name="b")))
    await launcher.wait_for(2)
    await world.send("meanwhile")
    launcher.land.set()
    request = await model.next()
    assert [seen.role for seen in request.messages][2:] == ["tool", "tool", "user"]


async def test_a_crash_during_an_outside_effect_needs_repair_and_reruns_nothing(
    world, model, launcher
):
    asked = await world.send("go")
    await model.step(calls(call("launch", name="a"), reply("launching")))
    await launcher.wait_for(1)
    await world.restart()
    resumed = await model.step(reply("I am not sure that it launched."))
    assert [result.get("code") for result in results(resumed)] == [None, "outcome-unknown"]
    assert await world.wait(asked) == "failed"
    assert (launcher.launched, await world.states()) == (["a"], ["needs-repair"])
    assert (await world.notices())[0]["notice"]["code"] == "needs-repair"

    (item,) = await world.inbox()
    await world.call(
        "inbox.repair", bot_id="Ada", source_event_id=item["source_event_id"], action="retry"
    )
    assert "try again" in (await model.step(reply("done"))).last.text
    assert await world.wait(asked) == "done"


async def test_a_retry_for_a_bot_that_was_closed_in_the_crash_settles(world, model, launcher):
    await world.send("go")
    await model.step(call("launch", name="a"))
    await launcher.wait_for(1)
    await world.restart()
    await model.step(reply("I am not sure that it launched."))
    await world.settle()
    (item,) = await world.inbox()
    # As when the host dies between archiving's commit and the end of the turn.
    await world.runtime.database.write(
        lambda tx: bots.set_standing(tx, bots.get(tx, "Ada").bot_id, Pause.ARCHIVED)
    )
    assert await world.states() == ["needs-repair"]
    await world.call(
        "inbox.repair", bot_id="Ada", source_event_id=item["source_event_id"], action="retry"
    )
    assert await world.states() == ["ignored"]


async def test_stopping_a_turn_cancels_its_tools_and_leaves_a_valid_history(world, model, launcher):
    asked = await world.send("go")
    await model.step(call("launch", name="a"))
    await launcher.wait_for(1)
    await world.call("bot.stop", bot_id="Ada")
    await world.wait(asked)
    await world.send("next")
    assert json.loads((await model.next()).messages[2].text)["code"] == "cancelled"


async def test_a_bug_in_a_tool_fails_that_call_alone_and_changes_nothing(world, model):
    await world.send("go")
    await model.step(calls(call("divide"), call("channel_send", text="still here")))
    assert results(await model.next())[0]["code"] == "tool-failed"
    assert (await world.call("bot.get", bot_id="Ada"))["persona"] == ""
    assert await world.said() == ["still here"]


VALUES = st.recursive(
    st.text() | st.integers() | st.none(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=6,
)


@given(st.dictionaries(st.text(), VALUES, max_size=5), st.booleans(), st.integers(1, 9))
def test_streamed_fields_add_up_to_the_top_level_strings(value, ascii_only, size):
    text, reader, found = json.dumps(value, ensure_ascii=ascii_only), StringFields(), {}
    for start in range(0, len(text), size):
        for key, piece, _ in reader.feed(text[start : start + size]):
            found[key] = found.get(key, "") + piece
    assert found == {key: each for key, each in value.items() if isinstance(each, str)}


@given(st.lists(st.text(alphabet='{}[]":,\\ud80c\n', max_size=8), max_size=20))
def test_broken_json_yields_only_text_that_can_be_sent(fragments):
    reader = StringFields()
    for fragment in ['{"text":"', *fragments]:
        for piece in reader.feed(fragment):
            assert piece.text.encode().decode() == piece.text
