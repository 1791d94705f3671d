"""Source Events as a model reads them, in a harvest or in a tool's result."""

from collections.abc import Sequence
from datetime import tzinfo
from functools import cached_property

from msgspec import Raw, Struct, field, to_builtins

from harness import times
from harness.attachments.records import TOOLSET, Attachment
from harness.attention import inbox
from harness.attention.records import Admission, SourceClass
from harness.audiences.records import Audience
from harness.bots import registry as bots
from harness.ids import BotId, ChannelId, MessageId, SourceEventId
from harness.messaging import channels, posting, sources, timeline
from harness.messaging.records import (
    HUMAN,
    Answered,
    AuthorKind,
    ChannelKind,
    Links,
    Quote,
    Revision,
)
from harness.messaging.sources import SourceEvent
from harness.providers import accounts, answered, outbox, places
from harness.quoting import clip
from harness.settings import values as settings
from harness.settings.records import Settings
from harness.store.transaction import Db

_STALE_SECONDS = 120
_DESCRIPTION_CHARACTERS = 400
_NAMED_MEMBERS = 30
_UNNAMED = Settings().human_name
_NOT_GIVEN = "[The platform did not give this message.]"
_NO_LINKS = Links()
_OPEN_WITH = f"channel_attachment_open, in toolset {TOOLSET}"

_SAVE_WITH = "bridge_attachment_save, in toolset bridges"


class Heading(Struct, frozen=True, omit_defaults=True):
    """Stands before the items of one Channel."""

    channel_id: ChannelId
    kind: str | None = None
    platform: str | None = None
    name: str | None = None
    human: str | None = None  # What the Human goes by there.
    other_bots: dict[str, str] | None = None  # The names of a group's members, by id,
    more_bots: int = 0  # and how many it has besides.
    member: bool = True
    can_send: bool = True
    left_out: int = 0


class Mentioned(Struct, frozen=True, omit_defaults=True):
    bot_id: BotId
    name: str
    description: str = ""


class Item(Struct, omit_defaults=True, kw_only=True):
    sender: str = field(name="from")
    name: str | None = None
    bot_id: str | None = None
    channel_id: ChannelId | None = None
    message_id: MessageId | None = None
    id: SourceEventId | None = None  # For what is not a message,
    about: Raw | None = None  # with what the Host knows of it.
    at: str | None = None  # Only for an item that has waited.
    earlier_updates: int = 0  # Routine reports that this one has overtaken.
    mentions_you: bool = False
    mentions: list[Mentioned] | None = None
    groups: list[Heading] | None = None
    intent_id: int | None = None  # Of the bot's own post on a platform.
    replying_to: "Quote | Item | None" = None
    answer_to: SourceEventId | None = None
    text: str = ""
    attachments: tuple[Attachment, ...] = ()
    open_with: str | None = None
    via: str | None = None  # The platform and conversation, where the heading does not say.
    files: tuple[str, ...] = ()
    revision: Revision | None = None

    @property
    def has_files(self) -> bool:
        quoted = isinstance(self.replying_to, Item) and self.replying_to.files
        return bool(self.attachments or self.files or quoted)

    def details(self) -> dict[str, object]:
        """What a message has besides its author and text, with its id if there is anything."""
        if self == Item(sender=self.sender, message_id=self.message_id, text=self.text):
            return {}
        fields: dict[str, object] = to_builtins(self)
        return {key: value for key, value in fields.items() if key not in ("from", "text")}


class ItemWriter:
    """Names are looked up as they are now, so a rename needs no rewriting."""

    def __init__(self, db: Db, audience: Audience, now: float) -> None:
        self._db = db
        self.audience = audience
        self.bot_id = audience.bot_id
        self._now = now

    @cached_property
    def zone(self) -> tzinfo:
        return settings.zone(self._db)

    def heading(self, channel_id: ChannelId, left_out: int = 0) -> Heading:
        """Of a group that the bot is not in, only the name is told. Only `home` learns names."""
        if places.is_place(channel_id):
            place = places.get(self._db, channel_id)
            return Heading(channel_id, place.kind, place.platform, place.name or None)
        channel = channels.find(self._db, channels.as_author(self.bot_id), channel_id)
        if not self.audience.is_home:
            return Heading(channel_id, channel.kind if channel else None, left_out=left_out)
        if channel is None:
            known = channels.find(self._db, HUMAN, channel_id)
            return Heading(channel_id, name=known.name if known else None, member=False)
        human = channels.human_name(self._db, channel_id)
        return Heading(
            channel_id,
            channel.kind,
            name=None if channel.kind is ChannelKind.DM else channel.name,
            human=None if human == _UNNAMED or channel.kind is ChannelKind.BOT_DM else human,
            can_send=channel.can_send,
            left_out=left_out,
        )

    def other_bots(self, channel_id: ChannelId) -> tuple[dict[str, str], int]:
        """The names of some, by id, and how many more there are."""
        others = [each for each in channels.bots_in(self._db, channel_id) if each != self.bot_id]
        named = others[:_NAMED_MEMBERS]
        return bots.names(self._db, named), len(others) - len(named)

    def items(self, events: Sequence[SourceEvent]) -> list[Item]:
        authors = {e.author_id for e in events if e.channel_id and e.author_kind is AuthorKind.BOT}
        names = bots.names(self._db, authors) if authors else {}
        bridged = [e.source_event_id for e in events if e.author_kind is AuthorKind.BRIDGED]
        own = inbox.among(self._db, self.bot_id, bridged) if bridged else []
        admissions = {each.source_event_id: each for each in own}
        return [self._item(e, names, admissions.get(e.source_event_id)) for e in events]

    def _item(self, event: SourceEvent, names: dict[str, str], own: Admission | None) -> Item:
        stale = self._now - event.created_at > _STALE_SECONDS
        item = Item(
            sender="host" if event.author_kind is AuthorKind.SYSTEM else event.author_kind,
            at=times.moment(event.created_at, self.zone) if stale else None,
            text=event.text,
        )
        if event.author_kind is AuthorKind.BRIDGED:
            return self._bridged(item, event, own)
        if event.channel_id is None and event.author != HUMAN:
            item.id, item.about = event.source_event_id, Raw(event.about)
            if event.author_kind is AuthorKind.BOT:
                item.sender = "assignment"
            return item
        posted = timeline.decode_posted(event.about)
        item.message_id = posted.message_id
        if posted.attachments:
            item.attachments, item.open_with = posted.attachments, _OPEN_WITH
        if event.author_id == self.bot_id:
            item.sender = "you"
        elif event.author_kind is AuthorKind.BOT:
            item.name, item.bot_id = names[event.author_id], event.author_id
        if via := posted.via:  # Whoever was there may have dictated it.
            item.sender, item.via = "outsider, relayed", f"{via.platform} {via.conversation}"
            item.open_with = item.open_with if self.audience.is_home else None
        if posted.links != _NO_LINKS and event.channel_id:
            self._link(item, event, event.channel_id, posted.links)
        if external := posted.external:  # The Human wrote it in a chat app.
            item.files, item.revision = external.files, external.revision
            if external.answers:
                item.replying_to = self._answered(external.answers)
            if item.has_files:
                item.id, item.open_with = event.source_event_id, _SAVE_WITH
        return item

    def _bridged(self, item: Item, event: SourceEvent, own: Admission | None) -> Item:
        posted = timeline.decode_posted(event.about)
        external = posted.external
        assert external
        if posted.attachments:
            item.attachments, item.open_with = posted.attachments, _OPEN_WITH
        if external.imported:
            item.sender, item.name = "imported", external.sender
            item.message_id, item.via = posted.message_id, external.conversation or None
            item.at = times.moment(external.imported.sent_at, self.zone)
            return item
        item.sender = _standing(trusted=external.trusted, is_bot=external.is_bot)
        item.name, item.id, item.files = external.sender, event.source_event_id, external.files
        item.revision = external.revision
        item.replying_to = self._answered(external.answers) if external.answers else None
        item.mentions_you = own is not None and own.source_class is SourceClass.EXTERNAL_MENTION
        if not (own and places.is_place(own.channel_id)):
            item.via = f"{external.platform} {external.conversation}".strip()
        return item

    def _answered(self, answers: Answered) -> Item:
        item = Item(sender=_standing(trusted=False, is_bot=answers.is_bot), text=answers.text)
        item.name, item.files = answers.sender or None, answers.files
        if answers.source_event_id and (
            stored := places.message_of(self._db, answers.source_event_id)
        ):
            head = sources.get(self._db, stored.head_id)
            external = timeline.decode_posted(head.about).external
            assert external
            item.sender = _standing(trusted=external.trusted, is_bot=external.is_bot)
            item.name, item.id, item.text = external.sender, head.source_event_id, head.text
            if head.author == HUMAN:
                item.sender, item.name = AuthorKind.HUMAN, None
            item.files, item.revision = () if answers.brief else external.files, external.revision
            if not self.audience.is_home and places.is_humans(self._db, stored):
                item = Item(sender="unknown", text=_NOT_GIVEN)
        elif answers.intent_id and (sent := outbox.find(self._db, answers.intent_id)):
            item.text, item.at = answers.text or sent.text, times.moment(sent.created_at, self.zone)
            if sent.kind.is_private and not self.audience.is_home:
                item = Item(sender="unknown", text=_NOT_GIVEN)
            elif sent.kind.is_hosts:
                item.sender, item.name = "host", None
            elif sent.bot_id == self.bot_id:
                item.sender, item.name, item.intent_id = "you", None, sent.intent_id
        elif answers.is_bot and any(
            each.user_id == answers.sender_id for each in accounts.of_bot(self._db, self.bot_id)
        ):
            item.sender, item.name = "you", None
        elif not (answers.sender or answers.text or answers.files):
            item.sender, item.text = "unknown", _NOT_GIVEN
        room = answered.BRIEF_CHARACTERS if answers.brief else answered.MAX_CHARACTERS
        item.text = clip(item.text, room)
        return item

    def _link(self, item: Item, event: SourceEvent, channel_id: ChannelId, links: Links) -> None:
        quote = timeline.quote(self._db, channel_id, links.reply_to) if links.reply_to else None
        item.replying_to = quote
        item.mentions_you = posting.addresses(self.bot_id, event.author, links, quote)
        others = [bots.get(self._db, each) for each in links.mention_bot_ids if each != self.bot_id]
        introduced = event.author == HUMAN and channel_id not in self._groups
        item.mentions = [
            Mentioned(
                bot.bot_id,
                bot.name,
                clip(bot.description, _DESCRIPTION_CHARACTERS) if introduced else "",
            )
            for bot in others
        ] or None
        item.groups = [self.heading(each) for each in links.reference_channel_ids] or None
        item.answer_to = links.answer_to

    @cached_property
    def _groups(self) -> set[ChannelId]:
        joined = channels.joined(self._db, channels.as_author(self.bot_id), ChannelKind.GROUP)
        return {group.channel_id for group in joined}


def _standing(*, trusted: bool, is_bot: bool) -> str:
    if is_bot:
        return "trusted bot" if trusted else "outsider bot"
    return "trusted person" if trusted else "outsider"
