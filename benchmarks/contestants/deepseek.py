"""Drives DeepSeek Harness's runtime over stdio, as its SDK does, but without the SDK's own cost."""

import itertools
import time
import uuid
from collections import defaultdict
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import trio

from benchmarks.contestants.peer import Peer, Replies, peer_process, running
from benchmarks.kit.contestant import Contestant, Conversation, Driver
from benchmarks.kit.environment import Environment
from benchmarks.kit.model import AS_TEXT

ENVIRONMENT = Environment("deepseek", ("deepseek-harness-sdk==0.2.1rc2",))
_RUNTIME = "lib/*/site-packages/deepseek_harness_runtime/runtime/deepseek-harness-sdk-runtime-*64"
_CALLING_OUT = (
    "session-telemetry-otel",
    "session-log-deepseek",
    "plugin-package-inventory-deepseek",
)


class RuntimeDriver:
    def __init__(self, peer: Peer) -> None:
        self.pid = peer.pid
        self.replies: defaultdict[str, Replies] = defaultdict(Replies)
        self._peer = peer
        self._ids = itertools.count(1)
        self._answered: defaultdict[int, trio.Event] = defaultdict(trio.Event)

    async def call(self, method: str, **params: object) -> None:
        call_id = next(self._ids)
        await self._peer.write(jsonrpc="2.0", id=call_id, method=method, params=params)
        await self._answered[call_id].wait()

    async def new_conversation(self) -> Conversation:
        session_id = uuid.uuid4().hex
        # This makes the session, which would otherwise be charged to its first message.
        await self.call("session/working-directory/get", sessionId=session_id)
        return Session(self, session_id)

    async def reopen(self, conversation_id: str) -> Conversation:
        await self.call("session/resume", sessionId=conversation_id)
        return Session(self, conversation_id)

    def handle(self, frame: Any) -> None:
        match frame:
            case {"id": call_id, "result": _}:
                self._answered[call_id].set()
            case {"params": {"sessionId": session_id, "event": {"type": "assistant/message"}}}:
                self.replies[session_id].add()
            case {"params": {"sessionId": session_id, "status": "idle"}}:
                self.replies[session_id].settle()
            case {"error": error}:
                raise ChildProcessError(f"DeepSeek Harness refused: {error}")


@dataclass(frozen=True)
class Session:
    driver: RuntimeDriver
    id: str

    async def send(self, text: str) -> float:
        blocks = [{"type": "text", "text": text}]
        sent_at = time.perf_counter()
        await self.driver.call("session/prompt", sessionId=self.id, contentBlocks=blocks)
        return sent_at

    async def reply(self) -> None:
        await self.driver.replies[self.id].take()


def _configure(folder: Path, model_url: str) -> list[str | Path]:
    """Write the profile's patch, and return the command that runs with it."""
    provider = {
        "api": "openai-completions",
        "baseURL": model_url,
        "apiKeyEnv": "MODEL_KEY",
        "models": [{"id": "scripted", "contextWindow": 200_000, "maxTokens": 8192}],
    }
    rows = [
        *({"id": plugin, "disabled": True} for plugin in _CALLING_OUT),
        {"id": "llm-pi-ai", "config": {"providers": {"scripted": provider}}},
    ]
    patch = folder / "patch.yml"
    patch.write_bytes(msgspec.json.encode(rows))
    [runtime] = ENVIRONMENT.folder.glob(_RUNTIME)
    return [runtime, "--profile", "sdk", "--patch", patch]


@asynccontextmanager
async def _start(folder: Path, model_url: str, env: Mapping[str, str]) -> AsyncIterator[Driver]:
    workspace = folder / "workspace"
    await trio.Path(workspace).mkdir(exist_ok=True)
    async with peer_process(
        _configure(folder, model_url),
        folder,
        DSH_HOME=str(folder / "dsh"),
        DSH_TELEMETRY_DISABLED="1",
        MODEL_KEY="unchecked",
        piped=True,
        **env,
    ) as peer:
        driver = RuntimeDriver(peer)
        async with running(peer.read, driver.handle):
            model = {"provider": "scripted", "model": "scripted"}
            await driver.call("initialize", cwd=str(workspace), **model)
            yield driver


DEEPSEEK = Contestant("DeepSeek Harness", _start, AS_TEXT, ENVIRONMENT)
