"""Reads the events of an Anthropic message."""

import msgspec
from msgspec import Struct, field

from actors.models.reply import Part, ReasoningPart, Reply
from actors.models.server_errors import ServerError, fault_from_event
from harness.sessions.events import Usage


class _OutputDetails(Struct):
    thinking_tokens: int | None = None


class _Usage(Struct):
    input_tokens: int | None = None  # Only those that were neither read from cache nor written.
    cache_read_input_tokens: int | None = None
    cache_creation_input_tokens: int | None = None
    output_tokens: int | None = None
    output_tokens_details: _OutputDetails | None = None


class _Content(Struct):
    """A block as it starts, or a delta to one."""

    type: str | None = None
    id: str | None = None
    name: str | None = None
    text: str | None = None
    thinking: str | None = None
    partial_json: str | None = None
    signature: str | None = None
    data: str | None = None
    stop_reason: str | None = None


class _Message(Struct):
    usage: _Usage | None = None


class _Head(Struct):
    type: str | None = None


class _Event(Struct):
    index: int = 0
    message: _Message = field(default_factory=_Message)
    content_block: _Content = field(default_factory=_Content)
    delta: _Content = field(default_factory=_Content)
    usage: _Usage | None = None
    error: ServerError | str = field(default_factory=ServerError)


_HEAD = msgspec.json.Decoder(_Head)
_EVENT = msgspec.json.Decoder(_Event)


class AnthropicStream:
    """Events, blocks and deltas of unknown types are skipped, as the API asks."""

    def __init__(self, reply: Reply) -> None:
        self._reply = reply
        self._parts: dict[int, Part] = {}
        self._usage = _Usage()

    def feed(self, data: str) -> None:
        match _HEAD.decode(data).type:
            case "content_block_delta":
                event = _EVENT.decode(data)
                self._extend(event.index, event.delta)
            case "content_block_start":
                event = _EVENT.decode(data)
                self._begin(event.index, event.content_block)
                self._extend(event.index, event.content_block)
            case "message_start":
                self._count(_EVENT.decode(data).message.usage)
            case "message_delta":
                event = _EVENT.decode(data)
                self._reply.stop_reason = event.delta.stop_reason or self._reply.stop_reason
                self._count(event.usage)
            case "message_stop":
                self._reply.terminated = True
            case "error":
                raise fault_from_event(_EVENT.decode(data).error)

    def _begin(self, index: int, block: _Content) -> None:
        match block.type:
            case "text":
                self._parts[index] = self._reply.begin_text()
            case "thinking" | "redacted_thinking":
                self._parts[index] = self._reply.begin_reasoning(block.type, block.data)
            case "tool_use":
                self._parts[index] = call = self._reply.begin_call()
                self._reply.identify(call, block.id, block.name)

    def _extend(self, index: int, content: _Content) -> None:
        if part := self._parts.get(index):
            self._reply.extend(part, content.text or content.thinking or content.partial_json)
            if content.signature and isinstance(part, ReasoningPart):
                self._reply.sign(part, content.signature)

    def _count(self, reported: _Usage | None) -> None:
        """Counts are cumulative, so each one that is reported replaces the one before."""
        if reported is None:
            return
        for name in reported.__struct_fields__:
            if (count := getattr(reported, name)) is not None:
                setattr(self._usage, name, count)
        usage = self._usage
        read, written = usage.cache_read_input_tokens, usage.cache_creation_input_tokens
        fresh = usage.input_tokens
        self._reply.usage = Usage(
            input_tokens=None if fresh is None else fresh + (read or 0) + (written or 0),
            cache_read_tokens=read,
            cache_write_tokens=written,
            output_tokens=usage.output_tokens,
            reasoning_tokens=(usage.output_tokens_details or _OutputDetails()).thinking_tokens,
        )
