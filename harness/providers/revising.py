"""Edits and recalls. Each is a new Source Event; only the platform's order counts."""

from collections.abc import Sequence
from math import inf, nextafter

import msgspec
from msgspec import structs

from harness.ids import SourceEventId
from harness.messaging import sources, timeline
from harness.messaging.records import HUMAN, MAX_MESSAGE_CHARACTERS, Author, AuthorKind, Revision
from harness.providers import accounts, delivering, humans, places
from harness.providers.places import StoredMessage
from harness.providers.records import Account, Place
from harness.providers.wire import MAX_FILES, Incoming, Recall, RemoteFile
from harness.quoting import clip
from harness.store.transaction import Db, Tx, as_json


def edit(
    tx: Tx,
    account: Account,
    place: Place,
    stored: StoredMessage,
    event: Incoming,
    *,
    is_current: bool,
) -> StoredMessage:
    """Two texts for one version are a conflict, until a later edit or a fetch settles it."""
    conflicted = stored.revision is Revision.CONFLICT
    if stored.revision is Revision.RECALLED or event.version < stored.version:
        return stored
    if event.is_quiet:
        revision = Revision.UPDATED
    elif event.version > stored.version or (is_current and conflicted):
        revision = Revision.EDITED
    elif event.version and not conflicted and stored.revised_by == account.account_id:
        revision = Revision.EDITED if is_current else Revision.CONFLICT
    else:
        return stored
    has_new_files = event.version > stored.version and _take_files(tx, account, stored, event)
    if conflicted or has_new_files or text_of(event) != sources.get(tx, stored.head_id).text:
        return _revise(tx, account, place, stored, revision, event)
    sql = "UPDATE external_messages SET version = ?1 WHERE message_key = ?2 AND version < ?1"
    tx.run(sql, event.version, stored.message_key)
    return stored


def recall(tx: Tx, account: Account, event: Recall) -> None:
    place = places.find(tx, account, event.conversation_id)
    stored = places.message(tx, place, event.message_id) if place else None
    if place is None or stored is None:
        _outdate(tx, account, event.conversation_id, event.message_id, None)
    elif stored.revision is not Revision.RECALLED:
        _revise(tx, account, place, stored, Revision.RECALLED, None)


def pass_over(tx: Tx, account: Account, event: Incoming) -> None:
    """An edit that is not collected still outdates the texts before it, which may come later."""
    if event.version and not event.is_quiet:
        _outdate(tx, account, event.conversation.conversation_id, event.message_id, event.version)


def consume(tx: Tx, account: Account, event: Incoming) -> None:
    """The Host itself has acted on it, so it is outdated if it comes again. An edit is not."""
    where = event.conversation.conversation_id
    _outdate(tx, account, where, event.message_id, nextafter(event.version, inf))


def close(tx: Tx, event_ids: Sequence[SourceEventId]) -> None:
    """A recalled message takes no more revisions, so a platform cannot deliver its text again."""
    theirs = """message_key IN (SELECT message_key FROM source_revisions
                               WHERE source_event_id IN (SELECT value FROM json_each(?)))"""
    tx.run(f"UPDATE external_messages SET revision = 'recalled' WHERE {theirs}", as_json(event_ids))
    tx.run(f"UPDATE deliveries SET files = '[]' WHERE {theirs}", as_json(event_ids))


def is_outdated(db: Db, account: Account, event: Incoming) -> bool:
    return bool(
        db.value(
            """SELECT 1 FROM tombstones
               WHERE account_id = ? AND conversation_id = ? AND external_id = ?
                 AND (version IS NULL OR version > ?)""",
            account.account_id,
            event.conversation.conversation_id,
            event.message_id,
            event.version,
        )
    )


def text_of(event: Incoming) -> str:
    return clip(event.text, MAX_MESSAGE_CHARACTERS)


def file_names(event: Incoming) -> tuple[str, ...]:
    return tuple(clip(file.name, 200) for file in event.files[:MAX_FILES])


def _take_files(tx: Tx, account: Account, stored: StoredMessage, event: Incoming) -> bool:
    """Returns whether an edit has added, replaced or removed one. A `ref` alone may just vary."""
    key = (stored.message_key, account.bot_id)
    mine = "message_key = ? AND bot_id = ? AND files IS NOT NULL"
    if (kept := tx.value(f"SELECT files FROM deliveries WHERE {mine}", *key)) is None:
        return False
    external = timeline.decode_posted(sources.get(tx, stored.head_id).about).external
    assert external
    had = msgspec.json.decode(kept, type=list[RemoteFile])
    own, quoted = had[: len(external.files)], had[len(external.files) :]
    if [(f.name, f.size) for f in own] == [(f.name, f.size) for f in event.files[:MAX_FILES]]:
        return False
    files = as_json([*event.files[:MAX_FILES], *quoted])
    tx.run(f"UPDATE deliveries SET files = ? WHERE {mine}", files, *key)
    return True


def _outdate(
    tx: Tx, account: Account, conversation_id: str, message_id: str, version: float | None
) -> None:
    tx.run(  # The max() of NULL and anything is NULL, so a recall is final.
        """INSERT INTO tombstones (account_id, conversation_id, external_id, version)
           VALUES (?, ?, ?, ?)
           ON CONFLICT DO UPDATE SET version = max(version, excluded.version)""",
        account.account_id,
        conversation_id,
        message_id,
        version,
    )


def _revise(
    tx: Tx,
    account: Account,
    place: Place,
    stored: StoredMessage,
    revision: Revision,
    event: Incoming | None,
) -> StoredMessage:
    """With no `event` it is a recall, which leaves nothing of what was said."""
    if places.is_humans(tx, stored) and not humans.has_dm(
        tx, account.account_id, place.conversation_id
    ):
        return stored  # Whoever is no longer the Human cannot change what the Human said.
    old = sources.get(tx, stored.head_id)
    posted = timeline.decode_posted(old.about)
    assert posted.external
    text, version = (text_of(event), event.version) if event else ("", stored.version)
    author, sender_id = old.author, old.author_id.partition(":")[2]
    trusted = author == HUMAN or (
        posted.external.trusted and accounts.trusts(tx, account.account_id, sender_id)
    )
    if author == HUMAN and event and event.forwarded:
        author = Author(AuthorKind.BRIDGED, f"{account.platform}:{event.sender.sender_id}")
    external = structs.replace(
        posted.external,
        revision=revision,
        trusted=trusted,
        files=file_names(event) if event else (),
        answers=posted.external.answers if event else None,
        forwarded=bool(event and event.forwarded),
    )
    new_id = sources.record(tx, author, structs.replace(posted, external=external), text)
    tx.insert("source_revisions", source_event_id=new_id, message_key=stored.message_key)
    (revised,) = tx.all(
        StoredMessage,
        """UPDATE external_messages SET head_id = ?, version = ?, revised_by = ?, revision = ?
           WHERE message_key = ? RETURNING *""",
        new_id,
        version,
        account.account_id,
        revision,
        stored.message_key,
    )
    delivering.follow(tx, place, stored, sources.get(tx, new_id), revision)
    return revised
