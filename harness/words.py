"""What counts as a word, for search and for keywords alike.

Case and accents are ignored. Chinese, Japanese, Korean and Thai put no spaces between words, so a
run of those scripts becomes its overlapping pairs of characters: `北京` is then found in
`我去北京了`, while `king` is not found in `liking`.
"""

import re
import unicodedata
from typing import NamedTuple

_UNSPACED = (
    "\u0e00-\u0e7f\u1100-\u11ff\u3005\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7af"
    "\U00020000-\U0003ffff"
)
# Indic and Arabic vowel signs are marks, which `\w` leaves out, but they belong to their word.
_MARKS = "\u064b-\u065f\u0900-\u0963\u0966-\u0dff"
_RUN = re.compile(f"([{_UNSPACED}]+)|((?:[^\\W_{_UNSPACED}]|[{_MARKS}])+)")
_ONE_UNSPACED = re.compile(f"[{_UNSPACED}]")
_ACCENTS = re.compile("[\u0300-\u036f]")


class Words(NamedTuple):
    """Both are tokens with a space before and after each."""

    sequence: str  # Words and pairs, in order.
    characters: str  # The unspaced characters, singly.


class Term(NamedTuple):
    """Tokens that must stand in a row."""

    tokens: str
    single: bool = False  # One unspaced character.
    prefix: bool = False  # The last token may go on.

    def is_in(self, words: Words) -> bool:
        needle = f" {self.tokens}" if self.prefix else f" {self.tokens} "
        return needle in (words.characters if self.single else words.sequence)


def words_of(text: str) -> Words:
    sequence: list[str] = []
    characters: list[str] = []
    for unspaced, word in _runs(text):
        sequence += _pairs(unspaced) if unspaced else [word]
        characters += unspaced
    return Words(f" {' '.join(sequence)} ", f" {' '.join(dict.fromkeys(characters))} ")


def terms_of(phrase: str) -> list[Term]:
    """What a text must hold to contain `phrase`. A final `*` lets the last word go on."""
    terms: list[Term] = []
    spaced = False
    for unspaced, word in _runs(phrase):
        if word and spaced:
            terms[-1] = Term(f"{terms[-1].tokens} {word}")
        else:
            terms.append(Term(word or " ".join(_pairs(unspaced)), single=len(unspaced) == 1))
        spaced = bool(word)
    if spaced and phrase.endswith("*"):
        terms[-1] = terms[-1]._replace(prefix=True)
    return terms


def contains(words: Words, terms: list[Term]) -> bool:
    return all(term.is_in(words) for term in terms)


def is_unspaced(character: str) -> bool:
    """Whether it belongs to a script that puts no spaces between words."""
    return not character.isascii() and _ONE_UNSPACED.match(character) is not None


def _runs(text: str) -> list[tuple[str, str]]:
    if not text.isascii():
        plain = _ACCENTS.sub("", unicodedata.normalize("NFKD", text))
        text = unicodedata.normalize("NFC", plain)
    return _RUN.findall(text.casefold())


def _pairs(run: str) -> list[str]:
    return [run[start : start + 2] for start in range(max(1, len(run) - 1))]
