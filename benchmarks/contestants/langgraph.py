"""Drives the LangGraph agent over pipes. Its clock starts in its own process, past the pipe."""

import math
import uuid
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import trio

from benchmarks import CHECKOUT
from benchmarks.contestants.peer import Peer, peer_process, running
from benchmarks.kit.contestant import Contestant, Conversation, Driver
from benchmarks.kit.environment import Environment
from benchmarks.kit.model import AS_TEXT

ENVIRONMENT = Environment(
    "langgraph",
    ("langgraph==1.3.6", "langgraph-checkpoint-sqlite==3.2.0", "langchain-openai==1.8.11"),
)
AGENT = CHECKOUT / "benchmarks" / "programs" / "langgraph_agent.py"


class Thread:
    def __init__(self, peer: Peer, thread_id: str) -> None:
        self.id = thread_id
        self.accepted, self._acceptances = trio.open_memory_channel[float](math.inf)
        self.replies = trio.Semaphore(0)
        self._peer = peer

    async def send(self, text: str) -> float:
        await self._peer.write(thread=self.id, text=text)
        # `time.perf_counter()` is one clock for all processes on Linux.
        return await self._acceptances.receive()

    async def reply(self) -> None:
        await self.replies.acquire()


class AgentDriver:
    def __init__(self, peer: Peer) -> None:
        self.pid = peer.pid
        self._peer = peer
        self._threads: dict[str, Thread] = {}

    async def new_conversation(self) -> Conversation:
        return await self.reopen(uuid.uuid4().hex)

    async def reopen(self, conversation_id: str) -> Conversation:
        return self._threads.setdefault(conversation_id, Thread(self._peer, conversation_id))

    def handle(self, event: Any) -> None:
        match event:
            case {"thread": thread_id, "accepted_at": accepted_at}:
                self._threads[thread_id].accepted.send_nowait(accepted_at)
            case {"thread": thread_id}:
                self._threads[thread_id].replies.release()


@asynccontextmanager
async def _start(folder: Path, model_url: str, env: Mapping[str, str]) -> AsyncIterator[Driver]:
    command: list[str | Path] = [ENVIRONMENT.python, "-I", AGENT, folder, model_url]
    async with peer_process(command, folder, piped=True, LANGSMITH_TRACING="false", **env) as peer:
        driver = AgentDriver(peer)
        async with running(peer.read, driver.handle):
            yield driver


LANGGRAPH = Contestant("LangGraph", _start, AS_TEXT, ENVIRONMENT)
