"""Requests for the OpenAI Responses API. The server keeps nothing, so each holds all history."""

from functools import partial

from msgspec import Raw, Struct
from msgspec.json import encode

from actors.models import replay
from actors.models.openai_request import OpenAIRequest
from actors.models.request_fields import RequestFields
from actors.models.responses_stream import REASONING_ITEM
from actors.models.schemas import portable
from harness.models.records import Model
from harness.sessions.events import (
    Entry,
    EpochStarted,
    Image,
    Input,
    Reasoning,
    Response,
    Text,
    ToolCall,
    ToolResult,
)


class _Tool(Struct, tag="function"):
    name: str
    description: str
    parameters: Raw
    strict: bool = False  # A strict schema can have no optional parameter.


class _InputText(Struct, tag="input_text"):
    text: str


class _InputImage(Struct, tag="input_image"):
    image_url: str


class _OutputText(Struct, tag="output_text"):
    text: str
    annotations: tuple[()] = ()


class _Message(Struct, tag="message", omit_defaults=True):
    role: str
    content: str | list[_OutputText] | list[_InputText | _InputImage]
    phase: str | None = None
    id: str | None = None
    status: str | None = None


class _Call(Struct, tag="function_call", omit_defaults=True):
    call_id: str
    name: str
    arguments: str
    id: str | None = None


class _CallOutput(Struct, tag="function_call_output"):
    call_id: str
    output: str | list[_InputText | _InputImage]


_Output = Raw | _Message | _Call  # A reasoning item stays as it was received.
_ENCRYPTED = ["reasoning.encrypted_content"]


class ResponsesRequest:
    """OpenAI sends encrypted reasoning unasked, and a model without any refuses to be asked.

    So it is asked for only once the model is known to reason, for the servers that need that.
    """

    def __init__(self, model: Model, epoch: EpochStarted, session_id: str) -> None:
        tools = [
            _Tool(tool.name, tool.description, portable(tool.parameters)) for tool in epoch.tools
        ]
        self._envelope_with = partial(
            RequestFields,
            model,
            "input",
            store=False,
            instructions=epoch.system or None,
            tools=tools or None,
            reasoning={"effort": model.reasoning_effort} if model.reasoning_effort else None,
            max_output_tokens=model.max_output_tokens,
            prompt_cache_key=session_id,
        )
        self._asks = bool(model.reasoning_effort or (model.extra_body or {}).get("reasoning"))
        self._envelope = self._envelope_with(include=_ENCRYPTED if self._asks else None)
        self._origin = model.origin
        self._items: list[bytes] = []

    @staticmethod
    def url(model: Model) -> str:
        return f"{model.base_url}/responses"

    @staticmethod
    def headers(model: Model, key: str | None) -> dict[str, str]:
        return OpenAIRequest.headers(model, key)

    def append(self, entry: Entry, bound: bool) -> None:
        match entry:
            case Input() if entry.images:
                self._items.append(encode(_Message("user", _with_images(entry.text, entry.images))))
            case Input():
                self._items.append(encode(_Message("user", entry.text)))
            case ToolResult():
                text, images = entry.content, entry.images
                output = _with_images(text, images) if images else text
                self._items.append(encode(_CallOutput(replay.identifier(entry.call_id), output)))
            case Response():
                if not self._asks and entry.model == self._origin and _lacks_encrypted(entry):
                    self._asks, self._envelope = True, self._envelope_with(include=_ENCRYPTED)
                outputs = _outputs(entry, reasoning=bound and entry.model == self._origin)
                self._items.extend(map(encode, outputs))

    def cache_here(self) -> None:
        """The server caches every prefix."""

    def body(self) -> bytes:
        return self._envelope.around(self._items)


def _with_images(text: str, images: tuple[Image, ...]) -> list[_InputText | _InputImage]:
    return [_InputText(text), *(_InputImage(replay.data_url(image)) for image in images)]


def _lacks_encrypted(response: Response) -> bool:
    return any(
        isinstance(block, Reasoning) and block.wire_name == REASONING_ITEM and not block.signature
        for block in response.blocks
    )


def _outputs(response: Response, reasoning: bool) -> list[_Output]:
    """The server pairs an item with its reasoning by id, and refuses either without the other."""
    outputs: list[_Output] = []
    paired = False
    for block in response.blocks:
        match block:
            case Reasoning():
                paired = reasoning and block.wire_name == REASONING_ITEM and bool(block.signature)
                if paired:
                    outputs.append(Raw(block.signature or ""))
            case Text() if block.text and paired and block.item_id:
                content = [_OutputText(block.text)]
                outputs.append(
                    _Message("assistant", content, block.phase, block.item_id, "completed")
                )
            case Text() if block.text:
                outputs.append(_Message("assistant", block.text, block.phase))
            case ToolCall():
                call_id, name = replay.identifier(block.id), replay.identifier(block.name)
                item_id = block.item_id if paired else None
                outputs.append(_Call(call_id, name, replay.arguments_of(block), item_id))
    while outputs and isinstance(outputs[-1], Raw):
        outputs.pop()
    return outputs
