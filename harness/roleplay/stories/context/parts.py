"""Gathers the parts of one context, slot by slot."""

import re
from collections.abc import Iterable, Sequence
from hashlib import sha256
from typing import Any

from msgspec import structs

from harness.quoting import from_host, quoted
from harness.roleplay.library.assets import BoundAsset
from harness.roleplay.lore.macros import Macros
from harness.roleplay.lore.records import Fired
from harness.roleplay.stories.bindings import Bindings
from harness.roleplay.stories.context import history, wording
from harness.roleplay.stories.context.frozen import state_line
from harness.roleplay.stories.profile import StoryProfile, StorySlot
from harness.roleplay.stories.records import StoryPart
from harness.roleplay.stories.state.records import State
from harness.sessions import tokens

_EXAMPLE = re.compile("<START>", re.IGNORECASE)
_LORE_SLOTS = {
    "before-character": StorySlot.WORLD_LORE,
    "after-character": StorySlot.CHARACTER_LORE,
    "before-examples": StorySlot.CHARACTER_LORE,
    "after-examples": StorySlot.CHARACTER_LORE,
    "above-note": StorySlot.RULE_LORE,
    "below-note": StorySlot.RULE_LORE,
    "at-depth": StorySlot.RULE_LORE,
}


class Parts:
    def __init__(self, layout: Sequence[StorySlot], unanswered: int) -> None:
        self.passages: dict[str, str] = {}
        self.tokens = 0
        self._unanswered = unanswered
        self._lore: set[str] = set()
        self._slots: dict[StorySlot | None, list[StoryPart]] = {s: [] for s in (None, *layout)}

    def name(self, text: str) -> str:
        name = sha256(text.encode()).hexdigest()[:16]
        self.passages[name] = text
        return name

    def add(self, slot: StorySlot | None, source: str, text: str, **more: Any) -> None:
        if slot in self._slots:
            self.put(StoryPart(slot, source, tokens.of_text(text), self.name(text), **more))

    def put(self, part: StoryPart) -> None:
        parts = self._slots[part.slot]
        if part.slot and not parts:
            heading = from_host(wording.HEADINGS[part.slot])
            parts.append(StoryPart(part.slot, "host", tokens.of_text(heading), self.name(heading)))
            self.tokens += parts[0].tokens
        parts.append(part)
        self.tokens += part.tokens

    def closed(self) -> list[StoryPart]:
        cue = from_host(wording.CUE)
        last = StoryPart(None, "host", tokens.of_text(cue), self.name(cue))
        return [*(part for parts in self._slots.values() for part in parts), last]

    def add_instructions(self, profile: StoryProfile, bound: Bindings, macros: Macros) -> None:
        self.add(None, "host", from_host(wording.FRAME))
        if (card := bound.card) and (own := card.content.overrides[0]).strip():
            own = _tidy(structs.replace(macros, original=wording.CRAFT).expand(own))
            craft = from_host(wording.OWN_CRAFT, {"instructions": own})
            self.add(None, "card", craft, id=card.asset_id, revision=card.revision)
        else:
            self.add(None, "host", from_host(wording.CRAFT))
        names = {m.character_id: m.name or m.character_id for m in profile.cast}
        names[profile.player_character_id or ""] = macros.user
        cast = [{"name": names[m.character_id], "controller": m.controller} for m in profile.cast]
        said = [from_host(wording.MODES[profile.mode])]
        said += [from_host(wording.CAST, *cast)] * bool(cast)
        said += [from_host(wording.AGENT)] * (profile.execution_mode == "agent")
        self.add(None, "host", "\n".join(said))

    def add_assets(self, bound: Bindings, macros: Macros, window: int) -> None:
        """Each field is a part, so one whose macros vary is the only one to be logged again."""
        macros = structs.replace(macros, original="")

        def add(
            slot: StorySlot, kind: str, of: BoundAsset[Any], texts: Iterable[tuple[str, str]]
        ) -> None:
            for key, text in texts:
                # Macros can multiply a text. Past this size the turn fails in any case.
                if slot not in self._slots or self.tokens > 2 * window:
                    return
                whole = macros.expand(text)
                pieces = _EXAMPLE.split(whole, 100) if key == "example_dialogue" else [whole]
                for piece in filter(None, map(_tidy, pieces)):
                    self.add(slot, kind, quoted({key: piece}), id=of.asset_id, revision=of.revision)

        if preset := bound.preset:
            for slot, end in (StorySlot.PRESET_TOP, "top"), (StorySlot.PRESET_BOTTOM, "bottom"):
                fields = (f for f in preset.content.fields if f.enabled and f.position == end)
                add(slot, "preset", preset, (("instructions", field.text) for field in fields))
        if bound.card:
            card = bound.card.content
            texts = [
                ("name", card.char),
                ("description", card.description),
                ("personality", card.personality),
                ("scenario", card.scenario),
                ("example_dialogue", card.mes_example),
            ]
            add(StorySlot.CARD, "card", bound.card, texts)
            closing = [("instructions", card.overrides[1])]
            add(StorySlot.PRESET_BOTTOM, "card", bound.card, closing)
            note = _tidy(macros.expand(card.depth_prompt))
            if note and StorySlot.CARD in self._slots:
                origin = {"id": bound.card.asset_id, "revision": bound.card.revision}
                self._add_at(card.depth_prompt_depth, "card", {"character_note": note}, **origin)
        if persona := bound.persona:
            texts = [("name", persona.content.name), ("description", persona.content.description)]
            add(StorySlot.PERSONA, "persona", persona, texts)
        for style in bound.styles:
            add(StorySlot.STYLES, "style", style, [("style", style.content.text)])

    def add_state(self, state: State) -> None:
        """Definitions go in front, where they are cached. Values follow from the log's steps."""
        if not state or StorySlot.STATE not in self._slots:
            return
        self.add(None, "host", from_host(wording.DEFINITIONS))
        for name, each in state.items():
            definition = quoted({"namespace": name, **structs.asdict(each.definition)})
            self.add(None, "definition", definition, id=name)
            size = tokens.of_text(state_line(state, name))
            self.put(StoryPart(StorySlot.STATE, "state", size, id=name, revision=each.revision))

    def add_lore(self, fired: Fired, revision: int) -> bool:
        """Returns whether it has a place. Text that two books share is given once."""
        slot, text = _LORE_SLOTS.get(fired.position), _tidy(fired.text)
        origin = {"id": fired.book_id, "revision": revision}
        inside = fired.position == "at-depth" and fired.depth > self._unanswered
        if not inside and (slot is None or slot not in self._slots):
            return False
        if not text or text in self._lore:
            return True
        self._lore.add(text)
        if not inside:
            self.add(slot, "book", quoted({"lore": text}), **origin)
        elif fired.role == "assistant":
            own = history.own_words(text)
            self.add(StorySlot.HISTORY, "book", own, **origin, depth=fired.depth, as_assistant=True)
        else:
            self._add_at(fired.depth, "book", {"lore": text}, **origin)
        return True

    def _add_at(self, depth: int, source: str, line: dict[str, str], **origin: Any) -> None:
        """No system message may follow the first, so this comes from the Host in a user's turn."""
        if depth > self._unanswered:
            note = from_host(wording.AT_DEPTH, line)
            self.add(StorySlot.HISTORY, source, note, **origin, depth=depth)
        else:
            self.add(StorySlot.RULE_LORE, source, quoted(line), **origin)


def _tidy(text: str) -> str:
    return text.replace("\r\n", "\n").strip()
