"""A browser on a Machine. Its driver, its address rules and its way out stay in the host."""

import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import trio

from actors.browser.actions import Upload
from actors.browser.chromium import file_cache, relay, transfers
from actors.browser.chromium.process import Running
from actors.browser.chromium.transfers import Transfers
from actors.machines.connection import Connection
from actors.machines.protocol import Accept, StartBrowser
from actors.machines.remote_program import open_program
from actors.machines.way_out import WayOut
from actors.monitoring.tracebacks import first_cause
from harness.errors import Refusal
from harness.files import remove_tree
from harness.ids import BotId

_MESSAGES_AT_A_TIME = 100
_PACE_SECONDS = 0.01

logger = logging.getLogger(__name__)


@asynccontextmanager
async def open_remote_browser(connection: Connection, profile: Path) -> AsyncIterator[Running]:
    """The driver takes CDP on trust, so whatever it trips over counts against the worker."""
    try:
        async with (
            open_program(connection, StartBrowser()) as program,
            trio.open_nursery() as nursery,
        ):
            program.stdio = trio.StapledStream(program.stdio, _Paced(program.stdio))
            entrances = [
                WayOut(connection, Accept(program.number, each), nursery, relay.MOST_CONNECTIONS)
                for each in range(relay.ENTRANCES)
            ]
            yield Running(program, entrances, _Across(connection, profile), lambda: program.fate)
            nursery.cancel_scope.cancel()
    except Exception as error:
        if isinstance(cause := first_cause(error), Refusal):
            raise cause from None
        logger.warning("the browser on %s broke the protocol: %.300r", connection.name, cause)
        connection.link.drop("broke the protocol")
        raise connection.lost(in_doubt=False) from None


class _Paced(trio.abc.ReceiveStream):
    """So that a flood of events does not take the host's core."""

    def __init__(self, stream: trio.abc.ReceiveStream) -> None:
        self._stream = stream
        self._messages = 0

    async def receive_some(self, max_bytes: int | None = None) -> bytes | bytearray:
        pauses, self._messages = divmod(self._messages, _MESSAGES_AT_A_TIME)
        await trio.sleep(pauses * _PACE_SECONDS)
        received = await self._stream.receive_some(max_bytes)
        self._messages += received.count(0)
        return received

    async def aclose(self) -> None:
        await self._stream.aclose()


class _Across(Transfers):
    def __init__(self, connection: Connection, profile: Path) -> None:
        super().__init__(profile)
        self.there = Path(connection.entered.reach.folder, transfers.FOLDER)
        self._connection = connection

    async def give(self, bot_id: BotId, upload: Upload) -> list[str]:
        try:
            staged = await super().give(bot_id, upload)
            cache = str(self.there / bot_id)
            return [await self._connection.put_copy(Path(each), cache) for each in staged]
        finally:
            with trio.CancelScope(shield=True):
                await trio.to_thread.run_sync(remove_tree, self.here / bot_id)

    async def take(self, name: str, to: Path, most_bytes: int) -> None:
        await self._connection.get_copy(str(self.there / name), to, most_bytes)
        await self.discard(name)

    async def discard(self, name: str) -> None:
        with suppress(Refusal):
            await self._connection.in_thread(file_cache.discard, self.there / name)
