"""The roster is presentation only: no arrangement changes a Channel or what a bot hears."""

from collections.abc import Sequence

from harness.errors import Refusal, require_name
from harness.ids import ChannelId, mint, name_key
from harness.messaging import channels, group_avatars, reading, sources, timeline
from harness.messaging.reading import Position
from harness.messaging.records import HOST, HUMAN, Channel, ChannelKind
from harness.messaging.sources import SourceEvent
from harness.quoting import clip
from harness.roster.records import Entry, Preview, Roster, Section
from harness.store.transaction import Argument, Db, Fact, Tx, as_json

MAX_SECTIONS = 100
PAGE_ENTRIES = 500
_EXCERPT_CHARACTERS = 120
_PINNED = "pinned"  # No section has this id.


class RosterChanged(Fact, frozen=True):
    pass


def roster(db: Db, only: Sequence[str] | None, cursor: str | None) -> Roster:
    """A page holds the next Channels by id, so that no message can move one to another page."""
    page = channels.page(db, HUMAN, PAGE_ENTRIES, cursor, among=only)
    positions = reading.positions(db, [each.channel_id for each in page.channels])
    rows = db.rows(
        """SELECT channel_id, pinned, hidden, section_id, position FROM roster_entries
           WHERE channel_id IN (SELECT value FROM json_each(?))""",
        as_json(list(positions)),
    )
    arranged = {row[0]: row[1:] for row in rows}
    last_ids = filter(None, (each.last_event_id for each in positions.values()))
    excerpts = sources.excerpts(db, last_ids, _EXCERPT_CHARACTERS)
    groups = [each.channel_id for each in page.channels if each.kind is ChannelKind.GROUP]
    avatars = group_avatars.among(db, groups)
    entries = []
    for channel in sorted(
        page.channels, key=lambda c: -(positions[c.channel_id].last_event_id or 0)
    ):
        pinned, hidden, section_id, position = arranged.get(
            channel.channel_id, (0, None, None, None)
        )
        read = positions[channel.channel_id]
        last = excerpts.get(read.last_event_id or 0)
        avatar, recipe = avatars.get(channel.channel_id, (None, None))
        entry = Entry(
            channel_id=channel.channel_id,
            kind=channel.kind,
            name=channel.name,
            pinned=bool(pinned),
            hidden=_is_hidden(channel, hidden),
            section_id=section_id,
            position=position,
            revision=read.head,
            read_revision=read.read_revision,
            unread=read.unread,
            unread_mentions=read.unread_mentions,
            latest=_preview(last) if last else None,
            avatar=avatar,
            recipe=recipe,
        )
        entries.append(entry)
    return Roster.in_order(sections(db), entries, page.cursor)


def _preview(last: SourceEvent) -> Preview:
    notice = timeline.decode_posted(last.about).notice if last.author == HOST else None
    return Preview(last.author, last.text, last.created_at, timeline.via_of(last), notice)


def unread(db: Db) -> list[Position]:
    """Of the Channels that have something unread and are not hidden."""
    positions = reading.unread(db)
    hidden = db.column(
        """SELECT value FROM json_each(?) CROSS JOIN channels ON channels.channel_id = value
           LEFT JOIN roster_entries USING (channel_id) WHERE coalesce(hidden, kind = ?)""",
        as_json(list(positions)),
        ChannelKind.BOT_DM,
    )
    return [positions[each] for each in positions.keys() - hidden]


def arrange(tx: Tx, channel_id: ChannelId, **columns: Argument) -> None:
    """Pinning or hiding keeps a Channel's section, so undoing it puts the Channel back.

    A position is among its neighbours, so it ends when the Channel gets others.
    """
    tx.run("INSERT OR IGNORE INTO roster_entries (channel_id) VALUES (?)", channel_id)
    before = _group_of(tx, channel_id)
    for name, value in columns.items():
        tx.run(f"UPDATE roster_entries SET {name} = ? WHERE channel_id = ?", value, channel_id)
    if _group_of(tx, channel_id) != before:
        tx.run("UPDATE roster_entries SET position = NULL WHERE channel_id = ?", channel_id)
    tx.publish(RosterChanged())


def put_in_order(tx: Tx, channel_ids: Sequence[ChannelId]) -> None:
    """Neighbours that are not named follow, in the order that they have."""
    groups = {_group_of(tx, each) for each in channel_ids}
    page = roster(tx, None, None)
    entries = list(page.entries)
    while page.cursor:
        page = roster(tx, None, page.cursor)
        entries += page.entries
    neighbours = (
        each.channel_id
        for each in Roster.in_order(page.sections, entries).entries
        if (_PINNED if each.pinned else each.section_id) in groups
    )
    for position, channel_id in enumerate(dict.fromkeys([*channel_ids, *neighbours])):
        arrange(tx, channel_id, position=position)


def _group_of(db: Db, channel_id: ChannelId) -> str | None:
    sql = "SELECT iif(pinned, ?, section_id) FROM roster_entries WHERE channel_id = ?"
    group: str | None = db.value(sql, _PINNED, channel_id)
    return group


def forget_order(tx: Tx) -> None:
    tx.run("UPDATE roster_entries SET position = NULL")
    tx.publish(RosterChanged())


def sections(db: Db) -> list[Section]:
    return db.all(Section, "SELECT section_id, name FROM roster_sections ORDER BY position")


def section(db: Db, id_or_name: str) -> Section:
    for each in sections(db):
        if id_or_name == each.section_id or name_key(id_or_name) == name_key(each.name):
            return each
    raise Refusal("not-found", f"There is no section {clip(id_or_name, 80)!r}. Create it first.")


def put_section(tx: Tx, existing: Section | None, name: str, position: int | None) -> Section:
    """Add or rename a section, and move it if `position` is given."""
    require_name(name, "The section's name")
    in_order = sections(tx)
    others = [each for each in in_order if each != existing]
    if any(name_key(each.name) == name_key(name) for each in others):
        raise Refusal("conflict", f"There is already a section named {name!r}.")
    if len(others) >= MAX_SECTIONS:
        raise Refusal("too-large", f"The roster can have {MAX_SECTIONS} sections.")
    if position is None:
        position = in_order.index(existing) if existing else len(others)
    saved = Section(existing.section_id if existing else mint("sec"), name)
    for rank, each in enumerate([*others[:position], saved, *others[position:]]):
        tx.run(
            """INSERT INTO roster_sections (section_id, name, position)
               VALUES (?1, ?2, ?3)
               ON CONFLICT DO UPDATE SET name = ?2, position = ?3""",
            each.section_id,
            each.name,
            rank,
        )
    tx.publish(RosterChanged())
    return saved


def remove_section(tx: Tx, doomed: Section) -> None:
    """Its Channels stay, in no section."""
    sql = "UPDATE roster_entries SET position = NULL WHERE section_id = ? AND NOT pinned"
    tx.run(sql, doomed.section_id)
    tx.run("DELETE FROM roster_sections WHERE section_id = ?", doomed.section_id)
    tx.publish(RosterChanged())


def _is_hidden(channel: Channel, chosen: int | None) -> bool:
    return channel.kind is ChannelKind.BOT_DM if chosen is None else bool(chosen)
