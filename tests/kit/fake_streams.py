"""Renders an Answer as the server-sent events of each API."""

import itertools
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


def openai_stream(answer, model, tokens, extra_content=None, details=None, fingerprint=None):
    """`tokens` is None if the client asked for no usage. The rest are what some services add."""

    def chunk(choices, **more):
        front = {"id": "chatcmpl-fake", "object": "chat.completion.chunk", "created": 0}
        front |= {"system_fingerprint": fingerprint} if fingerprint else {}
        return _data({**front, "model": model, "choices": choices, **more})

    def delta(finish_reason=None, **fields):
        return chunk([{"index": 0, "delta": fields, "finish_reason": finish_reason}])

    yield Piece(delta(role="assistant", content=""))
    for detail in details or ():
        said = detail.get("text")
        yield Piece(delta(reasoning=said, reasoning_details=[detail]), said or "")
    if answer.reasoning is not None and details is None:
        for part in ["", *_fragments(answer, answer.reasoning)]:
            yield Piece(delta(reasoning_content=part), part)
    for part in _fragments(answer, answer.text):
        yield Piece(delta(content=part), part)
    for index, call in enumerate(answer.tool_calls):
        function = {"name": call.name, "arguments": ""}
        start = {"index": index, "id": _id(call), "type": "function", "function": function}
        if extra_content and index == 0:
            start["extra_content"] = extra_content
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


def responses_stream(answer, model, tokens, encrypt):
    """`encrypt` makes the encrypted content of a reasoning item from its id."""
    numbers, output = itertools.count(), []

    def event(kind, **fields):
        return _event(f"response.{kind}", sequence_number=next(numbers), **fields)

    def response(status, **more):
        front = {"id": "resp_fake", "object": "response", "created_at": 0, "model": model}
        tools = {"tools": [], "tool_choice": "auto", "parallel_tool_calls": True}
        return {**front, **tools, "status": status, "output": output, **more}

    def item(start, whole, kind, content, **more):
        at = {"output_index": len(output)}
        yield Piece(event("output_item.added", item=start, **at))
        inside = {**at, "item_id": start["id"], **more}
        if start["type"] == "message":
            empty = {**whole["content"][0], "text" if kind == "output_text" else kind: ""}
            yield Piece(event("content_part.added", part=empty, **inside))
        for part in _fragments(answer, content):
            logprobs = {"logprobs": []} if kind == "output_text" else {}
            yield Piece(event(f"{kind}.delta", delta=part, **inside, **logprobs), part)
        output.append({**start, **whole})
        yield Piece(event("output_item.done", item=output[-1], **at))

    def message(kind, content, **part):
        phase = "commentary" if answer.tool_calls else "final_answer"
        start = {"type": "message", "id": _item_id("msg"), "role": "assistant", "phase": phase}
        whole = {"status": "completed", "content": [{"type": kind, **part}]}
        start |= {"status": "in_progress", "content": []}
        return item(start, whole, kind, content, content_index=0)

    yield Piece(event("created", response=response("in_progress")))
    if answer.reasoning is not None:
        start = {"type": "reasoning", "id": _item_id("rs"), "summary": []}
        summary = [{"type": "summary_text", "text": answer.reasoning}]
        whole = {"summary": summary, "encrypted_content": encrypt(start["id"])}
        start["encrypted_content"] = "incomplete"
        yield from item(start, whole, "reasoning_summary_text", answer.reasoning, summary_index=0)
    if answer.text:
        yield from message("output_text", answer.text, text=answer.text, annotations=[])
    for call in answer.tool_calls:
        start = {"type": "function_call", "id": _item_id("fc"), "call_id": _id(call)}
        start |= {"name": call.name, "arguments": ""}
        whole = {"arguments": call.arguments}
        yield from item(start, whole, "function_call_arguments", call.arguments)
    if answer.ending == "filtered":
        yield from message("refusal", "I cannot.", refusal="I cannot.")
    usage = {
        "input_tokens": tokens.input,
        "output_tokens": _output_tokens(answer),
        "total_tokens": tokens.input + _output_tokens(answer),
        "input_tokens_details": {"cached_tokens": tokens.cache_read, "cache_write_tokens": 0},
        "output_tokens_details": {"reasoning_tokens": len(answer.reasoning or "") // 4},
    }
    if answer.ending == "error":
        code = "invalid_prompt" if answer.error_type == "invalid_request_error" else "server_error"
        end = response("failed", error={"code": code, "message": _error(answer)["message"]})
    elif answer.ending == "length":
        details = {"reason": "max_output_tokens"}
        end = response("incomplete", incomplete_details=details, usage=usage)
    else:
        end = response("completed", usage=usage)
    yield Piece(event(end["status"], response=end), closing=True)


def anthropic_stream(answer, model, tokens, signature):
    def block(start, kind, name, content):
        yield Piece(_event("content_block_start", index=index, content_block=start))
        for part in _fragments(answer, content):
            delta = {"type": kind, name: part}
            yield Piece(_event("content_block_delta", index=index, delta=delta), part)
        if start["type"] == "thinking":
            delta = {"type": "signature_delta", "signature": signature}
            yield Piece(_event("content_block_delta", index=index, delta=delta))
        yield Piece(_event("content_block_stop", index=index))

    usage = {
        "input_tokens": tokens.input - tokens.cache_read - tokens.cache_write,
        "cache_read_input_tokens": tokens.cache_read,
        "cache_creation_input_tokens": tokens.cache_write,
        "output_tokens": 1,
    }
    message = {"id": "msg_fake", "type": "message", "role": "assistant", "model": model}
    yield Piece(_event("message_start", message={**message, "content": [], "usage": usage}))
    yield Piece(_event("ping"))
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
        yield Piece(_event("error", error=_error(answer)), closing=True)
        return
    usual = "tool_use" if answer.tool_calls else "end_turn"
    reason = {"length": "max_tokens", "filtered": "refusal"}.get(answer.ending, usual)
    usage = {"output_tokens": _output_tokens(answer)}
    delta = {"stop_reason": reason}
    if reason == "refusal":
        delta["stop_details"] = {"type": "refusal", "category": "bio", "explanation": "I cannot."}
    yield Piece(_event("message_delta", delta=delta, usage=usage), closing=True)
    yield Piece(_event("message_stop"))


def _event(kind, **fields):
    return b"event: %b\n%b" % (kind.encode(), _data({"type": kind, **fields}))


def _data(value):
    return b"data: %b\n\n" % msgspec.json.encode(value)


def _fragments(answer, text):
    size = answer.fragment_size or max(12, len(text) // 8)
    return [text[start : start + size] for start in range(0, len(text), size)]


def _id(call):
    return f"call_{uuid.uuid4().hex[:16]}" if call.id is None else call.id


def _item_id(prefix):
    return f"{prefix}_{uuid.uuid4().hex[:16]}"


def _error(answer):
    return {"type": answer.error_type, "message": "Scripted failure inside the stream."}


def _output_tokens(answer):
    arguments = "".join(call.arguments for call in answer.tool_calls)
    return len(answer.text + (answer.reasoning or "") + arguments) // 4 + 1
