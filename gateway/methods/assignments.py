from pathlib import Path
from typing import Annotated

from gateway.protocol import AssignmentDetail
from gateway.rpc.peer import Peer
from gateway.rpc.registry import BotRef, Cursor, Limit, Methods
from harness.access import reach
from harness.assignments import directory, reports, requests
from harness.assignments.directory import Filter
from harness.assignments.records import (
    Accepted,
    Activity,
    Assignment,
    AssignmentPage,
    Order,
    ReportState,
    Scope,
    WorkFolders,
)
from harness.audiences.records import Audience
from harness.bots import registry as bots
from harness.signatures import about
from harness.store.transaction import Db, Tx

methods = Methods()

AssignmentRef = Annotated[str, about("Its id; with `bot_id`, also its Continuity Key.")]
_Search = Annotated[str | None, about("In the purpose or the Continuity Key.")]


@methods.add("assignment.list")
def assignment_list(
    db: Db,
    *,
    bot_id: BotRef | None = None,
    scope: Scope = Scope.ALL,
    activity: Activity | None = None,
    report_state: ReportState | None = None,
    search: _Search = None,
    folder: Annotated[str | None, about("A `path` from `assignment.folders`.")] = None,
    order: Order = Order.NEWEST,
    limit: Limit = 50,
    cursor: Cursor = None,
) -> AssignmentPage:
    """The Assignment Directory, by last change."""
    wanted = Filter(
        bot_id=bots.get(db, bot_id).bot_id if bot_id else None,
        scope=scope,
        activity=activity,
        report_state=report_state,
        search=search,
        folder=folder,
        order=order,
    )
    return directory.page(db, wanted, limit, cursor)


@methods.add("assignment.folders")
def assignment_folders(
    db: Db, *, bot_id: BotRef, scope: Scope = Scope.ALL, search: _Search = None
) -> WorkFolders:
    """The folders in which a bot's Assignments work, with how many each has."""
    wanted = Filter(bot_id=bots.get(db, bot_id).bot_id, scope=scope, search=search)
    return WorkFolders(directory.folders(db, wanted))


@methods.add("assignment.inspect")
async def assignment_inspect(
    peer: Peer, *, assignment_id: AssignmentRef, bot_id: BotRef | None = None
) -> AssignmentDetail:
    """One Assignment, with the whole of its latest report. Its steps are in `session.log`."""

    def inspect(db: Db) -> AssignmentDetail:
        assignment = _resolve(db, assignment_id, bot_id)
        report = assignment.latest_report
        home = peer.runtime.home
        folder = reach.folder(db, home, assignment.audience, assignment.assignment_id)
        return AssignmentDetail(
            assignment,
            folder=folder,
            is_own_folder=Path(folder).is_relative_to(home.real_root),
            full_report=reports.full_text(db, assignment, report.report_id)[1] if report else None,
        )

    return await peer.runtime.database.query(inspect)


@methods.add("assignment.stop")
def assignment_stop(
    tx: Tx, *, assignment_id: AssignmentRef, bot_id: BotRef | None = None
) -> Accepted:
    """Stop an Assignment for good. Its bot is told, and its history is kept."""
    return requests.stop(tx, _resolve(tx, assignment_id, bot_id), news=True)


def _resolve(db: Db, assignment: str, bot: str | None) -> Assignment:
    """By its id, it may be any audience's. A Continuity Key is one of `home`."""
    owner = Audience(bots.get(db, bot).bot_id) if bot else None
    found = directory.find(db, assignment)
    if found and owner and found.bot_id == owner.bot_id:
        return found
    return directory.get(db, assignment, owner)
