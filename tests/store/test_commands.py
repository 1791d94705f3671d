import threading
from contextlib import closing
from functools import partial

import apsw
import pytest
import trio
import trio.testing

from actors.store.states import State
from harness.errors import Refusal
from harness.store import wal
from harness.store.faults import DatabaseUnavailable
from harness.store.transaction import Fact
from tests.kit.waiting import PATIENCE_SECONDS, patiently


class Noted(Fact, frozen=True):
    text: str


def note(text, tx):
    tx.run("INSERT INTO notes VALUES (?)", text)
    tx.publish(Noted(text))
    return text


def notes(db):
    return db.column("SELECT text FROM notes ORDER BY rowid")


def note_and_fail(text, error, tx):
    note(text, tx)
    raise error


@pytest.fixture
async def database(world):
    await world.runtime.database.write(lambda tx: tx.run("CREATE TABLE notes (text UNIQUE)"))
    await world.settle()
    return world.runtime.database


@pytest.fixture
async def heard(world, database):
    """For each fact, what another connection could read as it was published."""
    facts = {}

    def listener(fact):
        facts[fact.text] = database.peek(notes)

    with world.runtime.facts.listen(Noted, listener):
        yield facts


async def test_a_command_that_fails_takes_its_writes_and_facts_with_it(database, heard):
    assert await database.commit(partial(note, "first")) == "first"
    for command, error in (
        (partial(note_and_fail, "refused", Refusal("conflict", "No.")), "No."),
        (partial(note_and_fail, "buggy", KeyError()), None),
        (lambda tx: [note("half", tx), note("first", tx)], "UNIQUE"),
    ):
        with pytest.raises(Exception, match=error):
            await database.commit(command)
    await database.commit(partial(note, "last"))
    assert heard == {"first": ["first"], "last": ["first", "last"]}


async def test_a_failed_attempt_inside_a_command_leaves_the_rest_of_it(database, heard):
    def command(tx):
        note("before", tx)
        with pytest.raises(KeyError):
            tx.attempt(partial(note_and_fail, "inside", KeyError()))
        note("after", tx)

    await database.write(command)
    assert list(heard) == await database.query(notes) == ["before", "after"]


async def test_a_commit_is_seen_and_heard_at_once_and_a_write_waits(database, heard, disk):
    async with trio.open_nursery() as nursery:
        with disk.stalled():
            nursery.start_soon(database.write, partial(note, "waited for"))
            await trio.to_thread.run_sync(disk.flushing.wait)
            with trio.testing.assert_no_checkpoints():
                await database.commit(partial(note, "next"))
            assert list(heard) == await database.query(notes) == ["waited for", "next"]
            assert len(nursery.child_tasks) == 1


async def test_commands_that_commit_during_a_flush_share_the_next(database, disk):
    disk.flushes.clear()
    with disk.stalled():
        await database.commit(partial(note, "first"))
        await trio.to_thread.run_sync(disk.flushing.wait)
        for number in range(100):
            await database.commit(partial(note, number))
    await database.durable()
    assert (len(disk.flushes), disk.unflushed) == (2, set())


async def test_bookkeeping_and_commands_that_write_nothing_ask_for_no_flush(database, disk):
    disk.flushes.clear()
    await database.write(partial(note, "may be redone"), synced=False)
    await database.write(notes)
    assert disk.flushes == []


async def test_a_write_is_flushed_after_another_program_has_emptied_the_log(world, database, disk):
    """The log is then as long after the write as it was after the one before."""
    for text in ("first", "second"):
        with closing(apsw.Connection(str(world.home.database))) as other:
            other.pragma("wal_checkpoint", "truncate")
        await database.write(partial(note, text))
        assert disk.unflushed == set()


async def test_the_loop_does_not_flush_even_when_the_log_begins_anew(world, database, disk):
    disk.flushes.clear()
    for number in range(40):
        await database.write(partial(note, f"{number}" + "x" * 1_000_000))
    assert wal.size(world.home.database) < 35_000_000
    assert threading.main_thread() not in disk.flushes


async def test_no_command_runs_after_a_read_has_found_damage(database, disk):
    def damaged(db):
        raise apsw.CorruptError("malformed")

    with disk.stalled():
        await database.commit(partial(note, "before"))
        mark = database.flusher.mark
        with pytest.raises(DatabaseUnavailable):
            database.peek(damaged)
        with pytest.raises(DatabaseUnavailable):
            await database.commit(partial(note, "after"))
    await mark.wait()


async def test_a_command_that_hides_a_full_disk_fails_all_the_same(database, heard):
    def overflow(tx):
        note("before", tx)
        tx.value(f"PRAGMA max_page_count = {tx.value('PRAGMA page_count')}")
        with pytest.raises(apsw.FullError):
            tx.attempt(partial(note, "x" * 1_000_000))

    with pytest.raises(DatabaseUnavailable):
        await database.commit(overflow)
    assert heard == {}


@pytest.mark.parametrize("fault", ["write", "flush"])
async def test_a_rewrite_is_answered_when_a_fault_comes_beside_it(database, disk, fault):
    async def rewrite():
        with pytest.raises(DatabaseUnavailable):
            await database.rewrite(lambda now: pytest.fail("it ran on a broken database"))

    disk.full, disk.failing = fault == "write", fault == "flush"
    with patiently():
        async with trio.open_nursery() as nursery:
            nursery.start_soon(rewrite)
            nursery.start_soon(rewrite)
            with pytest.raises(DatabaseUnavailable):
                await database.write(partial(note, "lost"))


async def test_who_hears_that_a_rewrite_begins_commits_only_after_it(world, database, heard):
    def listener(fact):
        if fact.text == "begins":
            nursery.start_soon(database.commit, partial(note, "in answer"))

    with world.runtime.facts.listen(Noted, listener):
        async with trio.open_nursery() as nursery:
            await database.rewrite(lambda now: [Noted("ends")], first=[Noted("begins")])
    assert list(heard) == ["begins", "ends", "in answer"]


async def test_commands_wait_for_a_rewrite_and_are_refused_if_it_breaks_the_database(database):
    may_end = threading.Event()

    def work(now):
        may_end.wait(PATIENCE_SECONDS)
        raise DatabaseUnavailable("it broke")

    async def refused(function, argument):
        with pytest.raises(DatabaseUnavailable, match="it broke"):
            await function(argument)

    async with trio.open_nursery() as nursery:
        nursery.start_soon(refused, database.rewrite, work)
        await database.changed.until(lambda: database.state is State.REWRITING)
        nursery.start_soon(refused, database.commit, partial(note, "waits"))
        assert await database.query(notes) == []
        may_end.set()
