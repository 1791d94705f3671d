import gc
import os
import sys

import pytest

from tests.kit.fake_model import say
from tests.kit.world import open_world, reply

TURNS = int(os.environ.get("BOTHARNESS_TEST_TURNS", "5000"))
WINDOW = 16_000


@pytest.mark.slow
@pytest.mark.timeout(600)
async def test_thousands_of_turns_on_a_small_window_keep_answering_in_flat_memory(tmp_path):
    largest = 0

    def script(request):
        nonlocal largest
        largest = max(largest, len(request.raw) // 4)
        return say("We chat.") if b"Write a summary" in request.raw[-900:] else reply("Noted.")

    async with open_world(tmp_path, script, strict=False) as world:
        await world.add_model(context_tokens=WINDOW)
        await world.call("settings.set", daily_tokens=10**12)
        await world.call("channel.subscribe", channel_id="Ada")
        objects = []
        for turn in range(TURNS):
            await world.send(f"Turn {turn}: 今天天气很好, and so on.")
            await world.rpc.until(lambda: "channel.draft_ended" in str(world.rpc.frames[-1:]))
            world.rpc.frames.clear()
            world.fake.requests.clear()
            if turn in (TURNS // 5, TURNS - 1):
                gc.collect()
                objects.append(sys.getallocatedblocks())
        assert (await world.timeline())[-1]["revision"] == 2 * TURNS
    assert largest < WINDOW
    assert objects[1] - objects[0] < TURNS
