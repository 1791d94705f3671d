"""The events that a story adds to its Session's log. Everything about it follows from these."""

from typing import TypeAlias

import msgspec
from msgspec import Raw, Struct

from harness.ids import SessionId
from harness.roleplay.stories.profile import StoryProfile
from harness.roleplay.stories.records import LoreFired, LoreMissed, StoryPart
from harness.roleplay.stories.state.records import Step
from harness.sessions.events import Failure, Noted


class _Note(Struct, frozen=True, omit_defaults=True, tag_field="story"):
    pass


class Configured(_Note, frozen=True, tag="configured"):
    profile: StoryProfile
    revision: int


class Forked(_Note, frozen=True, tag="forked"):
    """The events before this one were copied from another story."""

    story_id: SessionId


class Shelved(_Note, frozen=True, tag="shelved"):
    deleted: bool


class Opened(_Note, frozen=True, tag="opened"):
    """In place of any earlier opening. Without text there is none."""

    message_id: str
    text: str


class Said(_Note, frozen=True, tag="said"):
    message_id: str
    text: str


class Asked(_Note, frozen=True, tag="asked"):
    """The user's last messages are owed a reply once more.

    The reply at the position `replacing` stands until the new one commits, in one step with its
    retraction. Only the turn sees the story without it, so a failure has nothing to put back.
    """

    replacing: int | None = None


class Edited(_Note, frozen=True, tag="edited"):
    message_id: str
    text: str


class Retracted(_Note, frozen=True, tag="retracted"):
    """Hides the message at this position and all later ones, and undoes their steps."""

    position: int


class Stepped(_Note, frozen=True, tag="stepped"):
    """The Human's own. An update or a reset goes with the message before it; the rest stay."""

    step: Step


class Summarised(_Note, frozen=True, tag="summarised"):
    """Holds until a message at or before `through` is edited or retracted."""

    through: int
    text: str


class Passage(_Note, frozen=True, tag="passage"):
    """Text that contexts refer to, however many they are."""

    name: str
    text: str


class Assembled(_Note, frozen=True, tag="assembled"):
    """A turn's context. Its messages and state are those that stood when this was logged."""

    model: str
    tools: str  # A passage.
    parts: list[StoryPart]
    history_from: int  # Positions: the first message that is given whole,
    input_from: int  # and the first that is unanswered.
    tokens: int
    replacing: int | None = None  # This reply stood too, and was left out with its steps.
    left_out: bool = False
    fired: list[LoreFired] = []
    missed: list[LoreMissed] = []
    timers: dict[str, int] = {}
    # With these, each list above holds only what the context at `base` lacks, and `picks` has for
    # each the indexes of its items among that one's and its own.
    base: int = 0
    picks: dict[str, list[int]] = {}


class Staged(_Note, frozen=True, tag="staged"):
    """A step of `rp_state`. The rest of its turn sees it, and it counts if that turn commits."""

    step: Step


class Revised(_Note, frozen=True, tag="revised"):
    prose: str


class WroteAsset(_Note, frozen=True, tag="wrote-asset"):
    asset_id: str


class Committed(_Note, frozen=True, tag="committed"):
    """A reply and its effects, which stand or fall together."""

    message_id: str
    text: str
    run_summary: str = ""
    steps: tuple[Step, ...] = ()
    warnings: tuple[str, ...] = ()
    wrote_assets: bool = False


class GaveUp(_Note, frozen=True, tag="gave-up"):
    """The reply that was owed will not come. Without a failure, the user stopped it."""

    failure: Failure | None = None


Note: TypeAlias = (
    Configured
    | Forked
    | Shelved
    | Opened
    | Said
    | Asked
    | Edited
    | Retracted
    | Stepped
    | Summarised
    | Passage
    | Assembled
    | Staged
    | Revised
    | WroteAsset
    | Committed
    | GaveUp
)

_decode = msgspec.json.Decoder[Note](Note).decode


def wrap(note: Note) -> Noted:
    return Noted(Raw(msgspec.json.encode(note)))


def unwrap(event: object) -> Note | None:
    return _decode(event.note) if isinstance(event, Noted) else None
