"""Requests for OpenAI chat completions and the servers that imitate it."""

from msgspec import Raw, Struct
from msgspec.json import encode

from actors.models import replay
from actors.models.envelope import Envelope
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


class _Declaration(Struct):
    name: str
    description: str
    parameters: Raw


class _Tool(Struct, tag="function"):
    function: _Declaration


class _Invocation(Struct):
    name: str
    arguments: str


class _Call(Struct, tag="function"):
    id: str
    function: _Invocation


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
    tool_calls: list[_Call] | None = None
    tool_call_id: str | None = None


class OpenAIRequest:
    """A tool message holds only text, and nothing may come between the results of one step.

    So their images follow in one user message.
    """

    def __init__(self, model: Model, epoch: EpochStarted, session_id: str) -> None:
        dialect = dialect_of(model)
        tools = [
            _Tool(_Declaration(tool.name, tool.description, Raw(tool.parameters)))
            for tool in epoch.tools
        ]
        self._envelope = Envelope(
            model,
            "messages",
            stream_options={"include_usage": True},
            tools=tools or None,
            reasoning_effort=model.reasoning_effort,
            prompt_cache_key=session_id if dialect.takes_cache_key else None,
            **{dialect.output_limit_field: model.max_output_tokens},
        )
        self._origin = model.origin
        self._needs_reasoning_content = dialect.needs_reasoning_content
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
            return self._append_response(entry)
        assert isinstance(entry, Input)
        return self._messages.append(encode(_Message("user", entry.text)))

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

    def _append_response(self, response: Response) -> None:
        text, calls, reasoning = "", [], {}
        for block in response.blocks:
            if isinstance(block, ToolCall):
                name, arguments = replay.identifier(block.name), replay.arguments_of(block)
                calls.append(_Call(block.id, _Invocation(name, arguments)))
            elif not isinstance(block, Reasoning):
                text += block.text
            elif response.model == self._origin:
                reasoning[block.wire_name] = block.text
        # A model that sent this field once may insist on it in every turn from there on.
        self._needs_reasoning_content |= "reasoning_content" in reasoning
        if self._needs_reasoning_content:
            reasoning.setdefault("reasoning_content", "")
        if text or calls:
            message = _Message(
                "assistant",
                text,
                reasoning_content=reasoning.get("reasoning_content"),
                reasoning=reasoning.get("reasoning"),
                tool_calls=calls or None,
            )
            self._messages.append(encode(message))
