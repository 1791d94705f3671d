"""Gathers the parts of one context, slot by slot."""

from collections.abc import Iterable, Sequence
from hashlib import sha256
from typing import Any

from msgspec import structs

from harness.library.assets import Bound
from harness.lore.macros import Macros
from harness.lore.records import Fired
from harness.quoting import from_host, quoted
from harness.roleplay.bindings import Bindings
from harness.roleplay.context import history, wording
from harness.roleplay.context.frozen import state_line
from harness.roleplay.profile import StoryProfile, StorySlot
from harness.roleplay.records import StoryPart
from harness.roleplay.state.records import State
from harness.sessions import tokens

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
    def __init__(self, layout: Sequence[StorySlot]) -> None:
        self.passages: dict[str, str] = {}
        self.tokens = 0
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
        craft = from_host(wording.CRAFT)
        if bound.card and (own := bound.card.content.overrides[0]).strip():
            own = structs.replace(macros, original=wording.CRAFT).expand(own)
            craft = from_host(wording.OWN_CRAFT, {"instructions": own})
        names = {m.character_id: m.name or m.character_id for m in profile.cast}
        names[profile.player_character_id or ""] = macros.user
        cast = [{"name": names[m.character_id], "controller": m.controller} for m in profile.cast]
        said = [from_host(wording.FRAME), craft, from_host(wording.MODES[profile.mode])]
        said += [from_host(wording.CAST, *cast)] * bool(cast)
        said += [from_host(wording.AGENT)] * (profile.execution_mode == "agent")
        self.add(None, "host", "\n".join(said))

    def add_assets(self, bound: Bindings, macros: Macros) -> None:
        """Each field is a part, so one whose macros vary is the only one to be logged again."""

        def add(
            slot: StorySlot, kind: str, of: Bound[Any], texts: Iterable[tuple[str, str]]
        ) -> None:
            for key, text in texts:
                if text := macros.expand(text).strip():
                    self.add(slot, kind, quoted({key: text}), id=of.asset_id, revision=of.revision)

        if preset := bound.preset:
            for slot, end in (StorySlot.PRESET_TOP, "top"), (StorySlot.PRESET_BOTTOM, "bottom"):
                fields = (f for f in preset.content.fields if f.enabled and f.position == end)
                add(slot, "preset", preset, (("instructions", field.text) for field in fields))
        if bound.card:
            card = bound.card.content
            texts = [
                *(("name", card.char), ("description", card.description)),
                *(("personality", card.personality), ("scenario", card.scenario)),
                ("example_dialogue", card.mes_example),
            ]
            add(StorySlot.CARD, "card", bound.card, texts)
            last = structs.replace(macros, original="").expand(card.overrides[1])
            add(StorySlot.PRESET_BOTTOM, "card", bound.card, [("instructions", last)])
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

    def add_lore(self, fired: Fired, revision: int, unanswered: int) -> bool:
        """Returns whether it has a place. No system message may follow the first, so one that
        asks to be comes from the Host in the user's turn."""
        slot, line = _LORE_SLOTS.get(fired.position), {"lore": fired.text}
        origin = {"id": fired.book_id, "revision": revision}
        if fired.position == "at-depth" and fired.depth > unanswered:
            own = fired.role == "assistant"
            text = history.own_words(fired.text) if own else from_host(wording.AT_DEPTH, line)
            if fired.text.strip():
                self.add(
                    StorySlot.HISTORY, "book", text, **origin, depth=fired.depth, as_assistant=own
                )
        elif slot is None or slot not in self._slots:
            return False
        elif fired.text.strip():
            self.add(slot, "book", quoted(line), **origin)
        return True
