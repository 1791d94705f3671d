"""Finding copies of some texts, whole or in part, however deep in JSON they are quoted."""

import json
import re
from collections.abc import Collection, Iterable

from harness.quoting import quoted

MARK = "[purged]"

# A shorter text occurs by chance, so it counts only as the whole text of a message.
_DISTINCTIVE = 12
# A longer text is known by windows that overlap, so any 27 characters of it hold a whole one.
_WINDOW, _STEP = 24, 4
_TEXT_KEYS = ("text", "excerpt")
# A window with fewer letters and digits is mostly an indent or a ruled line, which any text has.
_LETTERS = 8
# Programs read ids, the names of fields, and the words in these fields.
_ID_KEYS = ("_id", "_ids")
_WORD_KEYS = ("event", "code", "state", "type", "kind")
_WORD = re.compile("[a-z_-]+")
_HOST = "[Host] "


class Passages:
    def __init__(
        self, texts: Iterable[str], message_ids: Collection[str], file_ids: Collection[str]
    ) -> None:
        self.file_ids = file_ids
        self._message_ids = message_ids
        self._whole = set(texts) - {"", MARK}
        self._pieces: dict[str, set[str]] = {}  # By how they begin.
        for text in self._whole:
            if len(text.strip()) >= _DISTINCTIVE:
                for form in _forms(text.strip()):
                    self._learn(form)

    def scrub(self, text: str) -> str:
        """Lines that are JSON stay JSON. A text with no copy in it comes back as it was."""
        if _parsed(text) is not None:  # Perhaps laid out over several lines.
            return self._scrub_line(text)
        if not text.startswith(_HOST):  # In prose, a passage may run over several lines.
            text = self.scrub_plain(text)
        return "\n".join(map(self._scrub_line, text.split("\n")))

    def scrub_input(self, text: str) -> str:
        """The Host's own sentence stays, even if a purged message repeated it."""
        sentence, end, rest = text.partition("\n")
        return sentence + end + self.scrub(rest) if text.startswith(_HOST) else self.scrub(text)

    def scrub_plain(self, text: str) -> str:
        kept: list[str] = []
        end, pieces = 0, self._pieces
        for at in [at for at in range(len(text)) if text[at : at + _DISTINCTIVE] in pieces]:
            for piece in pieces[text[at : at + _DISTINCTIVE]]:
                if text.startswith(piece, at):
                    if at > end or not kept:
                        kept += [text[end:at], MARK]
                    end = max(end, at + len(piece))
        return "".join([*kept, text[end:]])

    def are_in(self, text: str) -> bool:
        return self.scrub_plain(text) != text

    def _learn(self, text: str) -> None:
        last = max(len(text) - _WINDOW, 0)
        windows = (text[at : at + _WINDOW] for at in {*range(0, last, _STEP), last})
        for piece in (text, *(w for w in windows if sum(map(str.isalnum, w)) >= _LETTERS)):
            self._pieces.setdefault(piece[:_DISTINCTIVE], set()).add(piece)

    def _scrub_line(self, line: str) -> str:
        if (value := _parsed(line)) is None:
            return self.scrub_plain(line)
        try:
            scrubbed = self._scrub_value(value)
        except RecursionError:
            return self.scrub_plain(line)
        if scrubbed == value:
            return line
        # Half a surrogate pair, which a model may write as an escape, has no UTF-8 form.
        compact = json.dumps(scrubbed, ensure_ascii=False).encode(errors="replace")
        return quoted(json.loads(compact))

    def _scrub_value(self, value: object) -> object:
        match value:
            case str():
                return self.scrub(self.scrub_plain(value))
            case list():
                return [self._scrub_value(each) for each in value]
            case dict():
                return {self._scrub_key(key): self._scrub_field(value, key) for key in value}
            case _:
                return value

    def _scrub_key(self, key: str) -> str:
        return key if _WORD.fullmatch(key) else self.scrub_plain(key)

    def _scrub_field(self, record: dict[str, object], key: str) -> object:
        value = record[key]
        if key.endswith(_ID_KEYS) or (key in _WORD_KEYS and _WORD.fullmatch(str(value))):
            return value
        if key == "name" and str(record.get("file_id")) in self.file_ids:
            return MARK
        if key in _TEXT_KEYS and isinstance(value, str) and value in self._whole:
            named = record.get("message_id") if key == "text" else None
            if named is None or str(named) in self._message_ids:
                return MARK
        return self._scrub_value(value)


def _forms(text: str) -> set[str]:
    """JSON that was cut short cannot be decoded, so its escapes are looked for as they are."""
    escaped = quoted(text)[1:-1]
    return {text, escaped, quoted(escaped)[1:-1], json.dumps(text)[1:-1]}


def _parsed(line: str) -> object:
    try:
        return json.loads(line) if line.lstrip().startswith(("{", "[")) else None
    except (ValueError, RecursionError):
        return None
