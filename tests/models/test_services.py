"""What each named service demands beyond its API."""

import json

import pytest
from msgspec.structs import replace

from actors.models.fault import ModelFault
from actors.models.probe import probe
from actors.models.prompt import Prompt
from actors.models.schemas import portable
from harness.models.records import Api
from harness.sessions.events import FailureCode, Reasoning, Response, Text, ToolSpec
from tests.kit.fake_model import call, calls, http_error, in_order, raw_call, raw_stream, say
from tests.kit.fake_services import UNSIGNED
from tests.models.conversation import (
    EPOCH,
    Conversation,
    delta,
    events,
    human,
    model_at,
    read,
    request_of,
)

CLAUDE, GEMINI = "anthropic/claude-sonnet-5.6", "google/gemini-3.8-flash"
SIGNERS = [
    ("gemini", "gemini", "m"),
    ("gemini", None, "m"),
    ("openrouter", "openrouter", GEMINI),
    ("openrouter", "openrouter", CLAUDE),
    ("openrouter", None, CLAUDE),
]


def two_calls(request):
    return calls(call("note"), call("note"), reasoning="Let me see.")


def body_of(model, *entries):
    return request_of(Prompt(model, EPOCH, "session-1", 0), [human("Hi"), *entries]).body


def signatures_in(request):
    found = []
    for message in request.history:
        found += [d.get("data") or d["signature"] for d in message.get("reasoning_details", [])]
        extras = [each.get("extra_content") for each in message.get("tool_calls", [])]
        found += [each["google"]["thought_signature"] for each in extras if each]
    return found


@pytest.mark.parametrize(("service", "preset", "name"), SIGNERS)
async def test_signatures_go_back_until_the_epoch_ends(caller, fake, service, preset, name):
    fake.service, fake.script = service, two_calls
    talk = Conversation(caller, model_at(fake, model=name, preset=preset))
    await talk.step("Hi")
    talk.restart()
    await talk.step()
    talk.new_epoch(talk.prompt.model, system="You are wordy.")
    await talk.step()
    await talk.step()
    _, second, third, fourth = map(signatures_in, fake.requests)
    assert len(second) == 1 and UNSIGNED not in second
    assert third == ([] if name == CLAUDE else [UNSIGNED] * 2)
    assert fourth[:-1] == third and fourth[-1] != UNSIGNED


@pytest.mark.parametrize(("service", "name"), [("gemini", "m"), ("openrouter", GEMINI)])
async def test_models_can_take_turns_with_gemini_inside_a_turn(caller, fake, service, name):
    gemini, other = model_at(fake, model=name, preset=service), model_at(fake, model="other")
    fake.script = two_calls
    talk = Conversation(caller, other)
    await talk.step("Hi")
    for model in (gemini, other):
        fake.service = model.preset
        talk.new_epoch(model)
        await talk.step()
    assert [signatures_in(each) for each in fake.requests] == [[], [UNSIGNED], []]


@pytest.mark.parametrize(
    ("api", "service", "name"),
    [
        (Api.OPENAI, "gemini", "m"),
        (Api.OPENAI, "openrouter", GEMINI),
        (Api.OPENAI, "openrouter", CLAUDE),
        (Api.OPENAI_RESPONSES, None, "m"),
        (Api.ANTHROPIC, None, "m"),
    ],
)
async def test_refused_reasoning_is_named_and_a_new_epoch_cures_it(
    caller, fake, api, service, name
):
    fake.service, fake.script = service, two_calls
    talk = Conversation(caller, model_at(fake, api, name, preset=service))
    await talk.step("Hi")
    talk.entries[0] = human("Something else")
    talk.restart()
    with pytest.raises(ModelFault) as raised:
        await talk.step()
    assert raised.value.failure.code is FailureCode.REASONING_REFUSED
    fake.rejections.clear()
    talk.new_epoch(talk.prompt.model)
    assert (await talk.step()).calls


async def test_details_are_joined_by_index_and_otherwise_go_back_as_they_came():
    summary = {"type": "reasoning.summary", "format": "openai-responses-v1"}
    secret = {"type": "reasoning.encrypted", "id": "rs_1", "data": "opaque", "index": 1, "new": [1]}
    sent = [
        {**summary, "index": 0, "summary": "One, "},
        {**summary, "index": 0, "summary": "two."},
        secret,
        {**secret, "data": "another"},
        {**summary, "index": 2, "summary": "Three."},
    ]
    chunks = [delta(reasoning=each.get("summary"), reasoning_details=[each]) for each in sent]
    response = await read(Api.OPENAI, [events(*chunks, delta("stop", content="Hi"))])
    assert "".join(each.text for each in response.blocks) == "One, two.Three.Hi"
    message = body_of(model_at("http://127.0.0.1/v1"), response, human("More"))["messages"][2]
    assert message["reasoning_details"] == [{**sent[0], "summary": "One, two."}, *sent[2:]]


async def test_geminis_thinking_counts_as_output():
    usage = {"prompt_tokens": 9, "completion_tokens": 2, "total_tokens": 111}
    response = await read(Api.OPENAI, [events({**delta("stop", content="Hi"), "usage": usage})])
    assert response.usage.output_tokens == 102


@pytest.mark.parametrize(
    ("name", "markers", "marked"),
    [(CLAUDE, True, True), (CLAUDE, False, False), ("m", True, False)],
)
async def test_openrouter_gets_the_session_and_caches_claude(caller, fake, name, markers, marked):
    fake.service = "openrouter"
    model = model_at(fake, model=name, preset="openrouter", cache_markers=markers)
    talk = Conversation(caller, model)
    await talk.step("One")
    assert bool((await talk.step("Two")).usage.cache_read_tokens) is markers
    body = fake.requests[0].body
    assert (body["session_id"], "cache_control" in body) == ("session-1", marked)


async def test_a_model_without_reasoning_is_not_asked_for_any(caller, fake):
    fake.reasons = False
    talk = Conversation(caller, model_at(fake, Api.OPENAI_RESPONSES))
    assert [(await talk.step(text)).text for text in ("One", "Two")] == ["Hello."] * 2


def test_encrypted_reasoning_is_asked_for_once_the_model_is_known_to_reason():
    model = model_at("http://127.0.0.1/v1", Api.OPENAI_RESPONSES)
    bare = Response(model.origin, (Reasoning("", "reasoning_item"), Text("Yes.")))
    for body in (body_of(replace(model, reasoning_effort="low")), body_of(model, bare, human("?"))):
        assert body["include"] == ["reasoning.encrypted_content"]


@pytest.mark.parametrize(
    ("options", "limit"),
    [
        ({}, 16_384),
        ({"preset": "anthropic"}, 64_000),
        ({"model": "claude-sonnet-5-6"}, 32_000),
        ({"extra_body": {"thinking": {"type": "adaptive"}}}, 32_000),
        ({"extra_body": {"thinking": {"type": "enabled", "budget_tokens": 20_000}}}, 36_384),
        ({"preset": "anthropic", "max_output_tokens": 500}, 500),
    ],
)
def test_thinking_has_room_beside_the_answer(options, limit):
    assert body_of(model_at("http://127.0.0.1", Api.ANTHROPIC, **options))["max_tokens"] == limit


def test_pattern_goes_only_where_it_is_a_keyword():
    def schema(**pattern):
        text = {"type": "string", **pattern}
        return {
            "type": "object",
            "properties": {
                "pattern": text,
                "default": {"anyOf": [text, {"type": "array", "items": text}]},
                "properties": {
                    "type": "object",
                    "propertyNames": text,
                    "default": {"pattern": "*"},
                },
            },
            "required": ["pattern"],
            "$defs": {"pattern": text},
        }

    assert json.loads(bytes(portable(json.dumps(schema(pattern="^a"))))) == schema()
    untouched = json.dumps(schema(), indent=1)
    assert bytes(portable(untouched)).decode() == untouched


async def test_a_tool_with_a_pattern_blocks_no_request(caller, fake, api):
    schema = {"type": "object", "properties": {"a": {"type": "string", "pattern": r"(?!x)\p{L}"}}}
    epoch = replace(EPOCH, tools=(ToolSpec("find", "Finds.", json.dumps(schema)),))
    assert (await Conversation(caller, model_at(fake, api), epoch).step("Hi")).text == "Hello."


@pytest.mark.parametrize(
    ("first", "called"),
    [
        (calls(call("get_weather", city="Oslo"), reasoning="Hm."), True),
        (calls(*[raw_call("get_weather", "{}", id="")] * 2), True),
        (
            say('<tool_call>{"name": "get_weather", "arguments": {"city": "Oslo"}}</tool_call>'),
            True,
        ),
        (say("OK", reasoning="Hm."), False),
    ],
)
async def test_a_trial_sends_back_a_call_and_its_result(caller, fake, api, first, called):
    fake.script = in_order(first, say("OK"))
    trial = await probe(caller, model_at(fake, api))
    assert trial.called_tool is called
    assert [request.last.role for request in fake.requests] == ["user", "tool"]
    assert trial.usage.input_tokens == sum(request.tokens for request in fake.requests)


async def test_a_trial_fails_where_a_turns_second_step_would_and_is_not_retried(caller, fake):
    asked = raw_stream(events(delta("stop", function_call={"name": "get_weather"})))
    fake.script = in_order(asked, http_error(500, "No tool role in this template."))
    with pytest.raises(ModelFault, match="No tool role"):
        await probe(caller, model_at(fake))
    assert len(fake.requests) == 2


@pytest.mark.parametrize(("preset", "limit"), [("vllm", 1024), ("deepseek", None), (None, None)])
async def test_a_trial_limits_only_a_local_models_reply(caller, fake, preset, limit):
    fake.service = preset
    await probe(caller, model_at(fake, preset=preset))
    assert [request.body.get("max_tokens") for request in fake.requests] == [limit] * 2
