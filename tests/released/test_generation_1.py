"""What the release of generation 1 has stored opens whole in today's code, and goes on working."""

import json
import os
import shutil
from contextlib import asynccontextmanager, closing
from datetime import UTC, datetime

import apsw
import pytest

from harness.home import Home
from harness.portability.backup import restoring, saving
from harness.store import schema
from tests.backup import profiles
from tests.kit.hands import Hands
from tests.kit.world import Puppet, echo, open_world, report
from tests.providers.fake import open_fake
from tests.providers.fakes.slack import FakeSlack
from tests.providers.rig import Rig, answer
from tests.purge.test_purge import purge
from tests.roleplay.stories.table import Table, narrate, whole
from tests.roleplay.stories.test_replay import with_rebuild
from tests.store.test_upgrades import leave_in_log
from tests.survival.test_full_disk import in_a_namespace

# The columns whose values a migration changes on purpose.
REWRITTEN = {
    ("bots", "notes"),
    ("mcp_servers", "config"),
    ("index_progress", "indexed_through"),
    ("sessions", "toolsets"),
}
# What only said whose turn it was, and failures in a row, which each Session now counts.
DROPPED = {
    ("outsider_events", "source_event_id"),
    ("assignment_access", "for_outsider"),
    ("background_calls", "outsider"),
    ("browser_waiters", "for_outsider"),
    ("bots", "failed_turns"),
    ("bots", "failure"),
}
MOVED = {f"browser_{each}": f"device_{each}" for each in ("sessions", "audit", "waiters")}
# Of the settings that the Human had left alone. CHANGELOG.md names each.
NEW_DEFAULTS = {"assignment_limit": 8, "bot_wakes": 40, "channel_rate": 60}
# The answers that a restore changes, since it pauses every bot and suspends all access.
SUSPENDED = {"bot.get", "bot.list", "workspace.list", "human_inbox.list", "inbox.list"}


@pytest.fixture(autouse=True)
def no_flush_of_the_whole_machine(monkeypatch):
    monkeypatch.setattr(os, "sync", lambda: None)


@pytest.fixture
def said(released):
    return json.loads((released / "said.json").read_text())


@pytest.fixture
def stopped(released, tmp_path):
    return Home(shutil.copytree(released / "profile", tmp_path / "stopped"))


@asynccontextmanager
async def serving(profile, said, script=echo, prepare=lambda slack: None):
    """Today's host takes over. The servers of that time are gone, so new ones take their place."""
    folder = profile.root.with_name("served")
    async with open_fake(FakeSlack()) as slack, open_world(folder, script, empty=True) as world:
        prepare(slack)
        await world.crash()
        shutil.rmtree(folder)
        profile.root.rename(folder)
        old, new = said["urls"]["model"], world.fake.base_url
        leave_in_log(
            world.home.database,
            f"""UPDATE models SET config = replace(config, '{old}', '{new}');
                UPDATE provider_accounts SET base_url = '{slack.base_url}'""",
        )
        world.slack = slack
        await world.start()
        await world.settle()
        yield world


def within(old, new):
    """`new` without the fields that were added since."""
    match old, new:
        case dict(), dict():
            return {name: within(old[name], new[name]) for name in old.keys() & new.keys()}
        case list(), list() if len(old) == len(new):
            return list(map(within, old, new))
    return new


async def assert_same_answers(world, said, but=()):
    for method, params, then in said["answers"]:
        if method not in but:
            now = json.dumps(await world.call(method, **params))
            if method == "model.list":
                now = now.replace(world.fake.base_url, said["urls"]["model"])
            expected = then | NEW_DEFAULTS if method == "settings.get" else then
            assert within(then, json.loads(now)) == expected, (method, params)


def stored(database, like):
    """Every row, as far as the database `like` has its table and its columns."""
    with closing(apsw.Connection(str(database))) as db:
        db.execute("ATTACH ? AS old", [str(like)])
        tables = "SELECT name FROM pragma_table_list WHERE schema = 'old' AND type = 'table'"
        found = {}
        for (table,) in db.execute(f"{tables} AND name NOT GLOB 'sqlite_*'").fetchall():
            columns = db.execute("SELECT name FROM pragma_table_info(?, 'old')", [table])
            if kept := [name for (name,) in columns if (table, name) not in REWRITTEN | DROPPED]:
                names = ", ".join(f"[{name}]" for name in kept)
                now = table if db.table_exists("main", table) else MOVED[table]
                found[table] = sorted(db.execute(f"SELECT {names} FROM main.{now}"), key=repr)
        return found


def test_the_upgrade_keeps_every_row(stopped, tmp_path):
    old = Home(shutil.copytree(stopped.root, tmp_path / "old")).database
    assert schema.upgrade(stopped.database, schema.generations())
    before = stored(old, like=old)
    after, places = stored(stopped.database, like=old), {row[0] for row in before["places"]}
    sends = len(before["outbox_intents"])
    for table, column, count in (  # Each place is now a Channel, with the sends as its messages.
        ("channels", 0, len(places)),
        ("placements", 0, len(before["external_messages"]) + sends),
        ("source_events", 1, sends),
    ):
        added = [row for row in after[table] if row[column] in places]
        assert len(added) == count
        after[table] = [row for row in after[table] if row not in added]
    assert after == before
    assert stored(*schema.superseded(stopped.database), like=old) == before
    assert sum(map(bool, before.values())) >= 60


def test_on_a_full_disk_the_host_starts_and_upgrades_once_there_is_room(released, tmp_path):
    run = in_a_namespace("small_disk", tmp_path, "upgrades", released / "profile")
    assert run.returncode == 0, run.stdout + run.stderr


async def test_the_profile_reads_the_same_and_all_of_it_goes_on(stopped, said, caplog):
    files, ids = profiles.files(stopped), said["ids"]
    async with serving(stopped, said) as world:
        await assert_same_answers(world, said)
        assert profiles.files(world.home) == files

        assert await world.ask("And now?") == "done"
        assert (await world.said())[-1].endswith("And now?")
        assert "We go to 北京 in June." in whole(world.fake.requests[-1])
        assert "swordfish" not in whole(world.fake.requests[-1])
        assert await world.ask("Hello again.", "Bo") == "done"
        assert "My boat is called Tern." in whole(world.fake.requests[-1])
        await world.call("bot.resume", bot_id="Cy")
        assert await world.wait(ids["unanswered"], "Cy") == "done"
        assert await world.said("Cy") == ["re: Still there?"]

        world.fake.script = narrate
        table = Table(world, ids["story"])
        live, rebuilt = await world.runtime.database.write(lambda tx: with_rebuild(tx, table.id))
        assert live[0]["story_assets"] == rebuilt[0]["story_assets"] != []
        await table.do("send", message_id="new", text="I leave the harbour.")
        await table.wait()
        assert (await table.texts())[-1] == "re: I leave the harbour."
        assert "The harbour freezes in May." in whole(world.fake.requests[-1])

        rig = Rig(world, world.slack)
        world.fake.script = lambda _: answer("Welcome back.")
        await world.slack.until(lambda: world.slack.connections)
        await world.slack.say(world.slack.dm, "back again")
        assert await rig.texts(1) == ["Welcome back."]
        await world.settle()

        world.fake.script = model = Puppet()
        ada = await Hands.of_orchestrator(world)
        assert "marked blue" in str(await ada("read_file", path="bees.md"))
        assert "approved" in str(await ada("shell", command="echo approved", access="unsandboxed"))
        assert "42" in str(await ada("mcp_lab_run", code="answer(str(6 * 7))"))
        assert (await world.call("mcp.list", bot_id="Ada"))["servers"][0]["unconfined"]
        await ada("send_assignment_request", assignment_id=ids["assignment"], text="And wax?")
        resumed = await model.next_assignment()
        for text in ("Honey is sold by the jar.", "Prices rose.", "And wax?"):
            assert text in whole(resumed)
        resumed.answer(report("completed", "By the block."))
        waited = await ada("wait_for_assignment", assignment_id=ids["assignment"])
        assert "By the block." in str(waited)
        work = await world.call("assignment.inspect", assignment_id=ids["assignment"])
        beside = await world.call("assignment.list", folder=work["folder"])
        assert [each["assignment_id"] for each in beside["assignments"]] == [ids["assignment"]]
        assert schema.superseded(world.home.database) == []
    assert [record for record in caplog.records if record.levelname == "ERROR"] == []


@pytest.mark.parametrize("made_by", ["the release", "today's code, before any upgrade"])
async def test_the_backup_is_restored_and_its_bot_takes_a_turn(
    released, stopped, said, tmp_path, made_by
):
    if made_by == "the release":
        backup = released / "backup"
    else:
        saving.save(stopped, backup := tmp_path / "backup")
    restoring.restore(restored := Home(tmp_path / "restored"), backup)
    assert schema.superseded(restored.database) == []
    lost = profiles.files(stopped).items() - profiles.files(restored).items()
    assert [path for path, _ in lost if "/.git/" not in path] == []
    async with serving(restored, said) as world:
        await assert_same_answers(world, said, but=SUSPENDED)
        assert (await world.call("mcp.list", bot_id="Ada"))["servers"][0]["unconfined"]
        await world.add_model("main", api_key="a-key")
        await world.call("backup.activate", bot_id="Ada")
        assert await world.ask("And now?") == "done"
        assert "We go to 北京 in June." in whole(world.fake.requests[-1])


async def test_the_export_is_imported_and_its_bot_takes_a_turn(released, said, world):
    path = str(released / "export")
    await assert_same_answers(
        world, said, but={m for m, *_ in said["answers"]} - {"export.inspect"}
    )
    digest = (await world.call("export.inspect", path=path))["digest"]
    made = await world.call("export.import", path=path, digest=digest, model="main", name="Copy")
    memory = world.home.memory(made["bot_id"])
    assert (memory / "bees.md").read_text() == "The queen is marked blue.\n"
    assert (memory / "draft.md").read_text() == "Not committed.\n"
    (timeline,) = [
        then["messages"]
        for *question, then in said["answers"]
        if question == ["channel.timeline", {"channel_id": "Ada"}]
    ]
    imported = [message["text"] for message in await world.timeline("Copy")]
    assert {m["text"] for m in timeline if m["author"]["kind"] != "system"} <= set(imported)
    assert len((await world.call("schedule.list", bot_id="Copy"))["schedules"]) == 2
    assert await world.ask("Who are you?", "Copy") == "done"
    assert "Ada keeps bees. 养蜂。" in whole(world.fake.requests[-1])


async def test_what_bots_had_sent_to_platforms_is_read_searched_and_purged(stopped, said):
    async def found(**query):
        hits = (await world.call("channel.search", **query))["hits"]
        return [hit["message"]["text"] for hit in hits]

    with closing(apsw.Connection(str(stopped.database))) as db:
        ((file_id, name),) = db.execute("SELECT file_id, name FROM attachments LIMIT 1")
        db.execute("UPDATE outbox_intents SET text = 'Quinces.', file_id = ?", [file_id])
        ((platform, kind),) = db.execute("UPDATE places SET name = '' RETURNING platform, kind")
    async with serving(stopped, said) as world:
        (room,) = (await world.call("channel.list", kind="external"))["channels"]
        what = "DM" if kind == "dm" else "conversation"
        assert room["name"] == f"Unnamed {platform.title()} {what}"
        place = {"channel_id": room["channel_id"]}
        asked, sent = await world.timeline(room["channel_id"])
        assert (asked["text"], sent["text"]) == ("hello from outside", "Quinces.")
        assert [each["name"] for each in sent["attachments"]] == [name]
        early, late = (
            datetime.fromtimestamp(sent["sent_at"] + each, UTC).isoformat()
            for each in (-0.001, 0.001)
        )
        assert await found(text="quinces") == ["Quinces."]
        assert await found(text="quinces", since=early, until=late) == ["Quinces."]
        assert await found(**place, until=early) == ["hello from outside"]
        assert await found(**place, since=late) == []
        await purge(world, place | {"message_ids": [sent["message_id"]]})
        assert "Quinces" not in str(await world.call("outbox.list"))
        assert await found(text="quinces") == []
