"""Whether a bot's message moves a conversation on, judged by its words alone.

It does if it has a few telling words that the latest messages of its chain lack. Thanks and
farewells come in many words, so a message with any of those has to bring more. So has one that
follows mere thanks, unless it asks something or names a number.
"""

import re
from collections.abc import Sequence

from harness import words

LOOKED_AT_CHARACTERS = 12_000

_NEW_WORDS = 3
_NEW_WORDS_BESIDE_COURTESY = 8
_SHORTEST = 4  # Of a telling word, in letters.
_POINTED = re.compile(r"[?\uff1f\d]")
_COURTESY = [
    words.terms_of(phrase)
    for phrase in (
        "thank*", "thx", "cheers", "appreciat*", "grateful", "welcome", "my pleasure", "no problem",
        "anytime", "glad", "happy to", "likewise", "acknowledged", "noted", "understood", "bye",
        "sounds good", "sounds great", "let me know", "feel free", "take care", "goodbye",
        "great day", "look forward", "looking forward", "danke*", "merci", "gracias", "obrigad*",
        "grazie", "спасибо", "谢", "謝", "不客气", "辛苦", "收到", "好的", "再见", "ありがとう",
        "감사",
    )
]  # fmt: skip
# Long enough to count, and in every polite sentence.
_POLITE = """
about again also always anything appreciate appreciated assist assistance away back been best
collaboration could else feel forward free from further future glad good great happy have hear help
helpful helping here hesitate hope just kind know like look looking more much need okay other please
pleasure problem questions reach ready really should some soon support sure take team than thank
thanks that their them then there they this time together truly very want welcome well were what
when whenever will wish with wonderful words work working would your
"""
_FILLER = frozenset(_POLITE.split())


def moves_on(text: str, earlier: Sequence[str]) -> bool:
    said = words.words_of(text[:LOOKED_AT_CHARACTERS])
    new = _telling(said)
    for each in earlier:
        if len(new) >= _NEW_WORDS:
            new.difference_update(words.words_of(each).sequence.split())
    if not _NEW_WORDS <= _count(new) < _NEW_WORDS_BESIDE_COURTESY:
        return _count(new) >= _NEW_WORDS
    is_parting = not _POINTED.search(text) and any(map(_is_mere_courtesy, earlier))
    return not (is_parting or _is_courteous(said))


def _is_courteous(said: words.Words) -> bool:
    return any(words.contains(said, terms) for terms in _COURTESY)


def _is_mere_courtesy(text: str) -> bool:
    said = words.words_of(text)
    return _is_courteous(said) and _count(_telling(said)) < _NEW_WORDS_BESIDE_COURTESY


def _telling(said: words.Words) -> set[str]:
    return set(filter(_is_telling, said.sequence.split()))


def _is_telling(word: str) -> bool:
    is_long = len(word) >= _SHORTEST and word not in _FILLER
    return is_long or words.is_unspaced(word[0]) or any(map(str.isdigit, word))


def _count(new: set[str]) -> float:
    """A script without spaces has about three pairs of characters for each telling word."""
    return sum(1 / 3 if words.is_unspaced(word[0]) else 1 for word in new)
