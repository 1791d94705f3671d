"""What goes to the server."""

from base64 import b64encode

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from actors.models.prompt import Prompt
from harness.models import keys
from harness.models.records import Api
from harness.sessions.events import Image, Reasoning, Response, Text, ToolCall, ToolResult
from tests.kit import fake_rules
from tests.kit.fake_model import SeenImage, call, calls, in_order, raw_call, say
from tests.models.conversation import (
    APIS,
    EPOCH,
    Conversation,
    bare,
    human,
    model_at,
    once,
    request_of,
)

NOWHERE = "http://127.0.0.1/v1"  # For tests that only encode.
PNG = b"\x89PNG\r\n\x1a\n..."
PICTURE = Image("image/png", b64encode(PNG).decode())
THOUGHT = " Hm,\u2028\x85 北京 \n"


def encoded(model, *entries):
    return request_of(Prompt(model, EPOCH, "session-1", 0), [human("Hi"), *entries])


def reasoning_in(request):
    return [
        message.get("reasoning_content")
        for message in request.body["messages"]
        if message["role"] == "assistant"
    ]


words = st.text(max_size=8)
arguments = st.sampled_from(["{}", '{"a":\n1}', "{", "[]", "", '{"a":"\\ud83d"}', "[" * 5000])
pictures = st.lists(st.sampled_from([PICTURE, Image("image/bmp", "Qk0=")]), max_size=2).map(tuple)
called = st.lists(st.tuples(words, arguments, pictures), max_size=3)
steps = st.tuples(words, st.none() | words, called)


@pytest.mark.slow
@pytest.mark.parametrize("api", APIS)
@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(steps, st.booleans()), max_size=6), st.booleans())
def test_any_history_is_valid_extends_the_last_and_survives_a_restart(api, history, images):
    model = model_at(NOWHERE, api, images=images)
    prompt, entries = Prompt(model, EPOCH, "session-1", 0), [human("Hi")]
    earlier = request_of(prompt, entries)
    for step, ((text, thought, called), steered) in enumerate(history):
        made = [
            ToolCall(f"{name}.{step}.{n}", name, raw) for n, (name, raw, _) in enumerate(called)
        ]
        thoughts = [] if thought is None else [Reasoning(thought, "reasoning_content")]
        entries.append(Response(model.origin, (*thoughts, Text(text), *made)))
        entries += [ToolResult(each.id, "]}", images=called[n][2]) for n, each in enumerate(made)]
        if steered or not made:
            entries.append(human("More"))
        request = request_of(prompt, entries)
        fake_rules.check(request, deepseek=False, images=images)
        assert request.extends(earlier)
        assert request.raw == Prompt(model, EPOCH, "session-1", 0).body(entries)
        earlier = request


async def test_each_call_reads_the_whole_previous_request_from_cache(caller, fake, api):
    fake.script = lambda request: calls(call("note"), call("note"), reasoning=THOUGHT)
    talk = Conversation(caller, model_at(fake, api))
    first = await talk.step("Hi")
    talk.restart()
    second = await talk.step("And another thing")
    assert first.usage.cache_read_tokens == 0
    assert second.usage.cache_read_tokens == first.usage.input_tokens == fake.requests[0].tokens
    assert second.usage.input_tokens == fake.requests[1].tokens
    roles = [seen.role for seen in fake.requests[1].messages]
    assert roles == ["user", "assistant", "tool", "tool", "user"]


async def test_deepseek_gets_its_reasoning_back_after_a_restart(caller, fake):
    fake.deepseek = True
    fake.script = in_order(calls(call("note"), reasoning=THOUGHT), say("Done.", reasoning=""))
    talk = Conversation(caller, model_at(fake))
    await talk.step("Hi")
    talk.restart()
    await talk.step()
    await talk.step("Again")
    assert reasoning_in(fake.requests[-1]) == [THOUGHT, ""]


async def test_reasoning_returns_to_the_model_that_made_it_and_to_no_other(caller, fake):
    a, b = model_at(fake, model="a"), model_at(fake, model="b")
    fake.script = lambda request: say("Yes.", reasoning=request.model + THOUGHT)
    talk = Conversation(caller, a)
    for model in (a, b, a):
        fake.deepseek = model is a
        talk.new_epoch(model)
        await talk.step("Hi")
    assert reasoning_in(fake.requests[1]) == [None]
    assert reasoning_in(fake.requests[2]) == ["a" + THOUGHT, ""]


def test_the_deepseek_preset_fills_in_reasoning_for_another_models_turns():
    foreign = Response("other", (Reasoning("Mine.", "reasoning_content"), Text("Yes.")))
    request = encoded(model_at(NOWHERE, preset="deepseek"), foreign, human("Hi"))
    assert reasoning_in(request) == [""]


def test_reasoning_goes_back_in_the_field_that_carried_it():
    model = model_at(NOWHERE)
    own = Response(model.origin, (Reasoning(THOUGHT, "reasoning"), Text("Yes.")))
    message = encoded(model, own, human("Hi")).body["messages"][2]
    assert message == {"role": "assistant", "content": "Yes.", "reasoning": THOUGHT}


@pytest.mark.parametrize("api", [Api.ANTHROPIC, Api.OPENAI_RESPONSES])
async def test_signed_thinking_from_an_earlier_epoch_is_left_out(caller, fake, api):
    fake.script = lambda request: say("Yes.", reasoning=f"Thought {len(fake.requests)}.")
    model = model_at(fake, api)
    talk = Conversation(caller, model)
    await talk.step("One")
    talk.new_epoch(model, system="You are wordy.")
    await talk.step("Two")
    await talk.step("Three")
    assert b"Thought 1." not in fake.requests[2].raw
    assert b"Thought 2." in fake.requests[2].raw


async def test_a_reply_cut_after_its_thinking_leaves_a_valid_history(caller, fake, api):
    fake.script = in_order(calls(call("note"), reasoning="Hm.").by_length(), say("Yes."))
    talk = Conversation(caller, model_at(fake, api))
    await talk.step("One")
    await talk.step("Two")
    assert [seen.text for seen in fake.requests[1].messages] == ["One", "Two"]


async def test_broken_arguments_are_kept_raw_and_replayed_empty(caller, fake, api):
    fake.script = in_order(raw_call("note", '{"text": "a', id="functions.note:0"), say("Sorry."))
    talk = Conversation(caller, model_at(fake, api))
    response = await talk.step("Hi")
    await talk.step()
    assert bare(response.calls) == [ToolCall("functions.note:0", "note", '{"text": "a')]
    assert fake.requests[1].messages[1].calls[0].arguments == {}


def test_no_optional_field_is_sent_unless_it_was_set(api):
    required = {"model", "stream", "tools"}
    own = {
        Api.OPENAI: {"messages", "stream_options"},
        Api.OPENAI_RESPONSES: {"input", "instructions", "store", "prompt_cache_key"},
        Api.ANTHROPIC: {"messages", "system", "max_tokens"},
    }
    assert set(encoded(model_at(NOWHERE, api)).body) == required | own[api]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, {"max_tokens": 9, "reasoning_effort": "low"}),
        ({"preset": "openai"}, {"max_completion_tokens": 9, "prompt_cache_key": "session-1"}),
        ({"api": Api.ANTHROPIC}, {"max_tokens": 9, "output_config": {"effort": "low"}}),
        (
            {"api": Api.OPENAI_RESPONSES, "extra_body": {"reasoning": {"summary": "auto"}}},
            {"max_output_tokens": 9, "reasoning": {"effort": "low", "summary": "auto"}},
        ),
        ({"extra_body": {"thinking": {"type": "disabled"}}}, {"thinking": {"type": "disabled"}}),
    ],
)
def test_options_go_out_under_the_names_that_the_server_knows(options, expected):
    model = model_at(NOWHERE, max_output_tokens=9, reasoning_effort="low", **options)
    assert expected.items() <= encoded(model).body.items()


async def test_efforts_alternate_without_the_key_being_read_again(caller, fake, home, api):
    model = model_at(fake, api, key_id=keys.store(home, "secret"))
    for effort in ("low", "high", None):
        await once(caller, replace(model, reasoning_effort=effort))
        keys.discard(home, model.key_id)
    assert [request.effort for request in fake.requests] == ["low", "high", None]


async def test_a_request_without_tools_says_nothing_about_them(caller, fake, api):
    model = model_at(fake, api, extra_body={"parallel_tool_calls": False})
    await Conversation(caller, model, replace(EPOCH, tools=())).step("Summarise.")
    await Conversation(caller, model).step("Work.")
    assert ["parallel_tool_calls" in each.body for each in fake.requests] == [False, True]


@pytest.mark.parametrize("images", [True, False])
def test_a_result_keeps_its_images_or_says_that_it_had_some(api, images):
    asked = Response("other", (ToolCall("a", "note", "{}"), ToolCall("b", "note", "{}")))
    results = ToolResult("a", "{}", images=(PICTURE, PICTURE)), ToolResult("b", "{}")
    request = encoded(model_at(NOWHERE, api, images=images), asked, *results)
    fake_rules.check(request, deepseek=False, images=images)
    first, second = request.messages[-2:]
    assert first.images == (SeenImage("image/png", PNG),) * (2 if images else 0)
    assert ("images that you cannot see" in first.text) is not images
    assert (second.text, second.images, request.last) == ("{}", (), second)


def test_a_null_in_extra_body_removes_a_field():
    model = model_at(NOWHERE, extra_body={"stream_options": None})
    assert "stream_options" not in encoded(model).body


@pytest.mark.parametrize(("cache_markers", "positions"), [(True, [0, 1, 3]), (False, [])])
def test_markers_cover_the_system_prompt_the_previous_request_and_this_one(
    cache_markers, positions
):
    model = model_at(NOWHERE, Api.ANTHROPIC, cache_markers=cache_markers)
    request = encoded(model, Response("other", (ToolCall("a", "note", "{}"),)), ToolResult("a", ""))
    assert fake_rules.marked_positions(request) == positions


async def test_the_anthropic_address_version_and_key_header_can_be_chosen(caller, fake, home):
    fake.key = "secret"
    options = {"api": Api.ANTHROPIC, "key_id": keys.store(home, "secret")}
    await once(caller, model_at(fake, **options))
    newer = {"anthropic_version": "2026-10-21", "anthropic_bearer": True}
    await once(caller, model_at(fake.base_url.removesuffix("/v1"), **options, **newer))
    sent = [
        [request.headers.get(name) for name in ("anthropic-version", "x-api-key", "authorization")]
        for request in fake.requests
    ]
    assert sent == [["2023-06-01", "secret", None], ["2026-10-21", None, "Bearer secret"]]
