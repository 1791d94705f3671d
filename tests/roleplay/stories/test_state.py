import msgspec
import pytest

from harness.roleplay.stories.state import checks, conditions, steps
from harness.roleplay.stories.state.records import (
    StateDefined,
    StateDefinition,
    StateEffect,
    StateUpdated,
)
from tests.roleplay.stories.table import HP, change, effect

VALUE = {"hp": 5, "bag": ["a", "b", "c"], "name": "Kit", "a/b": True, "none": None}
RULES = [
    {
        "id": "hurt",
        "target": "/hp",
        "when": "A blow lands.",
        "effect": {"op": "increment", "minimum": -3, "maximum": -1},
        "cadence": "every-turn",
    },
    {
        "id": "loot",
        "target": "/bag",
        "when": "Something is found.",
        "effect": {"op": "append"},
        "condition": 'state("story", "/hp") > 5',
        "cadence": "every-turn",
    },
]


def defined(value=VALUE, **definition):
    return StateDefined("story", msgspec.convert(HP | definition, StateDefinition), value)


def faults(state, *effects):
    found = checks.of_effects(state, msgspec.convert(effects, list[StateEffect]))
    return [fault.field.removeprefix("effects[0].payload.") for fault in found]


STATE = steps.fold({}, [defined()])


@pytest.mark.parametrize(
    ("changes", "fields"),
    [
        ([change("remove", "")], ["changes[0].path"]),
        ([change("remove", "/hp")], ["changes"]),
        ([change("set", "hp", value=1)], ["changes[0].path"]),
        ([change("set", "/x/y", value=1)], ["changes[0].path"]),
        ([change("set", "/bag/3", value=1)], ["changes[0].path"]),
        ([change("set", "/hp")], ["changes[0].value"]),
        ([change("set", "/hp", value=1, reason=" ")], ["changes[0].reason"]),
        ([change("set", "/hp", value=True)], ["changes"]),
        ([change("set", "/x", value="x" * 70_000)], ["changes"]),
        ([change("set", "/x", value=msgspec.json.decode("[" * 40 + "]" * 40))], ["changes"]),
        ([change("remove", "/name", value=1)], ["changes[0].value"]),
        ([change("increment", "/hp")], ["changes[0].by"]),
        ([change("increment", "/hp", by=float("nan"))], ["changes[0].path"]),
        ([change("increment", "/hp", by=10**400)], ["changes[0].path"]),
        ([change("increment", "/a~1b", by=1)], ["changes[0].path"]),
        ([change("increment", "/hp", by=1)] * 2, ["changes[1].path"]),
        ([change("set", "/bag/0", value=1), change("remove", "/bag")], ["changes[1].path"]),
        ([change("remove", "/bag/0"), change("remove", "/bag/1")], ["changes[1].path"]),
        ([change("remove", "/bag/1"), change("remove", "/bag/0")], []),
        ([change("set", "/new", value=None), change("append", "/bag", value=[1])], []),
        ([], ["changes"]),
    ],
)
def test_a_change_is_refused_at_the_field_that_is_wrong(changes, fields):
    assert faults(STATE, effect(1, *changes)) == fields


def test_a_step_leaves_the_earlier_state_as_it_was():
    (accepted,) = msgspec.convert(
        [effect(1, change("remove", "/bag/1"), change("set", "/a~1b", value=0))], list[StateEffect]
    )
    after = steps.fold(STATE, [StateUpdated("story", accepted.payload.changes)])["story"]
    assert (after.revision, after.value["bag"], after.value["a/b"]) == (2, ["a", "c"], 0)
    assert STATE["story"].value["bag"] == ["a", "b", "c"]


def test_rules_bind_the_model():
    state = steps.fold({}, [defined(update_mode="rules-required", rules=RULES)])
    assert faults(state, effect(1, change("increment", "/hp", by=-3, rule_id="hurt"))) == []
    for wrong in (
        change("increment", "/hp", by=-1),
        change("increment", "/hp", by=-4, rule_id="hurt"),
        change("set", "/hp", value=1, rule_id="hurt"),
        change("append", "/bag", value=1, rule_id="hurt"),
        change("append", "/bag", value=1, rule_id="loot"),
    ):
        assert faults(state, effect(1, wrong)) == ["changes[0].rule_id"]
    assert checks.skipped_rules(state, []) == ["story/hurt"]
    sound = effect(1, change("set", "/hp", value=1))
    assert faults(STATE, sound, sound) == ["effects[1].namespace"]
    assert faults(steps.fold({}, [defined(update_mode="disabled")]), sound) == [
        "effects[0].namespace"
    ]


@pytest.mark.parametrize(
    ("step", "field"),
    [
        (defined(schema={"properties": {"x": {"pattern": "(a+)+"}}}), "definition.schema"),
        (defined(schema={"$ref": "#"}), "definition.schema"),
        (defined({"hp": "full"}), "initial_value"),
        (defined(rules=[RULES[0]] * 2), "definition.rules[1].id"),
        (defined(rules=[RULES[0] | {"condition": "open(x)"}]), "definition.rules[0].condition"),
    ],
)
def test_a_definition_is_checked(step, field):
    assert [fault.field for fault in checks.of_step({}, step, 0)] == [field]


@pytest.mark.parametrize(
    ("condition", "holds"),
    [
        ('state("story", "/hp") >= 5.0 && state(\'story\', "/name") == "Kit"', True),
        ('!exists("story", "/bag/3") && exists("story", "/none") && !exists("no", "")', True),
        ('state("story","/a~1b") || state("story", "/missing") > 1', True),
        ('state("story", "/none") == null && -1 < 0 && "a" < "b"', True),
        ("true || false && false", True),
        ("(true || false) && false", False),
        ("true == 1", False),
        ('!(state("story", "/missing") > 1)', False),
        ('!(state("story", "/name") > 1)', False),
        ('state("story", "/hp")', False),
        ("1 < 2 < 3", False),
        ("__import__('os')", False),
        ("(" * 400 + "true" + ")" * 400, False),
        ("!" * 998 + "1", False),
        ("true||" * 1000 + "true", False),
        ('"', False),
        ("", False),
    ],
)
def test_a_condition_that_errs_is_false(condition, holds):
    assert conditions.holds(condition, STATE) is holds


async def test_the_human_is_bound_by_the_schema_and_the_revision_only(table):
    await table.define({"hp": 5}, HP | {"update_mode": "disabled"})

    def correction(revision, hp):
        return {"expected_revision": revision, "changes": [change("set", "/hp", value=hp)]}

    await table.do("story_state.correct", **correction(1, 9))
    assert (await table.refusal("story_state.correct", **correction(1, 8))).code == "conflict"
    refusal = await table.refusal("story_state.correct", **correction(2, -1))
    assert [error["field"] for error in refusal.data["errors"]] == ["changes"]
    await table.define({"hp": 1}, expected_revision=2)
    assert await table.values() == {"story": {"hp": 9}}
    await table.do("story_state.reset", expected_revision=3)
    assert await table.values() == {"story": {"hp": 1}}
    await table.define("calm", {"schema": {"type": "string"}}, expected_revision=4)
    assert await table.values() == {"story": "calm"}
