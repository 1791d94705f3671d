from functools import partial

import pytest
import trio

from harness.errors import Refusal
from harness.store.transaction import Fact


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


async def test_a_command_that_fails_takes_only_its_own_writes_and_facts(database, heard, disk):
    disk.flushes.clear()
    commands = [
        partial(note, "first"),
        partial(note_and_fail, "refused", Refusal("conflict", "No.")),
        partial(note_and_fail, "buggy", KeyError()),
        lambda tx: [note("half", tx), note("first", tx)],
        partial(note, "last"),
    ]
    first, refused, buggy, duplicate, last = [await database.submit(c) for c in commands]
    assert (await first.wait(), await last.wait()) == ("first", "last")
    for reply, error in ((refused, "No."), (buggy, None), (duplicate, "UNIQUE")):
        with pytest.raises(Exception, match=error):
            await reply.wait()
    assert heard == {"first": ["first", "last"], "last": ["first", "last"]}
    assert len(disk.flushes) == 1


async def test_a_failed_attempt_inside_a_command_leaves_the_rest_of_it(database, heard):
    def command(tx):
        note("before", tx)
        with pytest.raises(KeyError):
            tx.attempt(partial(note_and_fail, "inside", KeyError()))
        note("after", tx)

    await database.write(command)
    assert list(heard) == await database.query(notes) == ["before", "after"]


async def test_nothing_is_seen_or_heard_before_the_flush(database, heard, disk):
    with disk.stalled():
        reply = await database.submit(partial(note, "early"))
        await trio.to_thread.run_sync(disk.flushing.wait)
        assert (heard, database.peek(notes), await database.query(notes)) == ({}, [], [])
    await reply.wait()
    assert heard == {"early": ["early"]}


async def test_commands_that_arrive_during_a_flush_share_the_next(database, disk):
    disk.flushes.clear()
    with disk.stalled():
        await database.submit(partial(note, "first"))
        await trio.to_thread.run_sync(disk.flushing.wait)
        # The last is unsynced, which must not cost the others their flush.
        replies = [await database.submit(partial(note, n), synced=n < 99) for n in range(100)]
    await replies[-1].wait()
    assert await database.query(notes) == ["first", *range(100)]
    assert (len(disk.flushes), disk.unflushed) == (2, set())


async def test_a_full_disk_fails_every_command_of_the_batch(database, heard):
    def overflow(tx):
        tx.value(f"PRAGMA max_page_count = {tx.value('PRAGMA page_count')}")
        note("x" * 1_000_000, tx)

    commands = [partial(note, "before"), overflow, partial(note, "after")]
    for reply in [await database.submit(command) for command in commands]:
        with pytest.raises(Refusal) as refused:
            await reply.wait()
        assert refused.value.code == "database-unavailable"
    assert heard == {}
