"""Who has seen what is purged, and so which matches are copies and which may be coincidences.

A copy is always taken out. A match in a place that cannot have had the text from the message is
only listed, and taken if the Human confirms its key. Each audience of a bot sees for itself.
"""

from collections import defaultdict
from collections.abc import Collection
from math import inf

from harness.audiences.records import Audience
from harness.ids import BotId, SessionId
from harness.purge.found_rows import FoundRows
from harness.purge.passages import Passages
from harness.purge.records import Match
from harness.purge.scrubber import Scrubber
from harness.purge.targets import Target

_MOST_MATCHES = 1000


class Provenance:
    """`logs.trace` fills it, and whatever holds text then asks it."""

    def __init__(
        self, target: Target, confirmed: Collection[str], known: FoundRows, found: FoundRows
    ) -> None:
        self.target = target
        self.confirmed = confirmed
        self.known = known  # From an earlier search.
        self.found = found  # By this one.
        self.audiences: dict[Audience, float] = {}  # When each first saw it.
        self.bots: dict[BotId, float] = {}  # The same, in any audience.
        self.sessions: dict[SessionId, float] = {}
        self.turns: defaultdict[Audience, list[list[float]]] = defaultdict(list)  # That read it.
        self.said: dict[tuple[Audience, str], float] = {}  # Arguments of calls with a copy.
        self.had_before: set[Audience] = set()  # Their prompts held a match before they saw it.
        self.matches: dict[str, Match] = {}
        self.copies: set[str] = set()  # The keys of the places, besides logs, that lose one.

    def saw(self, audience: Audience | None, by: float) -> bool:
        return audience in self.audiences and self.audiences[audience] <= by

    def scrubber(self, passages: Passages) -> Scrubber:
        return Scrubber(passages, self.target.renditions)

    def takes(self, key: str, whose: Audience | None, found: Scrubber) -> bool:
        """Whether the Human has confirmed this match. If not, it is listed."""
        if key in self.confirmed:
            return True
        is_new = key not in self.matches and not self.target.takes_all_of(whose)
        if found.changed and is_new and len(self.matches) < _MOST_MATCHES:
            bot_id = whose.bot_id if whose else None
            excerpt = found.passages.excerpt(found.changed[0])
            self.matches[key] = Match(key, key.partition(":")[0], bot_id, excerpt)
        return False

    def scrubbed(
        self,
        key: str,
        whose: Audience | None,
        at: float,
        text: str,
        *,
        in_use: bool = False,
        hosts: bool = False,
    ) -> str:
        """What is to remain of a text that came from that audience at that time.

        What is `in_use`, as a schedule or a message is, loses an ordinary word unasked only if it
        is from a turn that read the purged text.
        """
        target = self.target
        if target.takes_all_of(whose) or not target.prefilter.passes(text):
            return text
        if (bare := self.scrubber(target.words).scrub(text, hosts=hosts)) == text:
            return text
        self.found.places.add(key)
        if key in self.confirmed:
            return bare
        doubted = target.marks
        if whose and self.saw(whose, at):
            if not in_use or any(start <= at <= end for start, end in self.turns[whose]):
                self.copies.add(key)
                return bare
            text, doubted = self.scrubber(target.marks).scrub(text, hosts=hosts), target.words
        found = self.scrubber(doubted)
        found.scrub(text, hosts=hosts)
        self.takes(key, whose, found)
        return text

    def note(self, audience: Audience, at: float) -> None:
        self.audiences[audience] = min(self.audiences.get(audience, inf), at)
        self.bots[audience.bot_id] = min(self.bots.get(audience.bot_id, inf), at)
