"""A program that the host talks to over its standard streams, here or on a Machine."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import trio


class Process(Protocol):
    @property
    def stdio(self) -> trio.abc.HalfCloseableStream | None: ...

    @property
    def stderr(self) -> trio.abc.ReceiveStream | None: ...

    @property
    def returncode(self) -> int | None: ...

    async def wait(self) -> int: ...


class Child(NamedTuple):
    process: Process
    fate: Callable[[], str | None]  # Once it has ended, unless by itself. It ends a sentence.
