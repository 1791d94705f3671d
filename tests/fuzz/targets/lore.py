"""What the authors of cards and world books write: macros, patterns and conditions."""

from datetime import datetime
from types import SimpleNamespace

from harness.roleplay.lore import macros, patterns
from harness.roleplay.lore.keys import CpuBudget
from harness.roleplay.stories.state import conditions
from harness.roleplay.stories.state.faults import Invalid
from tests.fuzz.target import Target


def check_macros(data):
    """The same text for the same seed, of bounded size, and a message is never expanded."""
    text, said = data.decode(errors="replace"), "\ue000{{user}}"
    values = macros.Macros(
        char="Ada", description=text, last_message=said, now=datetime(2030, 1, 2), seed="s"
    )
    expanded = values.expand(text)
    assert expanded == values.expand(text)
    assert len(expanded.encode().decode()) <= 2 * len(text) + macros.MAX_GROWTH
    assert macros.has_macros(text) or expanded == text
    assert "\ue000" in text or "\ue000User" not in expanded, "a message was read for macros"


def macro_seeds():
    yield b"{{char}} <USER> {{lastMessage}} {{description}} {{// note}} {{trim}} {{unknown::x}}"
    yield b"{{random::a::{{pick:b,c\\,d}}}} {{roll:2d6+1}} {{roll 20}} {{reverse:{{date}}}}"
    yield b"{{newline}} {{hidden_key:k}} {{comment: c}} {{time}} {{original}} {{{user}}}"


def check_pattern(data):
    """The first line is a key. Wherever it matches, one of its needles is there to be found."""
    key, _, text = data.decode(errors="replace").partition("\n")
    if (pattern := patterns.parse(key)) and CpuBudget().search(pattern, text) and pattern.needles:
        assert any(needle in text.casefold() for needle in pattern.needles)
    literal = patterns.parse(f"/{patterns.escape(text[:100])}/")
    assert not text or CpuBudget().search(literal, text) is not False, (
        "an escaped text does not match itself"
    )


def pattern_seeds():
    yield b"/\\b(king|queen)s?\\b/i\nThe Kings."
    yield b"/(?<a>ab){2,3}\\k<a>(?!c)[^x-z\\d]\\1|d+e*?/m\nababab ab de"
    yield "/^(?:\\u{1F600}|\\x41)\\p{L}(?<=ß).$/us\nAß\n".encode()


def check_condition(data):
    """It is invalid, or true or false, and then the laws of logic hold for it."""
    text = data.decode(errors="replace")
    state = {
        "hero": SimpleNamespace(value={"hp": 3, "name": "Ada", "bag": [1.5, None], "a/b": True})
    }
    holds = conditions.holds(text, state)
    try:
        value = conditions.parse(text)(state)
        negation = conditions.parse(f"!({text}) || false")
    except Invalid:
        return
    assert holds == (value is True)
    if isinstance(value, bool):
        assert negation(state) is (not value)


def condition_seeds():
    yield b'state("hero", "/hp") >= 2 && !(state("hero", "/name") < \'B\' || 1.5e0 != -1)'
    yield b'exists("hero", "/bag/1") && state("hero", "/a~1b") == true || null == "\\u00e9"'


TARGETS = {
    "condition": Target(check_condition, condition_seeds),
    "macros": Target(check_macros, macro_seeds),
    "lore-pattern": Target(check_pattern, pattern_seeds),
}
