"""Wake latency: from the client's send until the model request has wholly arrived."""

from msgspec import Struct

from benchmarks.latency import Latency
from benchmarks.stage import Stage


class Wake(Struct, frozen=True):
    latency: Latency
    calls_per_reply: float
    first_request_bytes: int


async def measure_wake(stage: Stage, turns: int) -> Wake:
    """Time the first `turns` turns of one new conversation."""
    conversation = await stage.driver.new_conversation()
    calls_before = stage.model.calls
    taken = [await stage.turn(conversation) for _ in range(turns)]
    return Wake(
        latency=Latency.of(turn.wake_seconds for turn in taken),
        calls_per_reply=(stage.model.calls - calls_before) / turns,
        first_request_bytes=taken[0].request_bytes,
    )
