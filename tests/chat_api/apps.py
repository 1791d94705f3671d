"""The official SDK, as an app would use it."""

from contextlib import asynccontextmanager

import openai
import trio

from tests.kit.waiting import PATIENCE_SECONDS, quiet

RETRYING = {"X-Stainless-Retry-Count": "1"}  # What the SDK sends when it retries.


def user(content):
    return {"role": "user", "content": content}


def assistant(content):
    return {"role": "assistant", "content": content}


def base_url(world):
    return world.endpoint.url.replace("ws:", "http:").removesuffix("/ws") + "/v1"


class App:
    def __init__(self, sdk):
        self.sdk = sdk

    async def create(self, *messages, model="Ada", **more):
        given = [user(each) if isinstance(each, str) else each for each in messages]
        return await self.sdk.chat.completions.create(model=model, messages=given, **more)

    async def ask(self, *messages, **more):
        return (await self.create(*messages, **more)).choices[0].message.content

    async def failure(self, *messages, **more):
        try:
            await self.create(*messages, **more)
        except openai.APIStatusError as error:
            return error
        raise AssertionError("it was answered")

    async def hang_up(self, model, *messages, **more):
        """Leaves once the model has the request, which it returns."""
        async with trio.open_nursery() as nursery:
            nursery.start_soon(lambda: self.create(*messages, **more))
            request = await model.next()
            nursery.cancel_scope.cancel()
        await quiet()  # The host has seen it leave.
        return request


async def rest_of(stream):
    return "".join([each.choices[0].delta.content or "" async for each in stream if each.choices])


@asynccontextmanager
async def open_app(world, key=None):
    """By default with the gateway's token. It retries nothing by itself."""
    http = openai.DefaultAsyncHttpxClient(
        trust_env=False, verify=False, headers={"Connection": "close"}
    )
    async with openai.AsyncOpenAI(
        base_url=base_url(world),
        api_key=key or world.endpoint.token,
        max_retries=0,
        timeout=PATIENCE_SECONDS * 1000,
        http_client=http,
    ) as sdk:
        yield App(sdk)


async def new_token(world, name="app", **more):
    return (await world.call("api_token.create", bot_id="Ada", name=name, **more))["token"]
