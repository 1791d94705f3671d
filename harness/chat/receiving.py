"""Where every event from a platform enters. What is not for the Host itself goes on to `intake`."""

from harness.audiences import allowances
from harness.audiences.records import Audience
from harness.bots import registry as bots
from harness.chat import buttons, commands, linking
from harness.messaging import posting
from harness.messaging.records import Notice
from harness.orchestration import access_changes, apologies
from harness.providers import (
    accounts,
    authority,
    delivering,
    hearing,
    humans,
    intake,
    link_codes,
    moving,
    outbox,
    places,
    revising,
)
from harness.providers.records import Account, Standing
from harness.providers.wire import (
    Click,
    Command,
    ConversationKind,
    Event,
    Incoming,
    Moved,
    Quoted,
    Reaction,
    Recall,
    Route,
    Unplaced,
)
from harness.quoting import clip
from harness.store.transaction import Tx


def accept(tx: Tx, account_id: str, event: Event, ahead: float = 0) -> bool:
    """Returns whether it was a message for a bot. Taking the same event again changes nothing."""
    account = accounts.stored(tx, account_id)
    if isinstance(event, Recall | Moved):
        return intake.accept(tx, account, event, ahead)
    if account.bot_id is None or account.paused:
        return False
    if isinstance(event, Unplaced):
        _tell_of_loss(tx, account)
        return False
    if isinstance(event, Reaction):
        return intake.accept(tx, account, _as_reply(event, event.at or tx.now + ahead), ahead)
    if isinstance(event, Click):
        buttons.click(tx, account, event)
        return False
    message = event if isinstance(event, Incoming) else _as_message(event, tx.now + ahead)
    is_for_host = _is_for_host(account, message)
    if is_for_host and message is event and link_codes.use_up(tx, account_id, message.text):
        _redeem(tx, account, message)
        return False
    if message.conversation.kind is ConversationKind.GROUP:
        link_codes.void_if_shown(tx, account_id, message.text)
    if not is_for_host:
        return intake.accept(tx, account, message, ahead)
    _follow_trust(tx, account, message)
    if isinstance(event, Command):  # It may be given in a DM that the bot is no part of.
        is_humans = humans.has_written(tx, account_id, message)
    else:
        is_humans = _meet(tx, account, message)
    is_own = not (message.version or message.forwarded)  # An edit gives no command.
    if is_own and (
        asked := commands.parse(message.text, account.name, certain=message is not event)
    ):
        _obey(tx, account, message, asked, message.sent_at - ahead, is_humans=is_humans)
        return False
    if not message.version and tx.recall(bots.pause_of, account.bot_id):
        return _take_in_pause(tx, account, message, ahead, is_humans=is_humans)
    return intake.accept(tx, account, message, ahead)


def _as_message(command: Command, now: float) -> Incoming:
    return Incoming(
        conversation=command.conversation,
        message_id=places.unanswerable(command.command_id),
        sender=command.sender,
        text=command.text,
        sent_at=now,
        thread_id=command.thread_id,
        addressed=True,
    )


def _as_reply(reaction: Reaction, at: float) -> Incoming:
    """One message for each person and emoji, of which taking it back is an update."""
    emoji, sender = clip(reaction.emoji, 80), reaction.sender
    return Incoming(
        conversation=reaction.conversation,
        message_id=places.unanswerable(f"{reaction.message_id}/{sender.sender_id}/{emoji}"),
        sender=sender,
        text=f"[Reaction{' taken back' * reaction.taken_back}: {emoji}]",
        sent_at=at,
        version=at,
        thread_id=reaction.thread_id,
        answers=Quoted(message_id=reaction.message_id),
        is_quiet=True,
    )


def _tell_of_loss(tx: Tx, account: Account) -> None:
    """Once an hour for each account."""
    assert account.bot_id
    if not allowances.use(tx, Audience(account.bot_id), f"unplaced {account.account_id}", 1):
        posting.notify(
            tx,
            bots.dm_id(account.bot_id),
            Notice("event-unreadable"),
            f"{account.platform.title()} sent the account {account.name} something that cannot be "
            f"read, so {bots.get(tx, account.bot_id).name} may have missed a message. Look at its "
            "chats there, and update BotHarness if this goes on. Any more within the hour are "
            "only in the log.",
        )


def _is_for_host(account: Account, message: Incoming) -> bool:
    """Whether a person addresses this account, so that it may be a code or a command."""
    is_person = not message.sender.is_bot and message.sender.sender_id != account.user_id
    can_answer = message.conversation.kind is not ConversationKind.FEED
    return is_person and can_answer and delivering.addresses(message)


def _follow_trust(tx: Tx, account: Account, message: Incoming) -> None:
    """A notice may have opened a DM as a guest's, before anybody knew whose it is."""
    where, account_id = message.conversation, account.account_id
    if (
        where.kind is ConversationKind.DM
        and authority.sighting(tx, account_id, where.conversation_id) is None
        and accounts.trusts(tx, account_id, message.sender.sender_id)
        and authority.covering(tx, account_id, where.conversation_id)
    ):
        authority.sight(tx, account, message, Standing.HEARD)
        access_changes.follow(tx, account, where.conversation_id)


def _meet(tx: Tx, account: Account, message: Incoming) -> bool:
    """Returns whether it is in the Human's own DM, which may only now become known."""
    where = message.conversation
    if where.kind is not ConversationKind.DM:
        return False
    linked = humans.find(tx, account.account_id, message.sender.sender_id)
    if linked and linked.conversation_id != where.conversation_id:
        linking.open_dm(tx, account, linked, where.conversation_id, message.sender.name)
    return linked is not None


def _redeem(tx: Tx, account: Account, message: Incoming) -> None:
    """A code that a whole group has seen links nobody."""
    assert account.bot_id
    revising.consume(tx, account, message)
    where, bot = message.conversation, bots.get(tx, account.bot_id)
    if where.kind is ConversationKind.DM:
        linking.link(
            tx, account, message.sender.sender_id, message.sender.name, where.conversation_id
        )
        authority.sight(tx, account, message, Standing.HEARD)
        text = f"You are linked. This is now your own chat with {bot.name}. See /help."
    else:
        text = "That code works only in a direct message. Make a new one."
    if granted := authority.covering(tx, account.account_id, where.conversation_id):
        outbox.from_host(tx, Audience(bot.bot_id), granted, _route(message), text)


def _obey(
    tx: Tx,
    account: Account,
    message: Incoming,
    asked: commands.Asked,
    sent_at: float,
    *,
    is_humans: bool,
) -> None:
    current = moving.current(tx, account, message)
    assert isinstance(current, Incoming)
    granted = authority.covering(tx, account.account_id, current.conversation.conversation_id)
    if granted is None:
        authority.sight(tx, account, current, Standing.REQUESTED)
    elif not (
        revising.is_outdated(tx, account, current)
        or intake.fell_into_pause(tx.now, account, granted, sent_at)
    ):
        revising.consume(tx, account, current)
        authority.sight(tx, account, current, Standing.HEARD)
        commands.obey(tx, account, granted, current, _route(current), asked, is_humans=is_humans)


def _take_in_pause(
    tx: Tx, account: Account, message: Incoming, ahead: float, *, is_humans: bool
) -> bool:
    """The web client shows that a bot is paused. A chat app would show only silence."""
    assert account.bot_id
    where, bot = message.conversation.conversation_id, bots.get(tx, account.bot_id)
    place = places.find(tx, account, where)
    is_new = not (place and places.message(tx, place, message.message_id))
    taken = intake.accept(tx, account, message, ahead)
    if not (taken and is_new):
        return taken
    if is_humans and (granted := authority.covering(tx, account.account_id, where)):
        outbox.from_host(tx, Audience(bot.bot_id), granted, _route(message), commands.paused(bot))
    elif (
        (place := places.find(tx, account, where))
        and (stored := places.message(tx, place, message.message_id))
        and (audience := hearing.audience_for(tx, bot.bot_id, place))
    ):
        apologies.for_message(tx, audience, stored.head_id)
    return True


def _route(message: Incoming) -> Route:
    is_group = message.conversation.kind is ConversationKind.GROUP
    reply_to = message.message_id if is_group or message.thread_id else None
    return Route(
        message.conversation.conversation_id, message.thread_id, places.answerable(reply_to)
    )
