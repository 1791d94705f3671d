"""The wire format of each API: how a request is written and how its stream is read. No I/O."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

from actors.models.anthropic_request import AnthropicRequest
from actors.models.anthropic_stream import AnthropicStream
from actors.models.openai_request import OpenAIRequest
from actors.models.openai_stream import OpenAIStream
from actors.models.reading import StreamReader
from actors.models.reply import ResponseBuilder
from actors.models.responses_request import ResponsesRequest
from actors.models.responses_stream import ResponsesStream
from harness.models.records import Api, Model
from harness.sessions.events import Entry, EpochStarted


class RequestWriter(Protocol):
    def __init__(self, model: Model, epoch: EpochStarted, session_id: str) -> None: ...

    @staticmethod
    def url(model: Model) -> str: ...

    @staticmethod
    def headers(model: Model, key: str | None) -> dict[str, str]: ...

    def append(self, entry: Entry, bound: bool) -> None:
        """`bound` says that what precedes the entry is as it was when the entry was made."""

    def cache_here(self) -> None:
        """Ask the server to cache what has been appended so far."""

    def body(self) -> bytes: ...


class Wire(NamedTuple):
    request: type[RequestWriter]
    stream: Callable[[ResponseBuilder], StreamReader]


WIRES: dict[Api, Wire] = {
    Api.OPENAI: Wire(OpenAIRequest, OpenAIStream),
    Api.OPENAI_RESPONSES: Wire(ResponsesRequest, ResponsesStream),
    Api.ANTHROPIC: Wire(AnthropicRequest, AnthropicStream),
    Api.DEMO: Wire(OpenAIRequest, OpenAIStream),
}
