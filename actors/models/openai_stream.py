"""Reads the events of an OpenAI chat completion."""

import msgspec
from msgspec import Struct

from actors.models.reply import CallPart, ReasoningPart, Reply, TextPart
from actors.models.server_errors import ServerError, fault_from_event
from harness.sessions.events import Usage


class _Function(Struct):
    name: str | None = None
    arguments: str | None = None


class _CallFragment(Struct):
    index: int | None = None
    id: str | None = None
    function: _Function | None = None


class _Delta(Struct):
    content: str | None = None
    refusal: str | None = None
    reasoning_content: str | None = None
    reasoning: str | None = None
    tool_calls: list[_CallFragment] | None = None


class _Choice(Struct):
    delta: _Delta | None = None
    finish_reason: str | None = None


class _Details(Struct):
    cached_tokens: int | None = None
    cache_write_tokens: int | None = None
    reasoning_tokens: int | None = None


class _Usage(Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    prompt_cache_hit_tokens: int | None = None  # DeepSeek.
    prompt_tokens_details: _Details | None = None
    completion_tokens_details: _Details | None = None


class _Timings(Struct):
    cache_n: int | None = None  # llama.cpp.


class _Chunk(Struct):
    choices: list[_Choice] | None = None
    usage: _Usage | None = None
    timings: _Timings | None = None
    error: ServerError | str | None = None


_CHUNK = msgspec.json.Decoder(_Chunk)


class OpenAIStream:
    def __init__(self, reply: Reply) -> None:
        self._reply = reply
        self._text: TextPart | None = None
        self._reasoning: dict[str, ReasoningPart] = {}
        self._calls: dict[int | None, CallPart] = {}
        self._usage = _Usage()
        self._timings = _Timings()

    def feed(self, data: str) -> None:
        if data == "[DONE]":
            usage = _normalised(self._usage, self._timings)
            self._reply.usage = None if usage == Usage() else usage
            self._reply.terminated = True
            return
        chunk = _CHUNK.decode(data)
        if chunk.error:
            raise fault_from_event(chunk.error)
        self._usage = chunk.usage or self._usage
        self._timings = chunk.timings or self._timings
        for choice in chunk.choices or ():
            if choice.delta:
                self._take(choice.delta)
            self._reply.stop_reason = self._reply.stop_reason or choice.finish_reason

    def _take(self, delta: _Delta) -> None:
        if delta.refusal:
            self._reply.stop_reason = "refusal"
        self._take_reasoning("reasoning_content", delta.reasoning_content)
        self._take_reasoning("reasoning", delta.reasoning)
        if delta.content:
            self._text = self._text or self._reply.begin_text()
            self._reply.extend(self._text, delta.content)
        for fragment in delta.tool_calls or ():
            self._take_call(fragment)

    def _take_reasoning(self, wire_name: str, fragment: str | None) -> None:
        if fragment is not None:
            if wire_name not in self._reasoning:
                self._reasoning[wire_name] = self._reply.begin_reasoning(wire_name)
            self._reply.extend(self._reasoning[wire_name], fragment)

    def _take_call(self, fragment: _CallFragment) -> None:
        call = self._calls.get(fragment.index)
        # Some servers give every call the same index, and only a new id tells them apart.
        if call is None or (fragment.id and call.id and fragment.id != call.id):
            call = self._calls[fragment.index] = self._reply.begin_call()
        function = fragment.function or _Function()
        self._reply.identify(call, fragment.id, function.name)
        self._reply.extend(call, function.arguments)


def _normalised(usage: _Usage, timings: _Timings) -> Usage:
    prompt = usage.prompt_tokens_details or _Details()
    completion = usage.completion_tokens_details or _Details()
    cached = (prompt.cached_tokens, usage.prompt_cache_hit_tokens, timings.cache_n)
    return Usage(
        input_tokens=usage.prompt_tokens,
        cache_read_tokens=next((count for count in cached if count is not None), None),
        cache_write_tokens=prompt.cache_write_tokens,
        output_tokens=usage.completion_tokens,
        reasoning_tokens=completion.reasoning_tokens,
    )
