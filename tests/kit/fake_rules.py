"""The requests that a strict model API answers with 400."""

import json
import re
from itertools import pairwise

from tests.kit.fake_requests import blocks_of, text_of

_MAGIC = {
    "image/png": b"\x89PNG",
    "image/jpeg": b"\xff\xd8\xff",
    "image/gif": b"GIF8",
    "image/webp": b"RIFF",
}
_RESPONSES_FIELDS = {
    "model", "stream", "store", "include", "instructions", "input", "max_output_tokens", "text",
    "tools", "tool_choice", "parallel_tool_calls", "reasoning", "prompt_cache_key",
}  # fmt: skip


class Invalid(Exception):
    pass


def check(request, deepseek, images=True):
    """Raise `Invalid` with the first rule that the request breaks."""
    try:
        body = request.body
        _require(body.get("stream") is True, "this server only streams")
        _require(body.get("tools") != [], "tools must not be an empty list")
        _require(request.history, "messages must not be empty")
        _require(
            "tools" in body or not {"tool_choice", "parallel_tool_calls"} & set(body),
            "tool_choice and parallel_tool_calls are only allowed with tools",
        )
        _require(len(set(request.tool_names)) == len(request.tool_names), "tool names repeat")
        _require(len(request.tool_names) <= 128, "at most 128 tools are allowed")
        for tool in body.get("tools", []):
            _check_schema(tool.get("input_schema") or tool.get("function", tool)["parameters"])
        for name in request.tool_names:
            _require(re.fullmatch(r"[\w-]{1,64}", name, re.ASCII), f"invalid tool name {name!r}")
        if request.api == "anthropic":
            _check_anthropic(request)
        elif request.api == "openai-responses":
            _check_responses(request)
        else:
            _check_openai(body, deepseek)
        _check_history(request.messages)
        for image in (image for message in request.messages for image in message.images):
            _require(images, "this model does not support images")
            _require(image.mime in _MAGIC, f"unsupported image type {image.mime!r}")
            _require(image.data.startswith(_MAGIC[image.mime]), "the image does not match its type")
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise Invalid(f"malformed request: {error!r}") from error


def marked_positions(request):
    """For each cache marker, the number of messages that it covers."""
    body = request.body
    groups = [[*body.get("tools", []), *blocks_of(body.get("system"))]]
    groups += [blocks_of(message["content"]) for message in body["messages"]]
    marked = [at for at, group in enumerate(groups) for block in group if "cache_control" in block]
    return [*marked, len(groups) - 1] if "cache_control" in body else marked


def _require(condition, complaint):
    if not condition:
        raise Invalid(complaint)


def _check_schema(schema):
    for pattern in re.findall(r'"pattern": "((?:[^"\\]|\\.)*)"', json.dumps(schema)):
        _require(not re.search(r"\(\?<?[=!]|\\p\{", pattern), f"{pattern!r} is not a 'regex'")
    _require(schema.get("type") == "object", "a tool's schema must have the type object")
    _require(isinstance(schema.get("properties"), dict), "object schema missing properties")
    _require(
        not {"oneOf", "anyOf", "allOf", "enum", "not"} & set(schema),
        "a tool's schema must not have oneOf, anyOf, allOf, enum or not at the top level",
    )
    for each in schema["properties"].values():
        _require(each.get("type") != "array" or "items" in each, "array schema missing items")


def _check_history(messages):
    _require(messages, "there must be a user message")
    _require(messages[-1].role != "assistant", "the history must not end with an assistant turn")
    used, unanswered = set(), set()
    for message in messages:
        if message.role == "tool":
            _require(message.call_id in unanswered, f"result {message.call_id!r} answers no call")
            unanswered.remove(message.call_id)
            continue
        _require(not unanswered, f"tool calls {sorted(unanswered)} have no result")
        for call in message.calls:
            _require(call.id and call.id not in used, f"call id {call.id!r} is empty or repeated")
            _require(isinstance(call.arguments, dict), "tool arguments must be a JSON object")
            used.add(call.id)
            unanswered.add(call.id)
    _require(not unanswered, f"tool calls {sorted(unanswered)} have no result")


def _check_openai(body, deepseek):
    for position, message in enumerate(body["messages"]):
        role = message["role"]
        _require(role in ("system", "user", "assistant", "tool"), f"unknown role {role!r}")
        _require(role != "system" or position == 0, "a system message must come first, and once")
        _require(message.get("tool_calls") != [], "tool_calls must not be an empty list")
        _require(
            message.get("content") is not None or message.get("tool_calls"),
            "a message needs content or tool_calls",
        )
        _check_content(message.get("content"), "text", *["image_url"] * (role == "user"))
        for call in message.get("tool_calls") or []:
            json.loads(call["function"]["arguments"])
        if deepseek and role == "assistant" and body.get("tools"):
            _require(
                isinstance(message.get("reasoning_content"), str),
                "the reasoning_content in the thinking mode must be passed back to the API",
            )


def _check_content(content, *allowed):
    for block in content if isinstance(content, list) else []:
        _require(block["type"] in allowed, f"content of type {block['type']} is not allowed here")


def _check_responses(request):
    """The server has stored nothing, so an id means something only beside its reasoning."""
    body = request.body
    _require(body.get("store") is False, "this server stores nothing")
    _require(set(body) <= _RESPONSES_FIELDS, f"unknown parameters {set(body) - _RESPONSES_FIELDS}")
    for tool in body.get("tools", []):
        _require({"name", "parameters", "strict"} <= set(tool), "a function tool lacks a field")
    reasoned = False
    for position, (item, after) in enumerate(pairwise([*request.history, {}])):
        match item.get("type", "message"), item.get("role"):
            case "reasoning", _:
                _require(item.get("encrypted_content"), f"item {item['id']} not found")
                _require(
                    item["encrypted_content"] == request.signature(item["id"], position),
                    "the encrypted content could not be verified",
                )
                _require(isinstance(item["summary"], list), "a reasoning item needs its summary")
                _require("id" in after, "reasoning was provided without its following item")
                reasoned = True
            case "function_call", _:
                _require(len(item["call_id"]) <= 64, "call_id is too long")
            case "message", "assistant":
                _check_content(item["content"], "output_text")
            case ("message", "user") | ("function_call_output", _):
                _check_content(
                    item.get("content") or item.get("output"), "input_text", "input_image"
                )
                reasoned = False
            case unknown:
                raise Invalid(f"unknown item {unknown}")
        _require(reasoned or "id" not in item, "an item was provided without its reasoning")


def _check_anthropic(request):
    body = request.body
    _require("anthropic-version" in request.headers, "the anthropic-version header is required")
    _require(isinstance(body.get("max_tokens"), int), "max_tokens is required")
    if budget := body.get("thinking", {}).get("budget_tokens"):
        _require(budget < body["max_tokens"], "max_tokens must be greater than budget_tokens")
        _require(
            not re.match(r"claude-\w+-5", request.model),
            '"thinking.type.enabled" is not supported for this model',
        )
    _require(len(marked_positions(request)) <= 4, "at most 4 blocks may have cache_control")
    if isinstance(body.get("system"), list):
        _require(all(block["text"].strip() for block in body["system"]), "empty system block")
    for position, message in enumerate(body["messages"]):
        role, blocks = message["role"], blocks_of(message["content"])
        _require(role in ("user", "assistant"), f"unknown role {role!r}")
        _require(blocks, "a message must have content")
        kinds = [block["type"] for block in blocks]
        results = kinds.count("tool_result")
        _require("tool_result" not in kinds[results:], "tool results must come first in a message")
        if results:
            calls = blocks_of(body["messages"][position - 1]["content"])
            _require(
                any(block["type"] == "tool_use" for block in calls),
                "tool results must all be in the message that follows their calls",
            )
        _require(kinds[-1] != "thinking", "the final block of a message cannot be thinking")
        for block in blocks:
            _check_block(request, block, position)


def _check_block(request, block, position):
    match block["type"]:
        case "text":
            _require(block["text"].strip(), "text content blocks must contain non-whitespace text")
        case "tool_use":
            _require(re.fullmatch(r"[\w-]+", block["id"], re.ASCII), "invalid tool_use id")
        case "tool_result":
            _check_content(block.get("content"), "text", "image")
            _require(
                text_of(block.get("content")) or not block.get("is_error"),
                "a tool_result with is_error must have content",
            )
        case "thinking":
            _require("cache_control" not in block, "a thinking block cannot have cache_control")
            _require(
                block["signature"] == request.signature(block["thinking"], position),
                "a thinking block is bound to a different conversation",
            )
