import gc
import os
import sys

import pytest
import trio

from tests.kit.fake_model import say
from tests.kit.world import open_world, reply

SUMMARIES = int(os.environ.get("BOTHARNESS_TEST_SUMMARIES", "12"))
WARM = 3  # By this summary the caches are full.
WINDOW = 8000


async def blocks_in_use():
    """Without those that Python and Trio keep for a while, which would drown a small leak."""
    for _ in range(2000):  # Trio forgets withdrawn deadlines only once it has a thousand.
        with trio.move_on_after(86_400):  # noqa: ASYNC100
            pass
    await trio.lowlevel.checkpoint()
    gc.collect()
    sys._clear_type_cache()
    return sys.getallocatedblocks()


@pytest.mark.slow
async def test_hundreds_of_turns_on_a_small_window_keep_answering_in_flat_memory(tmp_path):
    """Memory is counted after each summary, when the history is of the same length."""
    largest = summaries = turns = 0

    def script(request):
        nonlocal largest, summaries
        largest = max(largest, len(request.raw) // 4)
        if b"Write a summary" not in request.raw[-900:]:
            return reply("Noted.")
        summaries += 1
        return say("We chat.")

    async with open_world(tmp_path, script, strict=False) as world:
        await world.add_model(context_tokens=WINDOW)
        await world.call("settings.set", daily_tokens=10**12)
        await world.call("channel.subscribe", channel_id="Ada")
        counts = []
        while len(counts) < SUMMARIES:
            turns += 1
            await world.send(f"Turn {turns}: 今天天气很好, and so on.")
            await world.rpc.until(lambda: "channel.draft_ended" in str(world.rpc.frames[-1:]))
            world.rpc.frames.clear()
            world.fake.requests.clear()
            assert largest < WINDOW
            if summaries > len(counts):
                await world.settle()
                counts.append((turns, await blocks_in_use()))
        assert (await world.timeline())[-1]["revision"] == 2 * turns
    (first, before), (last, after) = counts[WARM], counts[-1]
    assert after - before < last - first, "a block or more is kept for each turn"
