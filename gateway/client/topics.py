"""What each kind of subscription remembers in order to resume. No I/O."""

from collections.abc import Mapping, Sequence
from typing import Protocol, TypeAlias, TypeVar

from msgspec import Struct

from gateway.client import frames
from gateway.client.frames import Frame
from gateway.protocol import (
    NOTIFICATIONS,
    ActivityBaseline,
    ActivityChanged,
    ChannelDraft,
    ChannelDraftEnded,
    ChannelMessage,
    ChannelRead,
    ChannelReceipts,
    ChannelRevised,
    Done,
    Subscribed,
    View,
    ViewsChanged,
)
from harness.ids import ChannelId
from harness.roleplay.stories.records import Story, StoryChanged, StoryDraft, StoryGone

Event_co = TypeVar("Event_co", covariant=True)


class Offline(Struct, frozen=True):
    """The connection was lost. Nothing is known of any bot until the next baseline."""


ChannelEvent: TypeAlias = (
    ChannelMessage
    | ChannelRevised
    | ChannelDraft
    | ChannelDraftEnded
    | ChannelReceipts
    | ChannelRead
)
StoryEvent: TypeAlias = StoryChanged | StoryDraft | StoryGone
ActivityEvent: TypeAlias = ActivityBaseline | ActivityChanged | Offline


class Topic(Protocol[Event_co]):
    """Each step returns the events that it gives the consumer."""

    def request(self) -> tuple[str, Mapping[str, object]]: ...

    def opened(self, response: Frame) -> Sequence[Event_co]: ...

    def heard(self, notification: Frame) -> Sequence[Event_co]: ...

    def lost(self) -> Sequence[Event_co]: ...


class ChannelTopic:
    def __init__(self, channel: str, after_revision: int | None, receipts: bool) -> None:
        self._channel = channel
        self._revision = after_revision
        self._receipts = receipts
        self._drafts: set[str] = set()

    def request(self) -> tuple[str, Mapping[str, object]]:
        return "channel.subscribe", {
            "channel_id": self._channel,
            "after_revision": self._revision,
            "receipts": self._receipts,
        }

    def opened(self, response: Frame) -> Sequence[ChannelEvent]:
        subscribed = response.unwrap(Subscribed)
        self._channel = subscribed.channel_id  # A bot's name may change; this will not.
        if self._revision is None:
            self._revision = subscribed.revision
        return []

    def heard(self, notification: Frame) -> Sequence[ChannelEvent]:
        match event := _decode(notification):
            case ChannelMessage():
                self._revision = event.message.revision
            case ChannelDraft():
                self._drafts.add(event.draft_id)
            case ChannelDraftEnded():
                self._drafts.discard(event.draft_id)
            case ChannelRevised() | ChannelReceipts() | ChannelRead():
                pass
            case _:
                return []
        return [event]

    def lost(self) -> Sequence[ChannelEvent]:
        """A draft that is still being written will come again, from its start."""
        drafts, self._drafts = self._drafts, set()
        return [ChannelDraftEnded(ChannelId(self._channel), draft, None) for draft in drafts]


class StoryTopic:
    def __init__(self, story_id: str, after_revision: int) -> None:
        self._story_id = story_id
        self._revision = after_revision

    def request(self) -> tuple[str, Mapping[str, object]]:
        return "story.subscribe", {"story_id": self._story_id, "after_revision": self._revision}

    def opened(self, response: Frame) -> Sequence[StoryEvent]:
        response.unwrap(Story)
        return []

    def heard(self, notification: Frame) -> Sequence[StoryEvent]:
        event = _decode(notification)
        if isinstance(event, StoryChanged):
            self._revision = event.revision
        return [event] if isinstance(event, StoryEvent) else []

    def lost(self) -> Sequence[StoryEvent]:
        """A draft that is still being written will come again, as a fresh one."""
        return []


class ActivityTopic:
    def __init__(self) -> None:
        self._online = False

    def request(self) -> tuple[str, Mapping[str, object]]:
        return "activity.subscribe", {}

    def opened(self, response: Frame) -> Sequence[ActivityEvent]:
        baseline = response.unwrap(ActivityBaseline)
        self._online = True
        return [baseline]

    def heard(self, notification: Frame) -> Sequence[ActivityEvent]:
        event = _decode(notification)
        return [event] if isinstance(event, ActivityChanged) else []

    def lost(self) -> Sequence[ActivityEvent]:
        was_online, self._online = self._online, False
        return [Offline()] if was_online else []


class _NamedViews(Struct):
    """A newer host may name views that this client has never heard of."""

    views: list[str]


class ViewsTopic:
    def request(self) -> tuple[str, Mapping[str, object]]:
        return "views.subscribe", {}

    def opened(self, response: Frame) -> Sequence[ViewsChanged]:
        """Anything may have changed while nobody was listening."""
        response.unwrap(Done)
        return [ViewsChanged(list(View))]

    def heard(self, notification: Frame) -> Sequence[ViewsChanged]:
        if NOTIFICATIONS.get(notification.method) is not ViewsChanged:
            return []
        named = frames.decode(notification.params, _NamedViews).views
        known = [view for view in View if view in named]
        return [ViewsChanged(known)] if known else []

    def lost(self) -> Sequence[ViewsChanged]:
        return []


def _decode(notification: Frame) -> Struct | None:
    """None for a kind that a newer host has added."""
    kind = NOTIFICATIONS.get(notification.method)
    return frames.decode(notification.params, kind) if kind else None
