"""The vendors' own SDKs read the fake server, and it refuses what their servers refuse."""

import anthropic
import httpx2
import openai
import pytest

from tests.kit.fake_model import call, calls, open_fake_model, say

ANSWER = calls(call("add", a=1, b=2), call("now"), text="Let me see.", reasoning="Two tools.")
HELLO = {"role": "user", "content": "Hello"}


async def test_the_openai_sdk_reads_text_calls_and_usage():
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


async def test_the_anthropic_sdk_replays_thinking_only_where_it_was_made():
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
