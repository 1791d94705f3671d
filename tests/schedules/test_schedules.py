from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from tests.kit.fake_model import call, http_error, say
from tests.kit.team import timestamp
from tests.kit.world import reply, results

BERLIN = ZoneInfo("Europe/Berlin")


async def create(team, text="Stand-up.", **when):
    return await team.do("schedule.create", bot_id="Ada", text=text, **when)


async def listed(world):
    return (await world.call("schedule.list"))["schedules"]


async def test_a_reminder_fires_once_and_is_answered_in_its_channel(clock, world, team):
    await team.tune("silent", "Bo")
    await create(team, in_seconds=600, channel_id="Crew")
    await team.wait(clock, 550)
    assert world.fake.requests == []
    team.plan("Ada", reply("Time for stand-up."))
    await team.wait(clock, 51)
    await team.restart()
    await team.wait(clock, 86_400)
    assert (team.heard("Ada"), await world.said("Crew")) == (["Stand-up."], ["Time for stand-up."])
    assert [(s["fired"], s["next_at"]) for s in await listed(world)] == [(1, None)]


async def test_an_interval_keeps_its_beat_and_a_pause_skips_slots(clock, world, team):
    await team.wait_until(clock, "2040-01-10T11:00Z")
    await create(team, name="beat", at="2040-01-10T12:00", every_seconds=3600)
    which = {"bot_id": "Ada", "schedule_id": "beat"}
    await team.wait_until(clock, "2040-01-10T12:20Z")
    await team.do("schedule.pause", **which)
    await team.wait_until(clock, "2040-01-10T15:20Z")
    resumed = await team.do("schedule.pause", **which, paused=False)
    assert (resumed["fired"], resumed["next_at"]) == (1, timestamp("2040-01-10T16:00Z"))
    await team.wait_until(clock, "2040-01-10T16:01Z")
    await team.do("schedule.delete", **which)
    await team.wait(clock, 86_400)
    assert (len(world.fake.requests), await listed(world)) == (2, [])


async def test_a_one_off_whose_time_passes_in_a_pause_is_missed(clock, world, team):
    await create(team, name="once", in_seconds=60)
    which = {"bot_id": "Ada", "schedule_id": "once"}
    for seconds, missed in (30, 0), (60, 1), (60, 1):
        await team.do("schedule.pause", **which)
        await team.wait(clock, seconds)
        resumed = await team.do("schedule.pause", **which, paused=False)
        assert (resumed["fired"], resumed["missed"]) == (0, missed)

    await create(team, name="again", in_seconds=60)
    which["schedule_id"] = "again"
    await team.wait(clock, 61)
    await team.do("schedule.update", **which, in_seconds=60)
    await team.do("schedule.pause", **which)
    await team.wait(clock, 61)
    resumed = await team.do("schedule.pause", **which, paused=False)
    assert (resumed["fired"], resumed["missed"]) == (1, 1)


@pytest.mark.parametrize(
    ("start", "cron", "runs"),
    [
        ("2040-03-24T00:00Z", "0 9 * * *", ["24 09:00+0100", "25 09:00+0200", "26 09:00+0200"]),
        ("2040-03-24T00:00Z", "30 2 * * *", ["24 02:30+0100", "25 03:00+0200", "26 02:30+0200"]),
        ("2040-10-27T00:00Z", "0 9 * * *", ["27 09:00+0200", "28 09:00+0100", "29 09:00+0100"]),
        ("2040-10-27T00:00Z", "30 2 * * *", ["27 02:30+0200", "28 02:30+0200", "29 02:30+0100"]),
    ],
)
async def test_cron_runs_once_a_day_across_a_clock_change(clock, world, team, start, cron, runs):
    await team.wait_until(clock, start)
    schedule, ran = await create(team, cron=cron, time_zone="Europe/Berlin"), []
    for _ in runs:
        await team.wait(clock, schedule["next_at"] - world.now())
        (schedule,) = await listed(world)
        ran.append(f"{datetime.fromtimestamp(schedule['last_fired_at'], BERLIN):%d %H:%M%z}")
    assert (ran, len(world.fake.requests), schedule["missed"]) == (runs, 3, 0)


async def test_a_late_firing_in_the_repeated_hour_is_not_run_again(clock, world, team):
    await team.wait_until(clock, "2040-10-27T12:00Z")
    await create(team, cron="30 2 * * *", time_zone="Europe/Berlin")
    await team.wait_until(clock, "2040-10-28T02:10+01:00")
    await team.wait_until(clock, "2040-10-28T12:00+01:00")
    assert len(world.fake.requests) == 1


@pytest.mark.parametrize(
    ("back_at", "fired", "missed"),
    [("2040-01-10T09:05Z", 1, 0), ("2040-01-11T10:00Z", 2, 0), ("2040-01-13T10:00Z", 2, 2)],
)
async def test_slots_missed_while_the_host_was_down_collapse_into_one_run(
    clock, world, team, back_at, fired, missed
):
    await team.wait_until(clock, "2040-01-10T08:00Z")
    await create(team, cron="0 9 * * *")
    await team.wait_until(clock, "2040-01-10T09:00:01Z")
    await world.crash()
    clock.jump(timestamp(back_at) - world.now())
    await world.start()
    await team.do("host.status")
    (schedule,) = await listed(world)
    assert (len(world.fake.requests), schedule["missed"]) == (fired, missed)
    firing = team.news("Ada")[-1]
    assert firing.get("missed", 0) == missed
    assert firing.get("was_due") == ("2040-01-11T09:00:00+00:00" if fired > 1 else None)


async def test_firings_do_not_pile_up_for_a_paused_bot(clock, world, team):
    await create(team, every_seconds=600)
    await team.do("bot.pause", bot_id="Ada")
    for _ in range(4):
        await team.wait(clock, 600)
    await team.do("bot.resume", bot_id="Ada")
    assert (team.heard("Ada"), (await listed(world))[0]["missed"]) == (["Stand-up."], 3)


async def test_a_firing_that_reads_like_a_request_does_not_multiply(clock, world, team):
    remind = call("schedule_create", text="Remind me in ten minutes to stretch.", when="600s")
    team.habit = lambda request: say("Yes.") if request.last.role == "tool" else remind
    await team.post("Remind me in ten minutes to stretch.", "Ada")
    for _ in range(3):
        await team.wait(clock, 601)
    (firing,) = team.news("Ada")
    assert firing["event"].startswith("schedule-fired") and team.items("Ada")[-1]["from"] == "host"
    assert results(team.requests("Ada")[-1])[0]["code"] == "forbidden"


async def test_a_bot_manages_its_own_schedules_but_not_the_humans(world, team):
    await create(team, name="theirs", cron="0 9 * * *")
    await team.do("schedule.create", bot_id="Bo", name="other", text="Hi.", every_seconds=600)
    *_, seen, replaced, deleted, foreign, own = await team.use_all(
        "Ada",
        call("schedule_create", name="mine", text="Old.", when="every 600s"),
        call("schedule_create", name="mine", text="New.", when="0 8 * * 1", time_zone="Asia/Tokyo"),
        call("schedule_list"),
        call("schedule_create", name="theirs", text="Nap.", when="600s"),
        call("schedule_delete", name="theirs"),
        call("schedule_delete", name="other"),
        call("schedule_delete", name="mine"),
    )
    assert {each["text"]: each["set_by"] for each in seen} == {"Stand-up.": "human", "New.": "bot"}
    assert [each["code"] for each in (replaced, deleted, foreign)] == [
        *["set-by-human"] * 2,
        "not-found",
    ]
    assert (own, len(await listed(world))) == ({"deleted": "mine"}, 2)


async def test_a_firing_for_a_group_that_the_bot_has_left_goes_to_its_dm(clock, world, team):
    await create(team, in_seconds=600, channel_id="Crew")
    await team.do("group.delete", channel_id="Crew")
    team.plan("Ada", reply("Stand-up!"))
    await team.wait(clock, 601)
    assert await world.said("Ada") == ["Stand-up!"]


async def test_a_time_that_is_unclear_or_never_comes_is_refused(world, team):
    for when in [
        {},
        {"at": "2001-01-01"},
        {"at": "tomorrow"},
        {"at": "2040-01-01", "in_seconds": 5},
        {"cron": "0 9 * * *", "every_seconds": 60},
        {"cron": "0 9 30 2 *"},
        {"cron": "* * * * * *"},
        {"cron": "0 9 * * *", "time_zone": "Mars/Olympus"},
    ]:
        refused = await world.refusal("schedule.create", bot_id="Ada", text="Go.", **when)
        assert refused.code == "invalid-params", when


async def test_an_outage_piles_up_neither_firings_nor_notices(clock, world, team):
    team.habit = lambda request: http_error(503, headers={"retry-after": "600"})
    await create(team, every_seconds=86_400)
    for _ in range(14):
        await team.wait(clock, 86_400)
    assert (await world.states(), len(await world.notices())) == (["retryable"], 2)
    team.habit = lambda request: reply("Time for the stand-up.")
    await team.wait(clock, 86_400)
    assert (await world.states(), await world.said()) == (["handled"], ["Time for the stand-up."])
    assert (team.heard("Ada"), (await listed(world))[0]["missed"]) == (["Stand-up."], 14)


async def test_an_edit_keeps_what_it_does_not_name(clock, world, team):
    await team.wait_until(clock, "2040-01-10T11:00Z")
    await create(team, name="other", in_seconds=10 * 86_400)
    made = await create(team, name="beat", every_seconds=3600)
    which = {"schedule_id": made["schedule_id"]}
    assert await team.do("schedule.update", **which, text="Sit.") == made | {"text": "Sit."}
    assert (await world.refusal("schedule.update", **which, name="other")).code == "conflict"
    daily = await team.do("schedule.update", **which, at="every day 9:00")
    assert (daily["every_seconds"], daily["next_at"]) == (None, timestamp("2040-01-11T09:00Z"))
    await team.do("schedule.update", **which, time_zone="Europe/Berlin")
    await team.wait_until(clock, "2040-01-11T08:01Z")
    assert team.heard("Ada") == ["Sit."]
    await team.do("schedule.pause", **which)
    assert (await team.do("schedule.update", **which, in_seconds=60))["paused"]
