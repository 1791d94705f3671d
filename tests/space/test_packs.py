"""Whatever is packed, and whenever, every way of reading a log gives what was written."""

from contextlib import closing
from math import inf

import apsw
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness.errors import Refusal
from harness.sessions import log, ownership, packing, packs, stored
from harness.sessions.events import (
    EpochStarted,
    Input,
    InputCause,
    Outcome,
    Replaced,
    TurnEnded,
    TurnStarted,
)
from harness.sessions.records import Role
from harness.store import schema
from harness.store.transaction import Tx, as_json

ROLES = (Role.ORCHESTRATOR, Role.ASSIGNMENT, Role.SUBAGENT)


@pytest.fixture(scope="module")
def empty():
    with closing(apsw.Connection(":memory:")) as connection:
        schema.migrate(connection, schema.generations(), 0)
        return connection.serialize("main")


def opened(empty):
    connection = apsw.Connection(":memory:")
    connection.deserialize("main", empty)
    return Tx(connection, 0.1, synced=True)


def take_turn(tx, session_id, text, compacts=False):
    transcript = log.load(tx, session_id)
    turn, said = transcript.next_turn, Input(text, InputCause.HUMAN)
    events = [TurnStarted(turn), *[Replaced("compaction", (said,), turn)] * compacts]
    events += [EpochStarted("m", "b", text, ()), said, TurnEnded(turn, Outcome.COMPLETED)]
    tx.now *= 1.37
    log.append(tx, transcript, *events)


def pack_once(tx, before=inf):
    for each in packing.packable(tx, before):
        if events := packing.gather(tx, each, before):
            packing.replace(tx, events, packs.compress(events))


def views(tx, session_id, seq, limit):
    where = "instr(event, ?1) AND event ->> 'type' = 'input'"
    return (
        log.load(tx, session_id).entries,
        log.load(tx, session_id).epoch,
        log.length(tx, session_id),
        log.first_input(tx, session_id),
        list(log.whole(tx, session_id)),
        log.before(tx, session_id, seq, limit).events,
        log.after(tx, session_id, seq, limit).events,
        log.page(tx, session_id, limit).events,
        log.of_turn(tx, session_id, seq // 4),
        [e.seq for e in stored.read(tx, session_id, where, "é", first=seq, backwards=True)],
    )


def all_logs(tx, after, among):
    return [(e.row_id, e.seq, e.turn, e.at, e.event) for e in stored.everywhere(tx, after, among)]


STEPS = st.tuples(
    st.sampled_from(["turn", "turn", "compact", "pack", "pack", "rewrite", "end"]),
    st.integers(0, 2),
    st.text('aé北"\\\n\0', max_size=40),
    st.integers(0, 30),
)


@pytest.mark.slow
@settings(max_examples=60)
@given(st.lists(STEPS, min_size=10, max_size=40), st.integers(1, 12))
def test_packing_changes_nothing_that_can_be_read(empty, steps, limit):
    both = plain, packed = opened(empty), opened(empty)
    ids = [[ownership.create(tx, None, role).session_id for role in ROLES] for tx in both]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(packing, "PACK_BYTES", 500)
        for step, which, text, seq in steps:
            for tx, session_id in zip(both, (each[which] for each in ids), strict=True):
                if step in ("turn", "compact"):
                    take_turn(tx, session_id, text, step == "compact")
                elif step == "end":
                    log.end_epoch(tx, session_id)
                elif step == "rewrite":
                    for each in log.after(tx, session_id, seq, 5).events:
                        if isinstance(each.event, Input):
                            log.rewrite(
                                tx, session_id, each.seq, as_json(Input(text, InputCause.HOST))
                            )
            if step == "pack":
                pack_once(packed)
            expected = views(plain, ids[0][which], seq, limit)
            assert views(packed, ids[1][which], seq, limit) == expected
            assert all_logs(packed, 2 * seq, None) == all_logs(plain, 2 * seq, None)
            assert all_logs(packed, seq, ids[1][which:]) == all_logs(plain, seq, ids[0][which:])


def test_what_a_wake_reads_is_never_packed_and_a_part_of_a_pack_waits(empty):
    tx = opened(empty)
    bot, worker, story = (ownership.create(tx, None, r).session_id for r in (*ROLES[:2], "story"))
    for compacts in (False, True, False):
        for each in (bot, worker, story):
            take_turn(tx, each, "hello", compacts)

    def rows():
        return [len(stored.rows(tx, each, range(99))) for each in (bot, worker, story)]

    pack_once(tx, before=0)
    assert rows() == [13, 13, 13]
    pack_once(tx)
    assert rows() == [8, 1, 13]


def test_a_purge_between_gathering_and_replacing_is_not_undone(empty):
    tx = opened(empty)
    session_id = ownership.create(tx, None, Role.ASSIGNMENT).session_id
    take_turn(tx, session_id, "secret")
    events = packing.gather(tx, *packing.packable(tx, inf), inf)
    log.rewrite(tx, session_id, 3, as_json(blank := Input("", InputCause.HUMAN)))
    packing.replace(tx, events, packs.compress(events))
    assert log.at(tx, session_id, 3).event == blank


def test_a_damaged_pack_is_named_and_its_bot_still_wakes(empty):
    tx = opened(empty)
    session_id = ownership.create(tx, None, Role.ORCHESTRATOR).session_id
    take_turn(tx, session_id, "old")
    take_turn(tx, session_id, "new", compacts=True)
    pack_once(tx)
    tx.run("UPDATE session_packs SET events = substr(events, 1, 40)")
    with pytest.raises(Refusal, match=f"{session_id}, from event 1 on"):
        log.at(tx, session_id, 2)
    assert "new" in as_json(log.load(tx, session_id).entries)


def test_a_vacuum_keeps_the_row_ids_that_packs_refer_to(empty):
    """SQLite does so for a table with an index, without promising it."""
    tx = opened(empty)
    session_id = ownership.create(tx, None, Role.ASSIGNMENT).session_id
    take_turn(tx, session_id, "hello")
    pack_once(tx)
    tx.run("VACUUM")
    assert [each.row_id for each in stored.everywhere(tx)] == [1, 2, 3, 4]
