"""How an Orchestrator runs its Assignments."""

import re
from functools import partial
from typing import Annotated

import trio
from msgspec import Meta, Struct

from actors.agent.call import Call, Finally, Status
from actors.monitoring.records import ToolKind
from actors.toolbox.tool import Tool
from actors.toolbox.toolsets import Toolset
from harness.access import grants
from harness.access.records import MemoryAccess
from harness.assignments import directory, reports, requests
from harness.assignments.directory import AssignmentChanged, Filter
from harness.assignments.records import (
    Accepted,
    Activity,
    Assignment,
    Order,
    Report,
    ReportPage,
    ReportState,
    RequestMode,
    Scope,
)
from harness.attention import inbox
from harness.attention.records import Cause, Lane
from harness.audiences.records import Access
from harness.bots import registry as bots
from harness.errors import Refusal
from harness.ids import BotId, SessionId, SourceEventId
from harness.models import plans
from harness.models.records import Route
from harness.orchestration import harvest, turns
from harness.orchestration.items import Item, ItemWriter
from harness.providers import askers
from harness.quoting import clip
from harness.sessions import history
from harness.sessions.events import Gives, Outcome
from harness.signatures import Natural, about
from harness.store.transaction import Db, Tx
from harness.workspace import bounds

_LISTED_SUMMARY_CHARACTERS = 200
_PATH_OR_ID = re.compile("[/~]|grant_[0-9a-f]{12}")


class _Row(Struct, omit_defaults=True):
    assignment_id: SessionId
    purpose: str
    activity: Activity
    seconds_since_update: int
    continuity_key: str | None = None
    last_run: Outcome | None = None
    latest_report: Report | None = None
    open_ask: SourceEventId | None = None
    recent_events: list[str] | None = None


class _Listed(Struct, omit_defaults=True):
    assignments: list[_Row]
    cursor: str | None = None


class _Waited(Status):
    activity: Activity
    items: list[Item] | None = None


def create_assignment(
    tx: Tx,
    call: Call,
    *,
    purpose: str,
    instructions: Annotated[str, about("All that it must know.")],
    grant_id: Annotated[
        str | None, about("The path of the user's folder. Without it, it cannot reach their files.")
    ] = None,
    continuity_key: Annotated[
        str | None, about("Names a line of work. The same key goes on in the same Assignment.")
    ] = None,
    file_ids: Annotated[tuple[str, ...], about("Attachments for it.")] = (),
    read_channel: Annotated[bool, about("Let it read the Channel that asked for this.")] = False,
    memory: Annotated[MemoryAccess | None, about("Its access to your Memory.")] = None,
    model: Annotated[str | None, about("From list_assignment_models.")] = None,
    effort: Annotated[str | None, about("From list_assignment_models.")] = None,
    machine: Annotated[str | None, about("One of your other computers, to work there.")] = None,
    machine_folder: Annotated[
        str | None, about("One of its folders, or a Git URL to clone. By default an empty one.")
    ] = None,
) -> Accepted | Refusal:
    """Hand a task to a background worker, an Assignment. Its report will wake you."""
    cause = turns.cause(tx, call.audience)
    if grant_id and call.session.access.covers(Access.MEMBER):
        grant_id = _grant_meant(tx, call.session.bot_id, grant_id)
    if continuity_key and (holder := directory.with_key(tx, call.audience, continuity_key)):
        _note_asker(tx, holder, cause)
    chosen = (each or None for each in (model, effort, machine, machine_folder))
    terms = requests.Terms(continuity_key or None, grant_id or None, memory, *chosen)
    created = requests.create(tx, call.session, cause, purpose, instructions, terms, file_ids)
    if read_channel and isinstance(created, Accepted):
        requests.let_read(tx, created.assignment_id)
    return created


def _grant_meant(db: Db, bot_id: BotId, given: str) -> str:
    """A path inside a granted folder stands for its Grant. Mere words mean the only one."""
    held = grants.usable(db, bot_id)
    if holding := [each for each in held if bounds.holds(each.path, given)]:
        return max(holding, key=lambda each: len(each.path)).grant_id
    if held and all(each.grant_id != given for each in grants.active(db, bot_id)):
        if len(held) == 1 and not _PATH_OR_ID.match(given):
            return held[0].grant_id
        paths = " or ".join(each.path for each in held)
        raise Refusal(
            "not-found",
            f"That folder is not granted. Call again with the grant_id {paths}, or none.",
        )
    return given


async def list_assignments(
    call: Call,
    *,
    scope: Annotated[
        Scope, about("current: running, asking or with unhandled news. all: history too.")
    ] = Scope.CURRENT,
    activity: Annotated[Activity | None, about("Only those that are so now.")] = None,
    report_state: ReportState | None = None,
    search: Annotated[str | None, about("In the purpose or continuity key.")] = None,
    order: Order = Order.NEWEST,
    limit: Annotated[int, Meta(ge=1, le=50)] = 10,
    cursor: Annotated[str | None, about("From the last page, for the next.")] = None,
) -> _Listed:
    """List your Assignments by last change."""
    wanted = Filter(
        bot_id=call.session.bot_id,
        audience_id=call.session.audience_id,
        scope=scope,
        activity=activity,
        report_state=report_state,
        search=search,
        order=order,
    )
    page = await call.database.query(lambda db: directory.page(db, wanted, limit, cursor))
    rows = [_row(call.now(), each, _LISTED_SUMMARY_CHARACTERS) for each in page.assignments]
    return _Listed(rows, page.cursor)


def inspect_assignment(
    tx: Tx,
    call: Call,
    *,
    assignment_id: str,
    report_offset: Annotated[
        Natural | None, about("Read a long report from this character on, instead.")
    ] = None,
    report_id: Annotated[Natural | None, about("Which report; by default the latest.")] = None,
) -> _Row | ReportPage:
    """See an Assignment's state, latest report and last few steps. open_ask is the id of a report
    that awaits your answer."""
    assignment = directory.get(tx, assignment_id, call.audience)
    if report_offset is not None or report_id is not None:
        return reports.read(tx, assignment, report_id, report_offset or 0)
    row = _row(tx.now, assignment, reports.INLINE_BYTES)
    row.recent_events = history.recent(tx, assignment.assignment_id)
    return row


def send_assignment_request(
    tx: Tx,
    call: Call,
    *,
    assignment_id: str,
    text: str,
    mode: Annotated[
        RequestMode,
        about(
            "next-step: as soon as it can. next-turn: after its current work. Both resume an idle "
            "one. context-update: adds context and wakes nothing."
        ),
    ] = RequestMode.NEXT_STEP,
    answer_to: Annotated[Natural | None, about("The id of the report that you answer.")] = None,
    file_ids: tuple[str, ...] = (),
) -> Accepted | Refusal:
    """Give an Assignment an answer, a correction, a question or more work."""
    assignment = directory.get(tx, assignment_id, call.audience)
    _note_asker(tx, assignment, cause := turns.cause(tx, call.audience))
    return requests.send(tx, assignment, cause, mode, text, answer_to, file_ids)


def _note_asker(tx: Tx, assignment: Assignment, cause: Cause) -> None:
    """Its next report goes back to this turn, but may hold work that was for somebody else."""
    earlier = directory.cause(tx, assignment.assignment_id).root_id
    if askers.of_message(tx, earlier) != askers.of_message(tx, cause.root_id):
        askers.share(tx, assignment.bot_id, cause.root_id)


async def wait_for_assignment(
    call: Call, *, assignment_id: str, timeout_seconds: Annotated[int, Meta(ge=1, le=120)] = 30
) -> Finally:
    """Wait briefly for an Assignment's report. If the status is pending, the report will reach
    your Inbox later. Usually it is better to end your turn."""
    audience, peek = call.audience, call.database.peek
    subject = peek(lambda db: directory.get(db, assignment_id, audience)).assignment_id

    def over(db: Db) -> bool:
        return inbox.is_steering(db, audience) or _status(db, call, subject) != "pending"

    with (
        call.facts.listen(AssignmentChanged, call.steering.fire, subject),
        trio.move_on_after(timeout_seconds),
    ):
        await call.steering.until(partial(peek, over))
    return Finally(partial(_collect, call, subject))


def stop_assignment(tx: Tx, call: Call, *, assignment_id: str) -> Accepted:
    """Stop an Assignment for good. Its history is kept."""
    return requests.stop(tx, directory.get(tx, assignment_id, call.audience), news=False)


def list_assignment_models(tx: Tx, call: Call) -> tuple[Route, ...]:
    """List the models and efforts that Assignments may use, the default first."""
    return plans.allowed(bots.plan(tx, bots.get(tx, call.session.bot_id)))


def _status(db: Db, call: Call, subject: SessionId) -> str:
    news = inbox.pending_about(db, call.audience, subject)
    if any(admission.lane is not Lane.RIDE for admission in news):
        return "reported"
    at_work = directory.get(db, subject).activity in (Activity.RUNNING, Activity.STOPPING)
    return "pending" if at_work else "not-running"


def _collect(call: Call, subject: SessionId, tx: Tx) -> _Waited:
    """What the result carries counts as observed, so it does not wake the bot a second time."""
    audience, status = call.audience, _status(tx, call, subject)
    news = inbox.pending_about(tx, audience, subject)
    items = harvest.take(tx, ItemWriter(tx, audience, tx.now), call.session, call.turn, news)
    call.carry(news)
    return _Waited(status, directory.get(tx, subject).activity, items or None)


def _row(now: float, assignment: Assignment, summary_characters: int) -> _Row:
    if report := assignment.latest_report:
        summary = clip(report.summary, summary_characters)
        report = Report(report.report_id, report.state, summary, report.full_characters)
    return _Row(
        assignment.assignment_id,
        assignment.purpose,
        assignment.activity,
        seconds_since_update=round(now - assignment.updated_at),
        continuity_key=assignment.continuity_key,
        last_run=assignment.last_run,
        latest_report=report,
        open_ask=assignment.open_ask,
    )


_RARE = ("continuity_key", "read_channel", "memory", "model", "effort")
_for_all = partial(Tool, open_to=Access.GUEST)

TOOLS = [
    _for_all(
        create_assignment,
        rare={
            **dict.fromkeys(_RARE, Toolset.ASSIGNMENTS),
            **dict.fromkeys(("machine", "machine_folder"), Toolset.MACHINES),
            "file_ids": Toolset.ATTACHMENTS,
        },
        shown_to={
            **dict.fromkeys(("grant_id", "model", "effort"), Access.MEMBER),
            "read_channel": Access.HOME,
        },
        gives=Gives.PROMISE,
    ),
    *(
        tool.in_toolset(Toolset.ASSIGNMENTS)
        for tool in (
            _for_all(list_assignments, kind=ToolKind.READ),
            _for_all(inspect_assignment),
            _for_all(send_assignment_request, gives=Gives.PROMISE),
            _for_all(wait_for_assignment, kind=ToolKind.WAIT),
            _for_all(stop_assignment),
            Tool(list_assignment_models, open_to=Access.MEMBER),
        )
    ),
]
