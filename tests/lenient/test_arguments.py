"""Names and arguments that are nearly right."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from actors.lenient import arguments, literals, names
from actors.lenient.literals import Unreadable

TOOLS = ["read_file", "shell", "browser_open", "mcp_hub_read_file", "mcp_a_get", "mcp_a_Get"]
TEXT, WHOLE = {"type": "string"}, {"type": "integer"}
TEXTS = {"type": "array", "items": TEXT}
SCHEMA = {
    "type": "object",
    "properties": {
        "path": TEXT,
        "content": TEXT,
        "query": TEXT,
        "replacement": TEXT,
        "channel_id": {"anyOf": [TEXT, {"type": "null"}]},
        "owner_id": {"type": "string", "description": "Give 'none' for nobody's."},
        "file_ids": TEXTS,
        "tags": TEXTS,
        "line": WHOLE,
        "seconds": {"type": "number", "exclusiveMinimum": 0},
        "end_turn": {"type": "boolean"},
        "access": {"enum": ["none", "read-only"]},
        "mode": {"$ref": "#/$defs/Mode"},
        "edits": {"type": "array", "items": {"$ref": "#/$defs/Edit"}},
        "anything": {},
    },
    "$defs": {
        "Mode": {"type": "string", "enum": ["fast", "waiting-human"]},
        "Edit": {"type": "object", "properties": {"line": WHOLE, "next": {"$ref": "#/$defs/Edit"}}},
    },
}


def fitted(value, *required):
    written = value if isinstance(value, str) else json.dumps(value)
    return arguments.fitted(written, SCHEMA | {"required": list(required)})


@pytest.mark.parametrize(
    "written",
    [
        " read_file\n",
        "READ_FILE",
        "Read-File",
        "readFile",
        "ReadFile",
        "read file",
        "functions.read_file",
        "default_api:read_file",
        "tools/read_file",
        "functions_read_file",
        "functions.read_file:0",
        '"read_file"',
        "read_file()",
        "to=functions.read_file",
        "read_file<|channel|>commentary",
        "read_filecommentary",
        "read_file\n</parameter",
    ],
)
def test_another_spelling_of_a_name_is_that_name(written):
    assert names.resolve(written, TOOLS) == "read_file"


def test_a_namespace_that_is_part_of_a_name_counts():
    assert names.resolve("hub.read_file", TOOLS) == "mcp_hub_read_file"
    assert names.resolve("mcp__other__read_file", TOOLS) is None
    assert names.resolve("browser.open", TOOLS) == "browser_open"


@pytest.mark.parametrize(
    ("written", "hint"),
    [
        ("raed_file", "read_file"),
        ("read", "read_file"),
        ("Bash", "shell"),
        ("MCP_A_GET", "mcp_a_Get"),
        ("teleport", None),
        ("", None),
    ],
)
def test_a_doubtful_name_runs_nothing_and_gets_a_hint(written, hint):
    assert (names.resolve(written, TOOLS), names.nearest(written, TOOLS)) == (None, hint)


@pytest.mark.parametrize(
    "written",
    [
        json.dumps(json.dumps({"path": "a"})),
        json.dumps(json.dumps(json.dumps({"path": "a"}))),
        {"arguments": {"path": "a"}},
        {"parameters": '{"path": "a"}'},
        {"name": "read_file", "arguments": {"path": "a"}},
        [{"path": "a"}],
        "{'path': 'a', 'line': None,}",
        '{path: "a"}',
        '```json\n{"path": "a"}\n```',
        {"file_path": "a"},
        {"filename": "a"},
        {"Path": "a"},
        {"path": ["a"]},
    ],
)
def test_an_object_is_found_however_it_is_written(written):
    assert fitted(written, "path") == {"path": "a"}


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ({"file_ids": "[]"}, {"file_ids": []}),
        ({"file_ids": "['a', 7]"}, {"file_ids": ["a", "7"]}),
        ({"file_ids": "a"}, {"file_ids": ["a"]}),
        ({"tags": "007"}, {"tags": ["007"]}),
        ({"end_turn": "True", "line": " 3"}, {"end_turn": True, "line": 3}),
        ({"endTurn": "no", "line": 3.0}, {"end_turn": False, "line": 3}),
        ({"seconds": "0.5"}, {"seconds": 0.5}),
        ('{"content": 1.10, "query": 42}', {"content": "1.10", "query": "42"}),
        ({"content": {"a": 1}}, {"content": '{"a":1}'}),
        ({"mode": "Waiting_Human"}, {"mode": "waiting-human"}),
        ({"edits": '{"next": {"line": "2"}}'}, {"edits": [{"next": {"line": 2}}]}),
        ('{"content": "a\n\tb"}', {"content": "a\n\tb"}),
        (r'{"query": "\d+\.\u00e9"}', {"query": r"\d+\.é"}),
        (r'{"path": "C:\Users\new"}', {"path": r"C:\Users\new"}),
        ("", {}),
        ("null", {}),
    ],
)
def test_a_value_takes_the_type_that_the_schema_asks_for(written, meant):
    assert json.dumps(fitted(written)) == json.dumps(meant)


@pytest.mark.parametrize("placeholder", ["", " ", "null", "None", "N/A", "undefined", [""], {}])
def test_a_placeholder_in_an_optional_field_is_left_out(placeholder):
    fields = ("path", "channel_id", "file_ids", "line", "end_turn", "mode")
    assert fitted(dict.fromkeys(fields, placeholder)) == {}


def test_a_tool_that_takes_any_object_gets_its_keys_unchanged():
    assert arguments.fitted('{"input": {"id": ""}}', {"type": "object"}) == {"input": {"id": ""}}


def test_zero_is_a_placeholder_only_where_it_is_no_value():
    assert fitted({"seconds": 0, "line": 0}) == {"line": 0}


@pytest.mark.parametrize(
    "written",
    [
        {"content": "null", "query": "none", "replacement": ""},
        {"content": '{"a": 1}', "query": "[]", "anything": "3"},
        {"access": "none", "owner_id": "none", "tags": ["none"], "channel_id": None},
        {"anything": {"id": "", "n": None, "x": [0.5]}},
        {"line": "three", "mode": "slow", "file_ids": "[a, b"},
        {"line": 2.5, "content": ["a", "b"], "other": ""},
    ],
)
def test_what_may_be_meant_or_has_no_evident_meaning_stays(written):
    assert fitted(written) == written


def test_a_required_field_keeps_a_placeholder_and_takes_no_doubtful_synonym():
    for written in ({"path": "none"}, {"old_path": "a", "new_path": "b"}, {"query": "a"}):
        assert fitted(written, "path") == written


@pytest.mark.parametrize(
    "written",
    [
        '{"path": "a',
        '{"path": "a"',
        '{"path": "a"}{"path": "b"}',
        "a.txt",
        "[1, 2]",
        "[" * 9999,
        '{"seconds": 1e999}',
    ],
)
def test_nothing_is_guessed_about_what_is_unfinished_or_no_object(written):
    with pytest.raises(Unreadable):
        fitted(written)


VALUES = st.recursive(
    st.text() | st.integers(-(2**60), 2**60) | st.none() | st.booleans(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=6,
)
quick = settings(max_examples=150, derandomize=True, deadline=None)


@pytest.mark.slow
@quick
@given(VALUES, st.booleans())
def test_the_lenient_reader_reads_json_and_python_as_they_do(value, ascii_only):
    assert literals.LiteralParser(json.dumps(value, ensure_ascii=ascii_only)).value() == value
    if r"\x" not in repr(value):
        assert literals.LiteralParser(repr(value)).value() == value


@quick
@given(st.dictionaries(st.sampled_from(list(SCHEMA["properties"])), VALUES), st.text())
def test_content_is_never_changed_whatever_stands_beside_it(others, text):
    written = others | {"content": text, "query": text}
    assert fitted(written).items() >= {"content": text, "query": text}.items()
