import json

import pytest

from harness.purge.passages import Passages
from harness.purge.prefilter import Prefilter
from harness.purge.renditions import Renditions
from harness.purge.scrubber import Scrubber
from tests.purge.test_purge import SECRET, WORD


def scrubbing(*texts, ordinary=False):
    return Scrubber(Passages(texts, ordinary=ordinary), Renditions(Prefilter(()))).scrub


def test_a_part_is_found_in_json_that_was_cut_short():
    scrubbed = scrubbing(SECRET)(json.dumps({"text": SECRET})[:60])
    assert scrubbed.startswith('{"text": "[purged]')
    assert WORD not in scrubbed


@pytest.mark.parametrize(
    "arguments",
    [{"code": f"print({SECRET})"}, {"vault_id": SECRET}, {"state": [SECRET]}, {SECRET: 1}],
)
def test_no_name_of_a_field_hides_a_passage(arguments):
    assert WORD not in scrubbing(SECRET)(json.dumps(arguments))


def test_json_stays_json_and_keeps_what_programs_read():
    bot_id = "bot_0123456789ab"
    scrub = scrubbing(' "path": "/home/notes/of/the/week.md",', "model-unavailable", bot_id)
    value = {"path": "/home/notes/of/the/week.md", "code": "model-unavailable", "to": bot_id}
    scrubbed = json.loads(scrub(json.dumps(value, indent=2), hosts=True))
    assert (scrubbed["code"], scrubbed["to"]) == ("model-unavailable", bot_id)
    deep = "[" * 600 + '"model-unavailable"' + "]" * 600
    assert scrub(deep) == deep.replace("model-unavailable", "[purged]")


def test_an_indent_is_no_passage_but_a_whole_text_of_symbols_is():
    indent, symbols = " " * 24, "🔑🚪" * 15
    scrub = scrubbing(f"if ready:\n{indent}return secret", symbols)
    assert scrub(other := f"else:\n{indent}return other") == other
    assert scrub(f"See {symbols}.") == "See [purged]."


@pytest.mark.parametrize(
    ("message", "copy", "left"),
    [
        (
            "Log in with tr0ub4dor3, on 2027-01-02.",
            "-p tr0ub4dor3 2027-01-02",
            "-p [purged] 2027-01-02",
        ),
        ("The password is swordfish.", "swordfish, no swordfishes", "[purged], no swordfishes"),
        ("门锁的密码是 4711。", '{"pin":4711,"port":47110}', '{"pin":"[purged]","port":47110}'),
        ("ok", '{"answer":"ok","note":"ok then"}', '{"answer":"[purged]","note":"ok then"}'),
        ("[purged]", "[purged] stays", "[purged] stays"),
    ],
)
def test_short_words_go_only_whole(message, copy, left):
    assert scrubbing(message, ordinary=True)(copy) == left
