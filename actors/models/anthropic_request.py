"""Requests for Anthropic Messages."""

from msgspec import Raw, Struct
from msgspec.json import encode

from actors.models import replay
from actors.models.request_fields import RequestFields
from actors.models.schemas import portable
from harness.models.presets import dialect_of
from harness.models.records import Model
from harness.sessions.events import (
    Entry,
    EpochStarted,
    Input,
    Reasoning,
    Response,
    Text,
    ToolCall,
    ToolResult,
)

DEFAULT_VERSION = "2023-06-01"
# This API requires a limit on a reply, and thinking counts towards it.
ANSWER_TOKENS = 16_384
THINKER_TOKENS = 32_000  # What every Claude since the fourth allows.


class _Tool(Struct):
    name: str
    description: str
    input_schema: Raw


class _Text(Struct, tag="text"):
    text: str


class _Thinking(Struct, tag="thinking"):
    thinking: str
    signature: str


class _RedactedThinking(Struct, tag="redacted_thinking"):
    data: str


class _ToolUse(Struct, tag="tool_use"):
    id: str
    name: str
    input: Raw


class _Base64(Struct, tag="base64"):
    media_type: str
    data: str


class _Image(Struct, tag="image"):
    source: _Base64


class _ToolResult(Struct, tag="tool_result", omit_defaults=True):
    tool_use_id: str
    content: str | list[_Text | _Image]
    is_error: bool = False


_Block = _Text | _Image | _Thinking | _RedactedThinking | _ToolUse | _ToolResult


class _Message(Struct):
    role: str
    content: list[_Block]  # Last, so that an encoded message ends with `_END`.


_END = b"]}"


class AnthropicRequest:
    """Cache markers go on the system prompt, the last message and the previous request's last.

    The server looks for a cached prefix only a few blocks back from a marker, so without the third
    one a reply with many tool calls would miss the cache.
    """

    def __init__(self, model: Model, epoch: EpochStarted, session_id: str) -> None:
        tools = [
            _Tool(tool.name, tool.description, portable(tool.parameters)) for tool in epoch.tools
        ]
        system = encode(_Text(epoch.system))
        if model.cache_markers:
            system = _marked(system)
        self._envelope = RequestFields(
            model,
            "messages",
            max_tokens=model.max_output_tokens or _default_limit(model),
            system=[Raw(system)] if epoch.system.strip() else None,
            tools=tools or None,
            output_config={"effort": model.reasoning_effort} if model.reasoning_effort else None,
        )
        self._model = model
        self._messages: list[bytes] = []
        self._previous_length = 0  # How many messages the last Response was an answer to.
        self._lasting_length = 0
        self._among_results = False

    @staticmethod
    def url(model: Model) -> str:
        return f"{model.base_url.removesuffix('/v1')}/v1/messages"

    @staticmethod
    def headers(model: Model, key: str | None) -> dict[str, str]:
        version = {"anthropic-version": model.anthropic_version or DEFAULT_VERSION}
        if key and model.anthropic_bearer:
            return {**version, "authorization": f"Bearer {key}"}
        return {**version, "x-api-key": key} if key else version

    def append(self, entry: Entry, bound: bool) -> None:
        match entry:
            case Input():
                images = [_Image(_Base64(image.mime, image.data)) for image in entry.images]
                self._messages.append(encode(_Message("user", [*images, _Text(entry.text)])))
            case ToolResult():
                self._append_result(entry)
            case Response():
                self._previous_length = len(self._messages)
                if blocks := _blocks(entry, thinking=bound and entry.model == self._model.origin):
                    self._messages.append(encode(_Message("assistant", blocks)))
        self._among_results = isinstance(entry, ToolResult)

    def cache_here(self) -> None:
        self._lasting_length = len(self._messages)

    def body(self) -> bytes:
        messages = self._messages.copy()
        if self._model.cache_markers:
            for length in {self._lasting_length, self._previous_length, len(messages)} - {0}:
                messages[length - 1] = _marked(messages[length - 1].removesuffix(_END)) + _END
        return self._envelope.around(messages)

    def _append_result(self, result: ToolResult) -> None:
        images = [_Image(_Base64(image.mime, image.data)) for image in result.images]
        blocks: list[_Text | _Image] = [_Text(result.content), *images]
        content = blocks if images else result.content
        block = _ToolResult(replay.identifier(result.call_id), content, result.is_error)
        if self._among_results:
            self._messages[-1] = self._messages[-1].removesuffix(_END) + b"," + encode(block) + _END
        else:
            self._messages.append(encode(_Message("user", [block])))


def _default_limit(model: Model) -> int:
    """Claude thinks unasked. Another server's model may allow no more than an answer takes."""
    thinking = (model.extra_body or {}).get("thinking")
    budget = thinking.get("budget_tokens") if isinstance(thinking, dict) else None
    if limit := dialect_of(model).default_output_tokens:
        return limit
    if isinstance(budget, int):
        return ANSWER_TOKENS + budget
    thinks = thinking or model.reasoning_effort or "claude" in model.model
    return THINKER_TOKENS if thinks else ANSWER_TOKENS


def _marked(encoded: bytes) -> bytes:
    """Add a cache marker to the block with which `encoded` ends."""
    return encoded.removesuffix(b"}") + b',"cache_control":{"type":"ephemeral"}}'


def _blocks(response: Response, thinking: bool) -> list[_Block]:
    blocks: list[_Block] = []
    for block in response.blocks:
        match block:
            case Text() if block.text.strip():
                blocks.append(_Text(block.text))
            case Reasoning(wire_name="thinking") if thinking:
                blocks.append(_Thinking(block.text, block.signature or ""))
            case Reasoning(wire_name="redacted_thinking") if thinking:
                blocks.append(_RedactedThinking(block.signature or ""))
            case ToolCall():
                call_id, name = replay.identifier(block.id), replay.identifier(block.name)
                blocks.append(_ToolUse(call_id, name, Raw(replay.arguments_of(block))))
    # Thinking that led to nothing was cut short, and a message may not end with it.
    while blocks and isinstance(blocks[-1], _Thinking | _RedactedThinking):
        blocks.pop()
    return blocks
