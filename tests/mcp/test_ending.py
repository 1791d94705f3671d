from tests.mcp.scripted import run


async def test_archive_stops_a_server_and_delete_discards_its_secrets(world, lab, ada):
    await lab.add()
    await ada(run("answer('fine')"))
    assert await lab.lives()
    await world.call("bot.archive", bot_id="Ada")
    assert not await lab.lives()
    await world.call("bot.delete", bot_id="Ada")
    assert not list(world.home.keys.glob("mcp*"))
    assert not list(world.home.root.glob("mcp/*"))
