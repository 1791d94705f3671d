"""Times as people say them."""

from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness import times
from harness.errors import Refusal

BERLIN = times.zone("Europe/Berlin")
NOW = datetime(2027, 3, 26, 12, 30, tzinfo=BERLIN).timestamp()  # The Friday before summer time.


@pytest.mark.parametrize(
    ("said", "meant"),
    [
        ("18:00", "26T18:00:00+01"),
        ("１８：００", "26T18:00:00+01"),  # noqa: RUF001
        ("9am", "27T09:00:00+01"),
        ("at 9.15 P.M.", "26T21:15:00+01"),
        ("12am", "27T00:00:00+01"),
        ("noon", "27T12:00:00+01"),
        ("midnight", "27T00:00:00+01"),
        ("Friday midnight", "27T00:00:00+01"),
        ("tomorrow at midnight", "28T00:00:00+01"),
        ("today 24:00", "27T00:00:00+01"),
        ("tomorrow 7:30", "27T07:30:00+01"),
        ("7pm tomorrow", "27T19:00:00+01"),
        ("today at 8:00", "26T08:00:00+01"),
        ("Friday 5pm", "26T17:00:00+01"),
        ("on Sun at 9am", "28T09:00:00+02"),
        ("2027-03-30 9am", "30T09:00:00+02"),
        ("2027-03-30T09:30Z", "30T11:30:00+02"),
        ("20 minutes", "26T12:50:00+01"),
        ("in 1 hour and 5 min", "26T13:35:00+01"),
        ("in an hour", "26T13:30:00+01"),
        ("20分钟后", "26T12:50:00+01"),
    ],
)
def test_a_time_is_the_next_such(said, meant):
    assert times.moment(times.upcoming(said, BERLIN, NOW), BERLIN) == f"2027-03-{meant}:00"


@pytest.mark.parametrize(
    "said", ["9", "25:00", "13pm", "someday 9am", "2 months", "999999999w", ""]
)
def test_what_would_be_a_guess_is_refused(said):
    with pytest.raises(Refusal, match="is not a time"):
        times.upcoming(said, BERLIN, NOW)


@pytest.mark.parametrize(
    ("said", "name", "hours"),
    [
        ("UTC+8", "UTC+8", 8),
        ("gmt -5", "UTC-5", -5),
        ("+05:30", "UTC+5:30", 5.5),
        ("asia/shanghai", "Asia/Shanghai", 8),
    ],
)
def test_a_zone_is_stored_by_a_name_that_gives_it_again(said, name, hours):
    zone = times.zone(said)
    assert (str(zone), str(times.zone(name))) == (name, name)
    assert datetime.fromtimestamp(NOW, zone).utcoffset().total_seconds() == hours * 3600


@given(st.lists(st.sampled_from([*"019:.+- ", "am", "in ", "fri", "w", "UTC", "2027-02-30"])))
def test_any_text_is_understood_or_refused(pieces):
    for read in (times.zone, times.length, lambda text: times.upcoming(text, BERLIN, NOW)):
        try:
            read("".join(pieces))
        except Refusal as refusal:
            assert refusal.code == "invalid-params"


async def test_a_schedule_takes_them(world):
    async def create(**when):
        return await world.call(
            "schedule.create", bot_id="Ada", text="Go.", time_zone="UTC+8", **when
        )

    assert (await create(cron="@daily"))["next_at"] % 86_400 == 16 * 3600
    assert (await create(at="9am"))["next_at"] % 86_400 == 3600
    assert (await create(at="2w"))["next_at"] == pytest.approx(world.now() + 14 * 86_400, abs=60)
    await world.call("settings.set", time_zone="UTC+8")
    await world.ask("Hello.")
    assert "UTC+8" in world.fake.requests[-1].last.text
