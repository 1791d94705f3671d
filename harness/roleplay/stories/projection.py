"""Logging a note and bringing the tables level with it are one step, so they cannot differ."""

from harness.ids import SessionId
from harness.quoting import clip
from harness.roleplay.stories import bindings, notes, state_projection
from harness.roleplay.stories.notes import Note
from harness.roleplay.stories.records import Speaker, StoryRevised, StoryStatus, StoryWoken
from harness.roleplay.stories.state.records import StateReset, StateUpdated
from harness.sessions import log, ownership, tokens
from harness.sessions.events import Failure
from harness.sessions.transcript import Transcript
from harness.store.transaction import Argument, Tx, as_json

TABLES = (
    "story_messages",
    "story_steps",
    "story_states",
    "story_summaries",
    "story_passages",
    "story_assets",
    "stories",
)
_BY_EVENT = {
    "story_messages": "since",
    "story_steps": "seq",
    "story_summaries": "through",
    "story_passages": "seq",
}
RUN_SUMMARY_CHARACTERS = 200
_FRAMING_TOKENS = 12


def write(tx: Tx, story_id: SessionId, *written: Note) -> int:
    """For use between turns. Returns the number of the last event."""
    transcript = log.load(tx, story_id)
    write_in(tx, transcript, *written)
    log.skip_if_blank(tx, transcript)
    return transcript.length


def write_in(tx: Tx, transcript: Transcript, *written: Note) -> None:
    story_id, seen = transcript.session_id, False
    for note in written:
        log.append(tx, transcript, notes.wrap(note))
        seen |= _apply(tx, story_id, transcript.length, tx.now, note)
        if isinstance(note, notes.Said | notes.Asked):
            ownership.withdraw_cancel(tx, story_id)
            tx.publish(StoryWoken(story_id))
    if seen:
        tx.publish(StoryRevised(story_id))


def amend(tx: Tx, story_id: SessionId, seq: int, note: Note) -> None:
    """For a note that a purge has rewritten. `state_projection.renew` must follow its steps."""
    row = _Rows(tx, story_id, seq, tx.now)
    match note:
        case notes.Configured(profile):
            row.run(
                "UPDATE stories SET profile = ?2 WHERE story_id = ?1 AND profile_revision = ?3",
                as_json(profile),
                note.revision,
            )
        case notes.Opened() | notes.Said() | notes.Edited():
            row.reword(note.text)
        case notes.Committed():
            row.reword(note.text, note.run_summary)
            state_projection.amend(tx, story_id, seq, note.steps)
        case notes.Stepped(step):
            state_projection.amend(tx, story_id, seq, [step])
        case notes.GaveUp(failure) if failure:
            sql = "UPDATE stories SET failure = json_set(failure, '$.detail', ?2)"
            row.run(f"{sql} WHERE story_id = ?1", failure.detail)
        case notes.Summarised():
            sql = "DELETE FROM story_summaries WHERE story_id = ?1 AND through = ?2 AND seq = ?3"
            row.run(sql, note.through, seq)
        case notes.Passage():
            sql = "DELETE FROM story_passages WHERE story_id = ?1 AND seq = ?2 AND name != ?3"
            row.run(sql, seq, note.name)


def name_passage(tx: Tx, story_id: SessionId, seq: int, name: str) -> None:
    """It has its old name too, until it is amended."""
    sql = "INSERT OR IGNORE INTO story_passages (story_id, name, seq) VALUES (?, ?, ?)"
    tx.run(sql, story_id, name, seq)


def remove(tx: Tx, story_id: SessionId) -> None:
    """It is no story any more. Its other rows are left to `erase_through` and `erase`."""
    tx.run("DELETE FROM stories WHERE story_id = ?", story_id)
    tx.publish(StoryRevised(story_id))


def erase_through(tx: Tx, story_id: SessionId, seq: int) -> None:
    """The events up to this one, with their rows."""
    for table, column in _BY_EVENT.items():
        tx.run(f"DELETE FROM {table} WHERE story_id = ? AND {column} <= ?", story_id, seq)
    log.erase_through(tx, story_id, seq)


def erase(tx: Tx, story_id: SessionId) -> None:
    """The log too."""
    _clear(tx, story_id)
    ownership.erase(tx, story_id)


def _clear(tx: Tx, story_id: SessionId) -> None:
    for table in TABLES:
        tx.run(f"DELETE FROM {table} WHERE story_id = ?", story_id)


def rebuild(tx: Tx, story_id: SessionId) -> None:
    _clear(tx, story_id)
    for logged in log.whole(tx, story_id):
        if note := notes.unwrap(logged.event):
            _apply(tx, story_id, logged.seq, logged.at, note)


def _apply(tx: Tx, story_id: SessionId, seq: int, at: float, note: Note) -> bool:
    """Returns whether a client can see the change."""
    row = _Rows(tx, story_id, seq, at)
    match note:
        case notes.Configured(profile):
            row.found()
            row.set(title=profile.title, card_id=profile.resources.card)
            row.set(profile=as_json(profile), profile_revision=note.revision)
            any_asset = [""] * (profile.execution_mode == "agent")
            row.name_assets([*bindings.named(profile.resources), *any_asset])
        case notes.Forked():
            row.set(forked_from=note.story_id, created_at=at, deleted=False, context_seq=None)
            row.settle(StoryStatus.IDLE)
            state_projection.refold(tx, story_id, seq)
        case notes.Shelved():
            row.set(deleted=note.deleted)
        case notes.Opened():
            row.hide(0)
            if note.text:
                row.add("assistant", notes.Committed(note.message_id, note.text))
        case notes.Said():
            row.add("user", notes.Committed(note.message_id, note.text))
            row.set(replacing=None)
            row.settle(StoryStatus.WRITING)
        case notes.Asked():
            row.set(replacing=note.replacing)
            row.settle(StoryStatus.WRITING)
        case notes.Committed():
            row.add("assistant", note, of_turn=True)
            row.settle(StoryStatus.IDLE)
            if note.steps:
                state_projection.take(tx, story_id, seq, note.steps, owned=True)
        case notes.GaveUp(failure):
            row.settle(StoryStatus.FAILED if failure else StoryStatus.STOPPED, failure)
            row.return_to_kept_context()
        case notes.Edited():
            row.edit(note)
        case notes.Retracted():
            row.hide(note.position)
            row.set(replacing=None)
            row.settle(StoryStatus.IDLE)
            state_projection.undo(tx, story_id, seq, note.position)
        case notes.Stepped(step):
            state_projection.take(
                tx, story_id, seq, [step], owned=type(step) in (StateUpdated, StateReset)
            )
        case _:
            row.remember(note)
            return False
    row.set(revision=seq, updated_at=at)
    return True


class _Rows:
    """One story's rows, as one event changes them."""

    def __init__(self, tx: Tx, story_id: SessionId, seq: int, at: float) -> None:
        self._tx, self._story_id, self._seq, self._at = tx, story_id, seq, at

    def found(self) -> None:
        self.run(
            "INSERT OR IGNORE INTO stories (story_id, created_at, updated_at) VALUES (?1, ?2, ?2)",
            self._at,
        )

    def set(self, **columns: Argument) -> None:
        assigned = ", ".join(f"{name} = ?{at}" for at, name in enumerate(columns, 2))
        self.run(f"UPDATE stories SET {assigned} WHERE story_id = ?1", *columns.values())

    def settle(self, status: StoryStatus, failure: Failure | None = None) -> None:
        self.set(status=status, failure=as_json(failure) if failure else None)

    def return_to_kept_context(self) -> None:
        self.run(
            """UPDATE stories SET context_seq = (
                   SELECT context_seq FROM story_messages WHERE story_id = ?1 AND since = replacing)
               WHERE story_id = ?1 AND replacing IS NOT NULL"""
        )

    def add(self, role: Speaker, message: notes.Committed, *, of_turn: bool = False) -> None:
        """An opening has no context. That of an imported reply is 0."""
        text = message.text
        self.run(
            """INSERT INTO story_messages
                   (story_id, since, until, hidden, position, message_id, role, tokens, created_at,
                    context_seq, wrote_assets, warnings, run_summary, text)
               SELECT ?1, ?2, NULL, 0, ?2, ?3, ?4, ?5, ?6, iif(?7, coalesce(context_seq, 0), NULL),
                      ?8, ?9, ?10, ?11 FROM stories WHERE story_id = ?1""",
            self._seq,
            message.message_id,
            role,
            _size(text),
            self._at,
            of_turn,
            message.wrote_assets,
            as_json(message.warnings),
            message.run_summary or clip(text, RUN_SUMMARY_CHARACTERS),
            text,
        )
        self._count(1)

    def edit(self, note: notes.Edited) -> None:
        ((since, position),) = self._tx.rows(
            """SELECT since, position FROM story_messages INDEXED BY story_messages_by_id
               WHERE story_id = ? AND message_id = ? AND until IS NULL""",
            self._story_id,
            note.message_id,
        )
        this = "story_id = ?1 AND since = ?2"
        self.run(f"UPDATE story_messages SET until = ?3 WHERE {this}", since, self._seq)
        self.run(
            f"""INSERT INTO story_messages
                    (story_id, since, until, hidden, position, message_id, role, tokens, created_at,
                     context_seq, wrote_assets, warnings, run_summary, text)
                SELECT ?1, ?3, NULL, 0, position, message_id, role, ?4, created_at, context_seq,
                       wrote_assets, warnings, ?5, ?6 FROM story_messages WHERE {this}""",
            since,
            self._seq,
            _size(note.text),
            clip(note.text, RUN_SUMMARY_CHARACTERS),
            note.text,
        )
        self._outdate_summaries(position)

    def reword(self, text: str, run_summary: str = "") -> None:
        self.run(
            """UPDATE story_messages SET tokens = ?3, run_summary = ?4, text = ?5
               WHERE story_id = ?1 AND since = ?2""",
            self._seq,
            _size(text),
            run_summary or clip(text, RUN_SUMMARY_CHARACTERS),
            text,
        )

    def hide(self, position: int) -> None:
        hidden = self.run(
            """UPDATE story_messages INDEXED BY standing_messages SET until = ?2, hidden = 1
               WHERE story_id = ?1 AND position >= ?3 AND until IS NULL""",
            self._seq,
            position,
        )
        self._count(-hidden)
        self._outdate_summaries(position)

    def remember(self, note: Note) -> None:
        match note:
            case notes.Assembled():
                self.set(context_seq=self._seq)
                books = {each.book_id for lore in (note.fired, note.missed) for each in lore}
                self.name_assets([*books, *{part.id for part in note.parts if part.id}])
            case notes.Passage():
                self.run(
                    "INSERT INTO story_passages (story_id, name, seq) VALUES (?1, ?2, ?3)",
                    note.name,
                    self._seq,
                )
            case notes.Summarised() if note.text:  # A purge leaves it empty.
                self.run(
                    """INSERT OR REPLACE INTO story_summaries (story_id, through, seq, text)
                       VALUES (?1, ?2, ?3, ?4)""",
                    note.through,
                    self._seq,
                    note.text,
                )

    def name_assets(self, asset_ids: list[str]) -> None:
        sql = """INSERT OR IGNORE INTO story_assets (story_id, asset_id, seq)
                 SELECT ?1, value, ?2 FROM json_each(?3)"""
        self.run(sql, self._seq, as_json(asset_ids))

    def _outdate_summaries(self, position: int) -> None:
        self.run("DELETE FROM story_summaries WHERE story_id = ?1 AND through >= ?2", position)

    def _count(self, more: int) -> None:
        self.run("UPDATE stories SET message_count = message_count + ?2 WHERE story_id = ?1", more)

    def run(self, sql: str, *arguments: Argument) -> int:
        return self._tx.run(sql, self._story_id, *arguments)


def _size(text: str) -> int:
    return tokens.of_text(text) + _FRAMING_TOKENS
