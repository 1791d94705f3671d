"""What only the Responses API has."""

import json

import pytest
from pydantic import TypeAdapter

from actors.models.fault import ModelFault
from harness.models.records import Api
from harness.sessions.events import FailureCode, Image, Text, ToolCall, ToolResult, Usage
from tests.kit.fake_model import call, calls, raw_stream
from tests.models.conversation import Conversation, events, model_at, once

COMPLETED = {"type": "response.completed", "response": {}}
MESSAGE = {"type": "message", "id": "msg_1", "content": [{"type": "output_text", "text": "Hi"}]}


def done(item):
    return {"type": "response.output_item.done", "item": item}


@pytest.fixture
def talk(caller, fake):
    return Conversation(caller, model_at(fake, Api.OPENAI_RESPONSES, images=True))


@pytest.mark.slow
async def test_every_item_and_tool_has_the_shape_that_the_sdk_declares(talk, fake):
    from openai.types.responses import FunctionToolParam, ResponseInputItem

    fake.script = lambda request: calls(call("note"), text="So.", reasoning="Hm.")
    await talk.step("One")
    talk.new_epoch(talk.prompt.model, system="You are wordy.")
    await talk.step("Two")
    pictured = ToolResult(talk.entries[-1].call_id, "{}", images=(Image("image/gif", "R0lGODlh"),))
    talk.entries[-1] = pictured
    await talk.step()
    request = fake.requests[-1]
    TypeAdapter(list[ResponseInputItem]).validate_python(request.history)
    TypeAdapter(list[FunctionToolParam]).validate_python(request.body["tools"])
    said = [item for item in request.history if item.get("role") == "assistant"]
    assert [(item["phase"], "id" in item) for item in said] == [
        ("commentary", False),
        ("commentary", True),
    ]


async def test_a_reasoning_item_goes_back_byte_for_byte_and_only_to_its_model(talk, fake):
    item = '{ "type":"reasoning",  "id":"rs_1","summary":[],"encrypted_content":"a\\/b","new":1.0}'
    first = f'{{"type":"response.output_item.done","item":{item}}}'
    fake.strict = False
    fake.script = lambda request: raw_stream(events(first, done(MESSAGE), COMPLETED))
    await talk.step("One")
    talk.restart()
    await talk.step("Two")
    talk.new_epoch(model_at(fake, Api.OPENAI_RESPONSES, model="other"))
    talk.restart()
    await talk.step("Three")
    assert item.encode() in fake.requests[1].raw
    assert b"rs_1" not in fake.requests[2].raw and b"msg_1" not in fake.requests[2].raw


async def test_whole_items_need_no_deltas_and_reasoning_without_content_stays_home(talk, fake):
    usage = {
        "input_tokens": 9,
        "input_tokens_details": {"cached_tokens": 5, "cache_write_tokens": 4},
        "output_tokens": 3,
        "output_tokens_details": {"reasoning_tokens": 2},
    }
    fake.script = lambda request: raw_stream(
        events(
            {"type": "response.novelty", "delta": 3},
            done({"type": "novelty", "content": 3}),
            done({"type": "reasoning", "id": "rs_1", "summary": []}),
            done(MESSAGE),
            done({"type": "function_call", "call_id": "a", "name": "note", "arguments": "{ }"}),
            {**COMPLETED, "response": {"usage": usage}},
            "[DONE]",
        )
    )
    response = await talk.step("One")
    await talk.step()
    assert response.blocks[1:] == (Text("Hi", "msg_1"), ToolCall("a", "note", "{ }"))
    assert response.usage == Usage(9, 5, 4, 3, 2)
    assert talk.heard[0] == (0, "note", "{ }")
    assert b"rs_1" not in fake.requests[1].raw


def failed(code):
    return {"type": "response.failed", "response": {"error": {"code": code, "message": "No."}}}


def incomplete(reason):
    return {"type": "response.incomplete", "response": {"incomplete_details": {"reason": reason}}}


@pytest.mark.parametrize(
    ("ending", "code"),
    [
        (failed("server_error"), FailureCode.MODEL_UNREACHABLE),
        (failed("rate_limit_exceeded"), FailureCode.MODEL_UNREACHABLE),
        (failed("bio_policy"), FailureCode.MODEL_REJECTED),
        (failed("image_too_large"), FailureCode.MODEL_REJECTED),
        (failed("context_length_exceeded"), FailureCode.CONTEXT_FULL),
        ({"type": "response.failed", "response": {}}, FailureCode.MODEL_UNREACHABLE),
        ({"type": "error", "code": "invalid_prompt", "message": "No."}, FailureCode.MODEL_REJECTED),
        ({"type": "error", "error": {"code": "insufficient_quota"}}, FailureCode.MODEL_UNAVAILABLE),
        (incomplete("content_filter"), FailureCode.MODEL_REJECTED),
        (incomplete("max_messages"), FailureCode.MODEL_UNREACHABLE),
        (incomplete(None), FailureCode.MODEL_UNREACHABLE),
        (done({**MESSAGE, "content": [{"type": "refusal"}]}), FailureCode.MODEL_REJECTED),
    ],
    ids=lambda value: json.dumps(value)[-40:],
)
async def test_a_bad_ending_under_status_200_is_classified(talk, caller, fake, ending, code):
    fake.script = lambda request: raw_stream(events(done(MESSAGE), ending, COMPLETED))
    with pytest.raises(ModelFault) as raised:
        await once(caller, talk.prompt.model)
    assert raised.value.failure.code == code
