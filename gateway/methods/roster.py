from typing import Annotated

from msgspec import Meta

from gateway.protocol import Done
from gateway.rpc.registry import ChannelRef, Cursor, Methods, OnlyIds
from harness.messaging import channels
from harness.messaging.records import HUMAN
from harness.roster import arrangement
from harness.roster.records import Roster, Section
from harness.signatures import Natural, about
from harness.store.transaction import Argument, Db, Tx

methods = Methods()

SectionRef = Annotated[str, about("A section's id or name.")]


@methods.add("roster.get")
def roster_get(
    db: Db,
    *,
    channel_ids: OnlyIds = None,
    cursor: Cursor = None,
) -> Roster:
    """Every Channel in the Human's order, with its unread count and latest message.

    More than 500 come in several pages, each in that order, for the client to merge.
    """
    return arrangement.roster(db, channel_ids, cursor)


@methods.add("roster.arrange")
def roster_arrange(
    tx: Tx,
    *,
    channel_id: ChannelRef,
    also: Annotated[
        tuple[str, ...], Meta(max_length=499), about("More Channels. All change, or none does.")
    ] = (),
    pinned: bool | None = None,
    hidden: Annotated[bool | None, about("A hidden Channel does not count as unread.")] = None,
    section_id: Annotated[str | None, about("A section's id or name; empty for none.")] = None,
) -> Done:
    """Pin, hide or move a Channel. What is left out stays as it is."""
    given = {"pinned": pinned, "hidden": hidden}
    columns: dict[str, Argument] = {name: each for name, each in given.items() if each is not None}
    if section_id is not None:
        columns["section_id"] = (
            arrangement.section(tx, section_id).section_id if section_id else None
        )
    for each in (channel_id, *also):
        arrangement.arrange(tx, channels.get(tx, HUMAN, each).channel_id, **columns)
    return Done()


@methods.add("roster.order")
def roster_order(tx: Tx, *, channel_ids: Annotated[tuple[str, ...], Meta(max_length=2000)]) -> Done:
    """Put the Channels of one section, or the pinned ones, in this order.

    An empty list returns the whole roster to the order of its latest messages.
    """
    if not channel_ids:
        arrangement.forget_order(tx)
    arrangement.put_in_order(tx, [channels.get(tx, HUMAN, each).channel_id for each in channel_ids])
    return Done()


@methods.add("roster.add_section")
def roster_add_section(tx: Tx, *, name: str, position: Natural | None = None) -> Section:
    """Add a section, by default as the last."""
    return arrangement.put_section(tx, None, name, position)


@methods.add("roster.update_section")
def roster_update_section(
    tx: Tx, *, section_id: SectionRef, name: str | None = None, position: Natural | None = None
) -> Section:
    """Rename a section, or move it to a position counted from 0."""
    section = arrangement.section(tx, section_id)
    return arrangement.put_section(tx, section, section.name if name is None else name, position)


@methods.add("roster.remove_section")
def roster_remove_section(tx: Tx, *, section_id: SectionRef) -> Done:
    """Remove a section. Its Channels stay."""
    arrangement.remove_section(tx, arrangement.section(tx, section_id))
    return Done()
