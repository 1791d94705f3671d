"""The vendors' own SDKs read the fake server, and it refuses what their servers refuse."""

import httpx2
import pytest
from pydantic import TypeAdapter

from tests.kit.fake_model import call, calls, open_fake_model, say
from tests.kit.fake_streams import Tokens, responses_stream

ANSWER = calls(call("add", a=1, b=2), call("now"), text="Let me see.", reasoning="Two tools.")
HELLO = {"role": "user", "content": "Hello"}


@pytest.mark.slow
async def test_the_openai_sdk_reads_text_calls_and_usage():
    import openai

    async with (
        open_fake_model(lambda request: ANSWER, key="secret") as fake,
        openai.AsyncOpenAI(base_url=fake.base_url, api_key="secret") as client,
    ):
        for _ in range(2):
            async with client.chat.completions.stream(
                model="m", messages=[HELLO], stream_options={"include_usage": True}
            ) as stream:
                completion = await stream.get_final_completion()
        with pytest.raises(openai.AuthenticationError):
            await client.with_options(api_key="wrong").chat.completions.create(
                model="m", messages=[HELLO], stream=True
            )
    message = completion.choices[0].message
    assert message.content == "Let me see."
    assert [(each.function.name, each.function.arguments) for each in message.tool_calls] == [
        ("add", '{"a": 1, "b": 2}'),
        ("now", "{}"),
    ]
    assert completion.usage.prompt_tokens_details.cached_tokens == completion.usage.prompt_tokens


@pytest.mark.slow
async def test_the_openai_sdk_reads_a_response_and_can_send_its_items_back():
    import openai

    async with (
        open_fake_model(lambda request: ANSWER, key="secret") as fake,
        openai.AsyncOpenAI(base_url=fake.base_url, api_key="secret") as client,
    ):

        async def ask(*items, model="m"):
            async with client.responses.stream(model=model, input=items, store=False) as stream:
                return await stream.get_final_response()

        first = await ask(HELLO)
        reasoning, message, *called = first.output
        outputs = [
            {"type": "function_call_output", "call_id": each.call_id, "output": "3"}
            for each in called
        ]
        second = await ask(HELLO, *first.output, *outputs)
        with pytest.raises(openai.BadRequestError, match="could not be verified"):
            await ask(HELLO, *first.output, *outputs, model="other")
        with pytest.raises(openai.BadRequestError, match="without its reasoning"):
            await ask(HELLO, message, HELLO)
        with pytest.raises(openai.BadRequestError, match="without its following item"):
            await ask(HELLO, reasoning, HELLO)
    assert (reasoning.summary[0].text, first.output_text) == ("Two tools.", "Let me see.")
    assert [(c.name, c.arguments) for c in called] == [("add", '{"a": 1, "b": 2}'), ("now", "{}")]
    assert second.usage.input_tokens_details.cached_tokens == first.usage.input_tokens


@pytest.mark.slow
def test_every_event_of_a_response_has_the_shape_that_the_openai_sdk_declares():
    from openai.types.responses import ResponseStreamEvent

    declared = TypeAdapter(ResponseStreamEvent)
    endings = []
    for answer in (ANSWER, ANSWER.by_length(), ANSWER.filtered(), ANSWER.failing()):
        pieces = responses_stream(answer, "m", Tokens(9), str)
        read = [declared.validate_json(piece.data.partition(b"data: ")[2]) for piece in pieces]
        endings.append(read[-1].response.status)
    assert endings == ["completed", "incomplete", "completed", "failed"]


@pytest.mark.slow
async def test_the_anthropic_sdk_replays_thinking_only_where_it_was_made():
    import anthropic

    async with (
        open_fake_model(lambda request: say("Hi.", reasoning="Greet."), key="secret") as fake,
        anthropic.AsyncAnthropic(
            base_url=fake.base_url.removesuffix("/v1"), api_key="secret"
        ) as client,
    ):

        async def ask(system, *messages):
            async with client.messages.stream(
                model="m", max_tokens=9, system=system, messages=messages
            ) as stream:
                return await stream.get_final_message()

        first = await ask("Be brief.", HELLO)
        history = [HELLO, {"role": "assistant", "content": first.content}, HELLO]
        await ask("Be brief.", *history)
        with pytest.raises(anthropic.BadRequestError, match="bound to a different conversation"):
            await ask("Be long.", *history)
    assert (first.content[0].thinking, first.content[1].text) == ("Greet.", "Hi.")
    assert fake.requests[1].extends(fake.requests[0])
    assert not fake.requests[2].extends(fake.requests[0])


def asks(arguments="{}"):
    function = {"name": "now", "arguments": arguments}
    return {"role": "assistant", "content": "", "tool_calls": [{"id": "a", "function": function}]}


RESULT = {"role": "tool", "tool_call_id": "a", "content": "noon"}
NOT_A_PNG = {
    "type": "image",
    "source": {"type": "base64", "media_type": "image/png", "data": "eA=="},
}
IMAGE_URL = {"type": "image_url", "image_url": {"url": "data:image/gif;base64,R0lGODlh"}}
MARKED = {"type": "text", "text": "x", "cache_control": {"type": "ephemeral"}}


@pytest.mark.parametrize(
    ("path", "messages", "complaint"),
    [
        ("chat/completions", [HELLO, asks(), HELLO], "have no result"),
        ("chat/completions", [HELLO, RESULT], "answers no call"),
        ("chat/completions", [HELLO, asks(), RESULT, asks(), RESULT], "repeated"),
        ("chat/completions", [HELLO, asks("{"), RESULT], "JSONDecodeError"),
        ("chat/completions", [HELLO, {"role": "system", "content": "x"}, HELLO], "come first"),
        ("chat/completions", [HELLO, {"role": "assistant", "content": "x"}], "must not end"),
        ("chat/completions", [HELLO, asks(), {**RESULT, "content": [IMAGE_URL]}], "not allowed"),
        ("messages", [{"role": "user", "content": [NOT_A_PNG]}], "does not match"),
        ("messages", [{"role": "user", "content": " "}], "non-whitespace"),
        ("messages", [{"role": "user", "content": [MARKED] * 5}], "at most 4"),
    ],
)
async def test_a_history_that_a_real_server_refuses_gets_400(path, messages, complaint):
    async with open_fake_model(lambda request: ANSWER) as fake, httpx2.AsyncClient() as client:
        response = await client.post(
            f"{fake.base_url}/{path}",
            json={"model": "m", "stream": True, "max_tokens": 9, "messages": messages},
            headers={"anthropic-version": "2023-06-01"},
        )
    assert response.status_code == 400
    assert complaint in fake.rejections[0]
