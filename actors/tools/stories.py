"""The tools of a story's model."""

from functools import cache, partial
from typing import Annotated, Any, Literal

import msgspec
from msgspec import UNSET, structs

from actors.agent.call import Call, EndTurn
from actors.toolbox.tool import Tool
from harness.errors import Refusal, require_text
from harness.roleplay.stories import committing, editing, notes, projection, reading
from harness.roleplay.stories.committing import MAX_COMMIT_BYTES, Reference
from harness.roleplay.stories.profile import StoryProfile
from harness.roleplay.stories.records import MAX_PROSE, ProseGrew
from harness.roleplay.stories.state.records import (
    Name,
    State,
    StateDefined,
    StateDefinition,
    StateDropped,
    StateEffect,
    StateReset,
    Step,
)
from harness.sessions.events import Response, ToolSpec
from harness.signatures import Natural, about
from harness.store.transaction import Db, Tx, as_json


def rp_commit_turn(
    tx: Tx,
    call: Call,
    *,
    run_summary: Annotated[str, about("What happened, in one sentence.")] = "",
    effects: Annotated[tuple[StateEffect, ...], about("One for each changed namespace.")] = (),
    references: tuple[Reference, ...] = (),
) -> EndTurn:
    """End the turn. Write your reply as plain text first, and make no other call beside this."""
    entries = reversed(call.transcript.entries)
    request, *others = next(each for each in entries if isinstance(each, Response)).calls
    if others:
        raise Refusal("not-alone", "Call this once more, with no other call beside it.")
    if len(request.arguments.encode()) > MAX_COMMIT_BYTES:
        raise Refusal("too-large", f"A commit takes at most {MAX_COMMIT_BYTES:,} bytes.")
    warnings = committing.commit(tx, call.transcript, run_summary, effects, references)
    return EndTurn({"committed": True, "warnings": warnings})


def rp_state_read(tx: Tx, call: Call, *, namespace: str | None = None) -> object:
    """List the parts (namespaces) of the story's state, or get one's values and definition."""
    state = committing.state(tx, call.transcript)
    if namespace is None:
        return {k: {"title": v.definition.title, "revision": v.revision} for k, v in state.items()}
    if namespace not in state:
        raise Refusal("not-found", "There is no such namespace. Leave it out to list them.")
    return state[namespace]


def rp_state(
    tx: Tx,
    call: Call,
    *,
    action: Literal["create", "update", "reset", "delete"],
    namespace: Name = "story",
    expected_revision: Annotated[int, about("Its revision as you read it, or 0 to create.")],
    definition: StateDefinition | None = None,
    initial_value: Any = UNSET,
) -> object:
    """Set up state, only when the user asks. To change values, use rp_commit_turn.

    A schema may use type, title, description, enum, const, properties, required,
    additionalProperties, items, and the bounds of numbers, lengths and item counts.
    """
    _require_agent(tx, call)
    known = committing.state(tx, call.transcript).get(namespace)
    if (known is None) != (action == "create"):
        why = "exists already" if known else "does not exist"
        raise Refusal("invalid-arguments", f"That namespace {why}.")
    step: Step = StateReset(namespace) if action == "reset" else StateDropped(namespace)
    if action in ("create", "update"):
        if initial_value is UNSET:
            initial_value = known.initial_value if known else {}
        definition = definition or (known.definition if known else StateDefinition())
        step = StateDefined(namespace, definition, initial_value)
    after = committing.stage(tx, call.transcript, step, expected_revision).get(namespace)
    return {"revision": after.revision, "value": after.value} if after else {"deleted": True}


def rp_revise(tx: Tx, call: Call, *, prose: str) -> object:
    """Replace the reply that you have written and not yet committed."""
    _require_agent(tx, call)
    require_text(MAX_PROSE, prose, "The reply")
    projection.write_in(tx, call.transcript, notes.Revised(prose.strip()))
    tx.publish(ProseGrew(call.session.session_id, prose.strip(), fresh=True))
    return {"revised": True}


async def rp_asset_read(
    call: Call,
    *,
    asset_id: str | None = None,
    search: Annotated[str, about("For a book: text in the entries to show.")] = "",
) -> object:
    """List the story's card, persona, preset, styles and world books, or get one."""
    call.database.peek(partial(_require_agent, call=call))
    story_id = call.session.session_id
    if asset_id is None:
        return await call.database.query(lambda db: editing.listed(db, story_id))
    return await call.database.query(lambda db: editing.shown(db, story_id, asset_id, search))


def rp_asset_edit(
    tx: Tx, call: Call, *, asset_id: str, expected_revision: int, fields: dict[str, Any]
) -> object:
    """Replace fields that rp_asset_read shows, only when the user asks. Other stories share it."""
    _require_agent(tx, call)
    revision = editing.edit(tx, call.session.session_id, asset_id, expected_revision, fields)
    projection.write_in(tx, call.transcript, notes.WroteAsset(asset_id))
    return {"revision": revision}


def rp_lore_edit(
    tx: Tx,
    call: Call,
    *,
    book_id: str,
    entry_id: Annotated[Natural | None, about("Leave it out to add one.")] = None,
    expected_revision: Annotated[int, about("The entry's revision as you read it.")] = 0,
    fields: Annotated[dict[str, Any], about("Such as title, content, keys and enabled.")],
) -> object:
    """Add or change an entry of a world book, only when the user asks. Other stories share it."""
    _require_agent(tx, call)
    story_id = call.session.session_id
    saved = editing.put_entry(tx, story_id, book_id, entry_id, expected_revision, fields)
    projection.write_in(tx, call.transcript, notes.WroteAsset(book_id))
    return saved


def _require_agent(db: Db, call: Call) -> None:
    if reading.profile(db, call.session.session_id).execution_mode != "agent":
        raise Refusal("not-allowed", "This story is in chat mode, which has no such tool.")


_COMMIT, _READ = Tool(rp_commit_turn), Tool(rp_state_read)
STORY_TOOLS = [
    _COMMIT, _READ,
    Tool(rp_state), Tool(rp_revise),
    Tool(rp_asset_read), Tool(rp_asset_edit), Tool(rp_lore_edit),
]  # fmt: skip


def declared(profile: StoryProfile, state: State) -> list[ToolSpec]:
    """What a model is not told of costs no tokens, and tempts no small one to invent it."""
    if profile.execution_mode == "agent":
        return [_commit_spec(effects=True), *(tool.spec for tool in STORY_TOOLS[1:])]
    return [_commit_spec(effects=committing.takes_effects(state)), *[_READ.spec] * bool(state)]


@cache
def _commit_spec(*, effects: bool) -> ToolSpec:
    """Without `references`: no context shows the ids that those would need."""
    schema = msgspec.json.decode(_COMMIT.spec.parameters)
    names = ("run_summary", "effects") if effects else ("run_summary",)
    schema["properties"] = {name: schema["properties"][name] for name in names}
    return structs.replace(_COMMIT.spec, parameters=as_json(schema))
