"""Guests cannot take the bot from its Human."""

import pytest

from actors.host import workforce
from actors.roles import slots
from harness.messaging import posting
from harness.orchestration import relaying
from tests.audiences.town import is_visited
from tests.kit.fake_model import call, http_error, say
from tests.kit.waiting import pass_time, quiet
from tests.kit.world import eventually, items


async def flood(town, count, who="guest{}"):
    for number in range(count):
        await town.write(who.format(number), "Hello.")
        await town.loft.rest()


async def codes(world):
    return [each["notice"]["code"] for each in await world.notices()]


@pytest.fixture
def talkative(town):
    town.world.fake.script = lambda _: say("Hi.")


async def spent(world):
    total = (await world.call("usage.get"))["total"]["spending"]
    return total["input_tokens"] - total["cache_read_tokens"] + total["output_tokens"]


@pytest.mark.slow
@pytest.mark.parametrize(("who", "percent"), [("ann", 10), ("guest{}", 50)])
async def test_ninety_messages_spend_only_a_share(town, talkative, who, percent):
    world = town.world
    await world.call("bot.update", bot_id="Ada", daily_tokens=30_000)
    await flood(town, 90, who)
    assert await spent(world) < 300 * percent + 3000 and 0 < len(town.sent()) < 90
    assert await world.ask("Are you there?") == "done"
    assert set(await codes(world)) == {"share-spent"}
    assert len(await codes(world)) <= (1 if who == "ann" else posting.NOTICES_AN_HOUR)


@pytest.mark.parametrize("cure", ["midnight", "budget", "share"])
async def test_what_waits_for_its_share_is_answered_later(clock, town, talkative, cure):
    world = town.world
    await world.call("settings.set", guest_percent=1)
    await world.call("bot.update", bot_id="Ada", daily_tokens=20_000)
    await flood(town, 3, "ann")
    assert len(town.sent()) == 1 and "its 1% of" in (await town.audiences())[0]["held_because"]
    if cure == "midnight":
        await pass_time(clock, 86_400)
    elif cure == "budget":
        await world.call("bot.update", bot_id="Ada", daily_tokens=10**7)
    else:
        await world.call("settings.set", guest_percent=50)
    await eventually(world.states, ["handled"] * 3)


async def test_even_one_call_that_overruns_the_whole_budget_pauses_nobody(town, talkative):
    await town.world.call("bot.update", bot_id="Ada", daily_tokens=100)
    await flood(town, 1)
    await town.world.call("settings.set", daily_tokens=100)
    assert (await town.world.call("bot.get", bot_id="Ada"))["paused"] is None
    await town.world.send("Hello.")
    await eventually(town.world.said, ["Hi."])


async def test_a_turn_that_spends_its_share_ends_and_goes_on_the_next_day(clock, town):
    await town.world.call("bot.update", bot_id="Ada", daily_tokens=2000)
    await town.write("ann", "Loop.")
    await town.model.step(call("schedule_list"))
    await eventually(town.world.states, ["retryable"])
    await pass_time(clock, 86_400)
    await town.model.step(say("Done."))
    await eventually(town.world.states, ["handled"])


async def test_past_the_rate_limit_messages_gather_for_one_turn(clock, town, talkative):
    await town.world.call("settings.set", guest_turns=2)
    await flood(town, 5, "ann")
    assert len(town.sent()) == 2
    await pass_time(clock, 1801)
    await town.loft.rest()
    assert len(town.sent()) == 3 and len(items(town.world.fake.requests[-1].last)) == 3


async def test_only_a_few_think_at_once_and_the_human_is_not_among_them(town):
    await town.loft.bring("Ada", *(town.message(f"guest{n}", "Hello.") for n in range(20)))
    await quiet()
    assert len(town.world.fake.requests) == slots.VISITORS_AT_ONCE
    await town.world.send("Hello.")
    await town.model.next(lambda request: not is_visited(request))
    for _ in range(20):
        (await town.model.next(is_visited)).answer(say("Hi."))


@pytest.mark.slow
async def test_those_who_wait_have_no_actor_yet_and_are_answered_in_order(town):
    names = [f"guest{n}" for n in range(32)]
    await town.loft.bring("Ada", *(town.message(name, "Hello.") for name in names))
    first = [await town.model.next() for _ in range(slots.VISITORS_AT_ONCE)]
    running = town.world.runtime.supervisor.children["workforce"].child_names()
    assert sum(name.startswith("audience") for name in running) == 2 * slots.VISITORS_AT_ONCE
    town.world.fake.script = lambda _: say("Hi.")
    for request in first:
        request.answer(say("Hi."))
    await town.loft.rest()
    answered = [who for who, _ in town.sent()]
    assert sorted(answered) == sorted(names) and answered.index(names[8]) < answered.index(
        names[-1]
    )


async def test_guests_never_have_all_of_the_slots(town):
    await town.world.call("settings.set", assignment_limit=3)
    ann = await town.turn("ann")
    worker = await ann.assignment()
    work = {"purpose": "More", "instructions": "Go."}
    bob = await town.turn("bob")
    assert await bob.refusal("create_assignment", **work) == "assignment-capacity"
    bob.request.answer(call("stay_silent"))
    own = await town.own_turn()
    await own.assignment()
    await own.assignment()
    worker.request.answer(say("Done."))
    assert "assignment-slot-free" in (await town.model.next(is_visited)).last.text

    await town.world.call("settings.set", assignment_limit=1)
    assert await ann.refusal("create_assignment", **work) == "forbidden"


@pytest.mark.parametrize("status", [401, 403, 404])
async def test_a_guests_failure_pauses_nobody(town, status):
    town.world.fake.script = lambda r: http_error(status) if is_visited(r) else say("Hi.")
    await flood(town, 10)
    assert await town.world.ask("Hello.") == "done"
    assert 0 < len(await codes(town.world)) <= posting.NOTICES_AN_HOUR


async def test_a_guest_cannot_fill_the_humans_dm(town):
    for number in range(relaying.AN_HOUR + 1):
        ann = await town.turn("ann")
        told = await ann("tell_owner", text=f"Urgent {number}")
        await town.finish(ann)
    assert told["code"] == "rate-limited"
    assert len(await town.world.timeline()) == relaying.AN_HOUR


async def test_resting_guests_have_no_actors(clock, town, talkative):
    def actors():
        names = town.world.runtime.supervisor.children["workforce"].child_names()
        return sum(name.startswith("audience ") for name in names)

    for number in range(24):
        await flood(town, 1, f"guest{number}")
        clock.jump(0.1)
    await quiet()
    assert actors() == workforce.MOST_RESTING_VISITORS
    await pass_time(clock, workforce.VISITORS_PASSIVATE_SECONDS + 1)
    assert actors() == 0
