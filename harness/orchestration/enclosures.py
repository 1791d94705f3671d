"""The pictures and recordings that people sent with the messages of a harvest."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from harness.attachments import media
from harness.attachments.media import Medium
from harness.attachments.records import MAX_FILES, PICTURES, Attachment
from harness.attention import inbox
from harness.attention.records import SourceClass
from harness.audiences.records import Audience
from harness.ids import SourceEventId
from harness.messaging import channels, sources, timeline
from harness.messaging.records import HUMAN
from harness.messaging.sources import SourceEvent
from harness.models.records import Model
from harness.providers import authority, delivering, places
from harness.providers.wire import RemoteFile
from harness.sessions import tokens
from harness.store.transaction import Db

_ADDRESSED = (SourceClass.HUMAN_DM, SourceClass.EXTERNAL_DM, SourceClass.EXTERNAL_MENTION)


class OnPlatform(Struct, frozen=True):
    account_id: str
    file: RemoteFile


class Enclosure(Struct, frozen=True):
    source_event_id: SourceEventId
    label: dict[str, object]  # Ties it to its message, in no words of the sender's.
    medium: Medium
    name: str
    stored: Attachment | OnPlatform


def of(db: Db, audience: Audience, event_ids: Sequence[int], model: Model) -> list[Enclosure]:
    """The newest, as many as a quarter of the model's window has room for."""
    room = model.window // 4 // tokens.IMAGE + 1 if model.images else 0
    found = [
        each
        for event in sources.get_all(db, map(SourceEventId, event_ids))
        for each in _of_message(db, audience, event)
    ]
    pictures = [each for each in found if each.medium is Medium.PICTURE][::-1][:room]
    return [each for each in found if each.medium is Medium.AUDIO or each in pictures][-MAX_FILES:]


def _of_message(db: Db, audience: Audience, event: SourceEvent) -> Iterator[Enclosure]:
    event_id = event.source_event_id
    if timeline.external_of(event):
        yield from _on_platform(db, audience, event_id)
        if (stored := places.message_of(db, event_id)) and places.may_read(db, audience, stored):
            yield from _held(event, {"of_message": event_id})
    elif (
        event.author == HUMAN
        and event.channel_id
        and channels.find(db, channels.as_reader(audience), event.channel_id)
    ):
        yield from _held(event, {"sent_by": "the Human"})


def _held(event: SourceEvent, whose: dict[str, object]) -> Iterator[Enclosure]:
    for file in timeline.decode_posted(event.about).attachments:
        if file.mime in PICTURES or media.of(file.name) is Medium.AUDIO:
            medium = Medium.PICTURE if file.mime in PICTURES else Medium.AUDIO
            label = {"file_id": file.file_id, **whose}
            yield Enclosure(event.source_event_id, label, medium, file.name, file)


def _on_platform(db: Db, audience: Audience, event_id: SourceEventId) -> Iterator[Enclosure]:
    """Only of a message for the bot: what a group shares among itself is not downloaded."""
    bot_id, stored = audience.bot_id, places.message_of(db, event_id)
    is_for_it = any(a.source_class in _ADDRESSED for a in inbox.among(db, bot_id, [event_id]))
    if not (is_for_it and stored and places.may_read(db, audience, stored)):
        return
    if granted := authority.find_own(db, bot_id, places.get(db, stored.place_id)):
        for number, file in enumerate(delivering.files(db, bot_id, stored), 1):
            if medium := media.of(file.name):
                label: dict[str, object] = {"of_message": event_id, "file": number}
                where = OnPlatform(granted.account_id, file)
                yield Enclosure(event_id, label, medium, file.name, where)
