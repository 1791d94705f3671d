"""A real host with every default but the token budget, driven through its public protocol."""

import itertools
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from benchmarks.contestant import Contestant, Conversation, Driver
from benchmarks.contestants.socket_client import (
    ChannelConversation,
    SocketClient,
    open_socket_client,
)
from benchmarks.model import AS_TOOL_CALL
from tests.kit.process import host_process

MODEL = "scripted"
# The default budget would pause a long conversation. This one is checked just the same.
_DAILY_TOKENS = 10**12


class HostDriver:
    def __init__(self, client: SocketClient) -> None:
        self._client = client
        self._numbers = itertools.count(1)

    async def new_conversation(self) -> Conversation:
        bot = await self._client.call("bot.create", name=f"bot{next(self._numbers)}", model=MODEL)
        await self._client.call("channel.subscribe", channel_id=bot["dm_channel_id"])
        return ChannelConversation(self._client, bot["dm_channel_id"])


@asynccontextmanager
async def _start(folder: Path, model_url: str) -> AsyncIterator[Driver]:
    async with host_process(folder) as host, open_socket_client(host.url, host.token) as client:
        await client.call("model.add", name=MODEL, api="openai", base_url=model_url, model=MODEL)
        await client.call("settings.set", daily_tokens=_DAILY_TOKENS)
        yield HostDriver(client)


BOTHARNESS = Contestant("BotHarness", _start, AS_TOOL_CALL)
