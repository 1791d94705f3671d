"""Requests for OpenAI chat completions and the servers that imitate it."""

from msgspec import Raw, Struct
from msgspec.json import encode

from actors.models import reasoning_details, replay
from actors.models.reasoning_details import Detail
from actors.models.request_fields import RequestFields
from actors.models.schemas import portable
from harness.models.presets import dialect_of
from harness.models.records import Model
from harness.quoting import from_host
from harness.sessions.events import (
    Entry,
    EpochStarted,
    Input,
    Reasoning,
    Response,
    ToolCall,
    ToolResult,
)

# Gemini refuses a step whose first call has no thought signature, and takes this in place of one.
_UNSIGNED = "skip_thought_signature_validator"
_UNSIGNED_EXTRA = Raw(encode({"google": {"thought_signature": _UNSIGNED}}))
_UNSIGNED_DETAIL = {"type": "reasoning.encrypted", "format": "google-gemini-v1", "data": _UNSIGNED}


class _Declaration(Struct):
    name: str
    description: str
    parameters: Raw


class _Tool(Struct, tag="function"):
    function: _Declaration


class _Invocation(Struct):
    name: str
    arguments: str


class _Call(Struct, tag="function", omit_defaults=True):
    id: str
    function: _Invocation
    extra_content: Raw | None = None


class _Text(Struct, tag="text"):
    text: str


class _Address(Struct):
    url: str


class _Image(Struct, tag="image_url"):
    image_url: _Address


class _Message(Struct, omit_defaults=True):
    role: str
    content: str | list[_Text | _Image]  # Never null, which DeepSeek refuses.
    reasoning_content: str | None = None
    reasoning: str | None = None
    reasoning_details: list[Detail] | None = None
    tool_calls: list[_Call] | None = None
    tool_call_id: str | None = None


class OpenAIRequest:
    """A tool message holds only text, and nothing may come between the results of one step.

    So their images follow in one user message.
    """

    def __init__(self, model: Model, epoch: EpochStarted, session_id: str) -> None:
        dialect = dialect_of(model)
        tools = [
            _Tool(_Declaration(tool.name, tool.description, portable(tool.parameters)))
            for tool in epoch.tools
        ]
        marks_cache = dialect.is_router and model.cache_markers and "claude" in model.model
        self._envelope = RequestFields(
            model,
            "messages",
            stream_options={"include_usage": True},
            tools=tools or None,
            reasoning_effort=model.reasoning_effort,
            prompt_cache_key=session_id if dialect.takes_cache_key else None,
            session_id=session_id if dialect.is_router else None,
            cache_control={"type": "ephemeral"} if marks_cache else None,
            **{dialect.output_limit_field: model.max_output_tokens},
        )
        self._origin = model.origin
        self._needs_reasoning_content = dialect.needs_reasoning_content
        self._needs_signed_calls = dialect.needs_signed_calls
        self._needs_signed_details = dialect.is_router and "gemini" in model.model
        self._messages = [encode(_Message("system", epoch.system))] if epoch.system else []
        self._images: list[_Text | _Image] = []  # Of the results with which the history ends.

    @staticmethod
    def url(model: Model) -> str:
        return f"{model.base_url}/chat/completions"

    @staticmethod
    def headers(model: Model, key: str | None) -> dict[str, str]:
        return {"authorization": f"Bearer {key}"} if key else {}

    def append(self, entry: Entry, bound: bool) -> None:
        if type(entry) is ToolResult:
            return self._append_result(entry)
        if self._images:
            self._messages.append(encode(_Message("user", self._images)))
            self._images = []
        if type(entry) is Response:
            return self._append_response(entry, bound)
        assert isinstance(entry, Input)
        if not entry.images:
            return self._messages.append(encode(_Message("user", entry.text)))
        images = [_Image(_Address(replay.data_url(image))) for image in entry.images]
        return self._messages.append(encode(_Message("user", [_Text(entry.text), *images])))

    def cache_here(self) -> None:
        """The server caches every prefix."""

    def body(self) -> bytes:
        images = [encode(_Message("user", self._images))] if self._images else []
        return self._envelope.around(self._messages + images)

    def _append_result(self, result: ToolResult) -> None:
        self._messages.append(encode(_Message("tool", result.content, tool_call_id=result.call_id)))
        if result.images:
            label = from_host("The images of this call's result:", {"call_id": result.call_id})
            self._images.append(_Text(label))
            self._images += [_Image(_Address(replay.data_url(image))) for image in result.images]

    def _append_response(self, response: Response, bound: bool) -> None:
        is_own = response.model == self._origin
        thoughts = [each for each in response.blocks if is_own and isinstance(each, Reasoning)]
        calls = self._calls(response.calls, is_own, bound)
        message = _Message("assistant", response.text, tool_calls=calls or None)
        self._add_reasoning(message, thoughts, bound)
        if message.content or calls:
            self._messages.append(encode(message))

    def _calls(self, made: list[ToolCall], is_own: bool, bound: bool) -> list[_Call]:
        calls = []
        for call in made:
            invocation = _Invocation(replay.identifier(call.name), replay.arguments_of(call))
            extra = call.extra if is_own else None
            self._needs_signed_calls |= "thought_signature" in (extra or "")
            calls.append(_Call(call.id, invocation, Raw(extra) if extra and bound else None))
        if calls and self._needs_signed_calls and calls[0].extra_content is None:
            calls[0].extra_content = _UNSIGNED_EXTRA
        return calls

    def _add_reasoning(self, message: _Message, thoughts: list[Reasoning], bound: bool) -> None:
        """Details that are no longer bound go back as plain `reasoning`."""
        details: list[Detail] = []
        for block in thoughts:
            if block.wire_name == "reasoning_content":
                # A model that sent this field once may insist on it in every turn from there on.
                message.reasoning_content, self._needs_reasoning_content = block.text, True
            elif block.wire_name == reasoning_details.WIRE_NAME and bound and block.signature:
                details.append(reasoning_details.detail_of(block))
            elif block.wire_name in ("reasoning", reasoning_details.WIRE_NAME) and block.text:
                message.reasoning = (message.reasoning or "") + block.text
        if self._needs_reasoning_content:
            message.reasoning_content = message.reasoning_content or ""
        is_signed = any(each.get("data") or each.get("signature") for each in details)
        if message.tool_calls and self._needs_signed_details and not is_signed:
            details.append({**_UNSIGNED_DETAIL, "id": message.tool_calls[0].id, "index": 0})
        message.reasoning_details = details or None
