"""Reads the events of an OpenAI response."""

import msgspec
from msgspec import Raw, Struct, field

from actors.models.reply import CallPart, Part, ReasoningPart, Reply, TextPart
from actors.models.server_errors import ServerError, fault_from_event
from harness.sessions.events import Usage

REASONING_ITEM = "reasoning_item"  # The `wire_name` of reasoning whose signature is a whole item.


class _Content(Struct):
    type: str | None = None
    text: str | None = None


class _Item(Struct):
    type: str | None = None
    id: str | None = None
    call_id: str | None = None
    name: str | None = None
    arguments: str | None = None
    phase: str | None = None
    content: list[_Content] | None = None
    summary: list[_Content] | None = None
    encrypted_content: str | None = None


class _Details(Struct):
    cached_tokens: int | None = None
    cache_write_tokens: int | None = None
    reasoning_tokens: int | None = None


class _Usage(Struct):
    input_tokens: int | None = None
    output_tokens: int | None = None
    input_tokens_details: _Details | None = None
    output_tokens_details: _Details | None = None


class _Incomplete(Struct):
    reason: str | None = None


class _Response(Struct):
    usage: _Usage | None = None
    error: ServerError | None = None
    incomplete_details: _Incomplete | None = None


class _Head(Struct):
    type: str | None = None
    error: ServerError | str | None = None


class _Event(Struct):
    output_index: int | None = None
    item_id: str | None = None
    delta: str | None = None
    item: Raw = Raw(b"{}")
    response: _Response = field(default_factory=_Response)


_HEAD = msgspec.json.Decoder(_Head)
_EVENT = msgspec.json.Decoder(_Event)
_ITEM = msgspec.json.Decoder(_Item)
_KEPT = ("message", "reasoning", "function_call")


class ResponsesStream:
    """Events and items of unknown types are skipped."""

    def __init__(self, reply: Reply) -> None:
        self._reply = reply
        self._parts: dict[int | str | None, Part] = {}

    def feed(self, data: str) -> None:
        head = _HEAD.decode(data)
        if head.error:
            raise fault_from_event(head.error)
        match head.type:
            case "response.output_text.delta" | "response.function_call_arguments.delta":
                event = _EVENT.decode(data)
                if part := self._parts.get(_place(event, event.item_id)):
                    self._reply.extend(part, event.delta)
            case "response.output_item.added" | "response.output_item.done":
                self._take_item(_EVENT.decode(data), done=head.type.endswith("done"))
            case "response.refusal.delta":
                self._reply.stop_reason = "refusal"
            case "response.completed":
                self._end(_EVENT.decode(data).response, "stop")
            case "response.incomplete":
                response = _EVENT.decode(data).response
                self._end(response, (response.incomplete_details or _Incomplete()).reason)
            case "response.failed":
                raise fault_from_event(_EVENT.decode(data).response.error or ServerError())
            case "error":
                raise fault_from_event(msgspec.json.decode(data, type=ServerError))

    def _take_item(self, event: _Event, done: bool) -> None:
        if _HEAD.decode(event.item).type not in _KEPT:
            return
        item = _ITEM.decode(event.item)
        place = _place(event, item.id or item.call_id)
        if place not in self._parts:
            self._parts[place] = self._begin(item)
        part = self._parts[place]
        if isinstance(part, CallPart):
            self._reply.identify(part, item.call_id, item.name)
        if done:
            self._finish(part, item, event.item)

    def _begin(self, item: _Item) -> Part:
        match item.type:
            case "message":
                return self._reply.begin_text()
            case "reasoning":
                return self._reply.begin_reasoning(REASONING_ITEM)
            case _:
                return self._reply.begin_call()

    def _finish(self, part: Part, item: _Item, raw: Raw) -> None:
        """Only now is encrypted reasoning whole. Some servers send no deltas before this."""
        contents = item.content or item.summary or ()
        if not part.fragments:
            self._reply.extend(part, item.arguments or "".join(c.text or "" for c in contents))
        match part:
            case ReasoningPart() if item.encrypted_content or item.content:
                # Anything less only refers to an item that the server has not kept.
                self._reply.sign(part, bytes(raw).decode())
            case CallPart():
                part.item_id = item.id
            case TextPart():
                part.item_id, part.phase = item.id, item.phase
                if any(content.type == "refusal" for content in contents):
                    self._reply.stop_reason = "refusal"

    def _end(self, response: _Response, reason: str | None) -> None:
        self._reply.stop_reason = self._reply.stop_reason or reason
        self._reply.terminated = True
        if usage := response.usage:
            cache = usage.input_tokens_details or _Details()
            self._reply.usage = Usage(
                input_tokens=usage.input_tokens,
                cache_read_tokens=cache.cached_tokens,
                cache_write_tokens=cache.cache_write_tokens,
                output_tokens=usage.output_tokens,
                reasoning_tokens=(usage.output_tokens_details or _Details()).reasoning_tokens,
            )


def _place(event: _Event, item_id: str | None) -> int | str | None:
    return item_id if event.output_index is None else event.output_index
