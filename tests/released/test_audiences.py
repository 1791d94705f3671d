"""The release had one Session for everybody. Here it stopped in the middle of serving strangers."""

import json
import os
import shutil

import pytest

from harness.home import Home
from harness.portability.backup import restoring, saving
from tests.audiences.town import is_visited
from tests.kit.fake_model import say
from tests.kit.world import eventually, items
from tests.released.test_generation_1 import serving, within
from tests.roleplay.stories.table import whole

WAITING = {
    "D0BOB": "Bob was being read.",
    "D0CAT": "Cat was waiting.",
    "D0TRUSTED": "A colleague was waiting.",
}


@pytest.fixture
def said(released):
    return json.loads((released / "interrupted" / "said.json").read_text())


@pytest.fixture
def stopped(released, tmp_path, monkeypatch):
    monkeypatch.setattr(os, "sync", lambda: None)
    return Home(shutil.copytree(released / "interrupted" / "profile", tmp_path / "stopped"))


def repeat(request):
    texts = (
        each.get("text") or each["about"]["quoting"]["excerpt"] for each in items(request.last)
    )
    return say("re: " + " ".join(texts))


def platform_knows_all(slack):
    slack.messages |= {each: {} for each in (*WAITING, "D0ANN", "D0DAN")}


async def assert_each_is_answered_apart(world, said):
    async def answers():
        sends = (await world.call("outbox.list"))["intents"]
        return sorted((s["conversation_id"], s["text"]) for s in sends if s["text"][:3] == "re:")

    await eventually(answers, [(where, f"re: {text}") for where, text in WAITING.items()])
    assert await world.wait(said["ids"]["unanswered"]) == "done"
    assert (await world.said())[-1] == "re: My PRIVATE question was waiting."
    await world.settle()
    theirs = [request for request in world.fake.requests if is_visited(request)]
    assert (len(theirs), len(world.fake.requests)) == (3, 4)
    for request in theirs:
        (own,) = (text for text in WAITING.values() if text in whole(request))
        assert "PRIVATE" not in json.dumps(request.body) and "Ann" not in whole(request)
        assert ("shell" in request.tool_names) == (own == WAITING["D0TRUSTED"])
    listed = (await world.call("audience.list", bot_id="Ada"))["audiences"]
    assert {each["conversation_id"]: each["access"] for each in listed} == {
        "D0BOB": "guest",
        "D0CAT": "guest",
        "D0DAN": "guest",
        "D0TRUSTED": "member",
    }


async def test_the_old_session_is_home_and_strangers_get_their_own(
    stopped, said, nothing_fails_unseen
):
    async with serving(stopped, said, repeat, platform_knows_all) as world:
        await assert_each_is_answered_apart(world, said)

        (old,) = (each for each in said["sessions"] if each["role"] == "orchestrator")
        sessions = (await world.call("session.list", bot_id="Ada"))["sessions"]
        (home,) = (each for each in sessions if each["session_id"] == old["session_id"])
        assert (home["audience_id"], home["access"], home["retired"]) == ("home", "home", False)
        assert (
            within(said["events"], (await world.events())[: len(said["events"])]) == said["events"]
        )
        (own,) = (request for request in world.fake.requests if not is_visited(request))
        assert "Your PRIVATE code is noted." in json.dumps(own.body)
        assert "Cat was waiting." not in whole(own)

        rows = (await world.call("usage.get", by=["audience_id"]))["rows"]
        calls = {row["key"]["audience_id"]: row["spending"]["calls"] for row in rows}
        assert calls.pop("home") == said["usage"]["total"]["spending"]["calls"] + 1
        assert list(calls.values()) == [1, 1, 1]

        world.set_clock(3600)
        await world.restart()

        async def last_send():
            newest = (await world.call("outbox.list"))["intents"][0]
            return newest["conversation_id"], newest["text"]

        await eventually(last_send, ("D0DAN", "re: Dan was put off."))
        assert "PRIVATE" not in json.dumps(world.fake.requests[-1].body)


async def test_what_a_stranger_began_does_not_go_on_with_the_humans_access(stopped, said):
    async def paused():
        schedules = (await world.call("schedule.list", bot_id="Ada"))["schedules"]
        return {each["name"]: each["paused"] for each in schedules}

    async with serving(stopped, said, repeat, platform_knows_all) as world:
        (assignment,) = (await world.call("assignment.list", scope="all"))["assignments"]
        assert assignment["assignment_id"] == said["ids"]["assignment"]
        assert assignment["activity"] == "stopped"
        assert await world.events(assignment["assignment_id"])
        assert await paused() == {"mine": False, "trusted": False, "anns": True}
        assert [each["notice"]["code"] for each in await world.notices()].count(
            "schedules-paused"
        ) == 1

        await world.call("schedule.pause", schedule_id="anns", bot_id="Ada", paused=False)
        await world.restart()
        assert not any((await paused()).values())


@pytest.mark.parametrize("sessions", [True, False])
async def test_so_it_is_after_a_restore(released, stopped, said, tmp_path, sessions):
    backup = released / "interrupted" / "backup"
    if not sessions:
        saving.save(stopped, backup := tmp_path / "backup", sessions=False)
    restoring.restore(restored := Home(tmp_path / "restored"), backup)
    async with serving(restored, said, repeat, platform_knows_all) as world:
        assert world.fake.requests == []
        await world.call("backup.activate", bot_id="Ada")
        await assert_each_is_answered_apart(world, said)
