"""A crowd: from the first of many conversations' messages until the last model request."""

from collections.abc import Sequence

import trio

from benchmarks.kit.contestant import Conversation
from benchmarks.kit.stage import IDLE_SECONDS, PATIENCE_SECONDS, Stage

CONVERSATIONS = 20


async def time_crowds(stage: Stage, wakes: int) -> list[float]:
    """The first wake is not timed: it gives each conversation a turn, and opens the connections."""
    crowd = [await stage.driver.new_conversation() for _ in range(CONVERSATIONS)]
    return [await _wake(stage, crowd) for _ in range(1 + wakes)][1:]


async def _wake(stage: Stage, crowd: Sequence[Conversation]) -> float:
    """Like a real model, this one answers nobody before the last request is in."""
    hold = stage.model.hold_next(len(crowd))
    sent_at: list[float] = []

    async def send(conversation: Conversation) -> None:
        sent_at.append(await conversation.send(stage.new_text()))

    await trio.sleep(IDLE_SECONDS)
    with trio.fail_after(PATIENCE_SECONDS):
        async with trio.open_nursery() as nursery:
            for conversation in crowd:
                nursery.start_soon(send, conversation)
        arrived_at = [(await stage.model.next_request()).arrived_at for _ in crowd]
        hold.release.set()
        for conversation in crowd:
            await conversation.reply()
    return max(arrived_at) - min(sent_at)
