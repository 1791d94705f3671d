"""Configured models, by name."""

from functools import lru_cache

import msgspec

from harness.errors import Refusal
from harness.models.records import Api, Model, Reported
from harness.quoting import clip
from harness.store.transaction import Db, Fact, Tx, as_json


class ModelsChanged(Fact, frozen=True):
    """A model or a Model Preset was saved or removed."""


def find(db: Db, name: str) -> Model | None:
    """The model as it is used: `images`, if the Human left it unset, is as its server reported."""
    config = db.value("SELECT config FROM models WHERE name = ?", name)
    return _as_used(config) if config else None


def get(db: Db, name: str) -> Model:
    if model := find(db, name):
        return model
    raise Refusal(
        "not-found",
        f"There is no model named {clip(name, 80)!r}. See `botharness model list`, or add it "
        "with `botharness model add`.",
    )


def require_transcribing(db: Db, name: str) -> None:
    if get(db, name).api not in (Api.OPENAI, Api.OPENAI_RESPONSES):
        raise Refusal("invalid-params", "A transcription model needs the `openai` API.")


def every(db: Db) -> list[Model]:
    """As the Human set them. The demo comes last, so that no form starts with it."""
    found = map(_decode, db.column("SELECT config FROM models ORDER BY name"))
    return sorted(found, key=lambda model: model.api == Api.DEMO)


def put(tx: Tx, model: Model) -> None:
    tx.run(
        """INSERT INTO models (name, config)
           VALUES (?, ?) ON CONFLICT DO UPDATE SET config = excluded.config""",
        model.name,
        as_json(model),
    )
    tx.publish(ModelsChanged())


def note_reported(tx: Tx, origin: str, reported: Reported) -> None:
    for model in every(tx):
        if model.origin == origin and model.reported != reported:
            put(tx, msgspec.structs.replace(model, reported=reported))


def remove(tx: Tx, name: str) -> None:
    tx.run("DELETE FROM models WHERE name = ?", name)
    tx.publish(ModelsChanged())


@lru_cache(maxsize=256)
def _as_used(config: str) -> Model:
    model = _decode(config)
    if model.images is None and model.reported:
        return msgspec.structs.replace(model, images=model.reported.images)
    return model


@lru_cache(maxsize=256)
def _decode(config: str) -> Model:
    return msgspec.json.decode(config, type=Model)
