"""All that a job knows about the contestant that does it."""

from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from pathlib import Path
from typing import Protocol

from benchmarks.jobs.job import Reminder


class Assistant(Protocol):
    approvals: int  # How many it asked for. Each was allowed.
    workers: int  # How many background workers it started.

    async def ask(self, text: str) -> list[str]:
        """Send a message, wait until all work on it is over, and return what the person got."""

    async def start_afresh(self) -> None:
        """End the conversation. The next message starts another."""

    async def reminders(self) -> list[Reminder]: ...


# Starts one in a new home, which holds only the person's files, against the model at a URL.
Start = Callable[[Path, str], AbstractAsyncContextManager[Assistant]]
