"""Takes secrets out of text: whole, as JSON or a URL would quote them, and cut short."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from urllib.parse import quote, quote_plus

import msgspec

from harness.quoting import quoted

MARK = "[secret]"
SHORTEST = 8  # Anything shorter, such as `1` or `debug`, is all over ordinary text.

# So many characters of a token in a row are a quote. Fewer may be a prefix that all keys have.
_TELLING = 16
_TELLING_AT_A_CUT = 4
_SAMPLE = 8
_TOKEN = re.compile(rf"(?![/~])(?!.*://)[!-~]{{{SHORTEST},}}|/[\w+/]+=+")
_WORD = re.compile(r"[A-Za-z0-9_+/=*•…-]+(?:\.+[A-Za-z0-9_+/=*•…-]+)*")
_MASK = re.compile(r"[*•…]+|\.{2,}|[xX]{4,}")
_TELLING_IN_A_COMPLAINT = 10


class Redactor:
    """It does not stop a program that disguises a secret on purpose.

    A secret that is shorter than `SHORTEST` is taken out only where it is a whole word.
    """

    def __init__(self, secrets: Iterable[str], marks: Mapping[str, str] | None = None) -> None:
        """`marks` has what to write for a secret in place of `MARK`."""
        self._secrets = set(filter(None, secrets))
        found = {form: (marks or {}).get(s, MARK) for s in self._secrets for form in _forms(s)}
        self._marks = dict(sorted(found.items(), key=lambda item: -len(item[0])))
        self._encoded = [
            (form.encode(), mark.encode())
            for form, mark in self._marks.items()
            if len(form) >= SHORTEST
        ]
        self._tokens = sorted(filter(_TOKEN.fullmatch, self._secrets))
        self._samples = {run for token in self._tokens for run in _runs(token, _SAMPLE)}
        self._ends = {run for token in self._tokens for run in _runs(token, _TELLING_AT_A_CUT)}

    def __repr__(self) -> str:
        return "Redactor(…)"

    def __call__(self, text: str) -> str:
        """The text may be an excerpt, with `…` where something was left out."""
        text = self.whole(text)
        return "…".join(self._at_cuts(self._within(part)) for part in text.split("…"))

    def whole(self, text: str) -> str:
        """For text that nobody has cut."""
        for form, mark in self._marks.items():
            if len(form) >= SHORTEST:
                text = text.replace(form, mark)
            elif form in text:
                text = re.sub(rf"(?<!\w){re.escape(form)}(?!\w)", mark, text)
        return text

    def in_json(self, document: str, *, excerpts: bool = True) -> str:
        """In its strings only, so that it stays JSON. With no secret in it, it stays as it is."""
        blank = self if excerpts else self.whole

        def walk(value: object) -> object:
            if isinstance(value, str):
                return blank(value)
            if isinstance(value, list):
                return list(map(walk, value))
            if isinstance(value, dict):
                return {blank(key): walk(each) for key, each in value.items()}
            return value

        try:
            clean = walk(value := msgspec.json.decode(document))
        except (ValueError, RecursionError):
            return blank(document)
        return document if clean == value else quoted(clean)

    def in_bytes(self, data: bytes) -> bytes:
        for form, mark in self._encoded:
            data = data.replace(form, mark)
        return data

    def in_stream(self, data: bytes) -> tuple[bytes, bytes]:
        """What can be passed on, and an end that may begin a secret, to put before what follows."""
        data = self.in_bytes(data)
        cut = len(data)
        for form, _ in self._encoded:
            at = data.find(form[:1], max(len(data) - len(form) + 1, 0), cut)
            while at >= 0 and not form.startswith(data[at:]):
                at = data.find(form[:1], at + 1, cut)
            cut = at if at >= 0 else cut
        return data[:cut], data[cut:]

    def in_complaint(self, text: str) -> str:
        """A server that refuses a key also quotes it by its two ends: `sk-ab***wxyz`."""
        runs = {run for each in self._secrets for run in _runs(each, _TELLING_IN_A_COMPLAINT)}

        def shown(word: re.Match[str]) -> str:
            quotes = not runs.isdisjoint(_runs(word[0], _TELLING_IN_A_COMPLAINT))
            return MARK if quotes or self._has_an_end(word[0]) else word[0]

        return MARK.join(_WORD.sub(shown, part) for part in self.whole(text).split(MARK))

    def _has_an_end(self, word: str) -> bool:
        """An ordinary word that a secret happens to begin or end with stays."""
        return not word.isalpha() and any(
            len(piece) >= _TELLING_AT_A_CUT and (secret.startswith(piece) or secret.endswith(piece))
            for piece in _MASK.split(word)
            for secret in self._secrets
        )

    def _within(self, text: str) -> str:
        """Every telling run holds one of the samples, so the cost is the same for any secrets."""
        kept, done = [], 0
        for at in range(0, len(text) - _SAMPLE + 1, _TELLING - _SAMPLE + 1):
            if text[at : at + _SAMPLE] in self._samples and at >= done:
                start, end = max(self._around(text, at), key=lambda span: span[1] - span[0])
                if end - start >= _TELLING:
                    kept += [text[done:start], MARK]
                    done = end
        return "".join([*kept, text[done:]])

    def _around(self, text: str, at: int) -> Iterator[tuple[int, int]]:
        """How far the text agrees with each token that has the sample at `at`."""
        for token in self._tokens:
            for sample in re.finditer(re.escape(text[at : at + _SAMPLE]), token):
                start, end, shift = at, at + _SAMPLE, sample.start() - at
                while min(start, start + shift) > 0 and text[start - 1] == token[start - 1 + shift]:
                    start -= 1
                while end < min(len(text), len(token) - shift) and text[end] == token[end + shift]:
                    end += 1
                yield start, end

    def _at_cuts(self, text: str) -> str:
        """A page may begin with the end of a token, and end with the beginning of one."""
        sizes = range(min(_TELLING, len(text)), _TELLING_AT_A_CUT - 1, -1)
        if text[:_TELLING_AT_A_CUT] in self._ends:
            for piece in filter(_is_no_word, (text[:size] for size in sizes)):
                if any(token.endswith(piece) for token in self._tokens):
                    text = MARK + text.removeprefix(piece)
                    break
        if text[-_TELLING_AT_A_CUT:] in self._ends:
            for piece in filter(_is_no_word, (text[-size:] for size in sizes)):
                if any(token.startswith(piece) for token in self._tokens):
                    return text.removesuffix(piece) + MARK
        return text


def _forms(secret: str) -> set[str]:
    escaped = (json.dumps(secret, ensure_ascii=ascii_only)[1:-1] for ascii_only in (True, False))
    return {secret, quote(secret, safe=""), quote_plus(secret), *escaped}


def _runs(text: str, size: int) -> set[str]:
    return {text[start : start + size] for start in range(len(text) - size + 1)}


def _is_no_word(piece: str) -> bool:
    is_word = piece.isdigit() or (piece.isalpha() and piece[1:].islower())
    return not is_word or len(piece) > SHORTEST + 2
