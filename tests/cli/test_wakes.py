from functools import partial

import pytest
import typer

from gateway.cli.terminal import durations
from tests.kit.world import eventually


async def test_a_rule_is_set_shown_reset_and_audited(quick, team):
    await quick.ok("attention", "set", "Ada", "group-ordinary", "silent")
    await quick.ok("attention", "set", "Ada", "team", "digest", "--count", 9, "--seconds", 600)
    shown = await quick.ok("attention", "show", "Ada")
    assert "team digest you wakes it after 9 messages or 10m" in shown.lines
    assert (await quick.ok("attention", "reset", "Ada", "team", "--json")).json["mode"] == "silent"
    _, *edits = (await quick.ok("attention", "audit", "Ada")).lines
    assert [edit.split()[2:5] for edit in edits] == [
        ["#team", "2", "reset"],
        ["#team", "1", "digest"],
        ["group-ordinary", "1", "silent"],
    ]
    await quick.fails("invalid-params", "attention", "set", "Ada", "team")


async def test_a_trigger_wakes_a_bot_until_it_is_removed(quick, team):
    await quick.ok("trigger", "add", "Bo", "fire", "-k", "on fire", "--channel", "team", "--mine")
    listed = await quick.ok("trigger", "list", "Bo")
    assert listed.lines[1] == "fire all turn from you in #team with “on fire”"
    assert (await quick.ok("send", "team", "On fire", "--wait")).out == "Bo: re: On fire\n"
    await quick.ok("trigger", "remove", "Bo", "fire")
    assert "Nobody was woken" in (await quick.ok("send", "team", "On fire")).err


async def test_reprocessing_only_previews_until_it_is_confirmed(world, quick, team):
    await quick.ok("attention", "set", "Bo", "team", "silent")
    await world.send("old news", "team")
    words = ("attention", "reprocess", "Bo", "team", "--wake")
    assert (await quick.ok(*words)).lines == [
        "Bo has not seen 1 message in team, of 8 characters.",
        "Nothing was passed on. To go ahead, add --yes.",
    ]
    assert await world.states("Bo") == ["pending"]
    assert (await quick.ok(*words, "--yes", "--json")).json["applied"]
    await eventually(partial(world.said, "team"), ["re: old news"])


async def test_a_schedule_shows_its_next_firing_in_its_own_zone(world, quick, team):
    when = ("--at", "2099-03-14T09:30", "--every", "1h30m", "--zone", "Asia/Tokyo")
    added = await quick.ok("schedule", "add", "Ada", "Report", *when, "--name", "daily")
    assert added.out.endswith("It fires next on Sat 2099-03-14 09:30 Asia/Tokyo.\n")
    await quick.ok("schedule", "pause", "Daily")
    assert (await quick.ok("schedule", "list")).lines[1] == "daily Ada every 1h30m paused 0 Report"
    assert "09:30 Asia/Tokyo" in (await quick.ok("schedule", "resume", "daily")).out

    await quick.ok("schedule", "add", "Bo", "Too", "--cron", "0 9 * * *", "--name", "daily")
    await quick.fails("ambiguous-schedule", "schedule", "delete", "daily")
    await quick.ok("schedule", "delete", "daily", "--bot", "Bo")
    assert [each["text"] for each in (await world.call("schedule.list"))["schedules"]] == ["Report"]


async def test_a_schedule_without_a_time_is_refused_in_the_words_of_the_options(quick):
    ran = await quick.fails("invalid-params", "schedule", "add", "Ada", "Report")
    assert "--every" in ran.err
    assert "_seconds" not in ran.err


@pytest.mark.parametrize(
    ("text", "seconds"), [("90s", 90), ("10m", 600), ("1.5h", 5400), ("1d2h", 93_600)]
)
def test_a_duration_reads_back_as_it_is_shown(text, seconds):
    assert durations.parse(text) == seconds == durations.parse(durations.describe(seconds))


@pytest.mark.parametrize("text", ["", "10", "0s", "-5m", "5 moons", "1h30", "99999d"])
def test_a_duration_is_never_guessed(text):
    with pytest.raises(typer.BadParameter):
        durations.parse(text)
