from tests.kit.fake_model import call, calls, http_error
from tests.kit.team import done
from tests.kit.world import reply, results


def texts(harvest):
    return [line["text"] for line in harvest if "from" in line]


async def test_fifty_group_messages_to_a_busy_bot_cost_one_call(world, team):
    await team.tune("all", "Ada")
    await team.tune("silent", "Bo")
    go = await team.occupy("Ada")
    sent = await team.flood(f"{number:<300}" for number in range(50))
    await team.release(go)
    assert (len(world.fake.requests), texts(team.harvests("Ada")[1])) == (2, sent)


async def test_a_harvest_says_what_it_left_out_and_later_turns_drain_it(world, team):
    await team.tune("silent", "Bo")
    go = await team.occupy("Ada")
    sent = await team.flood(map(str, range(230)))
    await team.release(go)
    _, *harvests = team.harvests("Ada")
    assert [(len(texts(h)), h[0].get("left_out")) for h in harvests] == [
        (100, 130),
        (100, 30),
        (30, None),
    ]
    assert team.heard("Ada")[1:] == sent


async def test_a_busy_channel_leaves_room_in_the_budget_for_a_quiet_one(world, team):
    await team.group("Quiet", "Ada")
    await team.tune("all", "Ada", channel_id="Quiet")
    await team.tune("silent", "Bo")
    go = await team.occupy("Ada")
    loud = await team.flood(f"{number:<2000}" for number in range(40))
    await world.send("Psst.", "Quiet")
    await team.release(go)
    _, *harvests = team.harvests("Ada")
    assert "Psst." in texts(harvests[0])
    assert all(len("".join(texts(harvest))) <= 24_000 for harvest in harvests)
    assert [text for text in team.heard("Ada") if text in loud] == loud


async def test_channels_of_oversized_messages_take_turns(world, team):
    await team.group("Other", "Ada")
    await world.call("attention.set", bot_id="Ada", source_class="group-ordinary", mode="all")
    await team.tune("silent", "Bo")
    go = await team.occupy("Ada")
    for channel in ("Crew", "Other"):
        await team.flood([channel[0] * 25_000] * 3, channel)
    await team.release(go)
    assert "".join(text[0] for text in team.heard("Ada")[1:]) in ("COCOCO", "OCOCOC")


async def test_a_mention_behind_a_backlog_comes_first_with_what_was_just_said(team):
    await team.tune("mentions", "Ada", "Bo")
    sent = await team.flood(map(str, range(150)))
    await team.post("You!", mention_bot_ids=["Ada"])
    (harvest,) = team.harvests("Ada")
    assert texts(harvest) == [*sent[:89], *sent[-10:], "You!"]
    assert harvest[0]["left_out"] == 51


async def test_an_ignored_message_is_settled_without_a_reminder_or_a_notice(world, team):
    await team.tune("mentions", "Ada")
    context = await team.post("Chatter.")
    team.plan("Ada", call("inbox_ignore", items=["nonsense"]), call("inbox_ignore", end_turn=True))
    asked = await team.post("Thanks!", mention_bot_ids=["Ada"])
    assert results(team.requests("Ada")[1])[0]["code"] == "not-found"
    assert [(await team.receipts(each))["Ada"] for each in (context, asked)] == [
        "handled",
        "ignored",
    ]
    assert (await world.wait(asked, "Crew"), await world.notices()) == ("done", [])


async def test_a_deferred_message_comes_back_once_in_its_channel(clock, world, team):
    await team.wait_until(clock, "2040-01-10T12:00Z")
    await team.tune("silent", "Bo")
    too_early = call("inbox_defer", until="2040-01-10T11:00")
    team.plan("Ada", too_early, call("inbox_defer", until="2040-01-10T15:00", end_turn=True))
    asked = await team.post("Later, please.", mention_bot_ids=["Ada"])
    assert results(team.requests("Ada")[1])[0]["code"] == "invalid-params"
    await team.restart()
    await team.wait_until(clock, "2040-01-10T14:59Z")
    assert (await team.receipts(asked))["Ada"] == "deferred"

    team.plan("Ada", reply("Now then."))
    await team.wait_until(clock, "2040-01-10T15:01Z")
    await team.restart()
    (reminder,) = team.news("Ada")
    assert (reminder["message_id"], reminder["quoting"]["excerpt"]) == (asked, "Later, please.")
    assert (await world.said("Crew"), await world.states()) == (["Now then."], ["handled"] * 2)


async def test_a_deferral_outlives_a_failure_of_the_turn_that_made_it(clock, team):
    await team.wait_until(clock, "2040-01-10T12:00Z")
    team.plan("Ada", call("inbox_defer", until="2040-01-10T15:00"), http_error(401), done("Ada"))
    await team.post("Later, please.", "Ada")
    await team.do("bot.resume", bot_id="Ada")
    await team.wait_until(clock, "2040-01-10T15:01Z")
    assert [news["quoting"]["excerpt"] for news in team.news("Ada")] == ["Later, please."]


async def test_a_turn_cannot_end_on_a_read_that_its_model_has_not_seen(world, team):
    await team.tune("all", "Ada")
    go = await team.occupy("Ada", calls(call("channel_read", channel_id="Crew"), done("Ada")))
    await world.send("Urgent.", "Crew")
    await team.release(go)
    assert b"Urgent." in team.requests("Ada")[-1].raw
    assert await world.states() == ["handled"] * 2
