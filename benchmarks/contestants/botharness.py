"""A real host with every default but the token budget, driven through its public protocol."""

import itertools
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from pathlib import Path

from benchmarks.contestants.socket_client import (
    ChannelConversation,
    SocketClient,
    open_socket_client,
)
from benchmarks.kit.contestant import Contestant, Conversation
from benchmarks.kit.model import AS_TOOL_CALL
from tests.kit.process import HostProcess, host_process

MODEL = "scripted"
# The default budget would pause a long conversation. This one is checked just the same.
_DAILY_TOKENS = 10**12


class HostDriver:
    def __init__(self, process: HostProcess, client: SocketClient) -> None:
        self.process = process
        self.client = client
        self.pid = process.pid
        self._numbers = itertools.count(1)

    async def new_bot(self) -> str:
        name = f"bot{next(self._numbers)}"
        await self.client.call("bot.create", name=name, model=MODEL)
        return name

    async def new_conversation(self) -> Conversation:
        return await self.conversation_with(await self.new_bot())

    async def conversation_with(self, bot: str) -> Conversation:
        subscribed = await self.client.call("channel.subscribe", channel_id=bot)
        return ChannelConversation(self.client, subscribed["channel_id"])

    async def reopen(self, conversation_id: str) -> Conversation:
        return await self.conversation_with(conversation_id)


@asynccontextmanager
async def start_host(
    folder: Path, model_url: str, env: Mapping[str, str] | None = None
) -> AsyncIterator[HostDriver]:
    """The profile in `folder` may be new, or one that has run before."""
    async with (
        host_process(folder, env=env) as host,
        open_socket_client(host.url, host.token) as client,
    ):
        await client.call("model.add", name=MODEL, api="openai", base_url=model_url, model=MODEL)
        await client.call("settings.set", daily_tokens=_DAILY_TOKENS)
        yield HostDriver(host, client)


BOTHARNESS = Contestant("BotHarness", start_host, AS_TOOL_CALL)
