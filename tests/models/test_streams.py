"""What comes back from the server."""

import json
import re
from functools import cache
from itertools import pairwise

import pytest
import trio
from hypothesis import given, settings
from hypothesis import strategies as st

from actors.models.fault import ModelFault, TransientFault
from actors.models.reply import MAX_CHARACTERS
from harness.models.records import Api
from harness.sessions.events import FailureCode, Reasoning, Stop, Text, ToolCall, Usage
from tests.kit.fake_model import call, calls, in_order, raw_call, raw_stream, say
from tests.kit.fake_streams import Tokens, anthropic_stream, openai_stream, responses_stream
from tests.models.conversation import (
    APIS,
    Conversation,
    bare,
    delta,
    events,
    fragment,
    model_at,
    read,
)

AWKWARD = "北京\u2028\x85🙂\r\n"
ANSWER = calls(
    raw_call("note", '{"text": "北京\u2028"}', id="a"), text=AWKWARD, reasoning=AWKWARD
).in_fragments(6)


@cache
def rendered(api):
    pieces = {
        Api.OPENAI: openai_stream(ANSWER, "m", Tokens(9)),
        Api.OPENAI_RESPONSES: responses_stream(ANSWER, "m", Tokens(9), lambda _: "signed"),
        Api.ANTHROPIC: anthropic_stream(ANSWER, "m", Tokens(9), "signed"),
    }
    return b"".join(piece.data for piece in pieces[api])


@pytest.mark.parametrize("api", APIS)
@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(st.integers(1, 40), st.sets(st.integers(0, 2000)), st.sampled_from([b"\n", b"\r\n", b"\r"]))
def test_any_split_of_the_bytes_gives_the_same_response(api, size, splits, newline):
    stream = (b": keep-alive\n\n" + rendered(api)).replace(b"\n", newline)
    edges = sorted({*splits, *range(0, len(stream), size), len(stream)})
    response = trio.run(read, api, [stream[start:end] for start, end in pairwise(edges)])
    assert response == trio.run(read, api, [rendered(api)])
    reasoning, *rest = response.blocks
    assert reasoning.text == AWKWARD
    assert bare(rest) == [Text(AWKWARD), ToolCall("a", "note", '{"text": "北京\u2028"}')]


@pytest.mark.slow
async def test_a_stream_cut_at_any_byte_gives_a_response_only_after_its_stop_reason(api):
    stream = rendered(api)
    reason = re.search(rb'("tool_calls"}|stop_reason|"type":"response.completed").*', stream)
    for end in range(reason.end()):
        with pytest.raises(TransientFault):
            await read(api, [stream[:end]])
    whole = await read(api, [stream])
    for end in range(reason.end(), len(stream)):
        assert (await read(api, [stream[:end]])).blocks == whole.blocks


@pytest.mark.parametrize("cleanly", [True, False])
async def test_a_stream_that_breaks_inside_arguments_is_void_and_retried(
    clock, caller, fake, api, cleanly
):
    broken = raw_call("note", json.dumps({"text": "x" * 5000})).cut(3500, cleanly)
    fake.script = in_order(broken, raw_call("note", "{}", id="whole"))
    talk = Conversation(caller, model_at(fake, api))
    response = await talk.step("Hi")
    assert bare(response.calls) == [ToolCall("whole", "note", "{}")]
    assert talk.heard[0][2].startswith('{"text": "xxx')
    assert talk.heard[-2:] == ["retrying", (0, "note", "{}")]


async def test_the_listener_hears_arguments_before_the_reply_ends(
    clock, caller, fake, api, nursery
):
    resume = trio.Event()
    answer = calls(raw_call("a", "{}"), raw_call("b", '{"x":12}'), text="So.").in_fragments(4)
    fake.script = lambda request: answer.paused(resume, after='{"x"')
    talk = Conversation(caller, model_at(fake, api))
    nursery.start_soon(talk.step, "Hi")
    await trio.sleep(1)
    assert talk.heard == [(0, "a", "{}"), (1, "b", '{"x"')]
    resume.set()
    await trio.sleep(1)
    assert talk.heard[2:] == [(1, "b", ":12}")]


async def test_odd_tool_fragments_are_put_together(caller, fake):
    fake.script = lambda request: raw_stream(
        events(
            fragment(0, arguments='{"a"'),
            fragment(1, "two", name="second"),
            fragment(0, "one", name="first", arguments=":1}"),
            fragment(0, "one", name="first"),
            fragment(0, "three", name="third", arguments="{}"),
            delta("stop"),
            "[DONE]",
        )
    )
    talk = Conversation(caller, model_at(fake))
    response = await talk.step("Hi")
    assert response.usage is None
    assert response.calls == [
        ToolCall("one", "first", '{"a":1}'),
        ToolCall("two", "second", "{}"),
        ToolCall("three", "third", "{}"),
    ]
    assert talk.heard == [(0, "first", '{"a"'), (0, "first", ":1}"), (2, "third", "{}")]


@pytest.mark.parametrize(
    ("answer", "stop", "text"),
    [
        (say("Once upon"), Stop.LENGTH, "Once upon"),
        (say("", reasoning="Hm"), Stop.CUT, ""),
        (calls(call("note"), raw_call("note", '{"te'), text="So"), Stop.CUT, "So"),
    ],
)
async def test_a_reply_at_the_output_limit_keeps_no_call(caller, fake, api, answer, stop, text):
    fake.script = lambda request: answer.by_length()
    response = await Conversation(caller, model_at(fake, api)).step("Hi")
    assert (response.stop, response.text, response.calls) == (stop, text, [])


@pytest.mark.parametrize(
    "cached",
    [
        {"usage": {"prompt_tokens_details": {"cached_tokens": 7}}},
        {"usage": {"prompt_cache_hit_tokens": 7}},
        {"usage": {}, "timings": {"cache_n": 7}},
    ],
)
async def test_cached_tokens_are_read_wherever_the_server_puts_them(cached):
    usage = {"prompt_tokens": 9, "completion_tokens": 2, **cached["usage"]}
    stream = events(delta("stop", content="Hi"), {**cached, "usage": usage}, "[DONE]")
    response = await read(Api.OPENAI, [stream])
    assert response.usage == Usage(input_tokens=9, cache_read_tokens=7, output_tokens=2)


async def test_unknown_anthropic_events_are_skipped_and_hidden_thinking_is_replayed(caller, fake):
    def start(index, **block):
        return {"type": "content_block_start", "index": index, "content_block": block}

    fake.script = lambda request: raw_stream(
        events(
            {"type": "novelty", "delta": 3},
            start(0, type="redacted_thinking", data="opaque"),
            start(1, type="novelty", text="Not for us."),
            start(2, type="text", text="Hi"),
            {"type": "message_delta", "delta": {"stop_reason": "end_turn"}},
            {"type": "message_stop"},
        )
    )
    talk = Conversation(caller, model_at(fake, Api.ANTHROPIC))
    response = await talk.step("One")
    await talk.step("Two")
    assert response.blocks == (Reasoning("", "redacted_thinking", "opaque"), Text("Hi"))
    replayed = fake.requests[1].body["messages"][1]["content"][0]
    assert replayed == {"type": "redacted_thinking", "data": "opaque"}


@pytest.mark.parametrize(
    "stream",
    [
        events("[DONE]"),
        events(delta(reasoning="Hm"), "[DONE]"),
        events(fragment(0, "a", name="note", arguments='{"te'), "[DONE]"),
        events(delta("insufficient_system_resource"), "[DONE]"),
        events("{not json", delta("stop"), "[DONE]"),
        events(fragment(0, "a", arguments="{}"), delta("tool_calls"), "[DONE]"),
    ],
)
async def test_a_terminated_stream_that_is_not_whole_is_a_transient_fault(stream):
    with pytest.raises(TransientFault):
        await read(Api.OPENAI, [stream])


async def test_an_answer_that_keeps_growing_is_given_up():
    chunk = events(delta(content="x" * (MAX_CHARACTERS // 10)))
    with pytest.raises(ModelFault) as raised:
        await read(Api.OPENAI, [chunk] * 11)
    assert raised.value.failure.code == FailureCode.OUTPUT_LIMIT
