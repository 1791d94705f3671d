"""Reads an Anthropic message, streamed or whole."""

from contextlib import suppress

import msgspec
from msgspec import Raw, Struct, field

from actors.models.reply import Part, ReasoningPart, ResponseBuilder, arguments_text
from actors.models.server_errors import fault_from_event
from harness.sessions.events import Usage


class _OutputDetails(Struct):
    thinking_tokens: int | None = None


class _Usage(Struct):
    input_tokens: int | None = None  # Only those that were neither read from cache nor written.
    cache_read_input_tokens: int | None = None
    cache_creation_input_tokens: int | None = None
    output_tokens: int | None = None
    output_tokens_details: _OutputDetails | None = None


class _StopDetails(Struct):
    category: str | None = None
    explanation: str | None = None


class _Content(Struct):
    """A block as it starts, or a delta to one or to the message."""

    type: str | None = None
    id: str | None = None
    name: str | None = None
    input: Raw = Raw()
    text: str | None = None
    thinking: str | None = None
    partial_json: Raw = Raw()
    signature: str | None = None
    data: str | None = None
    stop_reason: str | None = None
    stop_details: _StopDetails | None = None


class _Message(Struct):
    content: list[_Content | str] | _Content | str | None = None
    usage: object = None
    stop_reason: str | None = None
    stop_details: _StopDetails | None = None


class _Head(Struct):
    type: object = None
    role: object = None
    error: object = None


class _Event(Struct):
    index: int = 0
    message: _Message = field(default_factory=_Message)
    content_block: _Content = field(default_factory=_Content)
    delta: _Content = field(default_factory=_Content)
    usage: object = None


_HEAD = msgspec.json.Decoder(_Head)
_EVENT = msgspec.json.Decoder(_Event)
_MESSAGE = msgspec.json.Decoder(_Message)


class AnthropicStream:
    """Events, blocks and deltas of unknown types are skipped, as the API asks."""

    def __init__(self, reply: ResponseBuilder) -> None:
        self._reply = reply
        self._parts: dict[int, Part | None] = {}
        self._inputs: dict[int, str] = {}  # Those that came with the start of their blocks.
        self._usage = _Usage()

    def feed(self, data: str) -> bool:
        head = _HEAD.decode(data)
        if head.error or head.type == "error":
            raise fault_from_event(data)
        match head.type or head.role:
            case "content_block_delta":
                event = _EVENT.decode(data)
                if event.index not in self._parts and event.delta.text:
                    self._begin(event.index, _Content("text"))
                self._extend(event.index, event.delta)
            case "content_block_start":
                event = _EVENT.decode(data)
                self._begin(event.index, event.content_block)
            case "message_start":
                self._count(_EVENT.decode(data).message.usage)
            case "message_delta":
                event = _EVENT.decode(data)
                self._stop(event.delta.stop_reason, event.delta.stop_details)
                self._count(event.usage)
            case "message_stop":
                self._stop(None, None)
                self._reply.terminated = True
            case "message" | "assistant":
                self._take_whole(_MESSAGE.decode(data))
            case "content_block_stop":
                self._close(_EVENT.decode(data).index)
            case _:
                return False
        return True

    def _take_whole(self, message: _Message) -> None:
        content = message.content or []
        for index, block in enumerate(content if isinstance(content, list) else [content]):
            self._begin(index, _Content("text", text=block) if isinstance(block, str) else block)
        self._stop(message.stop_reason or "end_turn", message.stop_details)
        self._count(message.usage)

    def _begin(self, index: int, block: _Content) -> None:
        match block.type:
            case "text":
                self._parts[index] = self._reply.begin_text()
            case "thinking" | "redacted_thinking":
                self._parts[index] = self._reply.begin_reasoning(block.type, block.data)
            case "tool_use":
                self._parts[index] = call = self._reply.begin_call()
                self._reply.identify(call, block.id, block.name)
                self._inputs[index] = arguments_text(block.input)
            case _:
                self._parts[index] = None
        self._extend(index, block)

    def _extend(self, index: int, content: _Content) -> None:
        if part := self._parts.get(index):
            fragment = content.text or content.thinking or arguments_text(content.partial_json)
            self._reply.extend(part, fragment)
            if content.signature and isinstance(part, ReasoningPart):
                self._reply.sign(part, content.signature)

    def _close(self, index: int) -> None:
        given, part = self._inputs.pop(index, "{}"), self._parts.get(index)
        if part and not part.fragments and given != "{}":
            self._reply.extend(part, given)

    def _stop(self, reason: str | None, details: _StopDetails | None) -> None:
        for index in list(self._inputs):
            self._close(index)
        self._reply.stop(reason)
        if reason == "refusal" and details:
            category = details.category and f"(category: {details.category})"
            self._reply.refuse(" ".join(filter(None, (details.explanation, category))))

    def _count(self, sent: object) -> None:
        with suppress(msgspec.ValidationError):  # Odd counts are no reason to lose the answer.
            self._update_usage(msgspec.convert(sent, _Usage, strict=False))

    def _update_usage(self, reported: _Usage) -> None:
        """Counts are cumulative, so each one that is reported replaces the one before."""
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
