"""Channels and who belongs to them."""

from collections.abc import Iterable, Sequence

from harness import cursors
from harness.audiences.records import Audience
from harness.bots import registry as bots
from harness.bots.records import Bot
from harness.errors import Refusal, require_name
from harness.ids import BotId, ChannelId, name_key
from harness.messaging.records import (
    HUMAN,
    Author,
    AuthorKind,
    Channel,
    ChannelKind,
    ChannelPage,
    Member,
)
from harness.quoting import clip
from harness.settings import values as settings
from harness.store.transaction import Argument, Db, Fact, Tx, as_json

_JOINED = """
    SELECT channel_id, channels.kind, name, owner_bot_id, can_send
    FROM {tables} USING (channel_id) WHERE members.kind = ? AND members.id = ?
"""
_BY_CHANNEL = _JOINED.format(tables="channels CROSS JOIN members")
_BY_MEMBER = _JOINED.format(tables="members CROSS JOIN channels")
_BY_MEMBER_AMONG = f"{_BY_MEMBER} AND members.channel_id IN (SELECT value FROM json_each(?))"
_EXTERNAL = """SELECT channel_id, kind, name, owner_bot_id, 0 AS can_send FROM channels
               WHERE kind = 'external'"""

EXTERNAL_PREFIX = "ext"


class ChannelChanged(Fact, frozen=True):
    """Its name or its members changed, or it was created or deleted."""

    channel_id: ChannelId


def as_author(bot_id: BotId) -> Author:
    return Author(AuthorKind.BOT, bot_id)


def create(
    tx: Tx, channel_id: ChannelId, kind: ChannelKind, name: str, owner: BotId | None = None
) -> None:
    """The Human may read every Channel, and write in all but those between two bots."""
    reserve(tx, channel_id, kind, name, owner)
    put_member(tx, channel_id, HUMAN, can_send=kind is not ChannelKind.BOT_DM)


def reserve(
    tx: Tx, channel_id: ChannelId, kind: ChannelKind, name: str, owner: BotId | None = None
) -> None:
    """With no members, nobody sees it until it is created. An import fills it meanwhile."""
    tx.run(
        """INSERT OR IGNORE INTO channels (channel_id, kind, name, name_key, owner_bot_id)
           VALUES (?, ?, ?, ?, ?)""",
        channel_id,
        kind,
        name,
        name_key(name),
        owner,
    )


def put_external(tx: Tx, channel_id: ChannelId, name: str) -> None:
    """It goes by its id alone, since strangers choose its name."""
    tx.run(
        """INSERT INTO channels (channel_id, kind, name, name_key, owner_bot_id)
           VALUES (?, 'external', ?, '', NULL) ON CONFLICT DO UPDATE SET name = excluded.name""",
        channel_id,
        name,
    )
    tx.publish(ChannelChanged(channel_id))


def is_external(channel_id: str) -> bool:
    return channel_id.startswith(f"{EXTERNAL_PREFIX}_")


def external_page(
    db: Db, limit: int, cursor: str | None, among: Sequence[str] | None
) -> ChannelPage:
    query = cursors.digest(("external", among))
    chosen = "channel_id IN (SELECT value FROM json_each(?))" if among else "? IS NULL"
    found = db.all(
        Channel,
        f"{_EXTERNAL} AND channel_id > ? AND {chosen} ORDER BY channel_id LIMIT ?",
        cursors.decode(cursor, query, str) if cursor else EXTERNAL_PREFIX,
        as_json(among) if among else None,
        limit + 1,
    )
    return ChannelPage(*cursors.cut(found, limit, query, lambda each: each.channel_id))


def drop_reserved(tx: Tx, channel_id: ChannelId) -> None:
    tx.run("DELETE FROM channels WHERE channel_id = ?", channel_id)


def open_dm(tx: Tx, bot: Bot) -> None:
    create(tx, bot.dm_channel_id, ChannelKind.DM, bot.name)
    put_member(tx, bot.dm_channel_id, as_author(bot.bot_id))


def open_bot_dm(tx: Tx, one: Bot, other: Bot) -> ChannelId:
    """Two bots always meet in the same Channel."""
    if one.bot_id == other.bot_id:
        raise Refusal("invalid-params", "That is you. Pick another bot.")
    pair = sorted([one.bot_id, other.bot_id])
    channel_id = ChannelId(f"bdm_{cursors.digest(pair)}")
    if not find(tx, HUMAN, channel_id):
        create(tx, channel_id, ChannelKind.BOT_DM, _pair_name(tx, pair))
        for bot_id in pair:
            put_member(tx, channel_id, as_author(bot_id))
    return channel_id


def put_member(tx: Tx, channel_id: ChannelId, member: Author, *, can_send: bool = True) -> None:
    tx.run(
        """INSERT INTO members (channel_id, kind, id, can_send, behind) VALUES (?, ?, ?, ?, 0)
           ON CONFLICT DO UPDATE SET can_send = excluded.can_send""",
        channel_id,
        member.kind,
        member.id,
        can_send,
    )
    tx.publish(ChannelChanged(channel_id))


def remove_member(tx: Tx, channel_id: ChannelId, member: Author) -> None:
    tx.run(
        "DELETE FROM members WHERE channel_id = ? AND kind = ? AND id = ?",
        channel_id,
        member.kind,
        member.id,
    )
    tx.run(
        "UPDATE channels SET owner_bot_id = NULL WHERE channel_id = ? AND owner_bot_id = ?",
        channel_id,
        member.id,
    )
    tx.publish(ChannelChanged(channel_id))


def rename(tx: Tx, channel_id: ChannelId, name: str) -> None:
    tx.run(
        "UPDATE channels SET name = ?, name_key = ? WHERE channel_id = ?",
        name,
        name_key(name),
        channel_id,
    )
    tx.publish(ChannelChanged(channel_id))


def follow_name(tx: Tx, bot: Bot) -> None:
    """A DM goes by the present names of its bots."""
    rename(tx, bot.dm_channel_id, bot.name)
    for channel in joined(tx, as_author(bot.bot_id), ChannelKind.BOT_DM):
        rename(tx, channel.channel_id, _pair_name(tx, bots_in(tx, channel.channel_id)))


def set_nickname(tx: Tx, channel: Channel, nickname: str | None) -> None:
    if not channel.can_send:
        raise Refusal("read-only", "You only read this Channel, so you have no name in it.")
    if nickname is not None:
        require_name(nickname, "The nickname")
    tx.run(
        "UPDATE members SET nickname = ? WHERE channel_id = ? AND kind = 'human'",
        nickname,
        channel.channel_id,
    )
    tx.publish(ChannelChanged(channel.channel_id))


def as_reader(audience: Audience) -> Author:
    """Any audience but `home` is in no Channel, and has only the files that it made."""
    return Author(AuthorKind.BOT, audience.bot_id if audience.is_home else audience.audience_id)


def find(db: Db, member: Author, channel_id: str) -> Channel | None:
    """The Human may read every conversation on a platform, without being listed in it."""
    if member == HUMAN and is_external(channel_id):
        return db.one(Channel, f"{_EXTERNAL} AND channel_id = ?", channel_id)
    return db.one(Channel, f"{_BY_CHANNEL} AND channel_id = ?", member.kind, member.id, channel_id)


def get(db: Db, member: Author, id_or_name: str) -> Channel:
    """A bot's id or name stands for its DM, and `#name` for a group.

    The `#` can be left out where no bot has that name. The DM of two bots goes by "Ada and Bo". To
    an outsider, a Channel does not exist.
    """
    channel = find(db, member, id_or_name)
    if channel is None and (bot := bots.find(db, id_or_name)):
        channel = find(db, member, bot.dm_channel_id)
    if channel:
        return channel
    named = db.all(
        Channel,
        f"{_BY_CHANNEL} AND channels.kind != 'dm' AND name_key IN (?, ?)",
        member.kind,
        member.id,
        name_key(id_or_name),
        name_key(id_or_name.removeprefix("#")),
    )
    if len(named) > 1:
        choices = [each.channel_id for each in named]
        raise Refusal(
            "ambiguous-channel",
            f"Several Channels have that name. Use one of their ids: {', '.join(choices[:10])}.",
            choices=choices,
        )
    if not named:
        raise Refusal(
            "not-found", f"You are in no Channel {clip(id_or_name, 80)!r}. List yours to find it."
        )
    return named[0]


def joined(db: Db, member: Author, kind: ChannelKind | None = None) -> list[Channel]:
    return db.all(
        Channel,
        f"{_BY_MEMBER} AND channels.kind = coalesce(?, channels.kind) ORDER BY channel_id",
        member.kind,
        member.id,
        kind,
    )


def only_one_of(db: Db, member: Author) -> ChannelId | None:
    """None if it is in several."""
    sql = "SELECT channel_id FROM members WHERE kind = ? AND id = ? LIMIT 2"
    found: list[ChannelId] = db.column(sql, member.kind, member.id)
    return found[0] if len(found) == 1 else None


def joined_among(db: Db, member: Author, channel_ids: Iterable[str]) -> list[Channel]:
    return db.all(Channel, _BY_MEMBER_AMONG, member.kind, member.id, as_json(list(channel_ids)))


def ids_joined_among(db: Db, member: Author, channel_ids: Iterable[str]) -> set[ChannelId]:
    """For thousands at once, whose records would keep the garbage collector busy."""
    return set(
        db.column(
            f"SELECT channel_id FROM ({_BY_MEMBER_AMONG})",
            member.kind,
            member.id,
            as_json(list(channel_ids)),
        )
    )


def with_namesakes(db: Db, channel_ids: Sequence[str]) -> list[str]:
    """These, and every Channel that has the name of one."""
    return db.column(
        """WITH names AS NOT MATERIALIZED (
               SELECT name_key FROM json_each(?1) CROSS JOIN channels ON channel_id = value)
           SELECT value FROM json_each(?1)
           UNION SELECT channel_id FROM channels WHERE kind != 'dm' AND name_key IN names
           UNION SELECT dm_channel_id FROM bots WHERE name_key IN names""",
        as_json(channel_ids),
    )


def page(
    db: Db,
    member: Author,
    limit: int,
    cursor: str | None = None,
    *,
    kind: ChannelKind | None = None,
    name: str | None = None,
    with_bot: str | None = None,
    among: Sequence[str] | None = None,
) -> ChannelPage:
    query = cursors.digest((member, kind, name, with_bot, among))
    conditions: dict[str, Argument] = {
        "channel_id > ?": cursors.decode(cursor, query, str) if cursor else "",
        "members.channel_id IN (SELECT value FROM json_each(?))": (
            None if among is None else as_json(among)
        ),
        "channels.kind = ?": kind,
        "instr(name_key, ?)": name and name_key(name),
        """EXISTS (SELECT 1 FROM members AS other WHERE other.channel_id = members.channel_id
                   AND other.kind = 'bot' AND other.id = ?)""": with_bot,
    }
    given = {sql: value for sql, value in conditions.items() if value is not None}
    channels = db.all(
        Channel,
        f"{_BY_MEMBER} AND {' AND '.join(given)} ORDER BY channel_id LIMIT ?",
        member.kind,
        member.id,
        *given.values(),
        limit + 1,
    )
    return ChannelPage(*cursors.cut(channels, limit, query, lambda each: each.channel_id))


def members(db: Db, channel_id: ChannelId) -> list[Member]:
    """The Human first, then the bots by name."""
    rows = db.rows("SELECT kind, id, can_send FROM members WHERE channel_id = ?", channel_id)
    names = bots.names(db, (member_id for _, member_id, _ in rows))
    names[HUMAN.id] = human_name(db, channel_id)
    found = [Member(AuthorKind(kind), each, names[each], bool(may)) for kind, each, may in rows]
    return sorted(found, key=lambda m: (m.kind is not AuthorKind.HUMAN, name_key(m.name)))


def bots_in(db: Db, channel_id: ChannelId) -> list[BotId]:
    return db.column("SELECT id FROM members WHERE channel_id = ? AND kind = 'bot'", channel_id)


def is_in_any(db: Db, bot_id: BotId, kind: ChannelKind) -> bool:
    return bool(
        db.value(
            """SELECT 1 FROM members INDEXED BY channels_by_member CROSS JOIN channels
               USING (channel_id) WHERE members.kind = 'bot' AND id = ?
               AND channels.kind = ? LIMIT 1""",
            bot_id,
            kind,
        )
    )


def human_name(db: Db, channel_id: ChannelId) -> str:
    nickname: str | None = db.value(
        "SELECT nickname FROM members WHERE channel_id = ? AND kind = 'human'", channel_id
    )
    return nickname or settings.current(db).human_name


def _pair_name(db: Db, pair: list[BotId]) -> str:
    return " and ".join(sorted(bots.names(db, pair).values()))
