"""What the fake model server received, in terms that hold for every API."""

import base64
import hashlib
import json
import re
from dataclasses import dataclass, replace
from functools import cached_property

import msgspec

API_AT = {
    "/v1/chat/completions": "openai",
    "/v1/responses": "openai-responses",
    "/v1/messages": "anthropic",
}
IMAGE_TOKENS = 1000

_TEXTS = ("text", "input_text", "output_text")
_IMAGE_DATA = re.compile(rb'(;base64,|"data":")[A-Za-z0-9+/=]+')


@dataclass(frozen=True)
class SeenImage:
    mime: str
    data: bytes


@dataclass(frozen=True)
class SeenCall:
    id: str
    name: str
    arguments: dict


@dataclass(frozen=True)
class Seen:
    """One message of the history. Each tool result is a message of its own, with its images."""

    role: str  # "user", "assistant" or "tool".
    text: str
    calls: tuple[SeenCall, ...] = ()
    call_id: str | None = None  # The call that a tool result answers.
    images: tuple[SeenImage, ...] = ()


@dataclass(eq=False, repr=False)
class Request:
    """Everything but `raw` is decoded on first use."""

    arrived_at: float  # `time.perf_counter()` when the last byte was read.
    path: str
    headers: dict[str, str]  # With lower-case names.
    raw: bytes

    def __repr__(self):
        return f"<Request {self.path}, {len(self.raw)} bytes, ending {self.raw[-200:]!r}>"

    @property
    def api(self):
        return API_AT.get(self.path)

    @cached_property
    def body(self):
        return msgspec.json.decode(self.raw)

    @property
    def model(self):
        return self.body["model"]

    @property
    def history(self):
        """The messages, or the items of the Responses API, as they were sent."""
        return self.body["input" if self.api == "openai-responses" else "messages"]

    @property
    def effort(self):
        nested = self.body.get("reasoning") or self.body.get("output_config") or {}
        return nested.get("effort") or self.body.get("reasoning_effort")

    @property
    def system(self):
        if self.api != "openai":
            return text_of(self.body.get("system") or self.body.get("instructions"))
        first = self.body["messages"][0]
        return text_of(first["content"]) if first["role"] == "system" else ""

    @property
    def tool_names(self):
        return [tool.get("function", tool)["name"] for tool in self.body.get("tools", [])]

    @cached_property
    def messages(self):
        seen = []
        for message in self.history:
            _add(seen, message)
        return seen

    @property
    def last(self):
        last = _seen(self.history[-1])[-1]
        return self.messages[-1] if last.images else last

    @cached_property
    def parts(self):
        """The model, tools and system prompt, then each message, without cache markers."""
        tools = _unmarked(self.body.get("tools", []))
        system = self.body.get("system") or self.body.get("instructions")
        front = [self.model, tools, _unmarked(blocks_of(system))]
        messages = [
            {**message, "content": _unmarked(blocks_of(message.get("content")))}
            for message in self.history
        ]
        return [msgspec.json.encode(part) for part in [front, *messages]]

    @cached_property
    def prefixes(self):
        """For each number of messages from 0 up: a digest of that prefix, and its tokens."""
        digest, size, prefixes = hashlib.sha256(), 0, []
        for part in self.parts:
            digest.update(part)
            size += len(
                _IMAGE_DATA.sub(b"x" * 4 * IMAGE_TOKENS, part) if b"base64" in part else part
            )
            prefixes.append((digest.hexdigest(), size // 4))
        return prefixes

    @property
    def tokens(self):
        return self.prefixes[-1][1]

    def signature(self, thinking, position):
        """Binds a thinking block to everything before the message at `position`."""
        return hashlib.sha256((self.prefixes[position][0] + thinking).encode()).hexdigest()

    def extends(self, earlier):
        """Whether `earlier` is a prefix of this request, cache markers aside."""
        return self.parts[: len(earlier.parts)] == earlier.parts


def blocks_of(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content or []


def text_of(content):
    return "".join(block["text"] for block in blocks_of(content) if block["type"] in _TEXTS)


def _images_of(content):
    return tuple(filter(None, map(_image, blocks_of(content))))


def _image(block):
    match block:
        case {"type": "image", "source": {"type": "base64", "media_type": mime, "data": data}}:
            pass
        case {"type": "image_url", "image_url": {"url": url}} | {
            "type": "input_image",
            "image_url": url,
        }:
            mime, data = re.fullmatch("data:(.*?);base64,(.*)", url).groups()
        case _:
            return None
    return SeenImage(mime, base64.b64decode(data, validate=True))


def _unmarked(blocks):
    return [{key: block[key] for key in block if key != "cache_control"} for block in blocks]


def _add(seen, message):
    """Puts together again what an API makes its clients send apart."""
    for each in _seen(message):
        before = seen[-1] if seen else Seen("", "")
        if each.role == "user" and each.images and before.role == "tool":
            _return_images(seen, message["content"])
        elif each.role == before.role == "assistant" and "type" in message:
            seen[-1] = Seen("assistant", before.text + each.text, before.calls + each.calls)
        else:
            seen.append(each)


def _return_images(seen, blocks):
    """Each run of images follows a text whose last line names the call that they came from."""
    for block in blocks:
        if block["type"] == "text":
            call_id = json.loads(block["text"].rpartition("\n")[2])["call_id"]
            at = [each.call_id for each in seen].index(call_id)
        else:
            seen[at] = replace(seen[at], images=(*seen[at].images, _image(block)))


def _result(call_id, content):
    return Seen("tool", text_of(content), call_id=call_id, images=_images_of(content))


def _seen(message):
    match message.get("type"):
        case "reasoning":
            return []
        case "function_call":
            call = SeenCall(message["call_id"], message["name"], json.loads(message["arguments"]))
            return [Seen("assistant", "", (call,))]
        case "function_call_output":
            return [_result(message["call_id"], message["output"])]
    role, blocks = message["role"], blocks_of(message.get("content"))
    if role == "system":
        return []
    results = [
        _result(block["tool_use_id"], block.get("content"))
        for block in blocks
        if block["type"] == "tool_result"
    ]
    if results and len(results) == len(blocks):
        return results
    calls = [
        SeenCall(call["id"], call["function"]["name"], json.loads(call["function"]["arguments"]))
        for call in message.get("tool_calls") or []
    ] + [
        SeenCall(block["id"], block["name"], block["input"])
        for block in blocks
        if block["type"] == "tool_use"
    ]
    call_id = message.get("tool_call_id")
    return [*results, Seen(role, text_of(blocks), tuple(calls), call_id, _images_of(blocks))]
