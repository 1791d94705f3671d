"""Who may have which attachment. It is worked out from membership at every use."""

from collections.abc import Sequence

from harness import cursors
from harness.attachments import catalog
from harness.attachments.records import TOOLSET, Attachment, require_count
from harness.audiences.records import Audience
from harness.errors import Refusal
from harness.ids import ChannelId
from harness.messaging import channels, sources, timeline
from harness.messaging.records import Author, FilePage, SentFile
from harness.quoting import clip
from harness.sessions import ownership
from harness.store.transaction import Db, Tx


def get(db: Db, reader: Author, file_id: str) -> Attachment:
    """A file that is the reader's own or in one of its Channels. No other exists, to the reader."""
    stored = catalog.find(db, file_id)
    if stored and (
        stored.owner_id == reader.id
        or any(channels.find(db, reader, each) for each in catalog.channels_with(db, file_id))
    ):
        return stored.attachment
    raise Refusal(
        "not-found",
        f"You have no file {clip(file_id, 80)!r}. Use a file_id from a message in one of your "
        "Channels, or from an upload or import of the past day.",
    )


def get_all(db: Db, reader: Author, file_ids: Sequence[str]) -> tuple[Attachment, ...]:
    require_count(len(file_ids))
    return tuple(get(db, reader, each) for each in dict.fromkeys(file_ids))


def in_message(db: Db, reader: Author, channel: str, message_id: str, file_id: str) -> Attachment:
    _, event_id = timeline.require(db, channels.get(db, reader, channel).channel_id, message_id)
    for attachment in timeline.decode_posted(sources.get(db, event_id).about).attachments:
        if attachment.file_id == file_id:
            return attachment
    raise Refusal("not-found", f"That message has no file {clip(file_id, 80)!r}. Check the id.")


def hand_tools(tx: Tx, audience: Audience) -> None:
    """A bot that is sent a file will want to open it."""
    ownership.hand_toolsets(tx, audience, TOOLSET)


def page(
    db: Db, channel_id: ChannelId, id_or_name: str | None, limit: int, cursor: str | None
) -> FilePage:
    """The files of a Channel, newest first."""
    query = f"files {channel_id} {cursors.digest(id_or_name)}"
    before = cursors.decode(cursor, query, cursors.RowId) if cursor else cursors.END
    found = catalog.uses(db, channel_id, id_or_name, before, limit + 1)
    uses, cursor = cursors.cut(found, limit, query, lambda use: use.use_id)
    events = sources.excerpts(db, {use.source_event_id for use in uses}, 1)
    files = []
    for use in uses:
        event = events[use.source_event_id]
        posted = timeline.decode_posted(event.about)
        (attachment,) = (each for each in posted.attachments if each.file_id == use.file_id)
        files.append(SentFile(attachment, posted.message_id, event.author, event.created_at))
    return FilePage(files, cursor)
