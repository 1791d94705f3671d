"""What a bot can do with groups."""

from msgspec import Struct

from actors.agent.call import Call
from actors.toolbox.tool import Tool
from actors.toolbox.toolsets import Toolset
from harness.bots import registry as bots
from harness.errors import Refusal
from harness.groups import membership, requests
from harness.groups.membership import Acting
from harness.groups.records import CreatedGroup, GroupRequest, RequestState
from harness.ids import ChannelId
from harness.messaging import channels, sources
from harness.messaging.records import HUMAN
from harness.orchestration import turns
from harness.store.transaction import Tx


class _Changed(Struct):
    channel_id: ChannelId
    outcome: str


class _Requested(Struct):
    channel_id: ChannelId
    request_id: str
    outcome: RequestState


def group_create(tx: Tx, call: Call, *, name: str) -> CreatedGroup:
    """Create a group chat of you and the Human. Add bots with group_invite_bot."""
    bot_id = call.session.bot_id
    return membership.create(tx, channels.as_author(bot_id), name, [bot_id])


def group_rename(tx: Tx, call: Call, *, channel_id: str, name: str) -> _Changed:
    """Rename a group that you created."""
    acting = _acting(tx, call)
    group = membership.managed(tx, acting.author, channel_id)
    membership.rename(tx, acting, group, name)
    return _Changed(group.channel_id, "renamed")


def group_invite_bot(tx: Tx, call: Call, *, channel_id: str, bot_id: str) -> _Requested:
    """Invite a bot to a group that you created. Joining does not wake it: mention it for that."""
    acting = _acting(tx, call)
    group = membership.managed(tx, acting.author, channel_id)
    return _requested(requests.invite(tx, acting, group, bots.get(tx, bot_id)))


def group_invite_respond(tx: Tx, call: Call, *, request_id: str, accept: bool) -> _Requested:
    """Accept or decline an invitation to a group."""
    return _requested(requests.respond(tx, _acting(tx, call), request_id, accept))


def group_join_request(tx: Tx, call: Call, *, channel_id: str) -> _Requested:
    """Ask to join a group that the Human pointed you to in this turn."""
    if channel_id not in turns.referenced_groups(tx, call.audience):
        raise Refusal(
            "forbidden", "You can ask to join only a group that the Human just referenced."
        )
    group = membership.joined(tx, HUMAN, channel_id)
    return _requested(requests.ask_to_join(tx, _acting(tx, call), group))


def group_join_decide(tx: Tx, call: Call, *, request_id: str, accept: bool) -> _Requested:
    """Accept or refuse a bot's request to join a group that you created."""
    return _requested(requests.decide_join(tx, _acting(tx, call), request_id, accept))


def group_remove_member(tx: Tx, call: Call, *, channel_id: str, bot_id: str) -> _Changed:
    """Remove a bot from a group that you created."""
    acting = _acting(tx, call)
    group = membership.managed(tx, acting.author, channel_id)
    membership.remove(tx, acting, group, bots.get(tx, bot_id))
    return _Changed(group.channel_id, "member-removed")


def group_leave(tx: Tx, call: Call, *, channel_id: str) -> _Changed:
    """Leave a group. You can no longer read or write there, so say goodbye first."""
    acting = _acting(tx, call)
    group = membership.joined(tx, acting.author, channel_id)
    membership.remove(tx, acting, group, bots.get(tx, call.session.bot_id))
    return _Changed(group.channel_id, "left")


def _acting(tx: Tx, call: Call) -> Acting:
    bot_id = call.session.bot_id
    return Acting(channels.as_author(bot_id), sources.by_bot(turns.cause(tx, call.audience)))


def _requested(request: GroupRequest) -> _Requested:
    return _Requested(request.channel_id, request.request_id, request.state)


TOOLS = [
    Tool(function, toolset=Toolset.GROUPS)
    for function in (
        group_create,
        group_rename,
        group_invite_bot,
        group_invite_respond,
        group_join_request,
        group_join_decide,
        group_remove_member,
        group_leave,
    )
]
