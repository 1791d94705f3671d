"""What an Orchestrator asks of Assignments. A request and its delivery commit together."""

from collections.abc import Sequence

from msgspec import Struct, structs

from harness.access import grants, reach
from harness.access.records import MemoryAccess
from harness.assignments import capacity, directory, prompt, runs
from harness.assignments.records import Accepted, Activity, Assignment, RequestMode
from harness.attachments import catalog
from harness.attachments.records import TOOLSET, Attachment
from harness.attention.records import Cause
from harness.audiences.records import Access
from harness.bots import registry as bots
from harness.errors import Refusal, require, require_text
from harness.ids import SessionId
from harness.machines import registry as machines
from harness.messaging import attached, channels
from harness.messaging.records import MAX_MESSAGE_CHARACTERS
from harness.models import plans
from harness.models.records import Route
from harness.sessions import inputs, ownership
from harness.sessions.events import Input, InputCause, Outcome
from harness.sessions.inputs import InputMode
from harness.sessions.records import Role, Session
from harness.store.transaction import Db, Fact, Tx

MAX_PURPOSE_CHARACTERS = 500
MAX_KEY_CHARACTERS = 100
READING = "reading"  # The toolset of an Assignment that may read a Channel.

_MODES = {
    RequestMode.CONTEXT_UPDATE: (
        InputMode.INJECT,
        "Context from your Orchestrator. It needs no report.",
    ),
    RequestMode.NEXT_STEP: (InputMode.STEER, "A task from your Orchestrator."),
    RequestMode.NEXT_TURN: (InputMode.FOLLOWUP, "A task from your Orchestrator."),
}


class AssignmentWoken(Fact, frozen=True):
    """An Assignment holds a slot and has something to act on."""

    assignment_id: SessionId


class _Request(Struct, frozen=True, kw_only=True):
    purpose: str | None = None
    answer_to: int | None = None
    instructions: str
    attachments: tuple[Attachment, ...] = ()


class Terms(Struct, frozen=True):
    """What an Orchestrator may choose for a new Assignment."""

    key: str | None = None
    grant_id: str | None = None
    memory: MemoryAccess | None = None
    model: str | None = None
    effort: str | None = None
    machine: str | None = None
    machine_folder: str | None = None


def create(
    tx: Tx,
    orchestrator: Session,
    cause: Cause,
    purpose: str,
    instructions: str,
    terms: Terms,
    file_ids: Sequence[str] = (),
) -> Accepted | Refusal:
    """Start an Assignment, or give the one that holds its Continuity Key another turn."""
    require_text(MAX_PURPOSE_CHARACTERS, purpose, "The purpose")
    require_text(MAX_MESSAGE_CHARACTERS, instructions, "The instruction text")
    bot_id, audience = orchestrator.bot_id, orchestrator.audience
    if orchestrator.access is Access.GUEST and (terms.grant_id or terms.model or terms.effort):
        raise Refusal("forbidden", "Call again with only the purpose and the instructions.")
    files = attached.get_all(tx, channels.as_reader(audience), file_ids)
    request = _Request(purpose=purpose, instructions=instructions, attachments=files)
    bot, key = bots.get(tx, bot_id), terms.key
    grant_id = (
        grants.require_usable(tx, terms.grant_id, bot_id).grant_id if terms.grant_id else None
    )
    machine_id, machine_folder = _placed(tx, orchestrator, terms)
    route = plans.choose(bots.plan(tx, bot), terms.model, terms.effort)
    if key is not None:
        require_text(MAX_KEY_CHARACTERS, key, "The continuity key")
        if holder := directory.with_key(tx, audience, key):
            meant = {"grant_id": grant_id, "machine": machine_id, "machine_folder": machine_folder}
            _check_reuse(tx, holder, structs.replace(terms, **meant))
            refusal = _deliver(tx, holder, cause, RequestMode.NEXT_TURN, request)
            return refusal or Accepted(holder.assignment_id, Activity.RUNNING, reused=True)
    if refusal := capacity.refusal(tx, bot_id, cause, machine_id):
        return refusal
    assignment_id = ownership.create(tx, audience, Role.ASSIGNMENT, route).session_id
    memory = terms.memory or MemoryAccess.NONE
    full_access = bot.full_access and audience.is_home and not machine_id
    access = reach.AssignmentAccess(grant_id, memory, full_access, machine_id, machine_folder)
    reach.fix(tx, assignment_id, access)
    if machine_id:
        ownership.load_toolset(tx, assignment_id, machines.TOPIC)
    if memory is MemoryAccess.WRITE and audience.is_home:
        ownership.load_toolset(tx, assignment_id, "memory")
    on_machine = machine_id and f"{machines.get(tx, machine_id).name}:{machine_folder or ''}"
    tx.run(
        """INSERT INTO assignments (assignment_id, bot_id, audience_id, purpose, continuity_key,
               activity, channel_id, root_id, hop, created_at, updated_at, route_chosen, place)
           VALUES (?, ?, ?, ?, ?, 'idle', ?, ?, ?, ?, ?, ?, ?)""",
        assignment_id,
        *audience,
        purpose,
        key,
        cause.channel_id,
        cause.root_id,
        cause.hop,
        tx.now,
        tx.now,
        bool(terms.model or terms.effort),
        grant_id or on_machine or "",
    )
    _deliver(tx, directory.get(tx, assignment_id), cause, RequestMode.NEXT_TURN, request)
    return Accepted(assignment_id, Activity.RUNNING)


def send(
    tx: Tx,
    assignment: Assignment,
    cause: Cause,
    mode: RequestMode,
    text: str,
    answer_to: int | None,
    file_ids: Sequence[str] = (),
) -> Accepted | Refusal:
    require_text(MAX_MESSAGE_CHARACTERS, text, "The request")
    if answer_to is not None:
        _check_answer(assignment, mode, answer_to)
    files = attached.get_all(tx, channels.as_reader(assignment.audience), file_ids)
    request = _Request(answer_to=answer_to, instructions=text, attachments=files)
    if refusal := _deliver(tx, assignment, cause, mode, request):
        return refusal
    if answer_to is not None:
        directory.update(tx, assignment, open_ask=None)
    return Accepted(assignment.assignment_id, directory.get(tx, assignment.assignment_id).activity)


def let_read(tx: Tx, assignment_id: SessionId) -> None:
    """Let an Assignment read the Channel that caused it, for as long as its bot may."""
    assignment = directory.get(tx, assignment_id)
    if not assignment.audience.is_home:
        raise Refusal("forbidden", "Call again without read_channel, and quote what it needs.")
    directory.update(tx, assignment, may_read=assignment.channel_id)
    ownership.load_toolset(tx, assignment_id, READING)
    ownership.load_toolset(tx, assignment_id, TOOLSET)


def stop(tx: Tx, assignment: Assignment, *, news: bool) -> Accepted:
    """The stop fence: from this commit on, the Assignment takes no request and makes no report.

    It keeps its slot until its turn has really ended. Stopping twice is harmless. `news` says
    whether stopping an idle one wakes its bot.
    """
    assignment_id = assignment.assignment_id
    if assignment.activity in (Activity.RUNNING, Activity.IDLE):
        inputs.take(tx, assignment_id, new_turn=True)
        ownership.retire(tx, assignment_id)
        directory.update(
            tx, assignment, activity=Activity.STOPPING, continuity_key=None, open_ask=None
        )
    if assignment.activity is Activity.RUNNING:
        tx.publish(AssignmentWoken(assignment_id))
    elif assignment.activity is Activity.IDLE:
        runs.confirm_stop(tx, assignment, news=news)
    return Accepted(assignment_id, directory.get(tx, assignment_id).activity)


def close(tx: Tx, assignment: Assignment) -> None:
    """For one whose access has ended. If its work is over, it keeps the outcome that it had."""
    if not assignment.is_over:
        stop(tx, assignment, news=False)
        return
    ownership.retire(tx, assignment.assignment_id)
    sql = "UPDATE assignments SET continuity_key = NULL WHERE assignment_id = ?"
    tx.run(sql, assignment.assignment_id)
    tx.publish(directory.AssignmentChanged(assignment.assignment_id, assignment.bot_id))


def _placed(db: Db, orchestrator: Session, terms: Terms) -> tuple[str | None, str | None]:
    """The id of its Machine and its folder there, if it has them."""
    if not (terms.machine or terms.machine_folder):
        return None, None
    if not orchestrator.audience.is_home:
        raise Refusal("forbidden", "Call again without machine and machine_folder.")
    require(terms.machine, "Call again with the machine that this folder is for.")
    require(
        not terms.grant_id,
        "The user's folders are not on a Machine. Call again without grant_id, and pass files in "
        "file_ids, or without machine.",
    )
    bot_id = orchestrator.bot_id
    machine, folder = machines.chosen(db, bot_id, terms.machine or "", terms.machine_folder)
    return machine.machine_id, folder


def _check_reuse(db: Db, holder: Assignment, terms: Terms) -> None:
    access, session = reach.fixed(db, holder.assignment_id), ownership.get(db, holder.assignment_id)
    route, place = (session.model, session.effort), (access.machine_id, access.machine_folder)
    has = Terms(terms.key, access.grant_id, access.memory, *route, *place)
    if any(
        asked not in (None, fixed)
        for asked, fixed in zip(structs.astuple(terms), structs.astuple(has), strict=True)
    ):
        raise Refusal(
            "conflict",
            "That key names an Assignment with other access or another model. Use a new key.",
        )


def _check_answer(assignment: Assignment, mode: RequestMode, answer_to: int) -> None:
    if mode is RequestMode.CONTEXT_UPDATE:
        raise Refusal("invalid-params", "An answer must resume the work: use mode next-step.")
    if answer_to != assignment.open_ask:
        raise Refusal(
            "ask-closed",
            "That question is not open: it was answered or replaced. Nothing was sent.",
            open_ask=assignment.open_ask,
        )


def _follow_plan(tx: Tx, assignment: Assignment) -> None:
    """One that failed, or lost its model, resumes on the route that it would be given now."""
    session = ownership.get(tx, assignment.assignment_id)
    route = Route(session.model or "", session.effort)
    if assignment.last_run is not Outcome.FAILED and plans.model_for(tx, route):
        return
    allowed = plans.allowed(bots.plan(tx, bots.get(tx, assignment.bot_id)))
    sql = "SELECT route_chosen FROM assignments WHERE assignment_id = ?"
    if not (route in allowed and tx.value(sql, assignment.assignment_id)):
        ownership.set_route(tx, assignment.assignment_id, allowed[0])


def _deliver(
    tx: Tx, assignment: Assignment, cause: Cause, mode: RequestMode, request: _Request
) -> Refusal | None:
    if assignment.activity in (Activity.STOPPING, Activity.STOPPED):
        raise Refusal("assignment-stopped", "That Assignment was stopped. Create a new one.")
    if ownership.is_retired(tx, assignment.assignment_id):
        raise Refusal("assignment-stopped", "That Assignment's access ended. Create a new one.")
    access = reach.fixed(tx, assignment.assignment_id)
    if access.grant_id:
        grants.require_usable(tx, access.grant_id)
    if machine_id := access.machine_id:
        machines.usable(tx, machine_id)
    input_mode, sentence = _MODES[mode]
    if input_mode is not InputMode.INJECT:
        running = assignment.activity is Activity.RUNNING
        if not running and (refusal := capacity.refusal(tx, assignment.bot_id, cause, machine_id)):
            return refusal
        if not running:
            _follow_plan(tx, assignment)
        directory.update(
            tx,
            assignment,
            activity=Activity.RUNNING,
            channel_id=cause.channel_id,
            root_id=cause.root_id,
            hop=cause.hop,
            requested_at=tx.now,
            reply_awaited=running and input_mode is InputMode.STEER and request.answer_to is None,
        )
        tx.publish(AssignmentWoken(assignment.assignment_id))
    if request.attachments:
        catalog.lend(tx, request.attachments, assignment.assignment_id)
        ownership.load_toolset(tx, assignment.assignment_id, TOOLSET)
    if request.answer_to is not None:
        sentence = "Your Orchestrator answers your question. Go on with your task."
    text = prompt.task(
        sentence, request.instructions, request.purpose, attachments=request.attachments
    )
    entry = Input(text, InputCause.REQUEST)
    inputs.queue(tx, assignment.assignment_id, input_mode, entry)
    return None
