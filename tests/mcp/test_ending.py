import os

import pytest

from tests.mcp.scripted import run


async def test_archive_stops_a_server_and_delete_discards_its_secrets(world, lab, ada):
    await lab.add()
    pid = int((await ada(run("answer(str(os.getpid()))")))["result"])
    await world.call("bot.archive", bot_id="Ada")
    with pytest.raises(ProcessLookupError):
        os.kill(pid, 0)
    await world.call("bot.delete", bot_id="Ada")
    assert not list(world.home.keys.glob("mcp*"))
