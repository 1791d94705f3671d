import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from actors.host.root import TOOLS
from actors.toolbox.tool import Tool
from harness.sessions import compaction, tokens
from harness.sessions.events import Input, InputCause, Response, ToolCall, ToolResult
from tests.kit.fake_model import call, calls, http_error, raw_stream, say
from tests.kit.world import items, open_world, reply, results

WINDOW = 16_000


def asks_for_summary(request):
    return "Write a summary" in request.last.text[:100]


def colleague(summary=lambda request: say("We talked.")):
    def script(request):
        if asks_for_summary(request):
            return summary(request)
        return calls(reply("re: " + items(request.last)[-1]["text"][:12]), reasoning="Hm.")

    return script


async def talk(world, count, size=3000, letter="x"):
    for number in range(count):
        assert await world.ask(f"{number} " + letter * size) == "done"


async def replacements(world):
    return [event["reason"] for event in await world.events() if event["type"] == "replaced"]


@pytest.mark.parametrize("api", ["openai", "anthropic"])
@pytest.mark.parametrize("letter", ["x", "京"])
async def test_a_history_is_summarised_before_the_window_fills(tmp_path, api, letter):
    async with open_world(tmp_path, colleague(), api=api, context_tokens=WINDOW) as world:
        await world.add_model(api=api, context_tokens=WINDOW)
        await talk(world, 20, 2500 // len(letter.encode()), letter)
        await world.restart()
        await talk(world, 1, 5)
        requests = world.fake.requests
        assert max(request.tokens for request in requests) < WINDOW
        for earlier, later in itertools.pairwise(requests):
            if asks_for_summary(earlier):
                assert "We talked." in later.messages[0].text
                assert len(later.messages) < len(earlier.messages) / 2
            else:
                assert later.extends(earlier)
        assert set(await replacements(world)) == {"summarised"}
        assert (len(await world.said()), await world.notices()) == (21, [])
        assert any(e["text"][:2] == "0 " for e in await world.events() if e["type"] == "input")
        assert (await world.call("usage.get"))["total"]["spending"]["calls"] == len(requests)


async def test_an_overflow_compacts_and_teaches_the_real_window(tmp_path):
    async with open_world(tmp_path, colleague(), context_tokens=WINDOW) as world:
        await talk(world, 45)
        assert sum(request.tokens > WINDOW for request in world.fake.requests) == 1
        assert (len(await world.said()), await world.notices()) == (45, [])


@pytest.mark.parametrize(
    "bad", [say(""), http_error(400, "No."), reply("Not a summary.")], ids=range(3)
)
async def test_with_no_summary_the_originals_stay_until_the_hard_limit(tmp_path, bad):
    async with open_world(tmp_path, colleague(lambda _: bad), context_tokens=WINDOW) as world:
        await world.add_model(context_tokens=WINDOW)
        await talk(world, 19)
        requests = world.fake.requests
        first_try = next(index for index, each in enumerate(requests) if asks_for_summary(each))
        answered = next(each for each in requests[first_try:] if not asks_for_summary(each))
        assert answered.extends(requests[first_try - 1])
        assert await replacements(world) == ["trimmed"]
        assert [notice["notice"]["code"] for notice in await world.notices()] == ["context-trimmed"]
        assert len(await world.said()) == 19


async def test_a_model_that_only_calls_tools_is_asked_again_without_any(tmp_path):
    script = colleague(lambda request: reply("no") if request.tool_names else say("Apart."))
    async with open_world(tmp_path, script) as world:
        await world.add_model(context_tokens=WINDOW)
        await talk(world, 14)
        assert "Apart." in world.fake.requests[-1].messages[0].text
        assert "no" not in await world.said()


async def test_old_tool_output_is_clipped_first_with_no_model_call(tmp_path):
    async def dump(call, *, size: int) -> str:
        """Print a lot."""
        return "y" * size

    def script(request):
        return call("dump", size=5_000_000) if len(world.fake.requests) < 14 else reply("done")

    tools = {role: [*each, Tool(dump)] for role, each in TOOLS.items()}
    async with open_world(tmp_path, script, tools=tools, context_tokens=WINDOW) as world:
        await world.add_model(context_tokens=WINDOW)
        assert await world.ask("go") == "done"
        assert set(await replacements(world)) == {"clipped"}
        last = world.fake.requests[-1]
        assert items(last.messages[0])[0]["text"] == "go"
        assert "whole_result_in" in last.last.text


async def test_a_server_that_reports_no_usage_is_kept_within_its_window(tmp_path):
    def script(request):
        body = b"".join(p.data for p in world.fake._render(request, colleague()(request)))
        return raw_stream(b"\n\n".join(e for e in body.split(b"\n\n") if b"prompt_tokens" not in e))

    async with open_world(tmp_path, script, context_tokens=WINDOW) as world:
        await world.add_model(context_tokens=WINDOW)
        await talk(world, 20, 800, "京")
        assert max(request.tokens for request in world.fake.requests) < WINDOW
        total = (await world.call("usage.get"))["total"]
        assert total["spending"]["unreported_calls"] == len(world.fake.requests)
        assert (total["spending"]["input_tokens"], total["cache_share"]) == (0, None)


async def test_a_message_larger_than_the_window_is_read_in_part_and_the_human_is_told(tmp_path):
    async with open_world(tmp_path, lambda _: reply("ok"), context_tokens=8000) as world:
        assert await world.ask("x" * 100_000) == "done"
        assert "too long for you" in world.fake.requests[-1].last.text
        assert {notice["notice"]["code"] for notice in await world.notices()} == {"context-trimmed"}
        assert await world.ask("short") == "done"


async def test_a_burst_is_harvested_in_parts_that_fit_a_small_window(tmp_path):
    async with open_world(tmp_path, colleague(), context_tokens=8000) as world:
        await world.add_model(context_tokens=8000)
        await world.call("bot.pause", bot_id="Ada")
        sent = [await world.send(f"{number} " + "京" * 300) for number in range(40)]
        await world.call("bot.resume", bot_id="Ada")
        assert await world.wait(sent[-1]) == "done"
        read = [r.last for r in world.fake.requests if not asks_for_summary(r)]
        assert [int(item["text"][:2]) for seen in read for item in items(seen)] == list(range(40))


async def test_a_window_too_small_for_the_prompt_pauses_the_bot(world):
    world.fake.context_tokens = 500
    assert await world.ask("hi") == "paused"
    assert [notice["notice"]["code"] for notice in await world.notices()] == ["context-full"]
    assert len(world.fake.requests) == 1


@st.composite
def histories(draw):
    text, entries = st.text("a京😀", max_size=900), []
    for step in range(draw(st.integers(1, 12))):
        if not step or draw(st.booleans()):
            entries.append(Input(draw(text), InputCause.HUMAN))
        made = [ToolCall(f"{step}-{n}", "tool", "{}") for n in range(draw(st.integers(1, 3)))]
        entries += [Response("m", tuple(made)), *(ToolResult(c.id, draw(text)) for c in made)]
    return entries


@given(histories(), st.integers(0, 5000))
def test_at_any_size_calls_keep_their_results_and_the_newest_input_stays(entries, target):
    newest = [entry for entry in entries if isinstance(entry, Input)][-1]
    _, kept = compaction.split(compaction.clipped(entries, target), target)
    asked = [each.id for entry in kept if isinstance(entry, Response) for each in entry.calls]
    assert asked == [entry.call_id for entry in kept if isinstance(entry, ToolResult)]
    assert newest in kept
    assert compaction.size(kept) <= max(target, tokens.of_entry(newest))


async def test_tools_that_would_fill_the_context_are_not_loaded(world, model):
    await world.add_model(context_tokens=3000)
    await world.send("Go.")
    before = await model.step(call("load_toolset", name="attention"))
    after = await model.step(reply("ok"))
    assert results(after)[0]["code"] == "too-large"
    assert after.tool_names == before.tool_names
