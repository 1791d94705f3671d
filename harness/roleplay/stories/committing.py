"""The end of a turn. Until `commit`, all that the model did is only in the turn's own events."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec import Struct

from harness.errors import Refusal, require_at_most
from harness.ids import mint
from harness.quoting import clip
from harness.roleplay.stories import notes, projection, reading, state_projection
from harness.roleplay.stories.context import frozen
from harness.roleplay.stories.records import MAX_PROSE
from harness.roleplay.stories.state import checks, steps
from harness.roleplay.stories.state.faults import StateFault, refuse_any
from harness.roleplay.stories.state.records import (
    State,
    StateEffect,
    StateUpdated,
    Step,
    UpdateMode,
)
from harness.sessions.events import Response, Stop
from harness.sessions.transcript import Transcript
from harness.store.transaction import Db, Tx

TOOL = "rp_commit_turn"
MAX_EFFECTS = 64
MAX_COMMIT_BYTES = 262_144
MISSING_PROSE = "missing-prose"


class Reference(Struct, frozen=True, forbid_unknown_fields=True):
    source: str
    id: str
    revision: int


class Prose(NamedTuple):
    text: str
    final: bool = False  # Text that the model writes from here on is not part of the reply.
    cut_off: bool = False


def prose(transcript: Transcript) -> Prose:
    """The first text that was offered as the reply, so a retry's apology never replaces it."""
    for note in reversed(noted(transcript)):
        if isinstance(note, notes.Revised):
            return Prose(note.prose, final=True)
    found = Prose("")
    for entry in transcript.turn_entries:
        if isinstance(entry, Response) and (text := entry.text.strip()):
            if not entry.calls or any(call.name == TOOL for call in entry.calls):
                return Prose(text, final=True, cut_off=entry.stop is Stop.LENGTH)
            found = max(found, Prose(text), key=lambda each: len(each.text))
    return found


def noted(transcript: Transcript) -> list[notes.Note]:
    return list(filter(None, map(notes.unwrap, transcript.open_turn.notes)))


def is_committed(transcript: Transcript) -> bool:
    return any(isinstance(note, notes.Committed) for note in noted(transcript))


def state(db: Db, transcript: Transcript) -> State:
    """As this turn sees it."""
    story = reading.get(db, transcript.session_id)
    return steps.fold(
        state_projection.without(db, story.story_id, story.replacing), _staged(transcript)
    )


def takes_effects(state: State) -> bool:
    return any(each.definition.update_mode is not UpdateMode.DISABLED for each in state.values())


def stage(tx: Tx, transcript: Transcript, step: Step, expected_revision: int) -> State:
    before = state(tx, transcript)
    refuse_any(checks.of_step(before, step, expected_revision), "invalid-arguments")
    state_projection.require_room(after := steps.fold(before, [step]))
    projection.write_in(tx, transcript, notes.Staged(step))
    return after


def commit(
    tx: Tx,
    transcript: Transcript,
    run_summary: str = "",
    effects: Sequence[StateEffect] = (),
    references: Sequence[Reference] = (),
    warnings: Sequence[str] = (),
) -> list[str]:
    """Returns the warnings. Every check comes before the first write."""
    reply, before = prose(transcript), state(tx, transcript)
    if not reply.text:
        raise Refusal(
            MISSING_PROSE,
            # Some servers hide what a model writes before a call, so asking for both again fails.
            "No reply has arrived. Write it now as plain text, in a message with no tool call.",
        )
    require_at_most(MAX_PROSE, reply.text, "The reply")
    if len(effects) > MAX_EFFECTS:
        raise Refusal("too-large", f"A turn has at most {MAX_EFFECTS} effects.")
    faults = [*checks.of_effects(before, effects), *_of_references(tx, transcript, references)]
    try:
        refuse_any(faults, "invalid-commit")
    except Refusal as refusal:
        refusal.message = "Correct these and call again. Your reply is kept; do not repeat it."
        raise
    updates = [StateUpdated(effect.namespace, effect.payload.changes) for effect in effects]
    state_projection.require_room(steps.fold(before, updates))
    warned = [*warnings, *["cut-off"] * reply.cut_off]
    warned += [f"skipped-rule {rule}" for rule in checks.skipped_rules(before, effects)]
    committed = notes.Committed(
        message_id=mint("msg"),
        text=reply.text,
        run_summary=clip(run_summary, 500),
        steps=(*_staged(transcript), *updates),
        warnings=tuple(warned),
        wrote_assets=any(isinstance(note, notes.WroteAsset) for note in noted(transcript)),
    )
    if replacing := reading.get(tx, transcript.session_id).replacing:
        projection.write_in(tx, transcript, notes.Retracted(replacing))
    projection.write_in(tx, transcript, committed)
    return warned


def _staged(transcript: Transcript) -> list[Step]:
    return [note.step for note in noted(transcript) if isinstance(note, notes.Staged)]


def _of_references(
    db: Db, transcript: Transcript, references: Sequence[Reference]
) -> Iterator[StateFault]:
    if not references:
        return
    story_id = transcript.session_id
    context = frozen.recipe(db, story_id, frozen.seq_of(db, story_id, None) or 0)
    given = {Reference(part.source, part.id, part.revision) for part in context.parts}
    for index, reference in enumerate(references):
        if reference not in given:
            yield StateFault(f"references[{index}]", "This turn's context has no such part.")
