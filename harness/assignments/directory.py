"""The Assignment Directory: what the Host knows of each Assignment, and what each last said."""

from collections.abc import Sequence
from typing import Any

import msgspec
from msgspec import Struct

from harness import cursors
from harness.access import grants
from harness.assignments.records import (
    Activity,
    Assignment,
    AssignmentPage,
    Order,
    ReportState,
    Scope,
    WorkFolder,
)
from harness.attention import inbox
from harness.attention.records import Cause
from harness.audiences.records import HOME, Audience
from harness.errors import Refusal
from harness.ids import AudienceId, BotId, ChannelId, SessionId, SourceEventId
from harness.messaging import sources
from harness.quoting import clip
from harness.store.transaction import Argument, Db, Fact, Tx, as_json

ACTIVE = "activity IN ('running', 'stopping')"

_OWN = "bot_id = ? AND audience_id = ?"
_SELECT = """
    SELECT a.assignment_id, bot_id, audience_id, purpose, activity, channel_id, created_at,
           updated_at, continuity_key, last_run, open_ask, report_id, state, full_characters
    FROM assignments AS a LEFT JOIN reports ON report_id = latest_report
"""


class AssignmentChanged(Fact, frozen=True):
    assignment_id: SessionId
    bot_id: BotId


class AsksChanged(Fact, frozen=True):
    bot_id: BotId


class Filter(Struct, frozen=True, kw_only=True):
    bot_id: BotId | None
    audience_id: AudienceId | None = None
    scope: Scope = Scope.CURRENT
    activity: Activity | None = None
    report_state: ReportState | None = None
    search: str | None = None  # Found in the purpose or the Continuity Key.
    folder: str | None = None  # The path of a `WorkFolder`.
    order: Order = Order.NEWEST


def get(db: Db, assignment_id: str, owner: Audience | None = None) -> Assignment:
    """With `owner`, no other's Assignments exist, and a Continuity Key works as an id."""
    if (found := find(db, assignment_id)) and owner in (None, found.audience):
        return found
    if owner and (found := with_key(db, owner, assignment_id)):
        return found
    raise Refusal(
        "not-found",
        f"There is no Assignment {clip(assignment_id, 80)!r}. List them to find its id.",
    )


def find(db: Db, assignment_id: str) -> Assignment | None:
    return next(iter(_select(db, "a.assignment_id = ?", assignment_id)), None)


def with_key(db: Db, owner: Audience, continuity_key: str) -> Assignment | None:
    found = _select(db, f"{_OWN} AND continuity_key = ?", *owner, continuity_key)
    return found[0] if found else None


def has_any(db: Db, owner: Audience) -> bool:
    return bool(db.value(f"SELECT 1 FROM assignments WHERE {_OWN} LIMIT 1", *owner))


def unstopped(db: Db, owner: Audience) -> list[Assignment]:
    return _select(db, f"{_OWN} AND activity IN ('running', 'idle')", *owner)


def active_for_visitors(db: Db) -> list[SessionId]:
    return db.column(
        f"""SELECT assignment_id FROM assignments INDEXED BY active_assignments
            WHERE {ACTIVE} AND audience_id != 'home'"""
    )


def active(db: Db, bot_id: BotId | None = None) -> list[SessionId]:
    """Those that hold a slot."""
    return db.column(
        f"""SELECT assignment_id FROM assignments INDEXED BY active_assignments
            WHERE {ACTIVE} AND bot_id = coalesce(?, bot_id)""",
        bot_id,
    )


def active_on(db: Db, machine_id: str | None) -> list[SessionId]:
    """Those of one Machine, or with None those of the host."""
    return db.column(
        f"""SELECT assignment_id FROM assignments INDEXED BY active_assignments
            LEFT JOIN assignment_access ON session_id = assignment_id
            WHERE {ACTIVE} AND machine_id IS ?""",
        machine_id,
    )


def ids(db: Db, bot_id: BotId) -> list[SessionId]:
    return db.column("SELECT assignment_id FROM assignments WHERE bot_id = ?", bot_id)


def count(db: Db, bot_id: BotId) -> int:
    found: int = db.value("SELECT count(*) FROM assignments WHERE bot_id = ?", bot_id)
    return found


def open_asks(db: Db, bot_id: BotId | None) -> list[SourceEventId]:
    """Those that the Human can answer. Any other's are for its own conversation."""
    sql = """SELECT open_ask FROM assignments WHERE open_ask IS NOT NULL
             AND +audience_id = 'home' AND bot_id = coalesce(?, bot_id)"""
    return db.column(sql, bot_id)


def asking(db: Db, asks: Sequence[SourceEventId]) -> list[Assignment]:
    return _select(db, "open_ask IN (SELECT value FROM json_each(?))", as_json(asks))


def withdraw_asks(tx: Tx, bot_id: BotId) -> None:
    for assignment in _select(tx, "open_ask IS NOT NULL AND bot_id = ?", bot_id):
        update(tx, assignment, open_ask=None)


def completed(
    db: Db, after: int, before: int, bot_id: BotId | None, channel_id: ChannelId | None, limit: int
) -> list[Assignment]:
    """Those whose latest report says so and has an id between these two, newest first."""
    # The inner query passes over other bots and Channels without leaving its index.
    return _select(
        db,
        """latest_report IN (
               SELECT latest_report FROM assignments CROSS JOIN reports ON report_id = latest_report
               WHERE latest_report > ? AND latest_report < ? AND state = 'completed'
               AND bot_id = coalesce(?, bot_id) AND channel_id = coalesce(?, channel_id)
               ORDER BY latest_report DESC LIMIT ?)
           ORDER BY latest_report DESC""",
        after,
        before,
        bot_id,
        channel_id,
        limit,
    )


def requested_at(db: Db, assignment_id: SessionId) -> float:
    at: float = db.value(
        "SELECT requested_at FROM assignments WHERE assignment_id = ?", assignment_id
    )
    return at


def readable_channel(db: Db, assignment_id: SessionId) -> ChannelId | None:
    channel_id: ChannelId | None = db.value(
        "SELECT may_read FROM assignments WHERE assignment_id = ?", assignment_id
    )
    return channel_id


def any_active_for(db: Db, bot_id: BotId, root_id: SourceEventId) -> bool:
    return bool(
        db.value(
            f"""SELECT 1 FROM assignments INDEXED BY active_assignments
                WHERE {ACTIVE} AND bot_id = ? AND root_id = ?""",
            bot_id,
            root_id,
        )
    )


def cause(db: Db, assignment_id: SessionId) -> Cause:
    (row,) = db.rows(
        "SELECT channel_id, root_id, hop, audience_id FROM assignments WHERE assignment_id = ?",
        assignment_id,
    )
    return Cause(*row)


def page(db: Db, wanted: Filter, limit: int, cursor: str | None) -> AssignmentPage:
    """Ordered by last change, with the id breaking ties."""
    query = cursors.digest(wanted)
    direction, beyond = ("DESC", "<") if wanted.order is Order.NEWEST else ("ASC", ">")
    conditions, arguments = _conditions(db, wanted)
    if cursor:
        conditions.append(f"(updated_at, a.assignment_id) {beyond} (?, ?)")
        arguments += cursors.decode(cursor, query, tuple[float, str])
    order = f"ORDER BY updated_at {direction}, a.assignment_id {direction} LIMIT {limit + 1:d}"
    found = []
    for place, more in _places(db, wanted.folder):
        found += _select(db, f"{' AND '.join([*conditions, place])} {order}", *arguments, *more)
    found.sort(key=_position, reverse=wanted.order is Order.NEWEST)
    return AssignmentPage(*cursors.cut(found, limit, query, _position))


def _places(db: Db, folder: str | None) -> list[tuple[str, Sequence[Argument]]]:
    """Conditions that an index has in order. A folder gets a new Grant each time it is granted."""
    if folder is None:
        return [("true", ())]
    if not folder.startswith("/"):
        return [("place = ?", [folder])]
    return [("bot_id = ? AND place = ?", each) for each in grants.ever_at(db, folder)]


def _position(assignment: Assignment) -> tuple[float, str]:
    return assignment.updated_at, assignment.assignment_id


def folders(db: Db, wanted: Filter) -> list[WorkFolder]:
    """Where these Assignments work, the last changed first. `wanted.folder` does not count."""
    conditions, arguments = _conditions(db, wanted)
    return db.all(
        WorkFolder,
        f"""SELECT coalesce(path, place) AS path, sum(found) AS assignments FROM (
                SELECT place, count(*) AS found, max(updated_at) AS last FROM assignments AS a
                WHERE {" AND ".join(conditions)} GROUP BY place) AS by_place
            LEFT JOIN workspace_grants ON grant_id = place GROUP BY 1 ORDER BY max(last) DESC""",
        *arguments,
    )


def update(tx: Tx, assignment: Assignment, **columns: Argument) -> None:
    changes = "".join(f"{name} = ?, " for name in columns)
    tx.run(
        f"UPDATE assignments SET {changes} updated_at = ? WHERE assignment_id = ?",
        *columns.values(),
        tx.now,
        assignment.assignment_id,
    )
    tx.publish(AssignmentChanged(assignment.assignment_id, assignment.bot_id))
    reports_on = assignment.open_ask and "latest_report" in columns
    if reports_on or columns.get("open_ask", assignment.open_ask) != assignment.open_ask:
        tx.publish(AsksChanged(assignment.bot_id))


def _conditions(db: Db, wanted: Filter) -> tuple[list[str], list[Argument]]:
    conditions: list[str] = []
    arguments: list[Argument] = []
    # Where the scope is a short list of ids, `+` keeps SQLite from walking all of the bot's rows.
    owner = "+bot_id = ?" if wanted.scope is Scope.CURRENT else "bot_id = ?"
    for condition, argument in [
        (owner, wanted.bot_id),
        ("audience_id = ?", wanted.audience_id),
        ("activity = ?", wanted.activity),
        ("state = ?", wanted.report_state),
        ("instr(lower(concat_ws(' ', purpose, continuity_key)), lower(?))", wanted.search),
    ]:
        if argument is not None:
            conditions.append(condition)
            arguments.append(argument)
    if wanted.activity in (Activity.RUNNING, Activity.STOPPING):
        # These few never fill a page, so a walk by time would read every Assignment.
        conditions.append(
            f"a.assignment_id IN (SELECT assignment_id FROM assignments WHERE {ACTIVE})"
        )
    if wanted.scope is Scope.CURRENT:
        conditions.append(
            f"""a.assignment_id IN (
                    SELECT assignment_id FROM assignments WHERE {ACTIVE}
                    UNION ALL SELECT assignment_id FROM assignments WHERE open_ask IS NOT NULL
                    UNION ALL SELECT value FROM json_each(?))"""
        )
        whose = wanted.bot_id and Audience(wanted.bot_id, wanted.audience_id or HOME)
        arguments.append(as_json(inbox.live_subjects(db, whose) if whose else []))
    return conditions, arguments


def _select(db: Db, where: str, *arguments: Argument) -> list[Assignment]:
    rows = db.all(dict[str, Any], f"{_SELECT} WHERE {where}", *arguments)
    for row in rows:
        if row["report_id"] is not None:
            row["latest_report"] = {**row, "summary": sources.get(db, row["report_id"]).text}
    return msgspec.convert(rows, list[Assignment])
