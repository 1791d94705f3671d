"""`python -m benchmarks.bridges`: a Slack event's time to ack and to wake, and a local one."""

import json
import time
from collections import defaultdict
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

import rich
import trio
import trio_websocket
import typer
from rich.table import Table
from typer import Option

from benchmarks.contestants.botharness import BOTHARNESS, HostDriver
from benchmarks.kit.latency import Latency
from benchmarks.kit.model import REPLY
from benchmarks.kit.options import DEFAULT_FOLDER, Folder, scratch_in
from benchmarks.kit.stage import PATIENCE_SECONDS, SETTLE_SECONDS, Stage, open_stage
from tests.kit.fake_model import call
from tests.providers.fake import open_fake
from tests.providers.fakes.slack import FakeSlack

LOCAL, ACK, WAKE = "Local message to wake", "Event to acknowledgement", "Event to wake"
WARM_UP = 20
TARGET = 1.5

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


class BareSlack(FakeSlack):
    """Its Web API is the fake's. Its socket has no server in between, whose time would count."""

    def __init__(self) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.echoes = False
        self.relay = self  # type: ignore[assignment]
        self.port = 0
        self.frame = ""
        self.opened, self.socket = trio.open_memory_channel[trio_websocket.WebSocketConnection](1)

    async def serve(self, _: object, task_status: trio.TaskStatus[None]) -> None:
        async with trio.open_nursery() as nursery:
            server = await nursery.start(
                trio_websocket.serve_websocket, self._hold, "127.0.0.1", 0, None
            )
            self.port = server.port
            task_status.started()

    def push(self, event: object, **more: object) -> None:
        super().push(event, **more)  # type: ignore[no-untyped-call]
        self.frame = json.dumps(self._pending.popitem()[1].frame)

    async def _hold(self, request: trio_websocket.WebSocketRequest) -> None:
        socket = await request.accept()
        await socket.send_message('{"type": "hello"}')
        await self.opened.send(socket)
        await trio.sleep_forever()


async def _bridged_turn(
    stage: Stage, slack: BareSlack, socket: trio_websocket.WebSocketConnection
) -> tuple[float, float]:
    text, replies = stage.new_text(), len(slack.posted)
    await slack.say(slack.dm, text)
    await trio.sleep(SETTLE_SECONDS)
    with trio.fail_after(PATIENCE_SECONDS):
        sent_at = time.perf_counter()
        await socket.send_message(slack.frame)
        await socket.get_message()
        acknowledged_at = time.perf_counter()
        request = await stage.model.request_holding([text])
        await slack.until(lambda: len(slack.posted) > replies)
    await trio.sleep(SETTLE_SECONDS)  # For the send's receipt to be stored.
    return acknowledged_at - sent_at, request.arrived_at - sent_at


async def measure(folder: Path, turns: int) -> dict[str, Latency]:
    """Two hosts take turns, so that the machine's drift hits both."""
    timings = defaultdict(list)
    bridged = replace(BOTHARNESS, answer=call("bridge_reply", text=REPLY, end_turn=True))
    async with (
        open_fake(BareSlack()) as slack,
        open_stage(BOTHARNESS, folder / "local") as local,
        open_stage(bridged, folder / "bridged") as stage,
    ):
        conversation = await local.driver.new_conversation()
        assert isinstance(stage.driver, HostDriver)
        rpc, given = stage.driver.client.call, slack.credentials
        await rpc("provider.add", platform="slack", credentials=given, base_url=slack.base_url)
        await rpc("provider.bind", account_id="slack", bot_id=await stage.driver.new_bot())
        await rpc("provider.grant", binding_id="slack", conversation_id=slack.dm)
        socket = await slack.socket.receive()
        for _ in range(WARM_UP + turns):
            timings[LOCAL].append((await local.turn(conversation)).wake_seconds)
            for name, seconds in zip(
                (ACK, WAKE), await _bridged_turn(stage, slack, socket), strict=True
            ):
                timings[name].append(seconds)
    return {name: Latency.of(seconds[WARM_UP:]) for name, seconds in timings.items()}


@app.command()
def main(
    turns: Annotated[int, Option(min=1, help="Turns timed of each kind.")] = 150,
    folder: Folder = DEFAULT_FOLDER,
) -> None:
    """Time events from a fake Slack beside local messages."""
    with scratch_in(folder) as scratch:
        found = trio.run(partial(measure, scratch, turns))
    table = Table("", "p50 ms", "p99 ms")
    for name, latency in found.items():
        table.add_row(name, f"{latency.p50_ms:.2f}", f"{latency.p99_ms:.2f}")
    ratio = found[WAKE].p50_ms / found[LOCAL].p50_ms
    verdict = "met" if ratio <= TARGET else "missed"
    rich.print(table, f"Event to wake / local wake: {ratio:.2f}, at most {TARGET}: {verdict}")


if __name__ == "__main__":
    app(prog_name="python -m benchmarks.bridges")
