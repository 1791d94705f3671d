"""What the Human does to a PersonaBot as a whole."""

from msgspec import structs

from harness.attention import inbox
from harness.attention.inbox import Admitted
from harness.attention.records import AdmissionState
from harness.bots import registry as bots
from harness.bots.records import Bot, Pause
from harness.errors import Refusal
from harness.ids import BotId, ChannelId, mint
from harness.messaging import channels
from harness.models import registry as models
from harness.models.records import Model
from harness.orchestration import failures
from harness.orchestration.records import CreatedBot
from harness.sessions import ownership
from harness.sessions.records import Role, Session
from harness.store.transaction import Fact, Tx


class BotResumed(Fact, frozen=True):
    bot_id: BotId


def create(tx: Tx, name: str, model: str, persona: str) -> CreatedBot:
    bot = bots.add(tx, name, model, persona, ChannelId(mint("dm")))
    channels.open_dm(tx, bot)
    ownership.create(tx, bot.bot_id, Role.ORCHESTRATOR)
    return CreatedBot(bot.bot_id, bot.dm_channel_id)


def update(tx: Tx, bot: Bot, name: str | None, model: str | None, persona: str | None) -> Bot:
    """A None leaves that field as it is. The change takes effect at the bot's next step."""
    given = {"name": name, "model": model, "persona": persona}
    changed = structs.replace(bot, **{k: v for k, v in given.items() if v is not None})
    bots.save(tx, changed)
    channels.rename(tx, bot.dm_channel_id, changed.name)
    if changed.model != bot.model:
        _try_again(tx, bot)
    return bots.get(tx, bot.bot_id)


def resume(tx: Tx, bot_id: BotId) -> None:
    """End any pause, and take up what failed turns left."""
    failures.forget(tx, bot_id)
    _unpause(tx, bot_id)


def reset(tx: Tx, bot_id: BotId) -> Session:
    """Start a fresh Orchestrator Session. The Inbox, the Assignments and the old log all stay."""
    ownership.retire(tx, ownership.orchestrator(tx, bot_id).session_id)
    session = ownership.create(tx, bot_id, Role.ORCHESTRATOR)
    for state in (AdmissionState.OBSERVED, AdmissionState.RETRYABLE):
        inbox.renew(tx, inbox.live(tx, bot_id, state))
    resume(tx, bot_id)
    return session


def stop_turn(tx: Tx, bot_id: BotId) -> bool:
    """Cancel the open turn, with no model call. Returns whether there was one."""
    busy = bool(inbox.live(tx, bot_id, AdmissionState.OBSERVED, limit=1))
    if busy:
        ownership.request_cancel(tx, ownership.orchestrator(tx, bot_id).session_id)
    return busy


def put_model(tx: Tx, model: Model) -> None:
    """Add or replace a model, and let the bots that it had let down try again."""
    models.put(tx, model)
    for bot in bots.using(tx, model.name):
        _try_again(tx, bot)


def remove_model(tx: Tx, name: str) -> Model:
    model = models.get(tx, name)
    if users := bots.using(tx, name):
        raise Refusal(
            "conflict",
            f"{users[0].name} uses this model. Give its bots another one first, with "
            "`botharness bot update BOT --model NAME`.",
        )
    models.remove(tx, name)
    return model


def recover(tx: Tx) -> list[BotId]:
    """Run as the host starts. Returns the bots that have work waiting.

    A restart may have cured a crash or an outage, or brought a key that lives in the environment.
    """
    for bot in bots.paused(tx):
        if bot.paused is Pause.CRASHED or (
            bot.paused is Pause.MODEL_UNAVAILABLE and models.get(tx, bot.model).api_key_env
        ):
            _unpause(tx, bot.bot_id)
    failures.RETRY.bring_all_forward(tx)
    return inbox.bots_with_work(tx)


def _try_again(tx: Tx, bot: Bot) -> None:
    if bot.paused or inbox.live(tx, bot.bot_id, AdmissionState.RETRYABLE, limit=1):
        resume(tx, bot.bot_id)


def _unpause(tx: Tx, bot_id: BotId) -> None:
    bots.set_pause(tx, bot_id, None)
    failures.wake_retryable(tx, bot_id)
    tx.publish(BotResumed(bot_id))
    tx.publish(Admitted(bot_id))
