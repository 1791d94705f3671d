import pytest

from tests.kit.fake_model import call, in_order
from tests.kit.world import report


async def test_every_source_class_has_its_default_rule(world, team):
    policy = await world.call("attention.get", bot_id="Ada")
    assert {name: (r["mode"], r["delivery"]) for name, r in policy["sources"].items()} == {
        "human-dm": ("all", "steer"),
        "bot-dm": ("all", "steer"),
        "group-mention": ("all", "steer"),
        "group-ordinary": ("digest", "turn"),
        "external-dm": ("all", "steer"),
        "external-mention": ("all", "steer"),
        "external-alert": ("all", "turn"),
        "group-invite": ("conditional", "turn"),
        "group-join-request": ("all", "turn"),
        "group-join-decision": ("all", "turn"),
        "group-membership": ("conditional", "turn"),
        "assignment-report": ("conditional", "turn"),
        "assignment-lifecycle": ("conditional", "turn"),
        "assignment-capacity": ("all", "turn"),
        "schedule": ("all", "turn"),
        "deferral": ("all", "turn"),
        "tool-outcome": ("conditional", "turn"),
        "memory-change": ("conditional", "turn"),
    }
    rule = policy["groups"][0]["rule"]
    assert (rule["mode"], rule["count"], rule["seconds"], rule["revision"]) == ("digest", 5, 30, 0)


@pytest.mark.parametrize(
    ("mode", "at_once", "in_time", "with_a_mention"),
    [
        ("all", ["a"], ["a"], ["a", "b", "you"]),
        ("digest", [], ["a"], ["a", "b", "you"]),
        ("mentions", [], [], ["a", "b", "you"]),
        ("silent", [], [], ["you"]),
    ],
)
async def test_a_mode_decides_when_ordinary_messages_are_heard(
    clock, team, mode, at_once, in_time, with_a_mention
):
    await team.tune(mode, "Ada")
    await team.post("a")
    assert team.heard("Ada") == at_once
    await team.wait(clock, 86_400)
    assert team.heard("Ada") == in_time
    await team.post("b")
    await team.post("you", mention_bot_ids=["Ada"])
    assert team.heard("Ada") == with_a_mention


async def test_context_comes_only_with_a_wake_from_its_own_channel(team):
    await team.tune("mentions", "Ada")
    await team.post("Chatter.")
    await team.post("Hello.", "Ada")
    assert team.heard("Ada") == ["Hello."]


async def test_a_digest_is_ready_at_its_count(clock, team):
    for text in "1234":
        await team.post(text)
    assert team.requests("Ada") == []
    await team.post("5")
    await team.wait(clock, 60)
    assert (team.heard("Ada"), len(team.requests("Ada"))) == (list("12345"), 1)


async def test_a_digests_time_runs_from_its_first_message_and_through_a_restart(clock, team):
    await team.tune("digest", "Ada", seconds=600)
    await team.post("first")
    await team.wait(clock, 400)
    await team.post("second")
    await team.restart()
    await team.wait(clock, 150)
    assert team.requests("Ada") == []
    await team.wait(clock, 51)
    assert (team.heard("Ada"), len(team.requests("Ada"))) == (["first", "second"], 1)


async def test_a_digest_that_came_due_while_the_host_was_down_is_read_at_start(clock, world, team):
    await team.post("While you were out.")
    await world.crash()
    clock.jump(3600)
    await world.start()
    await team.do("host.status")
    assert team.heard("Ada") == ["While you were out."]


async def test_a_digest_that_a_mention_took_along_starts_afresh(clock, team):
    await team.tune("digest", "Ada", seconds=600)
    await team.post("early")
    await team.wait(clock, 500)
    await team.post("you", mention_bot_ids=["Ada"])
    await team.post("late")
    await team.wait(clock, 500)
    assert team.heard("Ada") == ["early", "you"]
    await team.wait(clock, 101)
    assert team.heard("Ada")[-1] == "late"


@pytest.mark.parametrize(("delivery", "turn"), [("steer", 1), ("turn", 2)])
@pytest.mark.parametrize("source_class", ["human-dm", "group-mention", "group-ordinary"])
async def test_steer_joins_the_open_turn_and_turn_waits_for_its_end(
    world, team, source_class, delivery, turn
):
    rule = {"source_class": source_class, "mode": "all", "delivery": delivery}
    await world.call("attention.set", bot_id="Ada", **rule)
    go = await team.occupy("Ada", call("channel_send", text="One moment."))
    await world.send(
        "Meanwhile.",
        "Ada" if source_class == "human-dm" else "Crew",
        mention_bot_ids=["Ada"] if source_class == "group-mention" else [],
    )
    await team.release(go)
    last = (await world.inbox())[-1]
    assert (last["source_class"], last["turn"], last["state"]) == (source_class, turn, "handled")


@pytest.mark.parametrize(("mode", "shown"), [("conditional", False), ("all", True)])
async def test_progress_is_overtaken_unless_a_bot_asks_for_every_report(team, mode, shown):
    await team.use("Ada", "source_attention_set", mode=mode)
    team.assignment_habit = in_order(report("progress", "Half."), report("completed", "All."))
    await team.use("Ada", "create_assignment", purpose="Count", instructions="Go.")
    assert ("Half." in team.heard("Ada")) is shown


async def test_the_humans_rule_overrides_the_bots_until_it_is_reset(world, team):
    go_quiet = call("group_attention_set", channel_id="Crew", mode="silent")
    assert (await team.use_all("Ada", go_quiet))[0]["editor"] == "bot"
    await team.tune("all", "Ada")
    assert (await team.use_all("Ada", go_quiet))[0]["code"] == "set-by-human"
    assert (await team.use("Ada", "group_attention_get", channel_id="Crew"))["mode"] == "all"
    assert (await team.do("attention.reset", bot_id="Ada", channel_id="Crew"))["mode"] == "digest"
    await team.use_all("Ada", go_quiet, go_quiet)

    edits = (await world.call("attention.audit", bot_id="Ada"))["edits"]
    assert [(edit["revision"], edit["editor"], edit["mode"]) for edit in edits] == [
        (4, "bot", "silent"),
        (3, "human", None),
        (2, "human", "all"),
        (1, "bot", "silent"),
    ]
    assert (await world.call("attention.audit", bot_id="Bo"))["edits"] == []


async def test_a_groups_rule_comes_before_the_source_rule_and_outlives_its_reset(world, team):
    await team.group("Other", "Ada")
    ordinary = {"source_class": "group-ordinary"}

    async def modes():
        groups = (await world.call("attention.get", bot_id="Ada"))["groups"]
        return {group["name"]: group["rule"]["mode"] for group in groups}

    await team.tune("all", "Ada")
    await team.use("Ada", "source_attention_set", **ordinary, mode="mentions")
    assert await modes() == {"Crew": "all", "Other": "mentions"}
    assert (await team.use("Ada", "source_attention_get"))["group-ordinary"]["revision"] == 1
    await team.use("Ada", "source_attention_reset", **ordinary)
    assert await modes() == {"Crew": "all", "Other": "digest"}


async def test_an_edit_reaches_only_later_messages(clock, team):
    await team.tune("silent", "Ada")
    unheard = await team.post("Under silent.")
    await team.tune("digest", "Ada")
    gathered = await team.post("Under digest.")
    await team.tune("silent", "Ada")
    await team.wait(clock, 31)
    assert team.heard("Ada") == ["Under digest."]
    grounds = [(await team.why(each, "Ada"))["grounds"] for each in (unheard, gathered)]
    assert [(each["mode"], each["revision"]) for each in grounds] == [("silent", 1), ("digest", 2)]


async def test_rules_that_could_lose_work_are_refused(world, team):
    for params, code in [
        ({"source_class": "human-dm", "mode": "silent"}, "invalid-params"),
        ({"source_class": "bot-dm", "count": 3}, "invalid-params"),
        ({"source_class": "schedule", "mode": "all"}, "read-only"),
        ({"channel_id": "Crew", "mode": "conditional"}, "invalid-params"),
        ({"channel_id": "Crew", "count": 101}, "invalid-params"),
        ({"channel_id": "Ada", "mode": "silent"}, "group-required"),
        ({"mode": "all"}, "invalid-params"),
    ]:
        assert (await world.refusal("attention.set", bot_id="Ada", **params)).code == code
    outsider = await world.refusal("attention.set", bot_id="Cy", channel_id="Crew", mode="all")
    assert outsider.code == "not-found"
    assert (await world.call("attention.audit", bot_id="Ada"))["edits"] == []


async def test_seven_idle_days_cost_no_model_call(clock, world, team):
    await team.post("Hello.", mention_all_bots=True)
    await team.tune("mentions", "Ada", "Bo")
    await team.post("Chatter.")
    for _ in range(7):
        await team.wait(clock, 86_400)
    await team.restart()
    assert len(world.fake.requests) == 2


@pytest.mark.parametrize(("mode", "progress"), [("digest", "done"), ("all", "paused")])
async def test_a_wait_ignores_a_paused_bot_that_only_overhears(world, team, mode, progress):
    await team.tune(mode, "Bo", count=1)
    await team.do("bot.pause", bot_id="Bo")
    team.plan("Ada", call("channel_send", text="Here.", end_turn=True))
    asked = await team.post("Ada?", mention_bot_ids=[team.ids["Ada"]])
    assert await world.wait(asked, "Crew") == progress
