"""Drives the floor stub, with the client and the model answers that BotHarness gets."""

import os
import socket
import sys
import uuid
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from benchmarks import CHECKOUT
from benchmarks.contestants.socket_client import (
    ChannelConversation,
    SocketClient,
    open_socket_client,
)
from benchmarks.kit.contestant import Contestant, Conversation, Driver
from benchmarks.kit.model import AS_TOOL_CALL
from tests.kit.process import child_process


@dataclass(frozen=True)
class FloorDriver:
    client: SocketClient
    pid: int

    async def new_conversation(self) -> Conversation:
        return await self.reopen(uuid.uuid4().hex)

    async def reopen(self, conversation_id: str) -> Conversation:
        return ChannelConversation(self.client, conversation_id)


@asynccontextmanager
async def _start(folder: Path, model_url: str, env: Mapping[str, str]) -> AsyncIterator[Driver]:
    # It inherits a socket that already listens, so the client need not wait for it to start.
    with socket.create_server(("127.0.0.1", 0)) as listener:
        host, port = listener.getsockname()
        python = [sys.executable, "-m", "benchmarks.programs.floor_stub"]
        async with (
            child_process(
                [*python, folder, model_url, str(listener.fileno())],
                cwd=CHECKOUT,
                env={**os.environ, **env},
                pass_fds=[listener.fileno()],
            ) as process,
            open_socket_client(f"ws://{host}:{port}/ws", token="unchecked") as client,
        ):
            yield FloorDriver(client, process.pid)


FLOOR = Contestant("Floor", _start, AS_TOOL_CALL)
