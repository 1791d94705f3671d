from functools import partial
from typing import Annotated

from gateway.protocol import Done, ModelPresetList
from gateway.rpc.peer import Peer
from gateway.rpc.registry import BotRef, Methods
from harness import times
from harness.bots import registry as bots
from harness.errors import Refusal
from harness.models import plans
from harness.models.records import ModelPreset, Plan
from harness.orchestration import lifecycle
from harness.settings import values as settings
from harness.signatures import about
from harness.store.transaction import Db, Tx
from harness.usage import ledger
from harness.usage.records import Dimension, UsageReport

methods = Methods()


@methods.add("plan.get")
def plan_get(db: Db, *, bot_id: BotRef) -> Plan:
    """A bot's Model Plan."""
    return bots.plan(db, bots.get(db, bot_id))


@methods.add("plan.set")
def plan_set(
    tx: Tx,
    *,
    bot_id: BotRef,
    plan: Plan | None = None,
    preset: Annotated[str | None, about("A Model Preset to copy, in place of `plan`.")] = None,
) -> Plan:
    """Give a bot a Model Plan. An Assignment keeps its route, unless it fails and is resumed."""
    if (plan is None) == (preset is None):
        raise Refusal("invalid-params", "Give either a plan or a preset.")
    chosen = plan or plans.preset(tx, preset or "").plan
    lifecycle.set_plan(tx, bots.get(tx, bot_id), chosen)
    return chosen


@methods.add("model_preset.list")
def model_preset_list(db: Db) -> ModelPresetList:
    """The saved Model Plans."""
    return ModelPresetList(plans.presets(db))


@methods.add("model_preset.set")
def model_preset_set(tx: Tx, *, name: str, plan: Plan) -> ModelPreset:
    """Save a Model Plan under a name. Bots that copied an earlier revision keep theirs."""
    return plans.put_preset(tx, name, plan)


@methods.add("model_preset.remove")
def model_preset_remove(tx: Tx, *, name: str) -> Done:
    """Remove a Model Preset. No bot is affected."""
    plans.remove_preset(tx, name)
    return Done()


@methods.add("usage.get")
async def usage_get(
    peer: Peer,
    *,
    since: Annotated[str | None, about("An ISO date; by default six days before `until`.")] = None,
    until: Annotated[str | None, about("Included; by default today.")] = None,
    bot_id: BotRef | None = None,
    by: tuple[Dimension, ...] = (Dimension.DAY, Dimension.BOT),
) -> UsageReport:
    """Tokens by day, bot, audience, role, provider or model, with the cached share."""

    def report(now: float, db: Db) -> UsageReport:
        zone = settings.zone(db)
        last = times.parse(until, zone) if until else now
        first = times.parse(since, zone) if since else times.midnight(last, zone, days_on=-6)
        bot = bots.get(db, bot_id).bot_id if bot_id else None
        return ledger.report(
            db, times.day(first, zone), times.day(last, zone), bot, list(dict.fromkeys(by))
        )

    return await peer.runtime.database.query(partial(report, peer.runtime.now()))
