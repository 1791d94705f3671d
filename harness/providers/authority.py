"""Which conversations an account's bot may hear and write in. Only the Human grants one."""

from collections.abc import Sequence

from harness.audiences.records import Access
from harness.errors import Refusal, require_text
from harness.ids import BotId, ChannelId, mint
from harness.messaging import channels
from harness.messaging.records import HUMAN, ChannelKind
from harness.providers import accounts, humans
from harness.providers.accounts import BridgesChanged
from harness.providers.records import (
    ANY_CONVERSATION,
    Account,
    Collect,
    ConversationGrant,
    Place,
    Sighting,
    Standing,
    Target,
)
from harness.providers.wire import ConversationKind, Incoming
from harness.quoting import clip
from harness.store.transaction import Db, Tx

MAX_REQUESTS = 100  # Of one account. Strangers cannot fill the Human Inbox beyond it.
MAX_ROUTES = 10

_LIVE = "conversation_grants INDEXED BY live_conversation_grants WHERE revoked_at IS NULL"


def grant(tx: Tx, account: Account, conversation_id: str) -> ConversationGrant:
    """A conversation that has a Grant of its own keeps it."""
    require_text(200, conversation_id, "The conversation's id")
    if account.bot_id is None:
        raise Refusal("not-bound", "Bind a bot to this account first.")
    tx.run(
        """INSERT OR IGNORE INTO conversation_grants
               (grant_id, account_id, conversation_id, can_post, collect, paused, accept_after,
                granted_at, revoked_at)
           VALUES (?, ?, ?, 0, NULL, 0, 0, ?, NULL)""",
        mint("cgrant"),
        account.account_id,
        conversation_id,
        tx.now,
    )
    tx.run(
        """UPDATE sightings SET standing = 'heard'
           WHERE account_id = ? AND ? IN (conversation_id, '*')""",
        account.account_id,
        conversation_id,
    )
    tx.publish(BridgesChanged())
    granted = covering(tx, account.account_id, conversation_id)
    assert granted
    return granted


def single_out(tx: Tx, granted: ConversationGrant, conversation_id: str) -> ConversationGrant:
    """The conversation's own Grant. One that the wildcard covered keeps the wildcard's terms."""
    if granted.conversation_id == conversation_id:
        return granted
    own = grant(tx, accounts.stored(tx, granted.account_id), conversation_id)
    tx.run(
        """UPDATE conversation_grants SET (can_post, collect, paused, accept_after) = (
               SELECT can_post, collect, paused, accept_after FROM conversation_grants
               WHERE grant_id = ?)
           WHERE grant_id = ?""",
        granted.grant_id,
        own.grant_id,
    )
    tx.run(
        """INSERT INTO grant_routes (grant_id, channel_id)
           SELECT ?, channel_id FROM grant_routes WHERE grant_id = ?""",
        own.grant_id,
        granted.grant_id,
    )
    return get(tx, own.grant_id)


def change(
    tx: Tx, old: ConversationGrant, *, can_post: bool, collect: Collect | None, paused: bool
) -> None:
    tx.run(
        """UPDATE conversation_grants SET can_post = ?, collect = ?, paused = ?, accept_after = ?
           WHERE grant_id = ?""",
        can_post,
        collect,
        paused,
        accounts.fence(tx) if old.paused and not paused else old.accept_after,
        old.grant_id,
    )
    tx.publish(BridgesChanged())


def set_access(tx: Tx, granted: ConversationGrant, access: Access | None) -> None:
    is_lower = access not in (None, Access.HOME)
    if is_lower and humans.has_dm(tx, granted.account_id, granted.conversation_id):
        raise Refusal(
            "conflict",
            "That is your own DM. Unlink yourself first. See `botharness provider unlink`.",
        )
    tx.run("UPDATE conversation_grants SET access = ? WHERE grant_id = ?", access, granted.grant_id)
    tx.publish(BridgesChanged())


def set_routes(tx: Tx, granted: ConversationGrant, names: Sequence[str]) -> None:
    """With none, its messages reach only the bot's Inbox."""
    if len(names) > MAX_ROUTES:
        raise Refusal("too-large", f"A Grant can have {MAX_ROUTES} routes.")
    bot_id = accounts.stored(tx, granted.account_id).bot_id
    tx.run("DELETE FROM grant_routes WHERE grant_id = ?", granted.grant_id)
    for channel in (channels.get(tx, HUMAN, name) for name in names):
        if channel.kind is ChannelKind.BOT_DM or bot_id not in channels.bots_in(
            tx, channel.channel_id
        ):
            raise Refusal("forbidden", "Route to the bot's DM, or to a group that it is in.")
        sql = "INSERT OR IGNORE INTO grant_routes (grant_id, channel_id) VALUES (?, ?)"
        tx.run(sql, granted.grant_id, channel.channel_id)
    tx.publish(BridgesChanged())


def routes(db: Db, grant_id: str) -> list[ChannelId]:
    return db.column("SELECT channel_id FROM grant_routes WHERE grant_id = ?", grant_id)


def revoke(tx: Tx, granted: ConversationGrant) -> None:
    sql = "UPDATE conversation_grants SET revoked_at = ? WHERE grant_id = ?"
    tx.run(sql, tx.now, granted.grant_id)
    tx.publish(BridgesChanged())


def find(db: Db, grant_id: str) -> ConversationGrant | None:
    sql = "SELECT * FROM conversation_grants WHERE grant_id = ? AND revoked_at IS NULL"
    return db.one(ConversationGrant, sql, grant_id)


def get(db: Db, grant_id: str) -> ConversationGrant:
    if granted := find(db, grant_id):
        return granted
    raise Refusal("not-found", f"There is no active Grant {clip(grant_id, 80)!r}. List them.")


def of_account(db: Db, account_id: str) -> list[ConversationGrant]:
    return db.all(ConversationGrant, f"SELECT * FROM {_LIVE} AND account_id = ?", account_id)


def raised_to_home(db: Db, account: Account) -> list[str]:
    """The conversations with such a Grant, of this account or of one that may share them."""
    return db.column(
        """SELECT conversation_id FROM provider_accounts INDEXED BY live_accounts
           CROSS JOIN conversation_grants INDEXED BY grants_at_home USING (account_id)
           WHERE platform = ? AND key_id IS NOT NULL AND realm = ?
           AND access = 'home' AND revoked_at IS NULL""",
        account.platform,
        account.realm,
    )


def covering(db: Db, account_id: str, conversation_id: str) -> ConversationGrant | None:
    """The conversation's own Grant comes before the wildcard."""
    own = db.recall(_live_for, account_id, conversation_id)
    return own or db.recall(_live_for, account_id, ANY_CONVERSATION)


def _live_for(db: Db, account_id: str, conversation_id: str) -> ConversationGrant | None:
    sql = f"SELECT * FROM {_LIVE} AND account_id = ? AND conversation_id = ?"
    return db.one(ConversationGrant, sql, account_id, conversation_id)


def targets(db: Db, bot_id: BotId, limit: int = 100) -> list[Target]:
    """Where a bot may post unasked. Under a wildcard, that is wherever its account has heard."""
    return [
        Target(f"{account.account_id}/{conversation_id}", account.platform, name)
        for account in accounts.of_bot(db, bot_id)
        for conversation_id, name in _open_to_posts(db, account.account_id, limit)
    ][:limit]


def _open_to_posts(db: Db, account_id: str, limit: int) -> list[tuple[str, str]]:
    """Conversations' ids and names: those with a Grant of their own, then the wildcard's newest."""
    own = f"SELECT conversation_id FROM {_LIVE} AND account_id = ?1"
    found = db.rows(
        f"""SELECT granted.conversation_id, coalesce(name, '')
            FROM ({own} AND can_post AND conversation_id != '*' LIMIT ?2) AS granted
            LEFT JOIN sightings ON account_id = ?1
            AND sightings.conversation_id = granted.conversation_id""",
        account_id,
        limit,
    )
    if (wildcard := covering(db, account_id, ANY_CONVERSATION)) and wildcard.can_post:
        found += db.rows(
            f"""SELECT conversation_id, name FROM sightings WHERE account_id = ?1
                AND conversation_id NOT IN ({own}) ORDER BY first_at DESC LIMIT ?2""",
            account_id,
            limit,
        )
    return found


def find_own(db: Db, bot_id: BotId, place: Place) -> ConversationGrant | None:
    """A bot acts in a place only through an account of its own, whoever received the message.

    Of several, a Grant for this very conversation comes first, and then an account that is in it.
    """
    where, its = place.conversation_id, db.recall(_accounts_in, bot_id, place.realm)
    own = [granted for each in its if (granted := covering(db, each, where))]
    if len(own) > 1:
        own.sort(key=lambda g: (g.conversation_id != where, not sighting(db, g.account_id, where)))
    return own[0] if own else None


def _accounts_in(db: Db, bot_id: BotId, realm: str) -> list[str]:
    sql = "SELECT account_id FROM provider_accounts WHERE bot_id = ? AND ? IN (realm, account_id)"
    return db.column(sql, bot_id, realm)


def of_place(db: Db, place: Place) -> list[ConversationGrant]:
    """Those of all accounts that cover it."""
    sql = "SELECT account_id FROM provider_accounts WHERE ? IN (realm, account_id)"
    found = (covering(db, each, place.conversation_id) for each in db.column(sql, place.realm))
    return list(filter(None, found))


def own_grant(db: Db, bot_id: BotId, place: Place) -> ConversationGrant:
    if granted := find_own(db, bot_id, place):
        return granted
    raise Refusal(
        "not-granted", "You have no account with a Grant for that conversation. Ask the Human."
    )


def sight(tx: Tx, account: Account, message: Incoming, standing: Standing) -> None:
    """Note who wrote from where, and none of what they wrote."""
    where, sender = message.conversation, message.sender
    key = (account.account_id, where.conversation_id)
    if (earlier := sighting(tx, *key)) and earlier.standing in (standing, Standing.DECLINED):
        return
    if standing is Standing.REQUESTED and len(requests(tx, account.account_id)) >= MAX_REQUESTS:
        return
    tx.run(
        """INSERT OR REPLACE INTO sightings
               (account_id, conversation_id, kind, name, sender_id, sender_name, standing, first_at)
           VALUES (?, ?, ?, ?, ?, ?, ?, ?)""",
        *key,
        where.kind,
        clip(where.name, 200),
        sender.sender_id,
        clip(sender.name, 200),
        standing,
        tx.now,
    )
    tx.publish(BridgesChanged())


def sighting(db: Db, account_id: str, conversation_id: str) -> Sighting | None:
    sql = "SELECT * FROM sightings WHERE account_id = ? AND conversation_id = ?"
    return db.one(Sighting, sql, account_id, conversation_id)


def begun_by(db: Db, account_id: str, sender_id: str, kind: ConversationKind) -> list[str]:
    sql = (
        "SELECT conversation_id FROM sightings WHERE account_id = ? AND sender_id = ? AND kind = ?"
    )
    return db.column(sql, account_id, sender_id, kind)


def sightings(db: Db, account_id: str) -> list[Sighting]:
    """The newest thousand."""
    sql = "SELECT * FROM sightings WHERE account_id = ? ORDER BY first_at DESC LIMIT 1000"
    return db.all(Sighting, sql, account_id)


def requests(db: Db, account_id: str | None = None) -> list[Sighting]:
    return db.all(
        Sighting,
        """SELECT * FROM sightings INDEXED BY requested_sightings
           WHERE standing = 'requested' AND account_id = coalesce(?, account_id)""",
        account_id,
    )


def decline(tx: Tx, account_id: str, conversation_id: str) -> None:
    """That conversation does not ask again."""
    tx.run(
        "UPDATE sightings SET standing = 'declined' WHERE account_id = ? AND conversation_id = ?",
        account_id,
        conversation_id,
    )
    tx.publish(BridgesChanged())
