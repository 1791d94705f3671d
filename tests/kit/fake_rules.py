"""The requests that a strict model API answers with 400."""

import json
import re

from tests.kit.fake_requests import blocks_of, text_of


class Invalid(Exception):
    pass


def check(request, deepseek):
    """Raise `Invalid` with the first rule that the request breaks."""
    try:
        body = request.body
        _require(body.get("stream") is True, "this server only streams")
        _require(body.get("tools") != [], "tools must not be an empty list")
        _require(body["messages"], "messages must not be empty")
        for name in request.tool_names:
            _require(re.fullmatch(r"[\w-]{1,64}", name, re.ASCII), f"invalid tool name {name!r}")
        if request.api == "anthropic":
            _check_anthropic(request)
        else:
            _check_openai(body, deepseek)
        _check_history(request.messages)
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
        for call in message.get("tool_calls") or []:
            json.loads(call["function"]["arguments"])
        if deepseek and role == "assistant" and body.get("tools"):
            _require(
                isinstance(message.get("reasoning_content"), str),
                "the reasoning_content in the thinking mode must be passed back to the API",
            )


def _check_anthropic(request):
    body = request.body
    _require("anthropic-version" in request.headers, "the anthropic-version header is required")
    _require(isinstance(body.get("max_tokens"), int), "max_tokens is required")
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
