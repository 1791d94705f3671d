"""What the fake model server received, in terms that hold for both APIs."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property

import msgspec


@dataclass(frozen=True)
class SeenCall:
    id: str
    name: str
    arguments: dict


@dataclass(frozen=True)
class Seen:
    """One message of the history. Each tool result is a message of its own."""

    role: str  # "user", "assistant" or "tool".
    text: str
    calls: tuple[SeenCall, ...] = ()
    call_id: str | None = None  # The call that a tool result answers.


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
        return "anthropic" if self.path.endswith("/messages") else "openai"

    @cached_property
    def body(self):
        return msgspec.json.decode(self.raw)

    @property
    def model(self):
        return self.body["model"]

    @property
    def system(self):
        if self.api == "anthropic":
            return text_of(self.body.get("system"))
        first = self.body["messages"][0]
        return text_of(first["content"]) if first["role"] == "system" else ""

    @property
    def tool_names(self):
        return [tool.get("function", tool)["name"] for tool in self.body.get("tools", [])]

    @cached_property
    def messages(self):
        return [seen for message in self.body["messages"] for seen in _seen(message)]

    @property
    def last(self):
        return _seen(self.body["messages"][-1])[-1]

    @cached_property
    def parts(self):
        """The model, tools and system prompt, then each message, without cache markers."""
        tools = _unmarked(self.body.get("tools", []))
        front = [self.model, tools, _unmarked(blocks_of(self.body.get("system")))]
        messages = [
            {**message, "content": _unmarked(blocks_of(message.get("content")))}
            for message in self.body["messages"]
        ]
        return [msgspec.json.encode(part) for part in [front, *messages]]

    @cached_property
    def prefixes(self):
        """For each number of messages from 0 up: a digest of that prefix, and its tokens."""
        digest, size, prefixes = hashlib.sha256(), 0, []
        for part in self.parts:
            digest.update(part)
            size += len(part)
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
    return "".join(block["text"] for block in blocks_of(content) if block["type"] == "text")


def _unmarked(blocks):
    return [{key: block[key] for key in block if key != "cache_control"} for block in blocks]


def _seen(message):
    role, blocks = message["role"], blocks_of(message.get("content"))
    if role == "system":
        return []
    results = [
        Seen("tool", text_of(block.get("content")), call_id=block["tool_use_id"])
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
    return [*results, Seen(role, text_of(blocks), tuple(calls), message.get("tool_call_id"))]
