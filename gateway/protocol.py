"""Wire types that belong to no harness module. Clients import this, so it imports no host code."""

from msgspec import Struct

from actors.records import BotActivity
from harness.assignments.records import Assignment
from harness.ids import ChannelId, MessageId
from harness.messaging.records import Message
from harness.models.presets import Preset
from harness.models.records import Model
from harness.orchestration.records import Progress
from harness.sessions.events import Usage

DEFAULT_PORT = 7311
MAX_FRAME_BYTES = 2 * 1024 * 1024


class Endpoint(Struct, frozen=True):
    """The content of `gateway.json`."""

    url: str
    token: str
    pid: int


class Done(Struct, frozen=True):
    """The result of a method that has nothing to tell."""


class HostStatus(Struct, frozen=True):
    version: str
    pid: int
    home: str
    started_at: float
    clients: int
    problem: str | None  # Why the host is in recovery mode; null when it is ready.


class ModelNamed(Struct, frozen=True):
    name: str


class ModelList(Struct, frozen=True):
    models: list[Model]


class PresetList(Struct, frozen=True):
    presets: list[Preset]


class ModelTried(Struct, frozen=True):
    seconds: float
    usage: Usage | None


class TurnStopped(Struct, frozen=True):
    was_busy: bool


class Subscribed(Struct, frozen=True):
    channel_id: ChannelId
    revision: int  # The Channel's newest revision when the subscription began.


class Waited(Struct, frozen=True):
    progress: Progress
    revision: int  # The Channel's newest revision when the wait ended.


class AssignmentDetail(Struct, frozen=True):
    assignment: Assignment
    folder: str
    full_report: str | None


class ActivityBaseline(Struct, frozen=True):
    generation: str  # New each time the host starts; revisions compare only within one.
    revision: int
    bots: list[BotActivity]


class ChannelMessage(Struct, frozen=True):
    """A message was committed."""

    channel_id: ChannelId
    message: Message


class ChannelDraft(Struct, frozen=True):
    """A bot wrote more of a message. Drafts are previews: never stored and never replayed."""

    channel_id: ChannelId
    draft_id: str
    delta: str


class ChannelDraftEnded(Struct, frozen=True):
    """A draft is over. `message_id` names the message that it became, or is null."""

    channel_id: ChannelId
    draft_id: str
    message_id: MessageId | None


class ActivityChanged(Struct, frozen=True):
    """One bot's whole activity, as of `revision`."""

    generation: str
    revision: int
    bot: BotActivity


NOTIFICATIONS: dict[str, type[Struct]] = {
    "channel.message": ChannelMessage,
    "channel.draft": ChannelDraft,
    "channel.draft_ended": ChannelDraftEnded,
    "activity.changed": ActivityChanged,
}
