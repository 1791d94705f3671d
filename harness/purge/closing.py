"""The three ends of a bot: archived, which can be undone, then deleted, then purged."""

from functools import partial

from harness.access import approvals, cards, grants, secrets
from harness.assignments import capacity, directory, requests
from harness.attention import inbox, moves
from harness.attention.records import AdmissionState, Editor
from harness.attention.states import Move
from harness.audiences import registry as audiences
from harness.audiences.records import Audience
from harness.bots import registry as bots
from harness.bots.records import CLOSED, Bot, Pause
from harness.browser import access as browser
from harness.chat_api import tokens
from harness.computer import access as computer
from harness.deadlines import timetable
from harness.errors import Refusal
from harness.groups import membership
from harness.groups import requests as group_requests
from harness.home import Home
from harness.ids import BotId
from harness.machines import registry as machines
from harness.mcp import registry as mcp
from harness.messaging import channels
from harness.messaging.records import HUMAN, ChannelKind
from harness.models import keys
from harness.orchestration import access_changes, failures, pauses
from harness.plugins import registry as plugins
from harness.providers import accounts, outbox
from harness.providers.records import IntentState
from harness.purge import erasing, steps
from harness.purge.steps import Step
from harness.roster import arrangement
from harness.schedules import calendar
from harness.sessions import ownership
from harness.sessions.records import Role
from harness.store.transaction import Db, Tx


def archive(tx: Tx, bot: Bot) -> None:
    """Close every gate and raise every stop fence, in one commit. Repeating it is harmless."""
    bot_id = bot.bot_id
    if bot.paused not in CLOSED:
        bots.set_standing(tx, bot_id, Pause.ARCHIVED)
    channels.put_member(tx, bot.dm_channel_id, HUMAN, can_send=False)
    for session in ownership.orchestrators(tx, bot_id):
        ownership.request_cancel(tx, session.session_id)
    if inbox.has_any(tx, bot_id, AdmissionState.OBSERVED):
        tx.publish(pauses.BotResumed(bot_id))  # Parked, it would never end that turn.
        for audience in inbox.with_work(tx, bot_id):
            tx.publish(moves.Woken(audience))
    for assignment_id in directory.active(tx, bot_id):
        requests.stop(tx, directory.get(tx, assignment_id), news=False)
    directory.withdraw_asks(tx, bot_id)
    capacity.stop_waiting(tx, bot_id)
    _drop_waiting(tx, bot_id)
    browser.end_share(tx, bot_id, "withdrawn")
    for approval in approvals.pending(tx, bot_id):
        approvals.cancel(tx, approval.approval_id)
    for card in cards.open_cards(tx, bot_id):
        cards.close(tx, card)
    for schedule in calendar.in_any_audience(tx, bot_id):
        if schedule.next_at is not None:
            calendar.set_paused(tx, schedule, paused=True)
    for intent in outbox.unfinished(tx):
        if intent.bot_id == bot_id and intent.state is IntentState.QUEUED:
            outbox.move(tx, intent, IntentState.ABANDONED, "archived", "Its bot was archived.")
    for account in accounts.every(tx):
        if account.bot_id == bot_id:
            accounts.set_paused(tx, account, True)


def has_stopped(db: Db, bot_id: BotId) -> bool:
    """Whether nothing of the bot executes any more."""
    return not (
        directory.active(db, bot_id)
        or inbox.has_any(db, bot_id, AdmissionState.OBSERVED)
        or db.value("SELECT 1 FROM background_calls WHERE bot_id = ?", bot_id)
    )


def unarchive(tx: Tx, bot: Bot) -> None:
    """Schedules and accounts stay paused, and stopped Assignments stay stopped."""
    if bot.paused is not Pause.ARCHIVED:
        raise Refusal("conflict", f"{bot.name} is not archived. Nothing was changed.")
    _drop_waiting(tx, bot.bot_id)
    pause = Pause.RESTORED if bots.is_unactivated(tx, bot.bot_id) else None
    failures.forget_all(tx, bot.bot_id)
    bots.set_standing(tx, bot.bot_id, pause)
    channels.put_member(tx, bot.dm_channel_id, HUMAN)
    tx.publish(pauses.BotResumed(bot.bot_id))  # It may have been parked.
    pauses.apply_budget(tx, bot.bot_id)


def delete(tx: Tx, bot: Bot) -> list[str]:
    """Its row stays, so that history still has an author. Returns the keys to discard."""
    archive(tx, bot)
    bot_id, human = bot.bot_id, membership.THE_HUMAN
    bots.set_standing(tx, bot_id, Pause.DELETED)
    failures.forget_all(tx, bot_id)  # A retry would wake it.
    asked = [each.channel_id for each in group_requests.pending(tx) if each.bot_id == bot_id]
    for group in channels.joined_among(tx, HUMAN, set(asked)):
        membership.remove(tx, human, group, bot)
    for group in channels.joined(tx, channels.as_author(bot_id), ChannelKind.GROUP):
        membership.remove(tx, human, group, bot)
    for grant in grants.active(tx, bot_id):
        grants.revoke(tx, grant)
    for held in machines.grants(tx, bot_id):
        machines.revoke(tx, held)
    browser.remove(tx, bot_id)
    computer.remove(tx, bot_id)
    plugins.disable_all(tx, bot_id)
    for schedule in calendar.in_any_audience(tx, bot_id):
        calendar.remove(tx, schedule, Editor.HUMAN)
    for account in accounts.every(tx):
        if account.bot_id == bot_id:
            accounts.bind(tx, account, None)
            access_changes.follow(tx, account)
    for token in tokens.of_bot(tx, bot_id):
        tokens.revoke(tx, token)
    for visitors in audiences.of_bot(tx, bot_id):  # Those that it only overheard.
        moves.drop(tx, access_changes.close(tx, visitors.audience))
    arrangement.arrange(tx, bot.dm_channel_id, hidden=True, pinned=False)
    servers = [mcp.remove(tx, server).server_id for server in mcp.of_bot(tx, bot_id)]
    return [*servers, secrets.key_id(bot_id)]


def erase(db: Db, home: Home, bot_id: BotId) -> list[Step]:
    """Purge a bot from a database that may be from before it was deleted or made."""
    if (bot := bots.find(db, bot_id)) is None or bot.bot_id != bot_id:
        return []
    folders = [
        *map(home.output, erasing.sessions_of(db, bot_id, None)),
        home.scratches(bot_id),
        home.visitors_scratches(bot_id),
        home.audiences / bot_id,
        home.mcp_folders(bot_id),
        home.desktop(bot_id),
    ]
    return [
        *steps.commands([partial(_delete_with_keys, home, bot)]),
        *steps.chores(steps.removals(folders)),
        *steps.commands([*erasing.most_of(db, bot_id), partial(_erase_rest, bot_id)]),
    ]


def _delete_with_keys(home: Home, bot: Bot, tx: Tx) -> None:
    for key_id in delete(tx, bot):
        keys.discard(home, key_id)


def _erase_rest(bot_id: BotId, tx: Tx) -> None:
    timetable.clear_all_of(tx, bot_id)
    erasing.the_rest(tx, bot_id)
    bots.erase(tx, bot_id)
    ownership.create(tx, Audience(bot_id), Role.ORCHESTRATOR)  # Every bot has one, if empty.


def _drop_waiting(tx: Tx, bot_id: BotId) -> None:
    for state in Move.DROP.sources:
        moves.drop(tx, inbox.in_any_audience(tx, bot_id, state))
