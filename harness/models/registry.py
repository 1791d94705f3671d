"""Configured models, by name."""

from functools import lru_cache

import msgspec

from harness.errors import Refusal
from harness.models.records import Model
from harness.quoting import clip
from harness.store.transaction import Db, Fact, Tx, as_json


class ModelsChanged(Fact, frozen=True):
    """A model or a Model Preset was saved or removed."""


def find(db: Db, name: str) -> Model | None:
    config = db.value("SELECT config FROM models WHERE name = ?", name)
    return _decode(config) if config else None


def get(db: Db, name: str) -> Model:
    if model := find(db, name):
        return model
    raise Refusal(
        "not-found",
        f"There is no model named {clip(name, 80)!r}. See `botharness model list`, or add it "
        "with `botharness model add`.",
    )


def every(db: Db) -> list[Model]:
    return [_decode(config) for config in db.column("SELECT config FROM models ORDER BY name")]


def put(tx: Tx, model: Model) -> None:
    tx.run(
        """INSERT INTO models (name, config)
           VALUES (?, ?) ON CONFLICT DO UPDATE SET config = excluded.config""",
        model.name,
        as_json(model),
    )
    tx.publish(ModelsChanged())


def remove(tx: Tx, name: str) -> None:
    tx.run("DELETE FROM models WHERE name = ?", name)
    tx.publish(ModelsChanged())


@lru_cache(maxsize=256)
def _decode(config: str) -> Model:
    return msgspec.json.decode(config, type=Model)
