"""The wall clock is set, while the monotonic one runs on."""

import pytest

from gateway.signin import SignIns
from harness.deadlines import timetable
from tests.access.conftest import Rockets
from tests.conftest import nothing_fails_unseen, team  # noqa: F401
from tests.kit.fake_model import call, http_error
from tests.kit.team import done
from tests.kit.waiting import pass_time
from tests.kit.world import Puppet, eventually, open_world, results
from tests.providers.conftest import hasty, make_fake  # noqa: F401
from tests.providers.fake import open_fake
from tests.providers.rig import Rig

HOUR, DAY, YEAR = 3600, 86_400, 365 * 86_400
NOTICED = 21  # Seconds within which the host sees a jump.


@pytest.fixture
def jump(world, team, clock):  # noqa: F811
    async def jump(seconds):
        await team.do("host.status")
        world.set_clock(seconds)
        await team.wait(clock, NOTICED)

    return jump


@pytest.fixture
async def crew(team, world):  # noqa: F811
    """It is noon."""
    world.set_clock(12 * HOUR - world.now() % DAY)
    return team


async def fired(world):
    (schedule,) = (await world.call("schedule.list"))["schedules"]
    return schedule["fired"]


async def a_year_fast_for_a_moment(world, crew, clock, jump, when):
    await crew.do("schedule.create", bot_id="Ada", text="Look.", **when)
    await jump(YEAR)
    assert await fired(world) == 1
    await jump(-YEAR)
    for count in (2, 3):
        await crew.wait(clock, DAY)
        assert await fired(world) == count


@pytest.mark.parametrize("when", [{"cron": "0 9 * * *"}, {"every_seconds": DAY}])
async def test_a_schedule_outlives_a_clock_that_was_a_year_fast(world, crew, clock, jump, when):
    await a_year_fast_for_a_moment(world, crew, clock, jump, when)


async def test_a_host_that_overlooks_the_jump_is_caught(world, crew, clock, jump, monkeypatch):
    monkeypatch.setattr(timetable, "is_ahead", lambda db, now: False)
    with pytest.raises(AssertionError, match="1 == 2"):
        await a_year_fast_for_a_moment(world, crew, clock, jump, {"cron": "0 9 * * *"})


async def test_a_jump_while_the_host_is_down_is_seen_too(world, crew, clock):
    await crew.do("schedule.create", bot_id="Ada", text="Look.", every_seconds=HOUR)
    await world.crash()
    world.set_clock(-YEAR)
    await world.start()
    await crew.wait(clock, 1)
    await crew.wait(clock, HOUR)
    assert await fired(world) == 1


@pytest.mark.parametrize("when", [{"cron": "10 12 * * *"}, {"in_seconds": 600}])
async def test_an_hour_that_comes_again_does_not_fire_again(world, crew, clock, jump, when):
    await crew.do("schedule.create", bot_id="Ada", text="Look.", **when)
    await crew.wait(clock, 700)
    await jump(-HOUR)
    await crew.wait(clock, 2 * HOUR)
    assert crew.heard("Ada") == ["Look."]


@pytest.mark.parametrize("seconds", [YEAR, -YEAR, -HOUR])
async def test_a_digest_is_at_most_one_wait_late(crew, clock, jump, seconds):
    await crew.tune("digest", "Ada", count=50, seconds=600)
    await crew.post("News.")
    await jump(seconds)
    assert crew.heard("Ada") == (["News."] if seconds > 0 else [])
    await crew.wait(clock, 601)
    assert crew.heard("Ada") == ["News."]


async def test_a_failed_turn_is_still_retried(world, crew, clock, jump):
    crew.habit = lambda request: http_error(503, headers={"retry-after": "100"})
    await crew.post("Hello.", "Ada")
    assert await world.states() == ["retryable"]
    crew.habit = lambda request: done("Ada")
    await jump(-YEAR)
    await crew.wait(clock, HOUR)
    assert await world.said() == ["ok"]


@pytest.mark.parametrize("seconds", [YEAR, -YEAR])
async def test_an_approval_still_expires(tmp_path, clock, seconds):
    rockets = Rockets()
    async with open_world(tmp_path, model := Puppet(), tools=rockets.tools) as world:

        async def asked():
            return len((await world.call("human_inbox.list"))["items"])

        await world.send("go")
        await model.step(call("launch", name="big"))
        await eventually(asked, 1)
        world.set_clock(seconds)
        for wait in (NOTICED, 0, HOUR * (seconds < 0)):
            await pass_time(clock, wait)
        assert results(await model.next())[0]["code"] == "approval-expired"
        assert rockets.launched == []


async def test_a_channel_does_not_cool_down_for_a_year(world, crew, clock, jump):
    await world.call("settings.set", channel_rate=1)
    await crew.tune("silent", "Bo")
    send = call("channel_send", channel_id="Crew", text="Hello.")
    assert (await crew.use_all("Ada", *[send] * 4))[-1]["code"] == "rate-limited"
    await jump(-YEAR)
    assert "code" not in (await crew.use_all("Ada", send))[0]


@pytest.mark.parametrize(
    ("seconds", "heard"), [(-HOUR, ["one"]), (DAY, ["one", "two"]), (-YEAR, ["one", "two"])]
)
async def test_a_budget_belongs_to_the_day_on_the_clock(world, crew, clock, jump, seconds, heard):
    await world.call("bot.update", bot_id="Ada", daily_tokens=100)
    for text in ("one", "two"):
        await crew.post(text, "Ada")
    await jump(seconds)
    assert crew.heard("Ada") == heard


async def test_messages_keep_their_order(world, crew, clock, jump):
    await world.call("bot.pause", bot_id="Ada")
    for text, seconds in {"one": -DAY, "two": YEAR, "three": -YEAR, "four": 0}.items():
        await crew.post(text, "Ada")
        await jump(seconds)
    await crew.do("bot.resume", bot_id="Ada")
    order = ["one", "two", "three", "four"]
    assert crew.heard("Ada") == order
    assert [message["text"] for message in await world.timeline()] == [*order, "ok"]


@pytest.fixture
async def discord():
    async with open_fake(make_fake("discord")) as fake:
        yield fake


async def test_a_platform_that_was_set_up_by_a_fast_clock_loses_nothing(world, discord):
    world.set_clock(YEAR)
    rig = await Rig(world, discord).connect()
    for paused in (True, False):
        await world.call("provider.pause", account_id=rig.account_id, paused=paused)
    await rig.reach("online")
    world.set_clock(-YEAR)
    await world.restart()
    await rig.reach("online")
    await discord.say(discord.dm, "live")
    await rig.outcomes("sent")
    await world.crash()
    await discord.say(discord.dm, "missed")
    await world.start()
    assert await rig.texts(2) == ["re live", "re missed"]


async def test_a_send_that_a_fast_clock_put_off_still_goes(world, discord):
    rig = await Rig(world, discord).connect()
    world.set_clock(YEAR)
    discord.mishaps.append("limit")
    await discord.say(discord.dm, "one")

    async def tries():
        return [each["attempts"] for each in await rig.sends()]

    await eventually(tries, [1])
    world.set_clock(-YEAR)
    assert await rig.texts(1) == ["re one"]


def test_a_sign_in_that_a_fast_clock_dated_does_not_last_longer(tmp_path):
    now = 2 * YEAR
    sign_ins = SignIns("token", lambda: now, tmp_path / "signed-out")
    cookie, code = sign_ins.cookie(sign_ins.redeem(sign_ins.new_code(), None)), sign_ins.new_code()
    now -= 60
    assert sign_ins.named_by(cookie)
    now -= YEAR
    assert not sign_ins.named_by(cookie) and not sign_ins.redeem(code, None)
