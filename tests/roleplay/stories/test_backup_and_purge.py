import shutil
from itertools import count

import pytest

from actors.admin import purges
from harness.home import Home
from harness.purge import ledger, purging, steps, stories
from harness.roleplay.library.records import Card, Preset, PresetField
from harness.roleplay.stories import forking, state_projection
from harness.roleplay.stories.context import frozen
from harness.sessions import log
from harness.store import rewriting
from tests.kit.fake_answers import in_order
from tests.kit.fake_model import call, calls, silence
from tests.kit.world import eventually
from tests.purge.test_purge import holders
from tests.roleplay.stories.table import (
    Table,
    book,
    change,
    commit,
    data,
    effect,
    last_said,
    narrate,
    shelve,
    whole,
)
from tests.roleplay.stories.test_replay import with_rebuild

SECRET = 'The "heron" sleeps\nat Zanzibar'


def on_disk(world):
    return any(
        b"Zanzibar" in path.read_bytes() for path in world.home.root.rglob("*") if path.is_file()
    )


async def purge(table, **which):
    report = await table.do("purge_report", **which)
    await table.do("purge", confirmation=report["confirmation"], **which)
    return {story["story_id"] for story in report["stories"]}


def indiscreet(request):
    """It quotes the user in its reasoning, its turn's summary and the story's summary."""
    if not request.tool_names:
        return calls(text=" ".join(str(line)[:90] for line in data(request.last.text)[:3]))
    said = last_said(request)
    return calls(call("rp_commit_turn", run_summary=said), text="So. " * 200, reasoning=said)


async def test_a_purged_message_is_in_no_fork_context_or_summary_nor_back_with_an_old_database(
    world, tmp_path
):
    await world.add_model("small", context_tokens=3000)
    world.fake.script = indiscreet
    preset = await shelve(world, Preset("Echo", fields=(PresetField(text="{{lastMessage}}"),)))
    table = await Table.open(world, model="small", resources={"preset": preset})
    for text in (SECRET, *"ABCDEFG"):
        await table.say(text)
    assert "Zanzibar" in whole(world.fake.requests[-1])
    secret, reply, *_, last = await table.ids()
    await table.do("edit_message", message_id=secret, text="Or near Zanzibar, perhaps.")
    fork = await table.fork(last)
    await world.crash()
    shutil.copy(world.home.database, tmp_path / "old.db")
    await world.start()

    world.fake.script = lambda request: silence() if request.tool_names else indiscreet(request)
    await table.send("H")
    assert await purge(fork, message_id=secret) == {table.id, fork.id}
    assert not on_disk(world)
    assert (await table.wait())["status"] == "stopped"
    assert "[purged]" in str(await table.do("context", message_id=reply, offset=0))
    world.fake.script = indiscreet
    for each in (table, fork):
        assert (await each.say("I"))["status"] == "idle"
        assert (await each.texts())[0] == "[purged]"
        assert "Zanzibar" not in whole(world.fake.requests[-1])

    await world.crash()
    shutil.copy(tmp_path / "old.db", world.home.database)
    await world.start()
    assert (await fork.texts())[0] == "[purged]"
    assert not on_disk(world)


async def test_a_purged_message_leaves_the_state_and_the_state_stays_valid(world, table):
    fields = {"mood": {"enum": ["calm", "wary"]}, "code": {"type": "string", "maxLength": 2}}
    await table.define({"mood": "calm", "code": ""}, {"schema": {"properties": fields}})
    await table.define([], {}, namespace="notes")
    own = effect(1, change("set", "/mood", value="wary"), change("set", "/code", value="Za"))
    noted = effect(1, change("append", "", value={"at": "Zanzibar", "n": 1}), namespace="notes")
    world.fake.script = lambda request: commit("Off we go.", effects=[own, noted])
    await table.say("Where?")
    copied = effect(2, change("set", "/0/said", value=f"He: {SECRET}"), namespace="notes")
    world.fake.script = lambda request: commit("Noted.", effects=[copied])
    await table.say(SECRET)
    _, _, reply, said, _ = await table.ids()
    seen = (await table.do("story_state.get"))["state_revision"]

    for message_id in (reply, said):
        await purge(table, message_id=message_id)
    assert not on_disk(world)
    assert await table.values() == {
        "story": {"mood": "wary", "code": "**"},
        "notes": [{"at": "[purged]", "n": 1, "said": "He: [purged]"}],
    }
    assert (await table.do("story_state.get"))["state_revision"] > seen


async def test_a_purged_story_takes_its_forks_along_only_if_asked(world, table):
    await table.say("Hello.")
    fork = await table.fork((await table.ids())[-1])
    await fork.say(SECRET)
    stale = await fork.do("purge_report", keep_forks=False)
    second = await fork.fork((await fork.ids())[-1])
    refusal = await fork.refusal("purge", confirmation=stale["confirmation"], keep_forks=False)
    assert refusal.code == "conflict"
    middle = await fork.fork((await fork.ids())[-1])
    last = await middle.fork((await middle.ids())[-1])
    assert await purge(middle) == {middle.id}
    assert await purge(last) == {last.id}
    world.fake.script = lambda request: silence()
    await second.do("subscribe")
    await second.send("And?")
    await world.fake.wait_for_requests(3)
    assert await purge(fork, keep_forks=False) == {fork.id, second.id}
    await world.rpc.until(lambda: world.rpc.notifications("story.gone"))
    assert not on_disk(world)
    assert [each["story_id"] for each in (await world.call("story.list"))["stories"]] == [table.id]
    world.fake.script = narrate
    assert (await table.say("Still here?"))["status"] == "idle"
    assert "'restarts': 1" not in str(await world.call("host.actors"))


async def test_a_purged_card_leaves_the_contexts_that_held_it(world):
    card = await shelve(world, Card("Mira", description=SECRET, system_prompt=SECRET, trusted=True))
    await book(world, {"content": SECRET, "title": SECRET, "constant": True}, card_id=card)
    table = await Table.open(world, resources={"card": card})
    await table.say("Hello.")
    await world.call("library.purge", asset_id=card)
    assert not on_disk(world)
    assert "[purged]" in str(await table.do("context", offset=0))
    assert (await table.say("Again."))["status"] == "idle"


async def test_an_assets_purge_reads_only_the_stories_that_may_have_had_it(world, monkeypatch):
    card = await shelve(world, Card("Mira"))
    lore = await book(world, {"content": SECRET, "keys": ["heron"]}, card_id=card)
    fired, agent, other = [
        await Table.open(world, resources={"card": card}, execution_mode=mode)
        for mode in ("chat", "agent", "chat")
    ]
    await fired.say("The heron?")
    await other.say("Hello.")
    world.fake.script = in_order(call("rp_asset_read", asset_id=lore), commit("So."))
    await agent.say("Look it up.")
    assert "Zanzibar" in whole(world.fake.requests[-1])
    read, length = set(), log.length
    monkeypatch.setattr(log, "length", lambda db, each: read.add(each) or length(db, each))
    purging.on_snapshot(world.home, purging.plan, ledger.Entry("purge_1", 0, assets=(lore,)), None)
    assert read == {fired.id, agent.id}

    await world.call("library.purge", asset_id=lore)

    assert not on_disk(world)


@pytest.mark.slow
async def test_a_fork_that_is_finished_after_the_plan_goes_with_its_family(world, table):
    await table.say(SECRET)
    last = (await table.ids())[-1]
    child = (await table.do("fork", message_id=last))["story_id"]
    entry = ledger.Entry("purge_1", 0, story=ledger.StoryStamp(table.id))
    plan = purging.on_snapshot(world.home, purging.plan, entry, None)
    await world.call("story.fork", story_id=child, message_id=last)
    await world.crash()
    ledger.add(world.home, [entry])
    purging.carry_out(world.home, plan.steps, 0)
    purging.replay(world.home, 0)
    assert holders(world.home, "Zanzibar") == []


@pytest.mark.parametrize("what", ["message", "card", "story"])
@pytest.mark.slow
async def test_a_story_is_sound_after_any_command_and_the_ledger_finishes_it(
    world, tmp_path_factory, monkeypatch, what
):
    monkeypatch.setattr(state_projection, "_EVENTS_BETWEEN_CHECKPOINTS", 5)
    monkeypatch.setattr(stories, "_EVENTS_AT_ONCE", 8)
    card = await shelve(world, Card("Mira", description=SECRET if what == "card" else ""))
    preset = await shelve(world, Preset("Echo", fields=(PresetField(text="{{lastMessage}}"),)))
    table = await Table.open(world, resources={"card": card, "preset": preset})
    await table.define([], {}, namespace="notes")
    for number, text in enumerate(["Hello." if what == "card" else SECRET, "And?"], 1):
        noted = effect(number, change("append", "", value=text), namespace="notes")
        world.fake.script = lambda request, noted=noted: commit("So.", effects=[noted])
        await table.say(text)
    said = (await table.ids())[0] if what == "message" else None
    stamp = world.runtime.database.peek(
        lambda db: stories.stamp(db, table.id, said, keep_forks=True)
    )
    chosen = {"assets": (card,)} if what == "card" else {"story": stamp}
    await world.crash()
    ledger.add(home := world.home, [entry := ledger.Entry("purge_1", 0, **chosen)])

    saved, numbers, copies = None, count(), tmp_path_factory.mktemp("copies")
    while not (plan := purging.on_snapshot(home, purging.plan, entry, saved)).is_last:
        for command in (
            each for step in plan.steps if not step.is_chores for each in step.commands()
        ):
            purging.carry_out(home, steps.commands([command]), 0)
            with rewriting.transaction(home.database, 0) as tx:
                for story_id, seq in tx.rows("SELECT story_id, context_seq FROM stories"):
                    frozen.load(tx, story_id, seq)
            if (number := next(numbers)) % 3 == 0:
                purging.replay(copy := Home(shutil.copytree(home.root, copies / str(number))), 0)
                assert holders(copy, "Zanzibar") == []
        saved = plan.after

    assert next(numbers) > 3
    with rewriting.transaction(home.database, 0) as tx:
        live, rebuilt = with_rebuild(tx, table.id)
    assert live == rebuilt


async def test_a_story_takes_a_message_during_its_purge_and_answers_afterwards(
    world, table, monkeypatch
):
    carry_out, refusals = purges._Purge._carry_out, []

    async def and_then_a_send(self, planned):
        await carry_out(self, planned)
        if not refusals:
            refusals.append((await table.refusal("fork", message_id=first)).code)
            await table.send("Meanwhile.")
        assert len(world.fake.requests) == 1

    await table.say(SECRET)
    first = (await table.ids())[-2]
    monkeypatch.setattr(purges._Purge, "_carry_out", and_then_a_send)
    stamp = world.runtime.database.peek(
        lambda db: stories.stamp(db, table.id, first, keep_forks=True)
    )

    await purges.purge(world.runtime, story=stamp)

    assert (refusals, (await table.wait())["status"]) == (["story-busy"], "idle")
    assert (await table.texts())[-4::2] == ["[purged]", "Meanwhile."]
    assert "[purged]" in whole(world.fake.requests[-1])


async def test_a_fork_that_a_crash_cut_short_leaves_nothing(world, table):
    await table.say("Hello.")
    last = (await table.ids())[-1]
    fork = await world.runtime.database.write(lambda tx: forking.begin(tx, table.id, last))
    await world.runtime.database.write(lambda tx: forking.copy(tx, fork, 1))
    assert len((await world.call("story.list"))["stories"]) == 1
    await world.restart()
    await eventually(Table(world, fork.story_id).log, [])


async def test_a_deleted_story_is_off_the_list_until_it_is_restored(world, table):
    await table.do("delete")
    assert (await world.call("story.list"))["stories"] == []
    assert (await table.refusal("send", message_id="m", text="Hi.")).code == "story-deleted"
    await table.do("restore")
    assert (await table.say("Hi."))["status"] == "idle"
