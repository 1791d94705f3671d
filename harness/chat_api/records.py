from msgspec import Struct

from harness.audiences.records import Access
from harness.ids import BotId, ChannelId, MessageId, SourceEventId


class ApiToken(Struct, frozen=True):
    token_id: str
    bot_id: BotId
    name: str
    access: Access
    created_at: float
    works: bool  # False for one from a backup, until it is renewed.


class ApiTokenList(Struct, frozen=True):
    tokens: list[ApiToken]


class NewApiToken(ApiToken, frozen=True):
    token: str  # It is shown only this once.


class Answer(Struct, frozen=True):
    """What one response carries."""

    revisions: tuple[int, ...] = ()
    input_tokens: int = 0
    output_tokens: int = 0
    question: MessageId | None = None  # The card that the next message answers.
    asks: bool = False  # Its last paragraph has a question mark.


class Asked(Struct, frozen=True):
    """A request whose message is stored."""

    asked_id: SourceEventId
    bot_id: BotId
    channel_id: ChannelId
    revision: int
    digest: str
    asked_at: float
    answered_at: float | None
    answer: str | None
