"""Invitations and join requests. Repeating one, or its decision, changes nothing."""

from harness.attention.records import SourceClass
from harness.audiences.records import Audience
from harness.bots import registry as bots
from harness.bots.records import Bot
from harness.errors import Refusal
from harness.groups import membership
from harness.groups.membership import Acting, RequestChanged
from harness.groups.records import GroupRequest, RequestKind, RequestState
from harness.ids import ChannelId, mint
from harness.messaging.records import HUMAN, Channel
from harness.sessions import ownership
from harness.settings import values as settings
from harness.store.transaction import Db, Tx

_SELECT = f"SELECT {', '.join(GroupRequest.__struct_fields__)} FROM group_requests"


def invite(tx: Tx, acting: Acting, group: Channel, bot: Bot) -> GroupRequest:
    """By default the bot is in at once, and learns so at its next turn."""
    if earlier := _open(tx, RequestKind.INVITE, group, bot):
        return earlier
    request = _add(tx, RequestKind.INVITE, group, bot)
    if settings.current(tx).auto_accept_invites:
        membership.add(tx, group, bot)
        membership.tell(
            tx, acting, bot, SourceClass.GROUP_INVITE, group, "added-to-group", news=False
        )
    else:
        ownership.hand_toolsets(tx, Audience(bot.bot_id), "groups")
        event = "invited: answer with group_invite_respond"
        membership.tell(
            tx, acting, bot, SourceClass.GROUP_INVITE, group, event, request_id=request.request_id
        )
    return _get(tx, request.request_id, RequestKind.INVITE)


def respond(tx: Tx, acting: Acting, request_id: str, accept: bool) -> GroupRequest:
    request = _get(tx, request_id, RequestKind.INVITE)
    if request.bot_id != acting.author.id:
        raise _not_found()
    _decide(tx, acting, request, accept)
    return _get(tx, request_id, RequestKind.INVITE)


def ask_to_join(tx: Tx, acting: Acting, group: Channel) -> GroupRequest:
    """The Human decides, or the group's creator if that is quicker."""
    bot = bots.get(tx, acting.author.id)
    if earlier := _open(tx, RequestKind.JOIN, group, bot):
        return earlier
    request = _add(tx, RequestKind.JOIN, group, bot)
    if group.owner_bot_id:
        membership.tell(
            tx,
            acting,
            bots.get(tx, group.owner_bot_id),
            SourceClass.GROUP_JOIN_REQUEST,
            group,
            "asks to join: answer with group_join_decide",
            request_id=request.request_id,
            about_bot=bot.bot_id,
        )
    return request


def decide_join(tx: Tx, acting: Acting, request_id: str, accept: bool) -> GroupRequest:
    request = _get(tx, request_id, RequestKind.JOIN)
    group = membership.managed(tx, acting.author, request.channel_id)
    if _decide(tx, acting, request, accept):
        event = "join-accepted" if accept else "join-declined"
        bot = bots.get(tx, request.bot_id)
        membership.tell(tx, acting, bot, SourceClass.GROUP_JOIN_DECISION, group, event)
    return _get(tx, request_id, RequestKind.JOIN)


def pending(db: Db, channel_id: ChannelId | None = None) -> list[GroupRequest]:
    return db.all(
        GroupRequest,
        f"""{_SELECT} INDEXED BY open_requests
            WHERE state = 'pending' AND channel_id = coalesce(?, channel_id)""",
        channel_id,
    )


def _decide(tx: Tx, acting: Acting, request: GroupRequest, accept: bool) -> bool:
    """The first decision stands. Returns whether this was it."""
    state = RequestState.ACCEPTED if accept else RequestState.DECLINED
    if request.state is state:
        return False
    if request.state is not RequestState.PENDING:
        raise Refusal("conflict", f"That request is already {request.state}.")
    tx.run(
        "UPDATE group_requests SET state = ?, decided_by = ?, decided_at = ? WHERE request_id = ?",
        state,
        acting.author.id,
        tx.now,
        request.request_id,
    )
    if accept:
        group = membership.joined(tx, HUMAN, request.channel_id)
        membership.add(tx, group, bots.get(tx, request.bot_id))
    tx.publish(RequestChanged(request.channel_id))
    return True


def _open(db: Db, kind: RequestKind, group: Channel, bot: Bot) -> GroupRequest | None:
    if membership.is_member(db, group, bot):
        raise Refusal("already-member", f"{bot.name} is in that group already.")
    waiting = pending(db, group.channel_id)
    return next((each for each in waiting if (each.kind, each.bot_id) == (kind, bot.bot_id)), None)


def _add(tx: Tx, kind: RequestKind, group: Channel, bot: Bot) -> GroupRequest:
    request_id = mint("req")
    tx.run(
        """INSERT INTO group_requests
               (request_id, kind, channel_id, bot_id, state, created_at, decided_by, decided_at)
           VALUES (?, ?, ?, ?, 'pending', ?, NULL, NULL)""",
        request_id,
        kind,
        group.channel_id,
        bot.bot_id,
        tx.now,
    )
    tx.publish(RequestChanged(group.channel_id))
    return _get(tx, request_id, kind)


def _get(db: Db, request_id: str, kind: RequestKind) -> GroupRequest:
    request = db.one(GroupRequest, f"{_SELECT} WHERE request_id = ? AND kind = ?", request_id, kind)
    if request is None:
        raise _not_found()
    return request


def _not_found() -> Refusal:
    return Refusal("not-found", "There is no such request. Check its request_id.")
