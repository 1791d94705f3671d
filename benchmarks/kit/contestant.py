"""All that a scenario knows about the system that it times."""

from collections.abc import Callable, Mapping
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from benchmarks.kit.environment import Environment
from tests.kit.fake_model import Answer


class Conversation(Protocol):
    @property
    def id(self) -> str: ...

    async def send(self, text: str) -> float:
        """Wait until a message is acknowledged. Return the `time.perf_counter()` of its sending."""

    async def reply(self) -> None:
        """Wait for the next reply that no earlier call has waited for."""


class Driver(Protocol):
    @property
    def pid(self) -> int:
        """The contestant's first process."""

    async def new_conversation(self) -> Conversation:
        """A conversation with no history, made without a model call."""

    async def reopen(self, conversation_id: str) -> Conversation:
        """A conversation from before a restart, as a returning client opens it: with no message."""


@dataclass(frozen=True, eq=False)
class Contestant:
    """`start` runs it in a folder, empty or its own from before, against the model at a URL.

    Its third argument holds more environment variables for the process.
    """

    name: str
    start: Callable[[Path, str, Mapping[str, str]], AbstractAsyncContextManager[Driver]]
    answer: Answer  # What its model must say for a reply to reach the client.
    environment: Environment | None = None
