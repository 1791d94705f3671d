"""Standing facts: what a model must know in every request, although it changes now and then.

A system prompt states them as they are when its epoch begins. A later change is told in the
history, so that it costs no cache.
"""

from collections.abc import Sequence
from typing import NamedTuple

from harness import cursors
from harness.quoting import from_host, quoted
from harness.sessions.events import Input, InputCause, Told
from harness.sessions.transcript import Transcript


class StandingFact(NamedTuple):
    topic: str
    lead: str  # The Host's words. The items are quoted.
    items: Sequence[object]

    @property
    def digest(self) -> str:
        return cursors.digest(self.items) if self.items else ""


def stated(facts: Sequence[StandingFact]) -> list[str]:
    """Paragraphs for a system prompt."""
    return ["\n".join([f"{f.lead}:", *map(quoted, f.items)]) for f in facts if f.items]


def unstated(system: str, fact: StandingFact) -> str:
    """The system prompt without that paragraph."""
    paragraphs = system.split("\n\n")
    return "\n\n".join(each for each in paragraphs if not each.startswith(f"{fact.lead}:\n"))


def first_told(transcript: Transcript, facts: Sequence[StandingFact]) -> list[Told]:
    """For a new system prompt. What the history has said otherwise is still corrected there."""
    digests = {f.topic: f.digest for f in facts if f.items and f.topic not in transcript.told}
    return [Told(digests)] if digests else []


def news(transcript: Transcript, facts: Sequence[StandingFact]) -> list[Told | Input]:
    changed = [fact for fact in facts if not is_known(transcript, fact)]
    if not changed:
        return []
    text = "\n".join(
        from_host(f"{fact.lead}, from now on:{'' if fact.items else ' none.'}", *fact.items)
        for fact in changed
    )
    return [Told({fact.topic: fact.digest for fact in changed}), Input(text, InputCause.HOST)]


def is_known(transcript: Transcript, fact: StandingFact) -> bool:
    return transcript.told.get(fact.topic, "") == fact.digest
