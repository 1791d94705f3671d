"""Reads an OpenAI chat completion, streamed or whole, as loosely as compatible servers write it."""

from contextlib import suppress

import msgspec
from msgspec import Raw, Struct

from actors.models.reasoning_details import ReasoningDetails
from actors.models.reply import CallPart, ReasoningPart, ResponseBuilder, TextPart, arguments_text
from actors.models.server_errors import fault_from_event
from harness.sessions.events import Usage


class _Function(Struct):
    name: str | None = None
    arguments: Raw = Raw()


class _CallFragment(_Function):
    """Some servers leave out `function`, and put its fields here."""

    index: int | None = None
    id: str | int | None = None
    function: _Function | None = None
    extra_content: Raw = Raw()  # Gemini's thought signature.


class _Delta(Struct):
    content: object = None
    refusal: str | None = None
    reasoning_content: object = None
    reasoning: object = None
    reasoning_details: list[dict[str, object]] | None = None
    tool_calls: list[_CallFragment] | _CallFragment | None = None
    function_call: _CallFragment | None = None


class _Choice(Struct):
    delta: _Delta | None = None
    message: _Delta | None = None
    text: str | None = None
    finish_reason: str | None = None
    error: object = None


class _Details(Struct):
    cached_tokens: int | None = None
    cache_write_tokens: int | None = None
    reasoning_tokens: int | None = None


class _Usage(Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    total_tokens: int | None = None
    prompt_cache_hit_tokens: int | None = None  # DeepSeek.
    prompt_tokens_details: _Details | None = None
    completion_tokens_details: _Details | None = None


class _Timings(Struct):
    cache_n: int | None = None  # llama.cpp.


class _Chunk(Struct):
    choices: list[_Choice] | None = None
    usage: object = None
    timings: object = None
    error: object = None
    system_fingerprint: object = None
    kind: object = msgspec.field(name="object", default=None)


_CHUNK = msgspec.json.Decoder(_Chunk, strict=False)


class OpenAIStream:
    def __init__(self, reply: ResponseBuilder) -> None:
        self._reply = reply
        self._text: TextPart | None = None
        self._reasoning: dict[str, ReasoningPart] = {}
        self._details = ReasoningDetails(reply)
        self._calls: dict[int | None, CallPart] = {}
        self._usage = _Usage()
        self._timings = _Timings()
        self._has_deltas = False

    def feed(self, data: str) -> bool:
        chunk = _CHUNK.decode(data)
        if chunk.usage or chunk.timings:
            self._count(chunk)
        if chunk.system_fingerprint:
            self._reply.fingerprint = str(chunk.system_fingerprint)
        if _is_set(chunk.error):
            raise fault_from_event(data)
        for choice in chunk.choices or ():
            if _is_set(choice.error):
                raise fault_from_event(msgspec.json.encode(choice.error).decode())
            self._take_choice(choice, is_chunk=chunk.kind == "chat.completion.chunk")
        return bool(chunk.choices)

    def _take_choice(self, choice: _Choice, is_chunk: bool) -> None:
        """Beside deltas, a `message` only repeats them."""
        reason, progress = choice.finish_reason, self._reply.progress
        self._take(choice.delta or _Delta(choice.text))
        self._has_deltas |= self._reply.progress > progress
        if choice.message and not self._has_deltas:
            self._calls.clear()
            self._take(choice.message, is_whole=True)
            reason = reason or (None if is_chunk or choice.delta else "stop")
        self._reply.stop(reason)

    def _take(self, delta: _Delta, is_whole: bool = False) -> None:
        if delta.refusal:
            self._reply.refuse(delta.refusal)
        self._take_reasoning("reasoning_content", delta.reasoning_content)
        if not self._details.take(delta.reasoning_details or ()):
            self._take_reasoning("reasoning", delta.reasoning)
        self._take_content(delta.content)
        calls = delta.tool_calls or delta.function_call or []
        for position, call in enumerate(calls if isinstance(calls, list) else [calls]):
            self._take_call(position if is_whole else call.index, call)

    def _take_content(self, content: object) -> None:
        for part in content if isinstance(content, list) else [content]:
            match part:
                case {"type": "thinking" | "reasoning" as kind, **fields}:
                    self._take_reasoning("content", fields.get(kind) or fields.get("text"))
                case {"type": "refusal", **fields}:
                    self._reply.refuse(_text_of(fields.get("refusal")))
                case _ if text := _text_of(part):
                    self._text = self._text or self._reply.begin_text()
                    self._reply.extend(self._text, text)

    def _take_reasoning(self, wire_name: str, fragment: object) -> None:
        if fragment is not None:
            if wire_name not in self._reasoning:
                self._reasoning[wire_name] = self._reply.begin_reasoning(wire_name)
            self._reply.extend(self._reasoning[wire_name], _text_of(fragment))

    def _take_call(self, index: int | None, fragment: _CallFragment) -> None:
        function = fragment.function or fragment
        call_id = "" if fragment.id is None else str(fragment.id)
        arguments = arguments_text(function.arguments)
        call = self._calls.get(index)
        if call is None or _is_another(call, call_id, function.name, arguments):
            call = self._calls[index] = self._reply.begin_call()
        self._reply.identify(call, call_id, function.name)
        self._reply.extend(call, arguments)
        if (extra := bytes(fragment.extra_content)).startswith(b"{"):
            self._reply.attach(call, extra.decode())

    def _count(self, chunk: _Chunk) -> None:
        with suppress(msgspec.ValidationError):  # Odd counts are no reason to lose the answer.
            self._usage = msgspec.convert(chunk.usage, _Usage, strict=False)
        with suppress(msgspec.ValidationError):
            self._timings = msgspec.convert(chunk.timings, _Timings, strict=False)
        usage = _normalised(self._usage, self._timings)
        self._reply.usage = None if usage == Usage() else usage


def _is_set(error: object) -> bool:
    """Some servers send an error with empty fields beside every good chunk."""
    return any(error.values()) if isinstance(error, dict) else bool(error)


def _text_of(content: object) -> str:
    match content:
        case str():
            return content
        case list():
            return "".join(map(_text_of, content))
        case {"text": inner} | {"value": inner} | {"content": inner} | {"parts": inner}:
            return _text_of(inner)
        case int() | float():
            return msgspec.json.encode(content).decode()
        case _:
            return ""


def _is_another(call: CallPart, call_id: str, name: str | None, arguments: str) -> bool:
    """Some servers give every call the same index, and some give none an id."""
    if call_id and call.id:
        return call_id != call.id
    if not (name and call.name):
        return False
    is_closed = bool(call.fragments) and call.fragments[-1].rstrip().endswith("}")
    return name != call.name or (is_closed and arguments.startswith("{"))


def _normalised(usage: _Usage, timings: _Timings) -> Usage:
    prompt = usage.prompt_tokens_details or _Details()
    completion = usage.completion_tokens_details or _Details()
    cached = (prompt.cached_tokens, usage.prompt_cache_hit_tokens, timings.cache_n)
    output = usage.completion_tokens
    if usage.total_tokens and usage.prompt_tokens:  # Gemini counts its thinking only in the total.
        output = max(output or 0, usage.total_tokens - usage.prompt_tokens)
    return Usage(
        input_tokens=usage.prompt_tokens,
        cache_read_tokens=next((count for count in cached if count is not None), None),
        cache_write_tokens=prompt.cache_write_tokens,
        output_tokens=output,
        reasoning_tokens=completion.reasoning_tokens,
    )
