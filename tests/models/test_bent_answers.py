"""Servers that bend the wire: each whole answer is taken, and no broken one."""

import json

import pytest
import trio
from hypothesis import given, settings
from hypothesis import strategies as st

from actors.models.fault import ModelFault, TransientFault
from harness.models.records import Api
from harness.sessions.events import FailureCode, Stop, Text, Usage
from tests.kit.fake_model import raw_stream, say
from tests.models.conversation import APIS, delta, events, fragment, model_at, once, read

ARGUMENTS = {"text": "北京"}
FUNCTION = {"name": "note", "arguments": json.dumps(ARGUMENTS)}
MESSAGE = {"role": "assistant", "content": "Hi.", "tool_calls": [{"id": "a", "function": FUNCTION}]}
USE = {"type": "tool_use", "id": "a", "name": "note", "input": ARGUMENTS}
ITEMS = [
    {"type": "message", "content": [{"type": "output_text", "text": "Hi."}]},
    {"type": "function_call", "call_id": "a", **FUNCTION},
]
COUNTS = {"input_tokens": 9, "output_tokens": 2}
WHOLE = {
    Api.OPENAI: {
        "object": "chat.completion",
        "choices": [{"message": MESSAGE, "finish_reason": "tool_calls"}],
        "usage": {"prompt_tokens": 9, "completion_tokens": 2},
    },
    Api.ANTHROPIC: {
        "type": "message",
        "content": [{"type": "text", "text": "Hi."}, USE],
        "stop_reason": "tool_use",
        "usage": COUNTS,
    },
    Api.OPENAI_RESPONSES: {"status": "completed", "error": None, "output": ITEMS, "usage": COUNTS},
}
FRAMINGS = {
    "one line": lambda whole: json.dumps(whole).encode(),
    "indented": lambda whole: json.dumps(whole, indent=2).replace("\n", "\r\n").encode() + b"\n",
    "after blank lines": lambda whole: b"\xef\xbb\xbf\n \n\n" + json.dumps(whole).encode(),
    "after comments": lambda whole: b": PROCESSING\n\n" + json.dumps(whole).encode(),
    "in a list": lambda whole: json.dumps([whole], indent=1).encode(),
    "as one event": lambda whole: events(whole),
    "as an event left open": lambda whole: events(whole).strip(),
}
HI, CALL = delta(content="Hi."), fragment(0, "a", **FUNCTION)


def block(index, **content):
    return {"type": "content_block_start", "index": index, "content_block": content}


BLOCKS = block(0, type="text", text="Hi."), block(1, **USE)
DONE_ITEMS = [{"type": "response.output_item.done", "item": each} for each in ITEMS]


def is_the_answer(response):
    made = [(call.name, json.loads(call.arguments)) for call in response.calls]
    return (response.text, made, response.stop) == ("Hi.", [("note", ARGUMENTS)], Stop.COMPLETE)


@pytest.mark.parametrize("framing", FRAMINGS)
async def test_one_whole_answer_is_taken_whatever_its_content_type(api, framing):
    body = FRAMINGS[framing](WHOLE[api])
    for content_type in ("application/json", "text/event-stream", "text/html", ""):
        response = await read(api, [body[:7], body[7:50], body[50:]], content_type)
        assert is_the_answer(response)
        assert response.usage == Usage(input_tokens=9, output_tokens=2)


async def test_a_whole_answer_cut_at_any_byte_is_refused_and_billed(api):
    body = json.dumps(WHOLE[api], indent=1).encode()
    for end in range(1, len(body), 3):
        with pytest.raises(TransientFault, match="broke off") as raised:
            await read(api, [body[:end]], "application/json")
        assert raised.value.began


CHATS = {
    "no [DONE]": events(HI, CALL, delta("tool_calls")),
    "no finish reason": events(HI, CALL, "[DONE]"),
    "empty finish reasons": events(delta("", content="Hi."), CALL, delta(""), "[DONE]"),
    "a shouted reason": events(HI, CALL, delta("STOP")),
    "no blank lines": events(HI, CALL, "[DONE]").replace(b"\n\n", b"\n"),
    "no last newline": events(HI, CALL, "[DONE]").strip(),
    "a document a line": events(HI, CALL, delta("stop")).replace(b"data: ", b""),
    "pings": events("ping", HI, {"type": "ping"}, {"choices": []}, {}, CALL, "[DONE]"),
    "an empty error": events({**HI, "error": {"code": 0, "message": ""}}, CALL, "[DONE]"),
    "odd usage": events(HI, CALL, {"usage": {"prompt_tokens": "many"}}, "[DONE]"),
    "parts": events(
        delta(content=[{"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]}]),
        delta(content=[{"type": "text", "text": "H"}, "i", {"type": "image_url"}]),
        delta(content={"type": "text", "text": {"value": "."}}),
        CALL,
        "[DONE]",
    ),
    "arguments as an object": events(
        HI, fragment(0, 7, name="note", arguments=ARGUMENTS), "[DONE]"
    ),
    "a flat call": events(HI, delta(tool_calls=FUNCTION), "[DONE]"),
    "function_call": events(HI, delta("function_call", function_call=FUNCTION)),
    "text in the choice": events({"choices": [{"text": "Hi."}]}, CALL, "[DONE]"),
    "a repeating message": events(HI, CALL, WHOLE[Api.OPENAI], "[DONE]"),
    "a message without a reason": json.dumps({"choices": [{"message": MESSAGE}]}).encode(),
}
STREAMS = {
    **{name: (Api.OPENAI, body) for name, body in CHATS.items()},
    "no message_stop": (
        Api.ANTHROPIC,
        events(*BLOCKS, {"type": "message_delta", "delta": {"stop_reason": "tool_use"}}),
    ),
    "no stop_reason": (Api.ANTHROPIC, events(*BLOCKS, {"type": "message_stop"})),
    "no block start": (
        Api.ANTHROPIC,
        events(
            {"type": "content_block_delta", "delta": {"type": "text_delta", "text": "Hi."}},
            BLOCKS[1],
            {"type": "content_block_stop", "index": 1},
            "[DONE]",
        ),
    ),
    "no response.completed": (Api.OPENAI_RESPONSES, events(*DONE_ITEMS, "[DONE]")),
    "items only at the end": (
        Api.OPENAI_RESPONSES,
        events(
            {"type": "response.output_text.delta", "delta": "Hi."},
            {"type": "response.completed", "response": {"output": ITEMS}},
        ),
    ),
    "loose items": (
        Api.OPENAI_RESPONSES,
        events({"output": [{**ITEMS[0], "content": "Hi."}, {**ITEMS[1], "arguments": ARGUMENTS}]}),
    ),
}


@pytest.mark.parametrize("name", STREAMS)
async def test_a_bent_stream_gives_the_answer(name):
    api, body = STREAMS[name]
    assert is_the_answer(await read(api, [body], "text/plain"))
    assert is_the_answer(await read(api, [body[n : n + 3] for n in range(0, len(body), 3)]))


@pytest.mark.parametrize("index", [0, None])
async def test_calls_with_neither_an_id_nor_an_index_of_their_own_stay_apart(index):
    calls = [{"index": index, "id": "", "function": FUNCTION}] * 2
    for chunk in (
        delta("stop", tool_calls=calls),
        {"choices": [{"message": {"tool_calls": calls}}]},
    ):
        response = await read(Api.OPENAI, [events(chunk)])
        assert [json.loads(call.arguments) for call in response.calls] == [ARGUMENTS] * 2


async def test_a_thought_among_the_parts_is_not_text():
    response = await read(Api.OPENAI, [CHATS["parts"]])
    assert [each.text for each in response.blocks[:2]] == ["Hm.", "Hi."]


async def test_a_whole_answer_at_the_output_limit_keeps_no_call():
    whole = {"choices": [{"message": MESSAGE, "finish_reason": "length"}]}
    response = await read(Api.OPENAI, [json.dumps(whole).encode()])
    assert (response.blocks, response.stop) == ((Text("Hi."),), Stop.CUT)


@pytest.mark.parametrize("ending", ["left open", "hung up"])
async def test_an_answer_that_has_stopped_is_kept_if_nothing_follows(
    clock, caller, fake, api, ending
):
    stop = {"type": "message_delta", "delta": {"stop_reason": "tool_use"}}
    body = {
        Api.OPENAI: CHATS["no [DONE]"],
        Api.ANTHROPIC: events(*BLOCKS, stop),
        Api.OPENAI_RESPONSES: events(WHOLE[api]),
    }[api]
    unending = raw_stream(body, {"content-length": str(len(body) + 1)}).cut(len(body))
    fake.script = lambda request: unending.then(b"") if ending == "left open" else unending
    with trio.fail_after(11):
        assert is_the_answer(await once(caller, model_at(fake, api)))


KEEP_ALIVES = [
    b": keep-alive\n\n",
    b"\n",
    b'event: ping\ndata: {"type":"ping"}\n\n',
    events({"choices": []}),
    events(delta(content="", reasoning_content=None)),
    events({"type": "response.in_progress"}),
]


@pytest.mark.parametrize("noise", KEEP_ALIVES)
async def test_keep_alives_are_silence(clock, caller, fake, api, noise):
    fake.script = lambda request: raw_stream(noise).cut(len(noise)).then(noise, every=8)
    with pytest.raises(TransientFault, match="silent for 20 seconds"):
        await once(caller, model_at(fake, api, idle_timeout=20))
    assert trio.current_time() == 20


async def test_reasoning_is_not_silence(clock, caller, fake, api):
    fake.script = lambda request: say("Done.", reasoning="x" * 9).in_fragments(1).paced(4)
    assert (await once(caller, model_at(fake, api, idle_timeout=20))).text == "Done."


@pytest.mark.parametrize(
    ("answer", "began", "reported"),
    [
        (say("x" * 900).cut(1500), True, [Api.ANTHROPIC]),
        (say("Well").failing(), True, [Api.ANTHROPIC]),
        (say("Well").paused(trio.Event()), True, [Api.ANTHROPIC]),
        (say("x" * 99).in_fragments(1).paced(9), True, [Api.ANTHROPIC]),
        (say("Well").filtered(), True, APIS),
        (raw_stream(events({"error": "Busy."})), False, []),
        (raw_stream(b": queued\n\n"), False, []),
    ],
    ids=["broken", "failed", "silent", "endless", "filtered", "refused", "queued"],
)
async def test_a_failed_attempt_says_what_the_server_will_bill(
    clock, caller, fake, api, answer, began, reported
):
    fake.script = lambda request: answer
    with pytest.raises(ModelFault) as raised:
        await once(caller, model_at(fake, api, idle_timeout=40, reply_timeout=90))
    fault = raised.value
    assert fault.began is began
    tokens = fault.usage and fault.usage.input_tokens
    assert tokens == (fake.requests[0].tokens if api in reported else None)


async def test_a_refusal_keeps_its_reason(caller, fake, api):
    fake.script = lambda request: (
        raw_stream(events(delta(refusal="I can"), delta("stop", refusal="not.")))
        if api is Api.OPENAI
        else say("").filtered()
    )
    with pytest.raises(ModelFault, match=r"declined to answer: I cannot\.") as raised:
        await once(caller, model_at(fake, api))
    assert raised.value.failure.code is FailureCode.MODEL_REJECTED
    assert ("(category: bio)" in str(raised.value)) is (api is Api.ANTHROPIC)


_NAMES = st.sampled_from(
    [
        "choices",
        "delta",
        "message",
        "content",
        "text",
        "type",
        "error",
        "tool_calls",
        "name",
        "function",
        "arguments",
        "usage",
        "output",
        "reasoning_details",
        "index",
        "item",
        "response",
        "content_block",
        "input",
        "status",
    ]
)
_LEAVES = st.none() | st.integers(-1, 500) | _NAMES
_VALUES = st.recursive(
    _LEAVES, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(_NAMES, inner, max_size=3)
)


@pytest.mark.parametrize("api", APIS)
@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.dictionaries(_NAMES, _VALUES, max_size=3))
def test_any_json_gives_an_answer_that_is_whole_or_a_readable_fault(api, value):
    try:
        response = trio.run(read, api, [json.dumps(value).encode()])
    except ModelFault as fault:
        assert fault.failure.detail.isprintable()
    else:
        assert all(call.name for call in response.calls)
