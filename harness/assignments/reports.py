"""Assignment Reports: Source Events in an Assignment's own words."""

from collections.abc import Sequence

from msgspec import Struct, json

from harness.assignments import directory
from harness.assignments.records import Assignment, ReportPage, ReportState
from harness.attention.records import Admission, SourceClass
from harness.errors import Refusal, require_text
from harness.ids import SessionId, SourceEventId
from harness.messaging import channels, sources
from harness.messaging.records import HOST, Author
from harness.quoting import clip_bytes
from harness.store.transaction import Db, Tx, as_json

MAX_REPORT_CHARACTERS = 1024 * 1024
INLINE_BYTES = 2048
# Each page that an Orchestrator reads costs it a model call.
PAGE_CHARACTERS = 8000

_ASKING = (ReportState.BLOCKED, ReportState.WAITING_HUMAN)


class AboutReport(Struct, frozen=True, omit_defaults=True):
    """The `about` of a report's Source Event."""

    assignment_id: SessionId
    purpose: str
    state: ReportState
    expects_reply: bool = False
    full_characters: int | None = None


def submit(
    tx: Tx, assignment_id: SessionId, turn: int, state: ReportState, text: str, expects_reply: bool
) -> SourceEventId:
    """Plain progress wakes nobody, unless it is the answer to a request."""
    require_text(MAX_REPORT_CHARACTERS, text, "The summary")
    assignment = directory.get(tx, assignment_id)
    asks = expects_reply or state in _ASKING
    routine = state is ReportState.PROGRESS and not asks
    awaited = tx.value(
        "SELECT reply_awaited FROM assignments WHERE assignment_id = ?", assignment_id
    )
    about = AboutReport(assignment_id, assignment.purpose, state, asks, spilled_length(text))
    report_id = record(tx, assignment, about, text, turn, state, news=awaited or not routine)
    directory.update(
        tx,
        assignment,
        latest_report=report_id,
        open_ask=report_id if asks else assignment.open_ask if routine else None,
        reply_awaited=False,
    )
    return report_id


def is_for_the_human(db: Db, admission: Admission) -> bool:
    """Whether it is a report that asks what only the Human can answer."""
    if (
        admission.source_class is not SourceClass.ASSIGNMENT_REPORT
        or not admission.audience.is_home
    ):
        return False
    about = sources.get(db, admission.source_event_id).about
    return json.decode(about, type=AboutReport).state is ReportState.WAITING_HUMAN


def spilled_length(text: str) -> int | None:
    """The length of a text that is too long to go into an Inbox whole."""
    return len(text) if len(text.encode()) > INLINE_BYTES else None


def record(
    tx: Tx,
    assignment: Assignment,
    about: Struct,
    text: str,
    turn: int,
    state: ReportState | None,
    *,
    news: bool,
) -> SourceEventId:
    """With no `state`, these are last words that the Host passes on in a Lifecycle Notice."""
    length = spilled_length(text)
    start = clip_bytes(text, INLINE_BYTES)
    author = channels.as_author(assignment.bot_id) if state else HOST
    report_id = tell(tx, assignment, about, start, author=author, news=news)
    tx.insert(
        "reports",
        report_id=report_id,
        assignment_id=assignment.assignment_id,
        turn=turn,
        state=state,
        full_characters=length,
        spilled=text if length else None,
    )
    return report_id


def tell(
    tx: Tx, assignment: Assignment, about: Struct, text: str, *, author: Author = HOST, news: bool
) -> SourceEventId:
    """Into the Inbox of its audience, whichever Session is its Orchestrator by then."""
    cause = directory.cause(tx, assignment.assignment_id)
    return sources.tell(
        tx,
        assignment.bot_id,
        SourceClass.ASSIGNMENT_LIFECYCLE if author == HOST else SourceClass.ASSIGNMENT_REPORT,
        sources.own_work(cause),
        cause.channel_id,
        about,
        text,
        author=author,
        news=news,
        subject=assignment.assignment_id,
    )


def drop_spilled(tx: Tx, report_ids: Sequence[SourceEventId]) -> None:
    tx.run(
        """UPDATE reports SET spilled = NULL, full_characters = NULL
           WHERE report_id IN (SELECT value FROM json_each(?))""",
        as_json(report_ids),
    )


def closing(
    db: Db, assignment_id: SessionId, turn: int
) -> tuple[SourceEventId, ReportState] | None:
    """The report that ended a turn, if one did."""
    for report_id, state in db.rows(
        """SELECT report_id, state FROM reports
           WHERE assignment_id = ? AND turn = ? AND state != 'progress'
           ORDER BY report_id DESC LIMIT 1""",
        assignment_id,
        turn,
    ):
        return report_id, ReportState(state)
    return None


def has_asked(db: Db, assignment: Assignment, turn: int) -> bool:
    """Whether a question from that turn is still open."""
    sql = "SELECT 1 FROM reports WHERE report_id = ? AND turn = ?"
    return bool(db.value(sql, assignment.open_ask, turn))


def full_text(db: Db, assignment: Assignment, report_id: int | None) -> tuple[SourceEventId, str]:
    """One of an Assignment's reports; by default the last thing that it said."""
    for found, spilled in db.rows(
        """SELECT report_id, spilled FROM reports
           WHERE assignment_id = ? AND report_id = coalesce(?, report_id)
           ORDER BY turn DESC, report_id DESC LIMIT 1""",
        assignment.assignment_id,
        report_id,
    ):
        return found, spilled or sources.get(db, found).text
    raise Refusal("not-found", "This Assignment has made no such report.")


def read(db: Db, assignment: Assignment, report_id: int | None, offset: int) -> ReportPage:
    found, text = full_text(db, assignment, report_id)
    end = offset + PAGE_CHARACTERS
    return ReportPage(found, text[offset:end], end if end < len(text) else None)
