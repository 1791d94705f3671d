from datetime import datetime

import pytest
from msgspec.structs import replace

from harness.roleplay.lore.macros import MAX_GROWTH, Macros

MACROS = Macros(
    char="Mira",
    user="Sam, Jr.",
    description="{{char}} of {{scenario}}",
    scenario="the coast {{description}}",
    last_message="{{char}} {{trim}}",
    now=datetime(2027, 3, 4, 15, 6),
)


@pytest.mark.parametrize(
    ("text", "expanded"),
    [
        ("{{CHAR}} <bot> <Char> <USER> {{ user }}", "Mira Mira Mira Sam, Jr. Sam, Jr."),
        ("{{description}}", "Mira of the coast {{description}}"),
        ("{{lastMessage}}", "{{char}} {{trim}}"),
        ("{{time}} {{date}} {{weekday}}", "3:06 PM March 4, 2027 Thursday"),
        ("{{isodate}}T{{isotime}}", "2027-03-04T15:06"),
        ("a\r\n{{trim}}\nb{{newline}}{{noop}}", "ab\n"),
        ("a{{// of {{char}}\n}}{{comment: x}}{{hidden_key:y}}b", "ab"),
        ("{{reverse:{{char}}}} {{{char}}}", "ariM {Mira}"),
        ("{{random:{{user}}}} {{pick:a\\,b}} {{random::a,b}}", "Sam, Jr. a,b a,b"),
        ("{{roll::3d1+2}} {{roll:1}} {{roll d1-1}}", "5 1 0"),
        ("{{mood::{{char}}}} }} {{ {{char}}", "{{mood::Mira}} }} {{ Mira"),
        *((same, same) for same in ("{{setvar::hp::9}}{{getvar::hp}}", "{{original}}")),
        *((same, same) for same in ("{{roll:999d6}}", "{{roll:d0}}", "{{char::x}}", "{{}}")),
    ],
)
def test_macros_expand_once_and_unknown_ones_stay(text, expanded):
    assert MACROS.expand(text) == expanded


def test_random_follows_the_turn_and_pick_follows_the_story():
    def outcomes(text, seed):
        return {replace(MACROS, **{seed: str(n)}).expand(text) for n in range(60)}

    assert outcomes("{{random::a::b}}{{random:a,b}}", "seed") == {"aa", "ab", "ba", "bb"}
    assert outcomes("{{roll:d4}}", "seed") == {"1", "2", "3", "4"}
    assert len(outcomes("{{pick::a::b}}", "seed")) == 1
    assert outcomes("{{pick::a::b}}", "story_seed") == {"a", "b"}


def test_output_is_bounded():
    bomb = Macros(description="{{scenario}}" * 999, scenario="{{persona}}" * 999, persona="x" * 999)
    text = "{{description}}" * 999
    assert len(bomb.expand(text)) <= len(text) + MAX_GROWTH
    assert MACROS.expand("{{" * 9999 + "}}" * 9999) == "{{" * 9999 + "}}" * 9999
    assert MACROS.expand("{{roll:100d1}}" * 21) == "100" * 20 + "{{roll:100d1}}"
