"""Puts a turn's context together from the story and its assets as they are now.

Only messages that no summary covers are read, so the work is bounded by the model's window.
A reply that is being regenerated still stands, and is left out here with all that it did.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from itertools import filterfalse
from typing import NamedTuple

from msgspec import structs

from harness import cursors
from harness.ids import SessionId
from harness.models.records import Model
from harness.quoting import quoted
from harness.roleplay.lore import activation, compiling
from harness.roleplay.lore.macros import Macros
from harness.roleplay.lore.records import Scan, ScannedMessage
from harness.roleplay.stories import bindings, notes, reading, state_projection
from harness.roleplay.stories.context import frozen, summaries
from harness.roleplay.stories.context.frozen import Frozen
from harness.roleplay.stories.context.history import RecentMessages
from harness.roleplay.stories.context.parts import Parts
from harness.roleplay.stories.profile import StoryProfile, StorySlot
from harness.roleplay.stories.records import LoreFired, LoreMissed, StoryMessage, StoryPart
from harness.roleplay.stories.state import conditions
from harness.roleplay.stories.state.records import State
from harness.sessions import tokens
from harness.sessions.events import ToolSpec
from harness.store.transaction import Db, as_json

MAX_FIRED = 500  # Tiny entries could fit a budget by the thousand.
_REPLY_TOKENS = 4096

ToolsFor = Callable[[StoryProfile, State], Sequence[ToolSpec]]


class Assembly(NamedTuple):
    frozen: Frozen
    least_tokens: int  # Without any lore or history.
    summary: summaries.SummaryRequest | None  # Set if it is time for one.


class _Lore(NamedTuple):
    fired: list[LoreFired]
    missed: list[LoreMissed]
    timers: dict[str, int]


def assemble(
    db: Db,
    story_id: SessionId,
    model: Model,
    tools_for: ToolsFor,
    recall: RecentMessages,
    now: float,
) -> Assembly:
    story, profile = reading.get(db, story_id), reading.profile(db, story_id)
    state, before = (
        state_projection.without(db, story_id, story.replacing),
        story.replacing or cursors.END,
    )
    bound = bindings.of(db, profile.resources)
    answered = reading.reply_before(db, story_id, before)
    answered_to = answered.position if answered else 0
    summary = summaries.newest(db, story_id, answered_to)
    recall.update(db, summary.through, story.revision)
    positions = recall.positions
    split, end = bisect_right(positions, answered_to), bisect_left(positions, before)
    last = reading.newest(db, story_id, 1, before)[0].text
    macros = structs.replace(
        bindings.macros(db, story_id, profile, bound, now),
        last_message=last,
        last_user_message=last,
        last_char_message=answered.text if answered else "",
    )

    parts, tools = Parts(profile.layout, end - split), tools_for(profile, state)
    parts.add_instructions(profile, bound, macros)
    parts.add_assets(bound, macros, model.window)
    parts.add_state(state)
    parts.put(StoryPart(StorySlot.INPUT, "input", recall.tokens(split, end)))
    parts.tokens += tokens.of_tools(tuple(tools))
    least = parts.tokens
    limit = model.window - min(model.max_output_tokens or _REPLY_TOKENS, model.window // 4)

    # Lore may not crowd out the story itself.
    ceiling = max(limit - least, 0) * 2 // 3
    scan = Scan(
        messages=(),
        length=story.message_count - bool(story.replacing),
        macros=macros,
        budget=min(model.window * profile.lore.budget_percent // 100, ceiling),
        ceiling=ceiling,
        timers=_timers(db, story_id, answered),
        holds=lambda condition: conditions.holds(condition, state),
        depth=profile.lore.scan_depth,
        recursive=profile.lore.recursive,
    )
    lore = _add_lore(db, story_id, before, profile, scan, parts)

    room = limit - parts.tokens
    if summary.text:
        parts.add(StorySlot.SUMMARY, "summary", quoted({"summary": summary.text}))
    first = recall.first_within(limit - parts.tokens, split)
    parts.put(StoryPart(StorySlot.HISTORY, "history", recall.tokens(first, split)))
    assembled = notes.Assembled(
        model=model.name,
        tools=parts.name(as_json(tools)),
        parts=parts.closed(),
        history_from=positions[first],
        input_from=positions[split],
        tokens=parts.tokens,
        replacing=story.replacing,
        left_out=first > 0,
        **lore._asdict(),
    )
    request = None
    if first:
        staying = recall.first_within(room // 2, split)
        covered = summaries.Unsummarised(positions[:staying], recall.tokens(0, staying))
        request = summaries.request(db, story_id, summary, covered, room, limit)
    lines = recall.lines[first:split], recall.lines[split:end]
    return Assembly(Frozen(assembled, parts.passages, *lines, state), least, request)


def _timers(db: Db, story_id: SessionId, answered: StoryMessage | None) -> dict[str, int]:
    seq = frozen.seq_of(db, story_id, answered.message_id) if answered else None
    return frozen.recipe(db, story_id, seq).timers if seq else {}


def _add_lore(
    db: Db, story_id: SessionId, before: int, profile: StoryProfile, scan: Scan, parts: Parts
) -> _Lore:
    books = compiling.books(db, bindings.books(db, profile.resources))
    if not books:
        return _Lore([], [], {})
    newest = reading.newest(db, story_id, compiling.reach(books, scan.depth), before)
    messages = [ScannedMessage(_speaker(each, scan.macros), each.text) for each in reversed(newest)]
    found = activation.activate(books, structs.replace(scan, messages=messages))
    missed = [LoreMissed(m.book_id, m.entry_id, m.title, m.obstacle, m.key) for m in found.missed]
    lore, revisions = _Lore([], missed, found.timers), {b.book_id: b.revision for b in books}
    ranked = sorted(found.fired, key=lambda each: (each.cause != "constant", -each.order))
    over = ranked[MAX_FIRED:]
    missed += [LoreMissed(m.book_id, m.entry_id, m.title, "budget", m.key) for m in over[:100]]
    for each in filterfalse(set(over).__contains__, found.fired):
        which = each.book_id, each.entry_id, each.title
        if parts.add_lore(each, revisions[each.book_id]):
            lore.fired.append(
                LoreFired(*which, each.cause, each.key, each.step, each.position, each.tokens)
            )
        else:
            lore.missed.append(LoreMissed(*which, "idle-slot", each.key))
    return lore


def _speaker(message: StoryMessage, macros: Macros) -> str:
    return macros.user if message.role == "user" else macros.char or ""
