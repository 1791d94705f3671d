"""Many subscribed clients, one of which stops reading."""

import time
from contextlib import AsyncExitStack, suppress
from pathlib import Path

import msgspec
import trio
from msgspec import Struct

from benchmarks.contestants.botharness import HostDriver, start_host
from benchmarks.kit.footprint import resident_mib
from benchmarks.kit.model import IGNORING
from benchmarks.kit.result import Cell, Result
from benchmarks.load.wire import Wire, open_wire
from gateway.protocol import ChannelMessage
from tests.kit.fake_model import open_fake_model

_GROUP = "announcements"
_BATCH = 20


class ListenersPlan(Struct, frozen=True):
    clients: int = 500
    messages: int = 1200
    characters: int = 20_000  # So that all of them are more than the host keeps for one client.


class _Notification(Struct):
    params: ChannelMessage | None = None


_decode = msgspec.json.Decoder(_Notification).decode


class _Listener:
    def __init__(self, wire: Wire) -> None:
        self.wire = wire
        self.revisions: list[int] = []

    async def subscribe(self, after: int) -> None:
        params: dict[str, object] = {"channel_id": _GROUP, "after_revision": after}
        await self.wire.send(self.wire.encode("channel.subscribe", [params]))
        await self._read()

    async def hear_until(self, revision: int) -> None:
        while not self.revisions or self.revisions[-1] < revision:
            await self._read()

    async def _read(self) -> None:
        heard = (_decode(frame).params for frame in await self.wire.receive())
        self.revisions += [each.message.revision for each in heard if each]


async def measure_listeners(folder: Path, plan: ListenersPlan, result: Result) -> None:
    async with (
        open_fake_model(lambda _: IGNORING, strict=False) as fake,
        start_host(folder, fake.base_url) as host,
        AsyncExitStack() as sockets,
    ):

        async def connect() -> Wire:
            return await sockets.enter_async_context(open_wire(process.url, process.token))

        process, head = host.process, await _quiet_group(host)
        stalled, *others = listeners = [_Listener(await connect()) for _ in range(plan.clients)]
        for listener in listeners:
            await listener.subscribe(head)
        sender, sizes, began = await connect(), [resident_mib(process.pid)], time.perf_counter()
        for first in range(0, plan.messages, _BATCH):
            numbers = range(first, min(first + _BATCH, plan.messages))
            text = "x" * plan.characters
            messages = ({"channel_id": _GROUP, "message_id": str(n), "text": text} for n in numbers)
            await sender.exchange(sender.encode("channel.send", messages), len(numbers))
            async with trio.open_nursery() as nursery:
                for listener in others:
                    nursery.start_soon(listener.hear_until, head + numbers.stop)
            sizes.append(resident_mib(process.pid))
        rate = len(others) * plan.messages / (time.perf_counter() - began)
        last = head + plan.messages
        with suppress(EOFError):
            await stalled.hear_until(last)
        if was_cut := last not in stalled.revisions:
            stalled.wire = await connect()
            await stalled.subscribe(max(stalled.revisions, default=head))
            await stalled.hear_until(last)
    figures: dict[str, Cell] = {
        "Frames a second": rate,
        "Memory with all connected (MiB)": sizes[0],
        "At its peak (MiB)": max(sizes),
        "The stalled one was cut off, and resumed": "yes" if was_cut else "no",
    }
    result.column(f"{plan.clients} subscribers", figures, "Measured")
    wrong = sum(each.revisions != list(range(head + 1, last + 1)) for each in listeners)
    result.target("Subscribers that miss or repeat a message", wrong, "at most", 0)


async def _quiet_group(host: HostDriver) -> int:
    """Returns its revision."""
    bot = await host.new_bot()
    await host.client.call("group.create", name=_GROUP, bot_ids=[bot])
    await host.client.call("attention.set", bot_id=bot, channel_id=_GROUP, mode="silent")
    return int((await host.client.call("channel.get", channel_id=_GROUP))["revision"])
