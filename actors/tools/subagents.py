"""How an Assignment shares out its work."""

from functools import partial
from typing import Annotated

from actors.agent.call import Call
from actors.monitoring.records import ToolKind
from actors.roles import subagent
from actors.toolbox.tool import Tool
from harness.assignments import subagents
from harness.assignments.subagents import SubagentAnswer
from harness.audiences.records import Access
from harness.bots import registry as bots
from harness.models import plans
from harness.models.records import Route
from harness.sessions.events import Entry, Response
from harness.signatures import about
from harness.store.transaction import Tx

_Model = Annotated[str | None, about("From list_bot_subagent_models. By default yours.")]


async def bot_subagent(
    call: Call, *, task: str, model: _Model = None, effort: str | None = None
) -> SubagentAnswer:
    """Have another model (a Subagent) do a task in your folder, and wait for its answer. It knows
    only the task. Several calls in one message run side by side."""
    return await _delegate(call, task, model, effort, [])


async def bot_subagent_fork(
    call: Call, *, task: str, model: _Model = None, effort: str | None = None
) -> SubagentAnswer:
    """Like bot_subagent, but it starts with a copy of this conversation."""
    entries = call.transcript.entries
    asking = max(index for index, entry in enumerate(entries) if isinstance(entry, Response))
    return await _delegate(call, task, model, effort, entries[:asking])


def list_bot_subagent_models(tx: Tx, call: Call) -> tuple[Route, ...]:
    """List the models and reasoning efforts that a Subagent may use."""
    return plans.allowed(bots.plan(tx, bots.get(tx, call.session.bot_id)))


async def _delegate(
    call: Call, task: str, model: str | None, effort: str | None, history: list[Entry]
) -> SubagentAnswer:
    create = partial(subagents.create, call.session, task, model, effort, history)
    session = await call.database.write(create, synced=False)
    return await subagent.run(call.runtime, session, call.supervisor)


WORKER_TOOLS = [
    Tool(bot_subagent, kind=ToolKind.DELEGATE, open_to=Access.MEMBER),
    Tool(bot_subagent_fork, kind=ToolKind.DELEGATE, open_to=Access.MEMBER),
    Tool(list_bot_subagent_models, open_to=Access.MEMBER),
]
