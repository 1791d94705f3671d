"""The commands of a chat app. The Host answers them itself, so none costs a model call."""

import re
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from harness import times
from harness.access import approvals, cards
from harness.assignments import directory
from harness.attention import inbox, moves
from harness.attention.states import Move
from harness.audiences import allowances
from harness.audiences.records import Audience
from harness.bots import registry as bots
from harness.bots.records import Bot
from harness.errors import Refusal
from harness.human_inbox import items
from harness.ids import ChannelId
from harness.models import registry as models
from harness.orchestration import lifecycle, outages, pauses, shares
from harness.providers import askers, hearing, humans, outbox, places
from harness.providers.records import Account, ConversationGrant, IntentKind
from harness.providers.wire import CommandHelp, Incoming, Route
from harness.quoting import clip
from harness.sessions import ownership
from harness.settings import values as settings
from harness.store.transaction import Tx

AN_HOUR = 60  # For anybody but the Human. Past that, /stop still works, without a word.

# After any mention: the name, the bot that Telegram adds to it, and the rest.
_COMMAND = r"(?:@(?:{}|\S+)\s+)?/([a-z]+)(?:@(\w+))?(?:\s+(.*))?"


class Asked(NamedTuple):
    name: str
    argument: str


class _Caller(NamedTuple):
    bot: Bot
    audience: Audience
    is_human: bool  # Linked, and in their own DM.
    place_id: ChannelId
    owns_session: bool  # Those of a conversation raised to `home` only share the Human's.


def parse(text: str, account_name: str, *, certain: bool) -> Asked | None:
    """Unless it is `certain` to be a command, it may begin with a path, or with "/help me"."""
    pattern = _COMMAND.format(re.escape(account_name))
    text = text.strip().removesuffix(f" @{account_name}")  # A menu may put the mention last.
    found = re.fullmatch(pattern, text, re.I | re.S) if "/" in text[:200] else None
    if found and (found[2] or account_name).lower() == account_name.lower():
        name, argument = found[1].lower(), (found[3] or "").strip()
        if name == "start":  # Telegram sends it when somebody opens the chat.
            return Asked("help", "")
        known = _COMMANDS.get(name)
        if known and (not argument or known[0].argument or name == "stop"):
            return Asked(name, argument)
    return Asked("help", "") if certain else None


def obey(
    tx: Tx,
    account: Account,
    granted: ConversationGrant,
    message: Incoming,
    route: Route,
    asked: Asked,
    *,
    is_humans: bool,
) -> None:
    """A command reaches only the Session that hears the conversation in which it is given."""
    assert account.bot_id
    where = message.conversation
    place = places.find(tx, account, where.conversation_id) or places.enter(tx, account, where)
    audience = hearing.audience_for(tx, account.bot_id, place)
    assert audience
    linked = humans.find(tx, account.account_id, message.sender.sender_id)
    owns_session = linked is not None or not audience.is_home
    caller = _Caller(
        bots.get(tx, account.bot_id), audience, is_humans, place.place_id, owns_session
    )
    if not is_humans and allowances.use(tx, audience, "command", AN_HOUR):
        if asked.name == "stop":
            _stop(tx, caller, "")
        return
    about, run = _COMMANDS[asked.name]
    try:
        if not (about.in_groups or is_humans):
            raise Refusal("forbidden", f"Only my owner can use /{asked.name}, in their own chat.")
        text = tx.attempt(partial(run, caller=caller, argument=asked.argument))
    except Refusal as refusal:
        text = refusal.message
    kind = IntentKind.NOTICE if is_humans else IntentKind.LINE
    outbox.from_host(tx, audience, granted, route, text, kind)


def paused(bot: Bot) -> str:
    assert bot.paused
    return f"{bot.name} is paused, because {bot.paused.reason}. /resume has it go on."


def _stop(tx: Tx, caller: _Caller, argument: str) -> str:
    if caller.owns_session:
        stopped = lifecycle.stop_turn(tx, caller.audience)
    elif stopped := _is_turn_theirs(tx, caller):
        session_id = ownership.orchestrator(tx, caller.audience).session_id
        ownership.request_cancel(tx, session_id, background_too=False)
    return "Stopped." if stopped else "There is nothing to stop."


def _is_turn_theirs(tx: Tx, caller: _Caller) -> bool:
    """Whether all that the open turn is for was asked for in the caller's conversation."""
    causes = inbox.causes(inbox.observed(tx, caller.audience))
    asked = (places.message_of(tx, each or 0) for each in askers.behind(tx, causes))
    return {each and each.place_id for each in asked} == {caller.place_id}


def _new(tx: Tx, caller: _Caller, argument: str) -> str:
    if not caller.owns_session:
        raise Refusal(
            "forbidden", "This is my owner's conversation too, so only they can use /new."
        )
    moves.close_turn(tx, caller.audience, Move.IGNORE)  # Or the new Session would take it up.
    if caller.is_human:
        lifecycle.reset(tx, caller.bot)
    else:
        lifecycle.start_afresh(tx, caller.audience)
    return "This is a new conversation. Notes and reminders stay."


def _status(tx: Tx, caller: _Caller, argument: str) -> str:
    """Anybody but the Human learns only of their own conversation."""
    bot, audience = caller.bot, caller.audience
    outage = outages.of(tx, bot)
    is_down = outage is not None and outage.fallback is None
    if bot.paused and caller.is_human:
        lines = [paused(bot)]
    elif bot.paused or is_down or shares.why_spent(tx, bot, audience, tx.now):
        lines = [f"{bot.name} cannot answer right now."]
    else:
        busy = inbox.observed(tx, audience) or inbox.is_ready(tx, audience)
        lines = [f"{bot.name} is {'working' if busy else 'idle'}."]
    running = (directory.get(tx, each) for each in directory.active(tx, bot.bot_id))
    own = [each for each in running if each.audience_id == audience.audience_id]
    lines += [f"- In the background: {clip(each.purpose, 100)}" for each in own]
    if caller.is_human:
        spent = pauses.counted(tx, bot, times.day(tx.now, settings.zone(tx)))
        lines.append(f"- Model: {bot.model}{f' ({outage.cause})' if outage else ''}")
        lines.append(f"- Tokens today: {spent:,.0f} of {pauses.budget(tx, bot):,}")
        lines += [f"- Awaits approval: {each}" for each in _waiting(tx, bot)]
        if asked := len(cards.open_cards(tx, bot.bot_id)):
            lines.append(f"- Open questions and requests: {asked}")
    return "\n".join(lines)


def _model(tx: Tx, caller: _Caller, argument: str) -> str:
    bot, names = caller.bot, [each.name for each in models.every(tx)]
    if argument in names:
        return f"{bot.name} now uses {lifecycle.update(tx, bot, model=argument).model}."
    lead = f"There is no model {clip(argument, 80)}. " if argument else ""
    return f"{lead}{bot.name} uses {bot.model}. /model NAME takes one of: {', '.join(names)}."


def _decide(action: str, tx: Tx, caller: _Caller, argument: str) -> str:
    """Never without its number: a message can arrive late, when another request is open."""
    for approval in approvals.pending(tx, caller.bot.bot_id):
        if argument == str(approval.approval_id):
            items.act(tx, approvals.item_id(approval), action, None)
            return "Allowed." if action == "allow" else "Denied."
    if waiting := _waiting(tx, caller.bot):
        lead = f"Write /{action} with the number of an open request:"
        return "\n".join([lead, *(f"- {each}" for each in waiting)])
    return "Nothing awaits approval."


def _resume(tx: Tx, caller: _Caller, argument: str) -> str:
    pauses.resume(tx, caller.bot)
    return f"{caller.bot.name} will go on with whatever was waiting."


def _help(tx: Tx, caller: _Caller, argument: str) -> str:
    lines = [
        f"- /{each.name}{f' {each.argument.upper()}' * bool(each.argument)}: {each.description}"
        for each in OFFERED
        if each.in_groups or caller.is_human
    ]
    return "\n".join([f"Just write to {caller.bot.name}, or use a command:", *lines])


def _waiting(tx: Tx, bot: Bot) -> list[str]:
    return [f"number {a.approval_id}, to {a.title}" for a in approvals.pending(tx, bot.bot_id)]


def _for_human(name: str, description: str, argument: str = "") -> CommandHelp:
    return CommandHelp(name, description, argument, in_groups=False)


_Run = Callable[..., str]  # With the parameters of `_stop`.
_LISTED: list[tuple[CommandHelp, _Run]] = [
    (CommandHelp("stop", "Stop the answer under way"), _stop),
    (CommandHelp("new", "Start a new conversation"), _new),
    (CommandHelp("status", "Say what the bot is doing"), _status),
    (_for_human("model", "Show or change the model", "name"), _model),
    (_for_human("allow", "Approve a request", "number"), partial(_decide, "allow")),
    (_for_human("deny", "Refuse a request", "number"), partial(_decide, "deny")),
    (_for_human("resume", "End a pause, and retry what failed"), _resume),
    (CommandHelp("help", "List the commands"), _help),
]
_COMMANDS = {about.name: (about, run) for about, run in _LISTED}
OFFERED = tuple(about for about, _ in _LISTED)
