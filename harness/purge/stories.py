"""Purging a story, one of its messages, or an asset's text from the contexts that held it.

A log is rewritten from its end, each event with the rows that come of it, and what names the text
goes last. So a story is sound between any two commands, and a purge that is cut short can go on.
What loses its owner in one round, such as the log of a story that is gone, is erased in the next.
"""

import pickle
import re
from collections.abc import Iterator
from functools import partial

from harness import cursors
from harness.errors import Refusal
from harness.home import Home
from harness.ids import SessionId
from harness.purge import steps
from harness.purge.ledger import Entry, StoryStamp
from harness.purge.records import StoryPurgeReport
from harness.purge.steps import Command, PurgePlan, Saved
from harness.purge.story_events import AssetScrub, MessageScrub, Scrub
from harness.roleplay.library import assets, bulk
from harness.roleplay.stories import forking, notes, playing, projection, reading, state_projection
from harness.roleplay.stories.state.records import StateUpdated
from harness.sessions import log, stored
from harness.store.transaction import Db, Tx, as_json

_EVENTS_AT_ONCE = 20


def stamp(db: Db, story_id: str, message_id: str | None, *, keep_forks: bool) -> StoryStamp:
    story = reading.get(db, story_id)
    if message_id is None:
        return StoryStamp(story.story_id, keep_forks=keep_forks)
    sql = "SELECT created_at FROM story_messages WHERE story_id = ? AND message_id = ? LIMIT 1"
    if (created_at := db.value(sql, story_id, message_id)) is None:
        raise Refusal("not-found", "The story never had such a message.")
    return StoryStamp(story.story_id, (cursors.digest(message_id), created_at))


def report(db: Db, target: StoryStamp, message_id: str | None) -> StoryPurgeReport:
    """For a thread of the host, so it does not take a digest of each id as `_holders` does."""
    sql = "SELECT DISTINCT story_id FROM story_messages WHERE created_at = ? AND message_id = ?"
    ids = db.column(sql, target.message[1], message_id) if target.message else _family(db, target)
    staying = set() if target.message else _sharing(db, target.story_id).difference(ids)
    return StoryPurgeReport(
        cursors.digest((target, sorted(ids))),
        [reading.get(db, story_id) for story_id in sorted(ids)],
        [reading.get(db, story_id) for story_id in sorted(staying)],
    )


def plan(db: Db, home: Home, entry: Entry, saved: Saved | None) -> PurgePlan:
    # How much of each log needs no other look.
    read: dict[SessionId, int] = pickle.loads(saved.pickled) if saved else {}
    gone: list[SessionId] = []
    scrubs: dict[SessionId, Scrub] = {}
    if entry.story and entry.story.message:
        holders = _holders(db, entry.story.message).items()
        scrubs = {each: MessageScrub(db, each, name) for each, name in holders if each not in read}
    elif entry.story:
        gone = _family(db, entry.story)
    else:
        scrubs = {each: AssetScrub(db, each, entry.assets) for each in _using(db, entry, read)}
    before = Saved(pickle.dumps(read))
    commands: list[Command] = []
    if gone or scrubs or assets.revisions(db, entry.assets) or not saved:
        commands.append(partial(_begin, entry, list(scrubs)))
    for story_id, scrub in scrubs.items():
        commands += _rewriting(db, story_id, scrub)
        read[story_id] = cursors.END
    for story_id in (abandoned := forking.abandoned(db)):
        ends = range(_EVENTS_AT_ONCE, log.length(db, story_id), _EVENTS_AT_ONCE)
        commands += (partial(projection.erase_through, story_id=story_id, seq=end) for end in ends)
        commands.append(partial(projection.erase, story_id=story_id))
    for owner, sweeps in bulk.unowned(db) if entry.assets else ():
        commands += [partial(bulk.sweep, owner=owner)] * sweeps
    folders = map(home.output, scrubs if entry.assets else [*gone, *abandoned])
    planned = [*steps.chores(steps.removals(folders)), *steps.commands(commands)]
    return PurgePlan(planned, [*gone, *abandoned, *scrubs], before, Saved(pickle.dumps(read)))


def _using(db: Db, entry: Entry, read: dict[SessionId, int]) -> Iterator[SessionId]:
    """The stories that name one of its assets."""
    named = re.compile("|".join(map(re.escape, entry.assets)).encode())
    sql = """SELECT DISTINCT story_id FROM story_assets CROSS JOIN stories USING (story_id)
             WHERE asset_id IN (SELECT value FROM json_each(?))"""
    for story_id in db.column(sql, as_json([*entry.assets, ""])):
        if (length := log.length(db, story_id)) > (known := read.get(story_id, 0)):
            if any(named.search(each.event) for each in stored.read(db, story_id, first=known + 1)):
                yield story_id
            else:
                read[story_id] = length


def _begin(entry: Entry, changing: list[SessionId], tx: Tx) -> None:
    for asset_id in assets.revisions(tx, entry.assets):
        assets.delete(tx, asset_id, keep_books=True)
    if entry.story and not entry.story.message:
        # As it is now: once its parent is gone, nothing leads to a fork that has just been made.
        for story_id in _family(tx, entry.story):
            projection.remove(tx, story_id)
    for story_id in changing:
        playing.give_up(tx, story_id, None)  # A reply that is under way has seen the text.
    forking.abandon_unfinished(tx)


def _rewriting(db: Db, story_id: SessionId, scrub: Scrub) -> Iterator[Command]:
    changed = [
        (scrub.is_evidence(each), -each.seq, event)
        for each in log.whole(db, story_id, scrub.first)
        if (event := scrub.without(each)) != each.event
    ]
    for seq, name in scrub.new_names.items():
        yield partial(projection.name_passage, story_id=story_id, seq=seq, name=name)
    for _, minus_seq, event in sorted(changed, key=lambda each: each[:2]):
        yield partial(_rewrite, story_id, -minus_seq, as_json(event))
    if isinstance(scrub, MessageScrub):
        for seq in state_projection.checkpoints(db, story_id, scrub.first):
            yield partial(state_projection.renew_checkpoint, story_id=story_id, seq=seq)
    yield partial(_end, story_id, scrub, log.length(db, story_id) + 1)


def _rewrite(story_id: SessionId, seq: int, encoded: str, tx: Tx) -> None:
    log.rewrite(tx, story_id, seq, encoded)
    if note := notes.unwrap(log.at(tx, story_id, seq).event):
        projection.amend(tx, story_id, seq, note)


def _end(story_id: SessionId, scrub: Scrub, first: int, tx: Tx) -> None:
    """With what was logged from `first` on, while the purge ran."""
    for each in log.whole(tx, story_id, first):
        if (event := scrub.without(each)) != each.event:
            _rewrite(story_id, each.seq, as_json(event), tx)
    if isinstance(scrub, MessageScrub):
        for seq in state_projection.checkpoints(tx, story_id, first):
            state_projection.renew_checkpoint(tx, story_id, seq)
        # These change nothing more, but tell subscribers.
        sql = """SELECT text FROM story_messages INDEXED BY story_messages_by_id
                 WHERE story_id = ? AND message_id = ? AND until IS NULL"""
        news: list[notes.Note] = [
            *(
                notes.Edited(scrub.message_id, t)
                for t in tx.column(sql, story_id, scrub.message_id)
            ),
            *(
                notes.Stepped(StateUpdated(name, ()))
                for name in state_projection.renew(tx, story_id)
            ),
        ]
        projection.write(tx, story_id, *news)


def _family(db: Db, target: StoryStamp) -> list[SessionId]:
    if target.keep_forks:
        return db.column("SELECT story_id FROM stories WHERE story_id = ?", target.story_id)
    return db.column(
        """WITH RECURSIVE family (id) AS (
               SELECT story_id FROM stories WHERE story_id = ?1 OR forked_from = ?1
               UNION SELECT story_id FROM stories JOIN family ON forked_from = id)
           SELECT id FROM family""",
        target.story_id,
    )


def _sharing(db: Db, story_id: SessionId) -> set[SessionId]:
    """Every fork begins with its story's first message."""
    return set(
        db.column(
            """SELECT story_id FROM stories JOIN story_messages USING (story_id)
               WHERE (since, message_id, story_messages.created_at) = (
                   SELECT since, message_id, created_at FROM story_messages
                   WHERE story_id = ? ORDER BY since LIMIT 1)""",
            story_id,
        )
    )


def _holders(db: Db, message: tuple[str, float]) -> dict[SessionId, str]:
    sql = "SELECT story_id, message_id FROM story_messages WHERE created_at = ?"
    rows = db.rows(sql, message[1])
    return {story: name for story, name in rows if cursors.digest(name) == message[0]}
