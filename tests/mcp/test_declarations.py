"""Whatever a server lists, every model API takes what is declared."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator
from msgspec.structs import replace

from actors.host.root import TOOLS
from actors.models.prompt import Prompt
from harness.mcp import declarations
from harness.mcp.records import Listed
from tests.kit import fake_rules
from tests.models.conversation import APIS, EPOCH, human, model_at, request_of

KEYWORDS = [
    "type",
    "properties",
    "items",
    "required",
    "anyOf",
    "allOf",
    "oneOf",
    "not",
    "enum",
    "$ref",
    "$defs",
    "title",
    "a",
]
WORDS = ["object", "array", "any", "a", "#", "#/$defs/a", "#/required/0", "elsewhere"]
values = st.recursive(
    st.sampled_from([*WORDS, True, 1, None]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYWORDS), inner),
    max_leaves=8,
)
schemas = st.dictionaries(st.sampled_from(KEYWORDS), values).map(json.dumps)
names = st.text("a._北\n", max_size=3) | st.text("ab", min_size=60, max_size=70)


@settings(max_examples=50)
@given(st.lists(st.builds(Listed, names, st.text(max_size=3), schemas), max_size=3))
def test_every_listed_tool_is_declared_validly_or_left_out_with_a_reason(listing):
    offer = declarations.offer("lab", listing)
    assert len(offer.tools) + len(offer.left_out) == len(listing)
    assert {tool.name for tool in offer.tools} == {listed.name for listed in listing}
    epoch = replace(EPOCH, tools=tuple(tool.spec for tool in offer.tools if tool.declarable))
    for tool in epoch.tools:
        Draft202012Validator.check_schema(json.loads(tool.parameters))
    for api in APIS:
        prompt = Prompt(model_at("http://127.0.0.1/v1", api), epoch, "session", 0)
        fake_rules.check(request_of(prompt, [human("Hi")]), deepseek=False)


TEXT = {"type": "string"}


@pytest.mark.parametrize(
    ("schema", "expected"),
    [
        (
            {"title": "T", "properties": {"title": {**TEXT, "title": "T", "required": True}}},
            {"properties": {"title": TEXT}},
        ),
        (
            {"properties": {"a": {"type": "array", "items": [TEXT]}, "b": {"$ref": "other"}}},
            {"properties": {"a": {"type": "array", "items": {}}, "b": {}}},
        ),
        (
            {"oneOf": [{"properties": {n: TEXT}, "required": [n]} for n in "ab"]},
            {"properties": {"a": TEXT, "b": TEXT}},
        ),
        (
            {"$ref": "#/$defs/A", "$defs": {"A": {"properties": {"a": TEXT}, "required": ["a"]}}},
            {"properties": {"a": TEXT}, "required": ["a"]},
        ),
    ],
)
def test_a_schema_is_mended_and_keeps_its_parameters(schema, expected):
    (tool,) = declarations.offer("lab", [Listed("t", "", json.dumps(schema))]).tools
    declared = json.loads(tool.spec.parameters)
    declared.pop("$defs", None)
    assert declared == {"type": "object", **expected}


def test_what_cannot_be_mended_is_left_out_and_long_descriptions_are_clipped():
    offer = declarations.offer(
        "lab",
        [
            Listed("wordy", "x" * 100_000, "{}"),
            Listed("huge", "", json.dumps({"description": "x" * 300_000})),
            Listed("deep", "", '{"not":' * 2000 + "{}" + "}" * 2000),
            Listed("odd", "", '{"properties": {"filter[name]": {}}}'),
        ],
    )
    wordy, odd = offer.tools
    assert len(wordy.spec.description) == declarations.MAX_DESCRIPTION
    assert (wordy.declarable, odd.declarable) == (True, False)
    assert [each.name for each in offer.left_out] == ["huge", "deep"]


def test_only_the_definitions_that_a_tool_uses_are_kept():
    used = {"a/b": {"items": {"$ref": "#/$defs/c"}}, "c": {"items": {"$ref": "#/$defs/c"}}}
    schema = {"properties": {"p": {"$ref": "#/$defs/a~1b"}}, "$defs": {"other": TEXT, **used}}
    (tool,) = declarations.offer("lab", [Listed("t", "", json.dumps(schema))]).tools
    assert json.loads(tool.spec.parameters)["$defs"] == used


def test_no_tool_of_the_host_could_be_taken_for_a_servers():
    assert not [tool for tools in TOOLS.values() for tool in tools if tool.name.startswith("mcp_")]
