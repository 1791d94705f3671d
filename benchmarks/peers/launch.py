"""Launch: from starting the process until the model has the request for a first message."""

import time

import trio

from benchmarks.kit.stage import PATIENCE_SECONDS, Venue

# Some store a turn in the background. The next launch should have nothing to repair.
_REST_SECONDS = 0.3


async def time_launches(venue: Venue, launches: int) -> list[float]:
    """The first launch is not timed: it may unpack, compile and create what it needs."""
    async with venue.launch() as stage:
        conversation = await stage.conversation_after(1)
        await trio.sleep(_REST_SECONDS)
    return [await _launch(venue, conversation.id) for _ in range(launches)]


async def _launch(venue: Venue, conversation_id: str) -> float:
    began = time.perf_counter()
    with trio.fail_after(PATIENCE_SECONDS):
        async with venue.launch() as stage:
            conversation = await stage.driver.reopen(conversation_id)
            text = stage.new_text()
            await conversation.send(text)
            request = await stage.model.request_holding([text])
            await conversation.reply()
            await trio.sleep(_REST_SECONDS)
    return request.arrived_at - began
