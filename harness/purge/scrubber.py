"""Taking passages and renditions out of a text, however deep in JSON they are quoted."""

import json
import re

from harness.purge.passages import MARK, MINTED, Passages
from harness.purge.renditions import Record, Renditions
from harness.quoting import is_from_host, quoted

# Programs read the names of fields, and in the Host's own records the words in these fields.
_WORD_KEYS = ("event", "code", "state", "type", "kind", "from")
_WORD = re.compile("[a-z_ -]+")
_QUOTED = re.compile(r'"((?:[^"\\]|\\.)*)"')  # In the Host's sentence, these are another's words.
_PIN = 1000  # A smaller number is too common to be a secret.
_PEOPLE = ("human", "outsider", "trusted person", "imported")


class Scrubber:
    """For one text or one event, since it remembers what it came across."""

    def __init__(self, passages: Passages, renditions: Renditions) -> None:
        self.passages = passages
        self.hops: int | None = None  # Of the nearest rendition that it met.
        self.speakers: set[str] = set()  # The other bots whose messages held a passage.
        self.changed: list[str] = []  # Each string that held a passage, as it was.
        self._renditions = renditions

    def scrub(self, text: str, *, hosts: bool = False) -> str:
        """Lines that are JSON stay JSON. A text with no copy in it comes back as it was.

        With `hosts`, the Host wrote the text's structure, and programs may read it again.
        """
        if not (hosts and is_from_host(text)):
            return self._text(text, hosts)
        head, gap, prose = text.partition("\n\n")  # An Assignment's task follows as prose.
        sentence, *lines = head.split("\n")  # It stays, even if a message repeated it.
        sentence = _QUOTED.sub(lambda found: f'"{self.plain(found[1])}"', sentence)
        head = "\n".join([sentence, *(self._text(line, hosts) for line in lines)])
        return head + gap + (prose and self.scrub(prose, hosts=True))

    def met(self, hops: int) -> None:
        self.hops = hops if self.hops is None else min(hops, self.hops)

    def plain(self, text: str) -> str:
        if MINTED.fullmatch(text) or (scrubbed := self.passages.scrub(text)) == text:
            return text
        self.changed.append(text)
        return scrubbed

    def _text(self, text: str, hosts: bool) -> str:
        return self._json_in(self.plain(text) if _parsed(text) is None else text, hosts)

    def _json_in(self, text: str, hosts: bool) -> str:
        """All of it may be one value, or some of its lines may be."""
        if (value := _parsed(text)) is None:
            lines = text.split("\n")
            return "\n".join(self._json_in(each, hosts) for each in lines) if lines[1:] else text
        try:
            scrubbed = self._value(value, hosts)
        except RecursionError:
            return self.plain(text)
        if scrubbed == value:
            return text
        # Half a surrogate pair, which a model may write as an escape, has no UTF-8 form.
        compact = json.dumps(scrubbed, ensure_ascii=False).encode(errors="replace")
        return quoted(json.loads(compact))

    def _value(self, value: object, hosts: bool) -> object:
        match value:
            case str():
                return self._json_in(self.plain(value), False)
            case int() if not hosts and value >= _PIN and self.plain(str(value)) == MARK:
                return MARK
            case list():
                return [self._value(each, hosts) for each in value]
            case dict():
                return self._record(value, hosts)
            case _:
                return value

    def _record(self, record: Record, hosts: bool) -> Record:
        if blanked := self._renditions.blanked(record):
            record, hops = blanked
            self.met(hops)
        is_item = "from" in record and ("message_id" in record or "id" in record)
        # A person's other message is theirs, and stays in its Channel unless it is selected too.
        kept = (
            ("message_id", "at", "text") if record.get("from") in _PEOPLE else ("message_id", "at")
        )
        scrubbed: Record = {}
        for key, value in record.items():
            if (is_item and key in kept) or (
                (hosts or is_item) and key in _WORD_KEYS and _WORD.fullmatch(str(value))
            ):
                scrubbed[key] = value
            elif not is_item and self._renditions.is_phrase(key, value):
                scrubbed[key] = MARK
            else:
                name = key if _WORD.fullmatch(key) and " " not in key else self.plain(key)
                scrubbed[name] = self._value(value, hosts or is_item)
        if is_item and "bot_id" in record and scrubbed.get("text") != record.get("text"):
            self.speakers.add(str(record["bot_id"]))
        return scrubbed


def _parsed(line: str) -> object:
    try:
        return json.loads(line) if line.lstrip().startswith(("{", "[")) else None
    except (ValueError, RecursionError):
        return None
