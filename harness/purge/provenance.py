"""Who has seen what is purged, and so which matches are copies and which may be coincidences.

A copy is always taken out. A match in a place that cannot have had the text from the message is
only listed, and taken if the Human confirms its key.
"""

from collections import defaultdict
from collections.abc import Collection
from math import inf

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
        self.bots: dict[BotId, float] = {}  # When each first saw it.
        self.sessions: dict[SessionId, float] = {}
        self.turns: defaultdict[BotId, list[list[float]]] = defaultdict(list)  # Those that read it.
        self.said: dict[tuple[BotId, str], float] = {}  # Arguments of calls that held a copy.
        self.had_before: set[BotId] = set()  # Their prompts held a match before they saw it.
        self.matches: dict[str, Match] = {}
        self.copies: set[str] = set()  # The keys of the places, besides logs, that lose one.

    def saw(self, bot_id: BotId | None, by: float) -> bool:
        return bot_id in self.bots and self.bots[bot_id] <= by

    def scrubber(self, passages: Passages) -> Scrubber:
        return Scrubber(passages, self.target.renditions)

    def takes(self, key: str, bot_id: BotId | None, found: Scrubber) -> bool:
        """Whether the Human has confirmed this match. If not, it is listed."""
        if key in self.confirmed:
            return True
        if found.changed and key not in self.matches and len(self.matches) < _MOST_MATCHES:
            excerpt = found.passages.excerpt(found.changed[0])
            self.matches[key] = Match(key, key.partition(":")[0], bot_id, excerpt)
        return False

    def scrubbed(
        self,
        key: str,
        bot_id: BotId | None,
        at: float,
        text: str,
        *,
        in_use: bool = False,
        hosts: bool = False,
    ) -> str:
        """What is to remain of a text that came from `bot_id` at that time.

        What is `in_use`, as a schedule or a message is, loses an ordinary word unasked only if it
        is from a turn that read the purged text.
        """
        target = self.target
        if not target.prefilter.passes(text):
            return text
        if (bare := self.scrubber(target.words).scrub(text, hosts=hosts)) == text:
            return text
        self.found.places.add(key)
        if key in self.confirmed:
            return bare
        doubted = target.marks
        if bot_id and self.saw(bot_id, at):
            if not in_use or any(start <= at <= end for start, end in self.turns[bot_id]):
                self.copies.add(key)
                return bare
            text, doubted = self.scrubber(target.marks).scrub(text, hosts=hosts), target.words
        found = self.scrubber(doubted)
        found.scrub(text, hosts=hosts)
        self.takes(key, bot_id, found)
        return text

    def note(self, bot_id: BotId, at: float) -> None:
        self.bots[bot_id] = min(self.bots.get(bot_id, inf), at)
