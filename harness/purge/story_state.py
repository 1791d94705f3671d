"""Taking a purged message's words out of a story's state.

Only strings change, and only into ones that the schemas allow, so every later step still applies.
"""

from collections.abc import Callable

from msgspec import structs

from harness.ids import SessionId
from harness.roleplay.stories import state_projection
from harness.roleplay.stories.state.records import StateDefined, StateUpdated, Step
from harness.store.transaction import Db, as_json

Scrub = Callable[[str], str]


class StateScrub:
    def __init__(self, db: Db, story_id: SessionId) -> None:
        self._schemas: dict[str, str] = {}  # As JSON: all that each namespace has ever had.
        for row in db.column("SELECT steps FROM story_steps WHERE story_id = ?", story_id):
            for step in state_projection.decode_steps(row):
                if isinstance(step, StateDefined):
                    earlier = self._schemas.get(step.namespace, "")
                    self._schemas[step.namespace] = earlier + as_json(step.definition.schema)

    def without(self, step: Step, scrub: Scrub) -> Step:
        schemas = self._schemas.get(step.namespace, "")
        if isinstance(step, StateDefined):
            return structs.replace(step, initial_value=_value(step.initial_value, scrub, schemas))
        if not isinstance(step, StateUpdated):
            return step
        changes = (
            structs.replace(c, reason=scrub(c.reason), value=_value(c.value, scrub, schemas))
            for c in step.changes
        )
        return structs.replace(step, changes=tuple(changes))


def _value(value: object, scrub: Scrub, schemas: str) -> object:
    if isinstance(value, dict):
        return {key: _value(each, scrub, schemas) for key, each in value.items()}
    if isinstance(value, list):
        return [_value(each, scrub, schemas) for each in value]
    # One that a schema lists, as an `enum` does, is that schema's word.
    if not isinstance(value, str) or value in ("", scrub(value)) or as_json(value) in schemas:
        return value
    return "*" * len(value) if 'Length"' in schemas else scrub(value)
