"""A recalled answer is always the one that the query would give."""

from contextlib import closing, suppress
from functools import partial

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness.store.rewriting import transaction
from harness.store.writer import Writer


class Undone(Exception):
    pass


def stored(db):
    return db.rows("SELECT name, value FROM settings ORDER BY name")


CHANGES = [
    "INSERT OR REPLACE INTO settings (name, value) VALUES ('a', random())",
    "INSERT OR IGNORE INTO settings (name, value) VALUES ('b', 1)",
    "UPDATE settings SET value = random() RETURNING name",
    "DELETE FROM settings",
]
# A list is a savepoint or a transaction, which is undone if it holds a None.
STEPS = st.lists(st.recursive(st.sampled_from([*CHANGES, None]), st.lists, max_leaves=6))


@pytest.fixture(scope="module")
def writer(tmp_path_factory):
    with closing(Writer.open(tmp_path_factory.mktemp("memo") / "botharness.db")) as opened:
        yield opened


def take(steps, tx):
    for step in steps:
        if step is None:
            raise Undone
        if isinstance(step, str):
            tx.rows(step)
        else:
            with suppress(Undone):
                tx.attempt(partial(take, step))
        assert tx.recall(stored) == stored(tx)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(STEPS)
def test_it_follows_every_change_and_every_rollback(writer, steps):
    with suppress(Undone):
        writer.run(partial(take, steps), 0, synced=False)
    assert writer.read(lambda db: db.recall(stored)) == writer.read(stored)


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT count(1) FROM admissions",
        "SELECT name FROM bots JOIN daily_usage USING (bot_id)",
        "SELECT id FROM members WHERE behind",
        "SELECT * FROM members",
        "SELECT name FROM channels",
    ],
)
def test_a_query_of_what_is_not_watched_is_run_each_time(writer, sql):
    def query(db, sql):
        return db.rows(sql)

    assert writer.read(lambda db: db.recall(query, sql) is not db.recall(query, sql))


async def test_it_outlasts_a_conversation_but_not_a_rewrite(clock, world):
    def rewrite(now):
        with transaction(world.home.database, now) as tx:
            tx.run("INSERT INTO settings (name, value) VALUES ('human_name', 'Bo')")
        return []

    database = world.runtime.database
    recall = partial(database.peek, lambda db: db.recall(stored))
    await world.ask("to warm up")
    await world.settle()
    first = recall()
    await world.ask("Hi.")
    await world.call("channel.mark_read", channel_id="Ada", revision=4)
    await world.settle()
    assert recall() is first
    await database.rewrite(rewrite)
    assert ("human_name", "Bo") in recall()
