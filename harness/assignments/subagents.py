"""Subagents: Sessions inside an Assignment, with its folder, no slot of their own and no voice."""

from collections.abc import Sequence

from msgspec import Struct

from harness.assignments import directory, prompt
from harness.bots import registry as bots
from harness.errors import Refusal, require_text
from harness.messaging.records import MAX_MESSAGE_CHARACTERS
from harness.models import plans
from harness.models.records import Route
from harness.quoting import clip
from harness.sessions import inputs, log, ownership
from harness.sessions.events import Entry, Input, InputCause, Outcome, Replaced, TurnEnded
from harness.sessions.records import Role, Session, Subagent
from harness.sessions.transcript import Transcript
from harness.store.transaction import Db, Tx

MAX_DEPTH = 2
MAX_PER_REQUEST = 16  # In one Assignment's whole tree, between two requests from its Orchestrator.

_LISTED = 100
_TASK_CHARACTERS = 200


class SubagentAnswer(Struct, frozen=True, omit_defaults=True):
    answer: str
    model: str | None = None  # Told where it is not the one that the parent would expect.


def create(
    parent: Session,
    task: str,
    model: str | None,
    effort: str | None,
    history: Sequence[Entry],
    tx: Tx,
) -> Session:
    """With no route given, it takes its parent's while the Model Plan still allows that."""
    require_text(MAX_MESSAGE_CHARACTERS, task, "The task")
    if parent.depth >= MAX_DEPTH:
        raise Refusal("subagent-limit", "Subagents cannot go any deeper. Do this yourself.")
    since = directory.requested_at(tx, parent.root_id)
    if len(ownership.subagents(tx, parent.root_id, since)) >= MAX_PER_REQUEST:
        raise Refusal(
            "subagent-limit",
            f"This work has had {MAX_PER_REQUEST} Subagents. Do the rest yourself.",
        )
    plan = bots.plan(tx, bots.get(tx, parent.bot_id))
    route = Route(parent.model or "", parent.effort)
    if model or effort or route not in plans.allowed(plan):
        inherited = route.model if route in plans.allowed(plan) else None
        route = plans.choose(plan, model or inherited, effort)
    session = ownership.create(tx, parent.audience, Role.SUBAGENT, route, parent)
    for toolset in ownership.toolsets(tx, parent.session_id):
        ownership.load_toolset(tx, session.session_id, toolset)
    if history:
        fork = Replaced("fork", tuple(history), turn=1)
        log.append(tx, Transcript(session.session_id), fork, TurnEnded(1, Outcome.COMPLETED))
    sentence = "You are now a Subagent, with this task alone." if history else "Your task."
    entry = Input(prompt.task(sentence, task), InputCause.REQUEST)
    inputs.queue(tx, session.session_id, inputs.InputMode.FOLLOWUP, entry)
    return session


def beside(db: Db, session: Session) -> list[Subagent]:
    """Those under the Session's Assignment. One that has not begun has no task to show yet."""
    found = sorted(ownership.subagents(db, session.root_id), key=lambda each: each.created_at)
    return [
        Subagent(each, _task(log.first_input(db, each.session_id))) for each in found[-_LISTED:]
    ]


def _task(request: str | None) -> str:
    if request is None:
        return ""
    return clip(prompt.instructions_of(request), _TASK_CHARACTERS)
