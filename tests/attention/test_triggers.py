import pytest

from harness.bot_inbox import reprocessing
from harness.errors import Refusal
from harness.messaging import channels
from harness.messaging.records import HUMAN


@pytest.fixture
async def quiet(team):
    await team.tune("silent", "Ada", "Bo")
    return team


@pytest.mark.parametrize(
    ("keyword", "misses", "hits"),
    [
        ("北京", ["北方的京剧"], ["我去北京了"]),
        ("café", ["cafeteria"], ["CAFÉ!", "cafe\u0301?", "a cafe"]),
        ("king", ["liking it", "kingdom"], ["The King.", "见king了"]),
        ("on call", ["call on me"], ["Who is on-call?"]),
        ("deploy*", ["redeploy"], ["Deployment done"]),
    ],
)
async def test_a_keyword_matches_whole_words_in_any_script(quiet, keyword, misses, hits):
    await quiet.do("trigger.set", bot_id="Ada", name="watch", keywords=["unrelated", keyword])
    for text in misses + hits:
        await quiet.post(text)
    assert (quiet.heard("Ada"), quiet.heard("Bo")) == (hits, [])


async def test_a_trigger_needs_all_of_its_conditions(quiet):
    await quiet.group("Other", "Ada", "Bo")
    await quiet.tune("silent", "Ada", channel_id="Other")
    conditions = {"channel_id": "Crew", "author_id": "Bo", "source_class": "group-ordinary"}
    await quiet.do("trigger.set", bot_id="Ada", name="bo", **conditions)
    await quiet.post("Wrong author.")
    await quiet.use("Bo", "channel_send", channel_id="Other", text="Wrong Channel.")
    await quiet.use("Bo", "channel_send", channel_id="Crew", text="Right.")
    assert quiet.heard("Ada") == ["Right."]


async def test_matching_triggers_merge_into_one_admission_with_the_strongest_wake(world, quiet):
    for name, mode in [("weak", "mentions"), ("strong", "all"), ("middle", "digest")]:
        await quiet.do("trigger.set", bot_id="Ada", name=name, keywords=["fire"], mode=mode)
    explained = await quiet.why(await quiet.post("Fire!"), "Ada")
    assert (explained["wake"], len(explained["grounds"]["triggers"])) == ("wake-now", 3)
    assert (await world.states(), quiet.heard("Ada")) == (["handled"], ["Fire!"])


async def test_a_trigger_neither_weakens_a_wake_nor_opens_a_channel(world, team):
    await team.tune("all", "Ada")
    await team.do("trigger.set", bot_id="Ada", name="t", author_id="local", mode="mentions")
    await team.do("trigger.set", bot_id="Cy", name="t", channel_id="Crew")
    await team.post("Hello.")
    assert (team.heard("Ada"), await world.inbox("Cy")) == (["Hello."], [])
    for params in [{}, {"keywords": ["!?"]}, {"keywords": ["a"], "mode": "silent"}]:
        refused = await world.refusal("trigger.set", bot_id="Ada", name="t", **params)
        assert refused.code == "invalid-params"


async def test_a_trigger_is_replaced_by_name_and_can_be_removed(world, quiet):
    await quiet.do("trigger.set", bot_id="Ada", name="t", keywords=["old"])
    assert (await quiet.do("trigger.set", bot_id="Ada", name="t", keywords=["new"]))[
        "revision"
    ] == 2
    await quiet.post("old")
    await quiet.post("new")
    await quiet.do("trigger.remove", bot_id="Ada", name="t")
    await quiet.post("new again")
    assert quiet.heard("Ada") == ["new"]
    assert (await world.call("attention.get", bot_id="Ada"))["triggers"] == []


async def test_history_is_reprocessed_only_as_it_was_previewed(world, quiet):
    first = await quiet.post("A fire.")
    await quiet.post("A flood.")
    await quiet.do("trigger.set", bot_id="Ada", name="t", keywords=["fire"], mode="mentions")
    request = {"bot_id": "Ada", "channel_id": "Crew", "trigger": "t", "wake": True}
    stale = await quiet.do("attention.reprocess", **request)
    assert (stale["message_ids"], stale["applied"], world.fake.requests) == ([first], False, [])

    await quiet.post("Another fire.")
    refused = await world.refusal("attention.reprocess", **request, preview_id=stale["preview_id"])
    assert refused.code == "conflict"
    preview = await quiet.do("attention.reprocess", **request)
    await quiet.do("attention.reprocess", **request, preview_id=preview["preview_id"])
    assert quiet.heard("Ada") == ["A fire.", "Another fire."]
    assert "reprocessed by you" in (await quiet.why(first, "Ada"))["verdict"]
    assert (await quiet.do("attention.reprocess", **request))["count"] == 0


async def test_what_a_bot_reads_after_the_plan_is_not_given_to_it_again(world, quiet):
    await quiet.post("A fire.")
    database, group = world.runtime.database, {"bot_id": "Ada", "channel_id": "Crew", "wake": True}
    crew = database.peek(lambda db: channels.get(db, HUMAN, "Crew")).channel_id
    request = reprocessing.ReprocessRequest(quiet.ids["Ada"], crew, None, None, wake=True)
    plan = await database.query(lambda db: reprocessing.plan(db, request))
    preview_id = plan.summary.preview_id
    await quiet.do("attention.reprocess", **group, preview_id=preview_id)
    with pytest.raises(Refusal, match="Preview it again"):
        await database.write(lambda tx: reprocessing.apply(tx, request, plan, preview_id))
    assert quiet.heard("Ada") == ["A fire."]


async def test_a_newcomer_can_be_given_history_without_a_wake(quiet):
    await quiet.post("Before your time.")
    await quiet.do("group.invite", channel_id="Crew", bot_id="Cy")
    request = {"bot_id": "Cy", "channel_id": "Crew"}
    preview = await quiet.do("attention.reprocess", **request)
    await quiet.do("attention.reprocess", **request, preview_id=preview["preview_id"])
    assert quiet.requests("Cy") == []
    await quiet.post("Hello.", "Cy")
    assert "Before your time." in quiet.heard("Cy")
