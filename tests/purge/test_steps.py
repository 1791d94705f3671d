"""A purge takes turns with other writes, reads only what is later, and can stop after any step."""

import re
import shutil
from functools import partial
from types import SimpleNamespace

import pytest
import trio

from actors.admin import purges
from harness.access import approvals
from harness.access.records import HOST_POWER, Need
from harness.home import Home
from harness.messaging import posting
from harness.messaging.records import Notice
from harness.providers import outbox
from harness.purge import content, erasing, forgetting, ledger, purging, scope, steps, targets
from harness.purge.records import Selection
from harness.search import index
from harness.sessions import ownership, stored
from harness.store import rewriting, tables
from harness.store.connection import connect
from harness.store.reader import read_once
from harness.store.transaction import Db, Tx
from tests.kit import litter
from tests.kit.fake_answers import in_order
from tests.kit.fake_model import call
from tests.kit.world import Puppet, open_world, reply, report
from tests.purge.test_purge import SECRET, WORD, holders, noted, purge, texts, told

OWN = "xylograph"


@pytest.fixture
def in_process(monkeypatch):
    """Runs the workers' jobs here. Holds the log events that they have gone through."""
    read, everywhere = [], stored.everywhere

    async def here(runtime, job, *arguments):
        return purging.on_snapshot(runtime.home, job, *arguments)

    def noting(*arguments):
        for each in everywhere(*arguments):
            read.append(each.event.decode())
            yield each

    monkeypatch.setattr(purges, "_in_worker", here)
    monkeypatch.setattr(stored, "everywhere", noting)
    return read


async def test_it_reads_nothing_older_and_finds_what_is_written_while_it_runs(
    tmp_path, monkeypatch, in_process
):
    carry_out, rounds = purges._Purge._carry_out, []

    async def after_another_bot_has_read_it(self, planned):
        rounds.append(planned)
        if len(rounds) == 1:
            world.fake.script = lambda r: (
                reply(OWN) if r.last.role == "tool" else call("channel_read", channel_id="Crew")
            )
            assert await world.ask("Read the group.", to="Bo") == "done"
        await carry_out(self, planned)

    monkeypatch.setattr(purges._Purge, "_carry_out", after_another_bot_has_read_it)
    async with open_world(tmp_path, noted) as world:
        await world.add_bot("Bo")
        await world.call("group.create", name="Crew", bot_ids=["Ada", "Bo"])
        await world.ask("Unrelated.")
        message_id = await world.send(SECRET, to="Crew")

        await purge(world, {"channel_id": "Crew", "message_ids": [message_id]})

        assert "Unrelated." not in str(in_process)
        assert holders(world.home) == holders(world.home, OWN) == []


@pytest.mark.parametrize("thorough", [False, True])
async def test_it_reads_only_the_logs_of_those_who_could_come_by_it(
    tmp_path, monkeypatch, in_process, thorough
):
    async def does(bot, *answers, text="Go on."):
        world.fake.script = in_order(*answers, *[call("stay_silent")] * 3)
        message_id = await world.send(text, to=bot)
        await world.settle()
        return message_id

    def says(channel, text):
        return call("channel_send", channel_id=channel, text=text, end_turn=True)

    monkeypatch.setattr(scope, "OTHERS_LOG_BYTES", 0)
    monkeypatch.setattr(scope, "OTHERS_EVENTS", 0)
    async with open_world(tmp_path, noted) as world:
        for name in ("Bo", "Cy", "Di", "Ed"):
            await world.add_bot(name)
        for name, other in (("Crew", "Bo"), ("Desk", "Cy")):
            await world.call("group.create", name=name, bot_ids=["Ada", other])
        message_id = await does("Ada", says("Crew", OWN), text=SECRET)
        await does("Ada", says("Desk", f"Later: {SECRET}"))
        await world.call("group.invite", channel_id="Crew", bot_id="Di")
        for name, channel in (("Bo", "Crew"), ("Cy", "Desk"), ("Di", "Crew")):
            await does(name, call("channel_read", channel_id=channel), reply("Seen."))
        await world.call("group.remove", channel_id="Crew", bot_id="Di")
        await does("Ed", reply(f"Unrelated: {SECRET}"))
        while await world.runtime.database.write(index.catch_up):
            pass

        selection = {"channel_id": "Ada", "message_ids": [message_id], "thorough": thorough}
        found = await purge(world, selection)

        assert ("Unrelated" in str(in_process)) == found["searched_all_logs"] == thorough
        assert [each["place"] for each in found["matches"]] == ["sessions"] * thorough
        assert [each["excerpt"][:9] for each in found["repeats"]] == ["Unrelated"]
        assert holders(world.home, OWN) == []
        for name in ("Ada", "Bo", "Cy", "Di"):
            assert WORD not in str(await world.events(name)) + str(await world.timeline(name))
        assert (await world.timeline("Desk"))[-1]["text"] == "Later: [purged]"


@pytest.mark.parametrize("way", ["folder", "budget"])
async def test_whoever_has_a_match_is_searched_whole(tmp_path, monkeypatch, in_process, way):
    """Bo has it from a folder that Ada shares, or has read it before the budget is used up."""
    (work := tmp_path / "work").mkdir()
    (work / "plan").write_text(SECRET)
    async with open_world(tmp_path / "home", noted) as world:
        await world.add_bot("Bo")
        for name in ("Ada", "Bo") if way == "folder" else ("Bo",):
            await world.call("workspace.grant", bot_id=name, path=str(work))
        await world.ask("Hello.", to="Bo")
        selection = await told(world)
        reads = call("read_file", path=str(work / "plan"))
        world.fake.script = in_order(reads, reply("x" * 9000), reads, reply("So."))
        await world.ask("Read it.", to="Bo")
        await world.ask("Once more.", to="Bo")
        await world.settle()
        monkeypatch.setattr(scope, "OTHERS_LOG_BYTES", 0 if way == "folder" else 6000)

        found = await purge(world, selection, matches=True)

        assert [each["place"] for each in found["matches"]][:1] == ["sessions"]
        assert "lies under the mat" not in str(await world.events("Bo"))


async def test_those_who_were_in_a_deleted_group_are_searched(tmp_path, monkeypatch, in_process):
    monkeypatch.setattr(scope, "OTHERS_LOG_BYTES", 0)
    script = in_order(call("channel_read", channel_id="Crew"), reply("Seen."))
    async with open_world(tmp_path, script) as world:
        crew = (await world.call("group.create", name="Crew", bot_ids=["Ada"]))["channel_id"]
        in_no_inbox = partial(posting.notify, channel_id=crew, notice=Notice("x"), text=SECRET)
        event_id = await world.runtime.database.write(in_no_inbox)
        await world.ask("Read the group.")
        await world.call("group.delete", channel_id=crew)

        await purge(world, {"source_event_ids": [event_id]})

        assert holders(world.home) == []


async def test_a_whole_search_lists_the_rows_of_a_bot_that_never_saw_it(tmp_path, in_process):
    words = "The spare key is under the third flowerpot"
    async with open_world(tmp_path, noted) as world:
        await world.add_bot("Bo")
        selection = await told(world, words)
        assigns = call("create_assignment", purpose=words, instructions="Wait.")
        world.fake.script = in_order(assigns, reply("So."))
        await world.ask("Go on.", to="Bo")
        await world.settle()

        found = await purge(world, selection, matches=True)

        assert found["searched_all_logs"]
        assert holders(world.home, "flowerpot") == []


async def test_the_card_of_a_reading_turns_command_goes_with_it(tmp_path, in_process):
    """A command asks for a host while it runs, in a commit that no log shares."""
    async with open_world(tmp_path, puppet := Puppet()) as world:
        selection = {"channel_id": "Ada", "message_ids": [await world.send(SECRET)]}
        await puppet.step(call("shell", command=(command := f"true {OWN}")))
        await puppet.step(reply("Done."))
        await world.settle()
        (session,) = (await world.call("session.list", bot_id="Ada"))["sessions"]
        need = Need(f"{HOST_POWER}{OWN}.example", f"let a command connect to {OWN}", command)
        await trio.sleep(0.01)
        await world.runtime.database.write(
            lambda tx: approvals.ask(tx, ownership.get(tx, session["session_id"]), "shell", need)
        )

        await purge(world, selection)

        sql = "SELECT title, input FROM approvals"
        assert world.runtime.database.peek(lambda db: db.rows(sql))[-1] == ("[purged]",) * 2


def test_no_table_that_grows_is_read_whole(tmp_path):
    with rewriting.transaction(tmp_path / "db", 0) as tx:
        for name, rule in tables.declared().items():
            sql = f"EXPLAIN QUERY PLAN SELECT * FROM {name} WHERE {rule.searched} AND ?3"
            scans = [
                each[-1] for each in tx.rows(sql, "[]", 1, "[]") if each[-1].startswith("SCAN")
            ]
            assert rule.searched == "1" or all("json_each" in each for each in scans), name
        sql = "EXPLAIN QUERY PLAN DELETE FROM {} WHERE {} = 'a'"  # With its foreign keys' checks.
        for parent in (("sessions", "session_id"), ("attachments", "file_id")):
            plan = str(tx.rows(sql.format(*parent)))
            assert "SEARCH" in plan and not re.search("SCAN (approvals|outbox|attachment)", plan)


def test_forgetting_a_guest_goes_through_no_rows_of_others(tmp_path, monkeypatch):
    growing = "source_events|admissions|outbox_intents|sessions|assignments|deliveries|\\w+_audit"
    with rewriting.transaction(tmp_path / "db", 0) as tx:
        plans, (bot_id, audience_id) = [], ("bot_1", "aud_1")
        for name in ("run", "rows", "column", "all"):
            monkeypatch.setattr(Tx, name, _explaining(getattr(Tx, name), plans), raising=False)
        forgetting.messages(tx, ledger.ConversationStamp("place_1", (audience_id,), 9, 9))
        outbox.sent_to(tx, SimpleNamespace(conversation_id="a", realm="b"), 9)
        erasing.the_rest(tx, bot_id, audience_id)
    whole = rf"SCAN ({growing})\b|SEARCH ({growing}) .*\((bot_id=\?|rowid<\?)\)$"
    assert len(plans) > 20 and [each for each in plans if re.match(whole, each)] == []


def _explaining(method, plans):
    def explained(tx, *given):
        sql, *arguments = given[isinstance(given[0], type) :]
        plans.extend(each[-1] for each in Db.rows(tx, f"EXPLAIN QUERY PLAN {sql}", *arguments))
        return method(tx, *given)

    return explained


async def test_readers_that_outlast_every_round_are_stopped_and_lose_it_too(
    tmp_path, monkeypatch, in_process
):
    carry_out, readers = purges._Purge._carry_out, ["Bo", "Cy"]

    async def after_another_has_read_it(self, planned):
        if readers:
            assert await world.ask("Read the group.", to=readers.pop()) == "done"
        await carry_out(self, planned)

    def script(request):
        if request.last.role != "tool":
            return call("channel_read", channel_id="Crew")
        return call("channel_send", channel_id="Crew", text=OWN, end_turn=True)

    monkeypatch.setattr(purging, "MOST_ROUNDS", 2)
    monkeypatch.setattr(purges._Purge, "_carry_out", after_another_has_read_it)
    async with open_world(tmp_path, script) as world:
        for name in readers:
            await world.add_bot(name)
        await world.call("group.create", name="Crew", bot_ids=readers)
        for name in readers:
            await world.call("attention.set", bot_id=name, channel_id="Crew", mode="silent")
        message_id = await world.send(SECRET, to="Crew")

        await purge(world, {"channel_id": "Crew", "message_ids": [message_id]})

        assert holders(world.home) == holders(world.home, OWN) == []
        world.fake.script = noted
        assert await world.ask("Still there?", to="Bo") == "done"


async def test_writes_go_on_while_a_reader_keeps_the_old_bytes_in_the_log(
    tmp_path, monkeypatch, in_process
):
    tries, empty_log = [], rewriting.empty_log
    monkeypatch.setattr(rewriting, "empty_log", lambda *a: tries.append(empty_log(*a)) or tries[-1])
    async with open_world(tmp_path, noted) as world:
        rpc, selection = world.rpc, await told(world)
        confirmation = (await world.call("purge.report", selection=selection))["confirmation"]
        export = connect(world.home.database, read_only=True)
        export.execute("BEGIN; SELECT 1 FROM bots").fetchall()
        running = await rpc.begin("purge.run", selection=selection, confirmation=confirmation)
        await world.runtime.database.changed.until(lambda: tries)
        assert await world.ask("Meanwhile.") == "done"
        assert not any(tries)
        export.close()
        await rpc.result(running)
        assert holders(world.home) == []


async def test_old_messages_and_later_matches_are_listed(tmp_path, in_process):
    async with open_world(tmp_path, noted) as world:
        dm = (await world.add_bot("Bo"))["dm_channel_id"]
        await told(world, f"Earlier: {SECRET}")
        selection = await told(world)
        await world.runtime.database.write(lambda tx: posting.notify(tx, dm, Notice("x"), SECRET))
        await world.ask("Hello.", to="Bo")
        (session,) = (await world.call("session.list", bot_id="Bo"))["sessions"]
        (output := world.home.output(session["session_id"])).mkdir(parents=True)
        (output / "result").write_text(SECRET)

        found = await purge(world, selection, matches=True)

        assert [each["place"] for each in found["matches"]] == ["source_events", "spilled_output"]
        assert [each["excerpt"][:8] for each in found["repeats"]] == ["Earlier:"]
        assert (output / "result").read_text() == "[purged]"


async def test_a_purge_that_stops_after_any_command_is_finished_from_the_ledger(tmp_path):
    async with open_world(tmp_path / "home", puppet := Puppet()) as world:
        message_id = await world.send(SECRET)
        await puppet.step(call("schedule_create", text=OWN, when="999s"))
        await puppet.step(call("create_assignment", purpose=OWN, instructions=OWN))
        await puppet.step(reply(OWN))
        (await puppet.next_assignment()).answer(report("completed", OWN))
        await puppet.step(reply(f"{OWN}: {SECRET}"))
        await world.settle()
        await world.crash()
    home, selection = world.home, Selection("Ada", (message_id,))
    stamps = purging.on_snapshot(home, targets.selected, selection).stamps
    entry = ledger.Entry("purge_1", 0, stamps, kept=())
    plan = purging.on_snapshot(home, content.plan, entry, None)
    ledger.add(home, [ledger.Entry("purge_1", 0, stamps, published=plan.published, kept=())])
    commands = [each for step in plan.steps for each in step.commands()]
    assert len(commands) > 20
    for number, command in enumerate(commands):
        purging.carry_out(home, steps.commands([command]), 0)
        copy = Home(shutil.copytree(home.root, tmp_path / str(number)))
        purging.replay(copy, 0)
        assert holders(copy) == holders(copy, OWN) == [], number


async def test_an_entry_of_generation_1_takes_no_reply_whole(tmp_path):
    async with open_world(tmp_path, lambda _: reply(f"Noted: {SECRET}")) as world:
        await told(world)
        await world.crash()
        sql = "SELECT source_event_id, created_at FROM source_events LIMIT 1"
        [(event_id, at)] = read_once(world.home.database, lambda db: db.rows(sql))
        old = f'[{{"purge_id":"purge_1","at":1.0,"events":[[{event_id},{at}]]}}]'
        world.home.purge_ledger.write_text(old)
        await world.start()
        assert await texts(world) == ["[purged]", "Noted: [purged]"]
        assert holders(world.home) == []


async def test_nothing_in_a_bots_folders_stops_a_purge(tmp_path):
    (outside := tmp_path / "outside").write_text(SECRET)
    async with open_world(tmp_path / "home", noted) as world:
        bot_id = (await world.call("bot.get", bot_id="Ada"))["bot_id"]
        selection = await told(world)
        (session,) = (await world.call("session.list", bot_id="Ada"))["sessions"]
        folders = [world.home.scratches(bot_id), world.home.output(session["session_id"])]
        for seed, folder in enumerate(folders):
            litter.litter(folder, seed, outside, count=40)
            litter.nest(folder / "deep", 1200)

        assert not (await purge(world, selection))["searched_all_files"]
        await world.call("bot.delete", bot_id="Ada", purge=True, memory=True)

        assert not any(folder.exists() for folder in folders)
        assert outside.read_text() == SECRET
        await world.restart()
        assert (await world.call("host.status"))["problem"] is None


def _forbidden(path):
    raise PermissionError(1, "Operation not permitted")


async def test_a_folder_that_cannot_be_removed_is_named_and_the_host_goes_on(tmp_path, monkeypatch):
    monkeypatch.setattr(steps, "remove_tree", _forbidden)
    async with open_world(tmp_path, noted) as world:
        monkeypatch.setattr(world.runtime.workers, "run", trio.to_thread.run_sync)
        bot_id = (await world.call("bot.get", bot_id="Ada"))["bot_id"]
        (folder := world.home.scratches(bot_id)).mkdir(parents=True)
        refusal = await world.refusal("bot.delete", bot_id="Ada", purge=True)
        assert refusal.code == "file-unusable" and str(folder) in refusal.message
        ledger.add(world.home, [ledger.Entry("purge_1", 0, bot_id=bot_id)])
        await world.restart()
        assert (await world.call("host.status"))["problem"] is None
