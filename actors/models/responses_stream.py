"""Reads an OpenAI response, streamed or whole."""

from contextlib import suppress

import msgspec
from msgspec import Raw, Struct, field

from actors.models.reply import (
    CallPart,
    Part,
    ReasoningPart,
    ResponseBuilder,
    TextPart,
    arguments_text,
)
from actors.models.server_errors import fault_from_event
from harness.sessions.events import Usage

REASONING_ITEM = "reasoning_item"  # The `wire_name` of reasoning whose signature is a whole item.


class _Content(Struct):
    type: str | None = None
    text: str | None = None
    refusal: str | None = None


class _Item(Struct):
    type: str | None = None
    id: str | None = None
    call_id: str | None = None
    name: str | None = None
    arguments: Raw = Raw()
    phase: str | None = None
    content: list[_Content | str] | str | None = None
    summary: list[_Content | str] | str | None = None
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
    status: str | None = None
    output: list[Raw] | None = None
    usage: object = None
    error: object = None
    incomplete_details: _Incomplete | None = None


class _Head(Struct):
    type: object = None
    error: object = None
    output: Raw = Raw()


class _Event(Struct):
    output_index: int | None = None
    item_id: str | None = None
    delta: str | None = None
    item: Raw = Raw(b"{}")
    response: _Response = field(default_factory=_Response)


_HEAD = msgspec.json.Decoder(_Head)
_EVENT = msgspec.json.Decoder(_Event)
_ITEM = msgspec.json.Decoder(_Item)
_RESPONSE = msgspec.json.Decoder(_Response)
_PART_OF_ITEM = {"message": TextPart, "reasoning": ReasoningPart, "function_call": CallPart}


class ResponsesStream:
    """Events and items of unknown types are skipped."""

    def __init__(self, reply: ResponseBuilder) -> None:
        self._reply = reply
        self._parts: dict[int | str | None, Part] = {}
        self._has_finished_items = False

    def feed(self, data: str) -> bool:
        head = _HEAD.decode(data)
        if bytes(head.output).startswith(b"["):
            self._end(response := _RESPONSE.decode(data), response.status or "completed")
            return True
        if head.error or head.type == "error":
            raise fault_from_event(data)
        family, _, kind = str(head.type).partition(".")
        match kind:
            case "output_text.delta" | "function_call_arguments.delta":
                self._take_delta(_EVENT.decode(data), is_text=kind == "output_text.delta")
            case "output_item.added" | "output_item.done":
                event = _EVENT.decode(data)
                self._take_item(event.output_index, event.item, done=kind.endswith("done"))
            case "refusal.delta":
                self._reply.refuse(None)
            case "completed" | "incomplete" | "failed":
                self._end(_EVENT.decode(data).response, kind)
            case "done":
                self._end(response := _EVENT.decode(data).response, response.status or "completed")
            case "reasoning_text.delta" | "reasoning_summary_text.delta":
                self._reply.pass_over(_EVENT.decode(data).delta)
        return family == "response"

    def _take_delta(self, event: _Event, is_text: bool) -> None:
        place = event.item_id if event.output_index is None else event.output_index
        if is_text and place not in self._parts:
            self._parts[place] = self._reply.begin_text()
        if part := self._parts.get(place):
            self._reply.extend(part, event.delta)

    def _take_output(self, items: list[Raw]) -> None:
        """Some servers give items whole only at the end. Each takes over a part of its kind."""
        begun = list(self._parts.values())
        self._parts.clear()
        for index, raw in enumerate(items):
            kind = _PART_OF_ITEM.get(str(_HEAD.decode(raw).type))
            if part := next((each for each in begun if type(each) is kind), None):
                self._parts[index] = part
                begun = [each for each in begun if each is not part]
            self._take_item(index, raw, done=True)

    def _take_item(self, index: int | None, raw: Raw, done: bool) -> None:
        if str(_HEAD.decode(raw).type) not in _PART_OF_ITEM:
            return
        item = _ITEM.decode(raw)
        place = (item.id or item.call_id) if index is None else index
        if place not in self._parts:
            self._parts[place] = self._begin(item)
        part = self._parts[place]
        if isinstance(part, CallPart):
            self._reply.identify(part, item.call_id, item.name)
        if done:
            self._has_finished_items = True
            self._finish(part, item, raw)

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
        sent = item.content or item.summary or []
        contents = [
            _Content(text=each) if isinstance(each, str) else each
            for each in (sent if isinstance(sent, list) else [sent])
        ]
        if not part.fragments:
            text = "".join(content.text or "" for content in contents)
            self._reply.extend(part, arguments_text(item.arguments) or text)
        match part:
            case ReasoningPart() if item.encrypted_content or item.content:
                # Anything less only refers to an item that the server has not kept.
                self._reply.sign(part, bytes(raw).decode())
            case CallPart():
                part.item_id = item.id
            case TextPart():
                part.item_id, part.phase = item.id, item.phase
                for content in contents:
                    if content.type == "refusal":
                        self._reply.refuse(content.refusal)

    def _end(self, response: _Response, status: str) -> None:
        with suppress(msgspec.ValidationError):  # Odd counts are no reason to lose the answer.
            self._reply.usage = _normalised(msgspec.convert(response.usage, _Usage, strict=False))
        if response.error or status == "failed":
            raise fault_from_event(msgspec.json.encode(response.error or {}).decode())
        if not self._has_finished_items:
            self._take_output(response.output or [])
        self._reply.stop((response.incomplete_details or _Incomplete()).reason or status)
        self._reply.terminated = True


def _normalised(usage: _Usage) -> Usage:
    cache = usage.input_tokens_details or _Details()
    return Usage(
        input_tokens=usage.input_tokens,
        cache_read_tokens=cache.cached_tokens,
        cache_write_tokens=cache.cache_write_tokens,
        output_tokens=usage.output_tokens,
        reasoning_tokens=(usage.output_tokens_details or _Details()).reasoning_tokens,
    )
