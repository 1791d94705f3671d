"""Whether a step may be taken. Each function yields every fault that it finds."""

from collections.abc import Iterator, Sequence
from math import inf

import msgspec
from msgspec import UNSET

from harness.roleplay.stories.state import conditions, pointers, schemas
from harness.roleplay.stories.state.faults import Invalid, StateFault
from harness.roleplay.stories.state.pointers import Path
from harness.roleplay.stories.state.records import (
    MAX_CHANGES,
    MAX_DEFINITION_BYTES,
    MAX_NAMESPACES,
    State,
    StateChange,
    StateDefined,
    StateDefinition,
    StateEffect,
    StateNamespace,
    StateRule,
    StateUpdated,
    Step,
    UpdateMode,
)


def of_step(state: State, step: Step, expected_revision: int) -> Iterator[StateFault]:
    """For the Human, whom the rules and the update mode do not bind, and for `rp_state`."""
    known = state.get(step.namespace)
    if known is None and not isinstance(step, StateDefined):
        yield _unknown(state, "namespace")
    elif expected_revision != (revision := known.revision if known else 0):
        yield StateFault("expected_revision", f"The revision is {revision}.")
    elif isinstance(step, StateDefined):
        if known is None and len(state) >= MAX_NAMESPACES:
            yield StateFault("namespace", f"A story has at most {MAX_NAMESPACES} namespaces.")
        yield from _of_definition(step)
    elif isinstance(step, StateUpdated) and known:
        yield from _of_changes(known, step.changes, "changes")


def of_effects(state: State, effects: Sequence[StateEffect]) -> Iterator[StateFault]:
    """Conditions see the state from before any of them."""
    seen = set()
    for index, effect in enumerate(effects):
        at, known = f"effects[{index}]", state.get(effect.namespace)
        if known is None:
            yield _unknown(state, f"{at}.namespace")
        elif effect.namespace in seen:
            yield StateFault(f"{at}.namespace", "Put all changes of one namespace in one effect.")
        elif known.definition.update_mode is UpdateMode.DISABLED:
            yield StateFault(f"{at}.namespace", "Only the user may change this namespace.")
        else:
            if effect.expected_revision != known.revision:
                yield StateFault(f"{at}.expected_revision", f"The revision is {known.revision}.")
            changes, field = effect.payload.changes, f"{at}.payload.changes"
            yield from _of_changes(known, changes, field)
            for number, change in enumerate(changes[:MAX_CHANGES]):
                if problem := _against_rules(state, known.definition, change):
                    yield StateFault(f"{field}[{number}].rule_id", problem)
        seen.add(effect.namespace)


def skipped_rules(state: State, effects: Sequence[StateEffect]) -> list[str]:
    """The `every-turn` rules that were due and not used."""
    used = {(e.namespace, change.rule_id) for e in effects for change in e.payload.changes}
    return [
        f"{name}/{rule.id}"
        for name, known in state.items()
        if known.definition.update_mode is not UpdateMode.DISABLED
        for rule in known.definition.rules
        if rule.cadence == "every-turn" and (name, rule.id) not in used and _is_open(rule, state)
    ]


def _unknown(state: State, field: str) -> StateFault:
    return StateFault(
        field, f"There is no such namespace. The story has: {', '.join(state) or 'none'}."
    )


def _of_definition(step: StateDefined) -> Iterator[StateFault]:
    definition = step.definition
    if faults := list(schemas.of_schema(definition.schema, "definition.schema")):
        yield from faults
        return
    if len(msgspec.json.encode(definition)) > MAX_DEFINITION_BYTES:
        yield StateFault("definition", f"It takes more than {MAX_DEFINITION_BYTES:,} bytes.")
        return
    yield from schemas.of_value(step.initial_value, definition.schema, "initial_value")
    ids = [rule.id for rule in definition.rules]
    for index, rule in enumerate(definition.rules):
        at = f"definition.rules[{index}]"
        if ids.index(rule.id) < index:
            yield StateFault(f"{at}.id", "Another rule has this id.")
        if _lowest(rule) > _highest(rule):
            yield StateFault(f"{at}.effect", "The minimum is above the maximum.")
        try:
            pointers.parse(rule.target)
        except Invalid as invalid:
            yield StateFault(f"{at}.target", str(invalid))
        try:
            conditions.parse(rule.condition or "true")
        except Invalid as invalid:
            yield StateFault(f"{at}.condition", str(invalid))


def _of_changes(
    known: StateNamespace, changes: Sequence[StateChange], at: str
) -> Iterator[StateFault]:
    if not 0 < len(changes) <= MAX_CHANGES:
        yield StateFault(at, f"Give 1 to {MAX_CHANGES} changes.")
        return
    value, sound = known.value, True
    earlier: list[tuple[Path, StateChange]] = []
    for index, change in enumerate(changes):
        fault = _of_shape(change)
        try:
            path = pointers.parse(change.path)
            _require_apart(path, earlier, known)
            earlier.append((path, change))
            value = value if fault else pointers.changed(value, change)
        except Invalid as invalid:
            fault = StateFault("path", str(invalid))
        if fault:
            sound = False
            yield StateFault(f"{at}[{index}].{fault.field}", fault.problem)
    if sound:
        yield from schemas.of_value(value, known.definition.schema, at)


def _of_shape(change: StateChange) -> StateFault | None:
    takes_value, takes_by = change.op in ("set", "append"), change.op == "increment"
    # Models write null for what they mean to leave out.
    if change.value is UNSET if takes_value else change.value not in (UNSET, None):
        return StateFault("value", f"{change.op} takes {'a' if takes_value else 'no'} value.")
    if takes_by != (change.by is not None):
        return StateFault("by", f"{change.op} takes {'a' if takes_by else 'no'} number here.")
    return None if change.reason.strip() else StateFault("reason", "Say why, in a few words.")


def _require_apart(
    path: Path, earlier: Sequence[tuple[Path, StateChange]], known: StateNamespace
) -> None:
    for other, change in earlier:
        if pointers.covers(other, path) or pointers.covers(path, other):
            raise Invalid("Another change has this path, or one above or below it.")
        parent = other[:-1]
        if change.op == "remove" and pointers.covers(parent, path):
            beside = path[len(parent)]
            in_array = isinstance(pointers.find(known.value, parent), list)
            if in_array and (len(beside), beside) > (len(other[-1]), other[-1]):
                raise Invalid("An earlier removal moves this element. Put this change before it.")


def _against_rules(state: State, definition: StateDefinition, change: StateChange) -> str | None:
    if definition.update_mode is not UpdateMode.RULES_REQUIRED:
        return None
    rule = next((each for each in definition.rules if each.id == change.rule_id), None)
    if rule is None:
        return f"Name one of the rules: {', '.join(each.id for each in definition.rules)}."
    if not f"{change.path}/".startswith(f"{rule.target}/"):
        return f"This rule covers only {rule.target}."
    if change.op != rule.effect.op:
        return f"This rule allows only {rule.effect.op}."
    if change.by is not None and not _lowest(rule) <= change.by <= _highest(rule):
        return f"This rule allows an increment from {_lowest(rule):g} to {_highest(rule):g}."
    return None if _is_open(rule, state) else "This rule's condition is false now."


def _is_open(rule: StateRule, state: State) -> bool:
    return not rule.condition or conditions.holds(rule.condition, state)


def _lowest(rule: StateRule) -> float:
    return -inf if rule.effect.minimum is None else rule.effect.minimum


def _highest(rule: StateRule) -> float:
    return inf if rule.effect.maximum is None else rule.effect.maximum
