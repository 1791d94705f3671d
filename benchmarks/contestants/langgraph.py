"""Drives the LangGraph agent over pipes. Its clock starts in its own process, past the pipe."""

import math
import subprocess
import uuid
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import msgspec
import trio

from benchmarks import CHECKOUT
from benchmarks.contestant import Contestant, Conversation, Driver
from benchmarks.environment import Environment
from benchmarks.model import AS_TEXT
from tests.kit.process import child_process

ENVIRONMENT = Environment(
    "langgraph",
    ("langgraph==1.3.6", "langgraph-checkpoint-sqlite==3.2.0", "langchain-openai==1.8.11"),
)
AGENT = CHECKOUT / "benchmarks" / "programs" / "langgraph_agent.py"


class Thread:
    def __init__(self, stdin: trio.abc.SendStream) -> None:
        self.id = uuid.uuid4().hex
        self.accepted, self._acceptances = trio.open_memory_channel[float](math.inf)
        self.replies = trio.Semaphore(0)
        self._stdin = stdin

    async def send(self, text: str) -> float:
        await self._stdin.send_all(msgspec.json.encode({"thread": self.id, "text": text}) + b"\n")
        # `time.perf_counter()` is one clock for all processes on Linux and macOS.
        return await self._acceptances.receive()

    async def reply(self) -> None:
        await self.replies.acquire()


class AgentDriver:
    def __init__(self, stdin: trio.abc.SendStream) -> None:
        self._stdin = stdin
        self._threads: dict[str, Thread] = {}

    async def new_conversation(self) -> Conversation:
        thread = Thread(self._stdin)
        self._threads[thread.id] = thread
        return thread

    async def read_events(self, stdout: trio.abc.ReceiveStream) -> None:
        unfinished = b""
        async for chunk in stdout:
            *lines, unfinished = (unfinished + chunk).split(b"\n")
            for line in lines:
                match msgspec.json.decode(line):
                    case {"thread": thread_id, "accepted_at": accepted_at}:
                        self._threads[thread_id].accepted.send_nowait(accepted_at)
                    case {"thread": thread_id}:
                        self._threads[thread_id].replies.release()
        raise ChildProcessError("The LangGraph agent exited. Its own error is printed above.")


@asynccontextmanager
async def _start(folder: Path, model_url: str) -> AsyncIterator[Driver]:
    async with (
        child_process(
            [ENVIRONMENT.python, "-I", AGENT, folder, model_url],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={"HOME": str(folder), "LANGSMITH_TRACING": "false"},
        ) as agent,
        trio.open_nursery() as nursery,
    ):
        assert agent.stdin and agent.stdout
        driver = AgentDriver(agent.stdin)
        nursery.start_soon(driver.read_events, agent.stdout)
        yield driver
        nursery.cancel_scope.cancel()


LANGGRAPH = Contestant("LangGraph", _start, AS_TEXT, ENVIRONMENT)
