"""The events of a Session log. Model requests, activity and usage are projections of these."""

from enum import StrEnum
from typing import TypeAlias

from msgspec import Raw, Struct

from harness.ids import ChannelId, MessageId


class _Tagged(Struct, frozen=True, omit_defaults=True, tag_field="type", gc=False):
    """Frozen, so in no cycle, and the garbage collector need not walk a long history."""


class Text(_Tagged, frozen=True, tag="text"):
    text: str
    item_id: str | None = None  # The Responses API wants this and the next back.
    phase: str | None = None


class Reasoning(_Tagged, frozen=True, tag="reasoning"):
    """Reasoning exactly as received. It goes back only to the model that made it."""

    text: str
    wire_name: str  # The field or block type that carried it, such as `reasoning_content`.
    signature: str | None = None


class ToolCall(_Tagged, frozen=True, tag="tool-call"):
    id: str
    name: str
    arguments: str  # Exactly as received, so possibly not JSON.
    item_id: str | None = None
    extra: str | None = None  # JSON that the server attached, to go back unchanged to that model.


Block: TypeAlias = Text | Reasoning | ToolCall


class ToolSpec(Struct, frozen=True):
    name: str
    description: str
    parameters: str  # A JSON Schema, as the very text that is sent.


class Usage(Struct, frozen=True, omit_defaults=True):
    """Token counts of one model call. What the server did not report stays None."""

    input_tokens: int | None = None  # All of them, cached or not.
    cache_read_tokens: int | None = None
    cache_write_tokens: int | None = None
    output_tokens: int | None = None  # All of them, reasoning included.
    reasoning_tokens: int | None = None


class Stop(StrEnum):
    COMPLETE = "complete"
    LENGTH = "length"  # The output limit fell inside plain text.
    CUT = "cut"  # It fell before any text or among tool calls, which were all dropped.


class InputCause(StrEnum):
    HUMAN = "human"  # A harvest that holds a Human's message.
    PERSON = "person"  # One that holds a message for the bot from another platform.
    INBOX = "inbox"  # Any other harvest.
    REQUEST = "request"  # An Assignment Request.
    REMINDER = "reminder"  # The Host points out that nothing was sent.
    OBJECTION = "objection"  # It holds back an answer that no call backs.
    SUMMARY = "summary"  # It stands for history that was compacted.
    HOST = "host"  # Any other word from the Host.


class Outcome(StrEnum):
    COMPLETED = "completed"
    FAILED = "failed"
    CANCELLED = "cancelled"
    INTERRUPTED = "interrupted"


class FailureCode(StrEnum):
    MODEL_UNAVAILABLE = "model-unavailable"  # A wrong key, a missing model, no credit.
    MODEL_UNREACHABLE = "model-unreachable"  # Transient faults outlasted the retries.
    MODEL_REJECTED = "model-rejected"  # The server refused this request or this answer.
    REASONING_REFUSED = "reasoning-refused"  # The server no longer accepts its signed reasoning.
    CONTEXT_FULL = "context-full"
    OUTPUT_LIMIT = "output-limit"
    STEP_LIMIT = "step-limit"
    BUDGET_SPENT = "budget-spent"  # Of the stories. A bot is paused instead.
    CRASHED = "crashed"
    MACHINE_UNAVAILABLE = "machine-unavailable"  # For an Assignment that works on one.
    # These four are a story's.
    MODEL_REMOVED = "model-removed"
    NO_REPLY = "no-reply"
    STATE_REFUSED = "state-refused"
    SLOW_LORE = "slow-lore"
    PAUSED = "paused"  # Its bot was paused, which is no fault.


class Failure(Struct, frozen=True, omit_defaults=True):
    code: FailureCode
    detail: str  # One short sentence for the Human, free of secrets.
    status: int | None = None  # The HTTP status, if there was one.
    retry_after: float | None = None  # Seconds, if the server asked for a wait.


class EpochStarted(_Tagged, frozen=True, tag="epoch-started"):
    """Fixes the front of every request until the next epoch."""

    model: str  # `Model.origin`.
    basis: str  # A digest of the persona and tools that `system` and `tools` were made from.
    system: str
    tools: tuple[ToolSpec, ...]


class TurnStarted(_Tagged, frozen=True, tag="turn-started"):
    turn: int


class TurnResumed(_Tagged, frozen=True, tag="turn-resumed"):
    """The open turn was picked up again after a crash or a restart."""


class Image(Struct, frozen=True):
    mime: str
    data: str  # In Base64.


class Input(_Tagged, frozen=True, tag="input"):
    text: str
    cause: InputCause
    sources: tuple[int, ...] = ()  # The Source Events that it shows.
    joins: bool = False  # It goes to the model in one message with the input before it.
    has_files: bool = False  # Some of its sources do, which may be pictures or recordings.
    opened: bool = False  # It holds such a picture or a transcript, or says why it cannot.
    images: tuple[Image, ...] = ()


class Response(_Tagged, frozen=True, tag="response"):
    """A model's whole answer. A broken stream never becomes one."""

    model: str  # `Model.origin`.
    blocks: tuple[Block, ...]
    stop: Stop = Stop.COMPLETE
    usage: Usage | None = None

    @property
    def text(self) -> str:
        return "".join(block.text for block in self.blocks if isinstance(block, Text))

    @property
    def calls(self) -> list[ToolCall]:
        return [block for block in self.blocks if isinstance(block, ToolCall)]


class ToolStarted(_Tagged, frozen=True, tag="tool-started"):
    """On disk before a tool with an outside effect begins."""

    call_id: str


class Gives(StrEnum):
    """What a call that succeeds has for the model."""

    NEWS = "news"
    RECEIPT = "receipt"  # Only that it is done.
    PROMISE = "promise"  # Only that the matter goes on in a later turn, or was put aside.


class Brings(StrEnum):
    """Whether a result holds outside text, which may try to steer the model."""

    NOTHING = "nothing"
    TEXT = "text"  # It does, mixed with what a model may have written.
    ADDRESSES = "addresses"  # It does, and the web addresses in it count as given.


class ToolResult(_Tagged, frozen=True, tag="tool-result"):
    call_id: str
    content: str
    is_error: bool = False
    ends_turn: bool = False
    images: tuple[Image, ...] = ()
    taken: tuple[int, ...] = ()  # The Source Events that it brings from the Inbox.
    sent_to: str | None = None  # The Channel or the external asker that its call sent to.
    gives: Gives = Gives.NEWS
    brings: Brings = Brings.NOTHING
    code: str | None = None  # Of the refusal, if it is one.


class Replied(_Tagged, frozen=True, tag="replied"):
    """The plain text with which the model ended the turn was sent as its reply."""

    channel_id: ChannelId
    message_id: MessageId | None = None  # None for a reply that waits in the Outbox.


class Told(_Tagged, frozen=True, tag="told"):
    """The model now knows these standing facts, such as its notes. Each has a digest, by topic."""

    digests: dict[str, str]


class TurnEnded(_Tagged, frozen=True, tag="turn-ended"):
    turn: int
    outcome: Outcome
    failure: Failure | None = None


Entry: TypeAlias = Input | Response | ToolResult
"""The events that a model sees."""


class Replaced(_Tagged, frozen=True, tag="replaced"):
    """From here on the model sees `entries` in place of all before: a compaction, fork or purge.

    It comes between two steps and carries the state of the open turn, so loading can start here.
    """

    reason: str
    entries: tuple[Entry, ...]
    turn: int
    steps: int = 0
    in_doubt: bool = False
    turn_from: int = 0  # Where in `entries` the open turn begins,
    unsettled_from: int = 0  # and where what is still unanswered does.


class PartKind(StrEnum):
    INPUT = "input"
    LINE = "line"  # One quoted line of a harvest: an item, or the heading of its Channel.
    STEP = "step"  # A response, and with it the results of its calls.
    RESULT = "result"
    PICTURES = "pictures"  # Of one result or input.
    REASONING = "reasoning"  # Of all responses so far.
    FACT = "fact"  # A standing fact in the system prompt, such as the notes. An epoch follows.


class Part(Struct, frozen=True, omit_defaults=True):
    kind: PartKind
    entry: int = 0  # Its place in what the model sees at that time, if it has one.
    line: int = 0
    sources: tuple[int, ...] = ()  # The Source Events that go with it.
    topic: str | None = None  # Of a fact.


class PartsLeftOut(_Tagged, frozen=True, tag="left-out"):
    """From here on the model does not see these parts, which its server refuses."""

    parts: tuple[Part, ...]


class Forgot(_Tagged, frozen=True, tag="forgot"):
    """A purge has taken something that the Session had read. Its next request has a new context.

    The rest says which messages of that time go into it, as far as they remain.
    """

    since: int  # The number of the event in which it first read that.
    messages: tuple[int, ...] = ()  # Source Events.
    sends: tuple[int, ...] = ()  # Outbox Intents.
    requests: tuple[int, ...] = ()  # Events of this log.


class Noted(_Tagged, frozen=True, tag="noted"):
    """Something that the Session's role records for itself. No model sees it."""

    note: Raw


Event: TypeAlias = (
    EpochStarted
    | TurnStarted
    | TurnResumed
    | Entry
    | ToolStarted
    | Replied
    | Told
    | Replaced
    | PartsLeftOut
    | Forgot
    | TurnEnded
    | Noted
)
