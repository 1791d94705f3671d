"""Whom Resume wakes. No call here gets as far as needing a browser."""

import pytest

from actors.browser import programs
from tests.browser.surfing import Surfer, decide
from tests.kit.fake_model import call
from tests.kit.hands import Hands


@pytest.fixture
async def ada(world, monkeypatch):
    monkeypatch.setenv(programs.VARIABLE, "/nonexistent")
    return await Surfer.of(world)


async def wakes(world):
    sql = "SELECT about FROM source_events WHERE about LIKE '%browser-resumed%'"
    return await world.runtime.database.query(lambda db: db.column(sql))


async def test_resume_wakes_once_and_only_for_those_whom_pause_refused(world, ada):
    for method in ("browser.pause", "browser.resume", "browser.pause"):
        assert not (await world.call(method, bot_id="Ada"))["awaited"]
    assert await wakes(world) == []
    stray = [{"type": "key", "key": "a"}]
    assert (await world.refusal("browser.input", bot_id="Ada", events=stray)).code == "no-tab"

    for _ in range(2):
        assert await ada.refusal("browser_observe") == "browser-paused"
    worker = await Hands(ada.model, ada.request).assignment()
    worker.request.answer(call("browser_observe"))
    await decide(world, allow=True)
    assert (await worker.results())[0]["code"] == "browser-paused"
    await world.restart()
    assert (await world.call("browser.status", bot_id="Ada"))["awaited"]
    for _ in range(2):
        await world.call("browser.resume", bot_id="Ada")
    assert sorted(worker.id in about for about in await wakes(world)) == [False, True]


async def test_a_request_to_sign_in_is_made_once_and_can_be_dismissed(world, ada):
    assert await ada.refusal("browser_ask_sign_in", url="javascript:1") == "invalid-params"
    for token in "12":
        await ada("browser_ask_sign_in", url=f"https://bots.example/in?token={token}")
    assert sum("sign in" in each["text"] for each in await world.timeline()) == 1
    status = await world.call("browser.status", bot_id="Ada")
    assert status["sign_in"] == "https://bots.example/in"
    assert (await world.call("browser.resume", bot_id="Ada", wake=False))["sign_in"] is None
    assert await wakes(world) == []
