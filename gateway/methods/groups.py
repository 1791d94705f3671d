from typing import Annotated

from msgspec import Meta

from gateway.protocol import Done
from gateway.rpc.registry import BotRef, Cursor, Limit, Methods
from harness.attention import loop_guard
from harness.bots import registry as bots
from harness.groups import membership, requests
from harness.groups.membership import THE_HUMAN
from harness.groups.records import CreatedGroup, GroupPage, GroupRequest, StaffedGroup
from harness.ids import name_key
from harness.messaging import channels
from harness.messaging.records import HUMAN, Channel, ChannelKind
from harness.signatures import about
from harness.store.transaction import Db, Tx

methods = Methods()

GroupRef = Annotated[str, about("A group's id or name.")]


@methods.add("group.create")
def group_create(tx: Tx, *, name: str, bot_ids: tuple[str, ...]) -> CreatedGroup:
    """Create a group. The bots are members at once, without a wake."""
    return membership.create(tx, HUMAN, name, bot_ids)


@methods.add("group.list")
def group_list(db: Db, *, limit: Limit = 200, cursor: Cursor = None) -> GroupPage:
    """The groups by id, each with some of its bots."""
    page, groups = channels.page(db, HUMAN, limit, cursor, kind=ChannelKind.GROUP), []
    for channel in page.channels:
        names = bots.names(db, channels.bots_in(db, channel.channel_id)).values()
        groups.append(StaffedGroup(channel, len(names), sorted(names, key=name_key)[:8]))
    return GroupPage(groups, page.cursor)


@methods.add("group.rename")
def group_rename(tx: Tx, *, channel_id: GroupRef, name: str) -> Done:
    """Rename a group."""
    membership.rename(tx, THE_HUMAN, _group(tx, channel_id), name)
    return Done()


@methods.add("group.invite")
def group_invite(tx: Tx, *, channel_id: GroupRef, bot_id: BotRef) -> GroupRequest:
    """Invite a bot. It is in at once, without a wake, unless `auto_accept_invites` is off."""
    return requests.invite(tx, THE_HUMAN, _group(tx, channel_id), bots.get(tx, bot_id))


@methods.add("group.remove")
def group_remove(tx: Tx, *, channel_id: GroupRef, bot_id: BotRef) -> Done:
    """Remove a bot. What it had not yet read there is dropped from its Inbox."""
    membership.remove(tx, THE_HUMAN, _group(tx, channel_id), bots.get(tx, bot_id))
    return Done()


@methods.add("group.allow_sending")
def group_allow_sending(tx: Tx, *, channel_id: GroupRef, bot_id: BotRef, allowed: bool) -> Done:
    """Let a member write in the group, or only read it."""
    membership.allow_sending(tx, _group(tx, channel_id), bots.get(tx, bot_id), allowed)
    return Done()


@methods.add("group.set_limit")
def group_set_limit(
    tx: Tx,
    *,
    channel_id: GroupRef,
    messages: Annotated[int, Meta(ge=1, le=1000), about("Null follows the settings.")]
    | None = None,
) -> Done:
    """How long a chain of bot messages may get there, in place of `hop_limit` and `bot_wakes`."""
    group = _group(tx, channel_id).channel_id
    loop_guard.set_group_limit(tx, group, messages)
    tx.publish(channels.ChannelChanged(group))
    return Done()


@methods.add("group.delete")
def group_delete(tx: Tx, *, channel_id: GroupRef) -> Done:
    """Close a group for everyone, for good. Its messages are not erased from the profile."""
    membership.delete(tx, _group(tx, channel_id))
    return Done()


def _group(db: Db, name: str) -> Channel:
    return membership.joined(db, HUMAN, name)
