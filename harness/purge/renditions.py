"""Knowing the Host's own renditions of what is purged by their ids, whatever they say.

Each has its *hops*: how many messages lie between it and those that the Human selected.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from harness.messaging import timeline
from harness.messaging.sources import SourceEvent
from harness.purge.passages import DISTINCTIVE, MARK
from harness.purge.prefilter import Prefilter

Record = dict[str, object]

# What is this far away leaves a log, and its turn stays. Otherwise two bots that answer each other
# would lose all that they have said since.
TOO_FAR = 2

_START = 16  # An excerpt has at least so many characters.


class _Text(NamedTuple):
    text: str
    hops: int


class Renditions:
    """Each that is added also passes the Prefilter from then on."""

    def __init__(self, prefilter: Prefilter) -> None:
        self._prefilter = prefilter
        self.events: dict[int, int] = {}  # The hops of each, like the next.
        self.files: dict[str, int] = {}
        self._assignments: set[str] = set()
        self._phrases: set[str] = set()
        self.answered: dict[str, set[str]] = {}  # By the id of a reply: what it answers.
        # By message id, which another Channel may use, and by author where no id is shown.
        self._texts: defaultdict[str, list[_Text]] = defaultdict(list)

    def add(self, event: SourceEvent, hops: int) -> None:
        self.events[event.source_event_id] = hops
        names: list[str] = []
        if is_message(event):
            posted = timeline.decode_posted(event.about)
            names = [posted.message_id, *([posted.external.sender] if posted.external else [])]
        for name in names + [event.author_id] * bool(event.text):
            self._texts[name].append(_Text(event.text, hops))
        self._prefilter.add([str(event.source_event_id), event.text[:_START], *names])

    def add_file(self, file_id: str, hops: int) -> None:
        self.files.setdefault(file_id, hops)
        self._prefilter.add([file_id])

    def add_assignment(self, assignment_id: str) -> None:
        """Another Session may have looked into its log."""
        self._assignments.add(assignment_id)
        self._prefilter.add([assignment_id])

    def add_phrase(self, phrase: str) -> None:
        """Such as a note, or the purpose of an Assignment."""
        self._phrases.add(phrase)
        self._prefilter.add([phrase[:_START]])

    def is_phrase(self, key: str, value: object) -> bool:
        """A short one occurs by chance, unless it is in a field that is made for it."""
        if not isinstance(value, str) or not value:
            return False
        if value.endswith("…") and len(value) > _START:
            return any(each.startswith(value[:-1]) for each in self._phrases)
        return value in self._phrases and (len(value) >= DISTINCTIVE or key in _PHRASE_KEYS)

    def blanked(self, record: Record) -> tuple[Record, int] | None:
        """With its hops. None unless it renders a purged event, its excerpt or one of its files."""
        if (hops := self._of_text(record)) is not None:
            texts = {key: MARK for key in ("text", "summary") if key in record}
            return record | texts | ({"files": []} if "files" in record else {}), hops
        for key in ("replying_to", "quoting"):
            quote = record.get(key)
            if isinstance(quote, dict) and (hops := self._of_quote(record, key, quote)) is not None:
                return record | {key: quote | {"excerpt": MARK}}, hops
        if "name" in record and (hops := self.files.get(str(record.get("file_id")))) is not None:
            return record | {"name": MARK}, hops
        if "recent_events" in record and str(record.get("assignment_id")) in self._assignments:
            return record | {"recent_events": [MARK]}, TOO_FAR
        return None

    def _of_text(self, record: Record) -> int | None:
        if "text" not in record and "summary" not in record:
            return None
        is_item = "from" in record or "sender" in record
        for key in ("report_id", *("id", "source_event_id") * is_item):
            if isinstance(event_id := record.get(key), int):
                return self.events.get(event_id)
        if is_item:
            return self._part_of([str(record.get("message_id"))], record.get("text"))
        return self._said_by(record.get("name"), record.get("text")) if "at" in record else None

    def _of_quote(self, record: Record, key: str, quote: Record) -> int | None:
        """A reply names itself. The reminder of a deferred item names that, if it has an id."""
        message_id, author = str(record.get("message_id")), quote.get("author")
        if "excerpt" not in quote:
            return None
        if key == "replying_to":
            return self._part_of(self.answered.get(message_id, ()), quote["excerpt"])
        if "message_id" in record or not isinstance(author, dict):
            return self._part_of([message_id], quote["excerpt"])
        return self._said_by(author.get("id"), quote["excerpt"])

    def _part_of(self, message_ids: Iterable[str], shown: object) -> int | None:
        return _nearest(shown, (text for each in message_ids for text in self._texts.get(each, ())))

    def _said_by(self, author: object, shown: object) -> int | None:
        """Whole or cut short."""
        said = self._texts.get(str(author), ())
        return _nearest(shown, (e for e in said if e.text == shown or str(shown).endswith("…")))


_PHRASE_KEYS = ("purpose", "continuity_key")


def is_message(event: SourceEvent) -> bool:
    return event.channel_id is not None or timeline.external_of(event) is not None


def _nearest(shown: object, texts: Iterable[_Text]) -> int | None:
    """A long message is read in parts, and an earlier purge may have taken passages out."""
    parts = [each.split() for each in str(shown or "").strip("…").split(MARK)]
    return min(
        (
            hops
            for text, hops in texts
            if not text or all(word in text for part in parts for word in part)
        ),
        default=None,
    )
