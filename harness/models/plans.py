"""Model Plans and Model Presets: which models, at which efforts, a bot's Sessions may use."""

import msgspec

from harness.errors import Refusal, require_name
from harness.models import registry as models
from harness.models.records import Model, ModelPreset, Plan, Route
from harness.quoting import clip
from harness.store.transaction import Db, Tx, as_json

MAX_ROUTES = 20
MAX_FALLBACKS = 10


def check(db: Db, plan: Plan) -> None:
    if len(plan.assignments) > MAX_ROUTES:
        raise Refusal("too-large", f"A plan can allow {MAX_ROUTES} routes.")
    if len(plan.fallbacks) > MAX_FALLBACKS:
        raise Refusal("too-large", f"A plan can have {MAX_FALLBACKS} fallbacks.")
    if len({route.model for route in plan.fallbacks}) < len(plan.fallbacks):
        raise Refusal("invalid-params", "A model can be listed only once among the fallbacks.")
    for route in plan.routes:
        models.get(db, route.model)
        if route.effort is not None:
            require_name(route.effort, "An effort")


def allowed(plan: Plan) -> tuple[Route, ...]:
    """For Assignments and Subagents, the default first."""
    return plan.assignments or (plan.orchestrator,)


def choose(plan: Plan, model: str | None, effort: str | None) -> Route:
    """The first allowed route that has what is given."""
    routes = allowed(plan)
    if effort == "none" and all(route.effort != effort for route in routes):
        effort = None  # A model's word for an argument that it leaves out.
    for route in routes:
        if route.model == (model or routes[0].model) and effort in (None, route.effort):
            return route
    raise Refusal(
        "route-not-allowed",
        "Your Model Plan does not allow that. Pick one of these.",
        routes=routes,
    )


def model_for(db: Db, route: Route) -> Model | None:
    model = models.find(db, route.model)
    if model and route.effort:
        return msgspec.structs.replace(model, reasoning_effort=route.effort)
    return model


def presets(db: Db) -> list[ModelPreset]:
    rows = db.rows("SELECT name, revision, plan FROM model_presets ORDER BY name")
    return [ModelPreset(name, n, msgspec.json.decode(plan, type=Plan)) for name, n, plan in rows]


def preset(db: Db, name: str) -> ModelPreset:
    for each in presets(db):
        if each.name == name:
            return each
    raise Refusal("not-found", f"There is no Model Preset {clip(name, 80)!r}. List them.")


def put_preset(tx: Tx, name: str, plan: Plan) -> ModelPreset:
    """A bot keeps its own copy of a preset, so an edit reaches no bot by itself."""
    require_name(name, "The preset's name")
    check(tx, plan)
    tx.run(
        """INSERT INTO model_presets (name, revision, plan)
           VALUES (?1, 1, ?2)
           ON CONFLICT DO UPDATE SET revision = revision + 1, plan = ?2""",
        name,
        as_json(plan),
    )
    tx.publish(models.ModelsChanged())
    return preset(tx, name)


def remove_preset(tx: Tx, name: str) -> None:
    tx.run("DELETE FROM model_presets WHERE name = ?", preset(tx, name).name)
    tx.publish(models.ModelsChanged())
