"""Renders an Answer as the server-sent events of either API."""

import uuid
from typing import NamedTuple

import msgspec


class Piece(NamedTuple):
    data: bytes
    said: str = ""  # The text, reasoning or arguments that it carries.
    closing: bool = False


class Tokens(NamedTuple):
    input: int
    cache_read: int = 0
    cache_write: int = 0


def openai_stream(answer, model, tokens):
    """`tokens` is None if the client asked for no usage."""

    def chunk(choices, **more):
        front = {"id": "chatcmpl-fake", "object": "chat.completion.chunk", "created": 0}
        return _data({**front, "model": model, "choices": choices, **more})

    def delta(finish_reason=None, **fields):
        return chunk([{"index": 0, "delta": fields, "finish_reason": finish_reason}])

    yield Piece(delta(role="assistant", content=""))
    if answer.reasoning is not None:
        for part in ["", *_fragments(answer, answer.reasoning)]:
            yield Piece(delta(reasoning_content=part), part)
    for part in _fragments(answer, answer.text):
        yield Piece(delta(content=part), part)
    for index, call in enumerate(answer.tool_calls):
        function = {"name": call.name, "arguments": ""}
        start = {"index": index, "id": _id(call), "type": "function", "function": function}
        yield Piece(delta(tool_calls=[start]))
        for part in _fragments(answer, call.arguments):
            yield Piece(delta(tool_calls=[{"index": index, "function": {"arguments": part}}]), part)
    if answer.ending == "error":
        yield Piece(_data({"error": _error(answer)}), closing=True)
        return
    usual = "tool_calls" if answer.tool_calls else "stop"
    reason = {"length": "length", "filtered": "content_filter"}.get(answer.ending, usual)
    yield Piece(delta(reason), closing=True)
    if tokens:
        usage = {
            "prompt_tokens": tokens.input,
            "completion_tokens": _output_tokens(answer),
            "total_tokens": tokens.input + _output_tokens(answer),
            "prompt_tokens_details": {"cached_tokens": tokens.cache_read},
            "completion_tokens_details": {"reasoning_tokens": len(answer.reasoning or "") // 4},
        }
        yield Piece(chunk([], usage=usage))
    yield Piece(b"data: [DONE]\n\n")


def anthropic_stream(answer, model, tokens, signature):
    def event(kind, **fields):
        return b"event: %b\n%b" % (kind.encode(), _data({"type": kind, **fields}))

    def block(start, kind, name, content):
        yield Piece(event("content_block_start", index=index, content_block=start))
        for part in _fragments(answer, content):
            delta = {"type": kind, name: part}
            yield Piece(event("content_block_delta", index=index, delta=delta), part)
        if start["type"] == "thinking":
            delta = {"type": "signature_delta", "signature": signature}
            yield Piece(event("content_block_delta", index=index, delta=delta))
        yield Piece(event("content_block_stop", index=index))

    usage = {
        "input_tokens": tokens.input - tokens.cache_read - tokens.cache_write,
        "cache_read_input_tokens": tokens.cache_read,
        "cache_creation_input_tokens": tokens.cache_write,
        "output_tokens": 1,
    }
    message = {"id": "msg_fake", "type": "message", "role": "assistant", "model": model}
    yield Piece(event("message_start", message={**message, "content": [], "usage": usage}))
    yield Piece(event("ping"))
    blocks = []
    if answer.reasoning is not None:
        start = {"type": "thinking", "thinking": "", "signature": ""}
        blocks.append((start, "thinking_delta", "thinking", answer.reasoning))
    if answer.text:
        blocks.append(({"type": "text", "text": ""}, "text_delta", "text", answer.text))
    for call in answer.tool_calls:
        start = {"type": "tool_use", "id": _id(call), "name": call.name, "input": {}}
        blocks.append((start, "input_json_delta", "partial_json", call.arguments))
    for index in range(len(blocks)):
        yield from block(*blocks[index])
    if answer.ending == "error":
        yield Piece(event("error", error=_error(answer)), closing=True)
        return
    usual = "tool_use" if answer.tool_calls else "end_turn"
    reason = {"length": "max_tokens", "filtered": "refusal"}.get(answer.ending, usual)
    usage = {"output_tokens": _output_tokens(answer)}
    yield Piece(event("message_delta", delta={"stop_reason": reason}, usage=usage), closing=True)
    yield Piece(event("message_stop"))


def _data(value):
    return b"data: %b\n\n" % msgspec.json.encode(value)


def _fragments(answer, text):
    size = answer.fragment_size or max(12, len(text) // 8)
    return [text[start : start + size] for start in range(0, len(text), size)]


def _id(call):
    return f"call_{uuid.uuid4().hex[:16]}" if call.id is None else call.id


def _error(answer):
    return {"type": answer.error_type, "message": "Scripted failure inside the stream."}


def _output_tokens(answer):
    arguments = "".join(call.arguments for call in answer.tool_calls)
    return len(answer.text + (answer.reasoning or "") + arguments) // 4 + 1
