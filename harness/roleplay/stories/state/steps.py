"""Folding accepted steps into state."""

from collections.abc import Iterable
from functools import reduce

from msgspec import structs

from harness.roleplay.stories.state import pointers, schemas
from harness.roleplay.stories.state.records import (
    State,
    StateDefined,
    StateDropped,
    StateNamespace,
    StateUpdated,
    Step,
)


def fold(state: State, steps: Iterable[Step]) -> State:
    return reduce(_after, steps, state)


def _after(state: State, step: Step) -> State:
    name, old = step.namespace, state.get(step.namespace)
    if isinstance(step, StateDefined):
        value = step.initial_value
        if old and not any(schemas.of_value(old.value, step.definition.schema, "")):
            value = old.value
        revision = old.revision + 1 if old else 1
        return {**state, name: StateNamespace(revision, step.definition, step.initial_value, value)}
    if isinstance(step, StateDropped) or old is None:
        return {key: each for key, each in state.items() if key != name}
    value = old.initial_value
    if isinstance(step, StateUpdated):
        value = reduce(pointers.changed, step.changes, old.value)
    return {**state, name: structs.replace(old, revision=old.revision + 1, value=value)}
