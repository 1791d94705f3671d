"""What clients are told about stories."""

from enum import StrEnum
from typing import Literal

from msgspec import Struct

from harness.ids import SessionId
from harness.roleplay.library.records import Position
from harness.roleplay.stories.profile import StoryProfile, StorySlot
from harness.roleplay.stories.state.records import StateNamespace, Step
from harness.sessions.events import Failure, ToolSpec
from harness.store.fact import Fact

MAX_SAID = 50_000
MAX_PROSE = 200_000

Speaker = Literal["user", "assistant"]


class StoryStatus(StrEnum):
    IDLE = "idle"
    WRITING = "writing"  # A reply is owed. Until it is settled, the story takes no other change.
    FAILED = "failed"
    STOPPED = "stopped"


class Story(Struct, frozen=True):
    story_id: SessionId  # Also the id of its Session.
    title: str
    card_id: str | None
    status: StoryStatus
    failure: Failure | None
    replacing: int | None  # The position of a reply that stands until its regeneration succeeds.
    revision: int  # Rises with every change that a client can see, by one or more.
    profile_revision: int
    state_revision: int  # The `revision` at which the state last changed.
    message_count: int
    forked_from: SessionId | None
    deleted: bool
    created_at: float
    updated_at: float


class StoryList(Struct, frozen=True):
    stories: list[Story]
    cursor: str | None


class StoryDetail(Struct, frozen=True):
    story: Story
    profile: StoryProfile
    char: str | None  # What `{{char}}` and `{{user}}` stand for.
    user: str
    greetings: int  # How many openings the card offers.
    opening_locked: bool
    missing: list[str]  # Assets that are bound and no longer exist.


class StoryMessage(Struct, frozen=True):
    message_id: str
    position: int  # Orders messages. An edit keeps it.
    role: Speaker
    text: str
    created_at: float
    edited: bool
    opening: bool
    steps: list[Step]  # What this reply did to the state.
    warnings: list[str]
    wrote_assets: bool  # Then it cannot be regenerated.


class StoryPage(Struct, frozen=True):
    story: Story  # Subscribe after its `revision`.
    messages: list[StoryMessage]
    older_cursor: str | None


class StorySent(Struct, frozen=True):
    message_id: str
    revision: int


class StoryState(Struct, frozen=True):
    state_revision: int
    namespaces: dict[str, StateNamespace]


class StoryChanged(Struct, frozen=True):
    """First drop the messages from the position `removed_from` on, then put these in by id.

    To resume, subscribe after `revision`. It is behind the story's while more is to come.
    """

    story_id: SessionId
    revision: int
    story: Story
    removed_from: int | None
    messages: list[StoryMessage]


class StoryDraft(Struct, frozen=True):
    """More prose of the reply that is being written; with `fresh`, in place of all before.

    A draft is never stored. The next `story.changed` ends it.
    """

    story_id: SessionId
    text: str
    fresh: bool


class StoryGone(Struct, frozen=True):
    """The story was purged, which ends the subscription."""

    story_id: SessionId


class StoryPart(Struct, frozen=True, omit_defaults=True):
    """One piece of a context. `id` and `revision` are those of its asset or namespace."""

    slot: StorySlot | None  # Null for the Host's own instructions.
    source: str
    tokens: int
    passage: str = ""  # Names its text, which the log holds once.
    id: str = ""
    revision: int = 0
    depth: int | None = None  # For lore inside the history: how many messages follow it.
    as_assistant: bool = False


class LoreFired(Struct, frozen=True, gc=False):
    book_id: str
    entry_id: int
    title: str
    cause: str  # constant, sticky, key or recursion.
    key: str
    step: int  # 0 for the chat itself, then each round of recursion.
    position: Position
    tokens: int


class LoreMissed(Struct, frozen=True, gc=False):
    book_id: str
    entry_id: int
    title: str
    obstacle: str  # Such as budget, chance, cooldown or secondary-keys; or idle-slot.
    key: str


class StoryPromptMessage(Struct, frozen=True):
    role: Literal["system", "user", "assistant"]
    text: str


class StoryContext(Struct, frozen=True):
    """What the model was given for one turn."""

    model: str
    at: float
    tokens: int  # An estimate.
    parts: list[StoryPart]
    fired: list[LoreFired]
    missed: list[LoreMissed]
    left_out: bool  # Older messages had no room, and no summary covers them.
    tools: list[ToolSpec]
    prompt: list[StoryPromptMessage]  # One page of it.
    next_offset: int | None


class StoryRevised(Fact, frozen=True):
    story_id: SessionId


class StoryWoken(Fact, frozen=True):
    story_id: SessionId


class ProseGrew(Fact, frozen=True):
    story_id: SessionId
    text: str
    fresh: bool
