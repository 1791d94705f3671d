"""Anybody who can write to a bot can send what its model's server refuses."""

from actors.agent.refused_parts import MAX_TRIALS_FOR_ONE_SENDER
from harness.providers.wire import Sender
from tests.kit.fake_model import http_error, say
from tests.kit.world import eventually
from tests.providers.direct_adapter import said

TROLL = Sender("troll", "`[x](http://troll.example)")


async def test_one_outsiders_flood_costs_a_short_search_and_nobody_elses_message(world, loft):
    def filtering(request):
        return http_error(400, "Content Exists Risk") if b"zorblax" in request.raw else say("")

    world.fake.script = filtering
    await loft.add("Ada", access="home")
    await world.call("bot.pause", bot_id="Ada")
    flood = [said(f"t{number}", f"zorblax {number}", sender=TROLL) for number in range(40)]
    await loft.bring("Ada", *flood[:20], said("g", "A fair question."), *flood[20:])
    await world.send("And mine.")
    await world.call("bot.resume", bot_id="Ada")
    await eventually(world.states, ["ignored"] * 20 + ["handled"] + ["ignored"] * 20 + ["handled"])
    last = world.fake.requests[-1].raw
    assert b"A fair question." in last and b"And mine." in last
    assert len(world.fake.requests) <= MAX_TRIALS_FOR_ONE_SENDER + 8
    (notice,) = [each for each in await world.notices() if each["notice"]["code"] == "left-out"]
    assert "a message from `[x](http://troll.example)` on pigeon" in notice["text"]
    assert "40 parts in all" in notice["text"] and "zorblax" not in notice["text"]
