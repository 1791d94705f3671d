"""A reply in the making: the part of reading a stream that is the same for every API."""

from dataclasses import dataclass, field

import msgspec

from actors.lenient.reply import Listener
from actors.models import replay
from actors.models.fault import ModelFault, TransientFault
from harness.sessions.events import (
    Block,
    Failure,
    FailureCode,
    Reasoning,
    Response,
    Stop,
    Text,
    ToolCall,
    Usage,
)

MAX_CHARACTERS = 4_000_000
MAX_PARTS = 1_000

# The APIs share no word with different meanings, and gateways mix them.
_COMPLETE = {
    "stop", "stop_sequence", "end", "end_turn", "eos", "eos_token", "complete", "completed",
    "tool_calls", "tool_call", "tool_use", "function_call",
}  # fmt: skip
_AT_LIMIT = {"length", "max_tokens", "max_output_tokens", "model_length"}
_FILTERED = ("content_filter", "refusal", "safety", "sensitive", "prohibited", "recitation")


@dataclass(kw_only=True)
class TextPart:
    item_id: str | None = None
    phase: str | None = None
    fragments: list[str] = field(default_factory=list)


@dataclass(kw_only=True)
class ReasoningPart:
    wire_name: str
    signature: str | None = None
    fragments: list[str] = field(default_factory=list)


@dataclass(kw_only=True)
class CallPart:
    ordinal: int
    id: str = ""
    name: str = ""
    item_id: str | None = None
    fragments: list[str] = field(default_factory=list)
    extra: str | None = None
    announced: int = 0  # How many of the fragments the listener has heard.


Part = TextPart | ReasoningPart | CallPart


class ResponseBuilder:
    """Collects fragments, within a bound, in the order in which their parts began."""

    def __init__(self, origin: str, listener: Listener | None) -> None:
        self.stop_reason: str | None = None
        self.usage: Usage | None = None
        self.terminated = False  # Whether the stream's last event has arrived.
        self.progress = 0  # Grows with all that the model writes, kept or not.
        self.fingerprint = ""  # The server's name for its software.
        self._refusal: list[str] = []
        self._origin = origin
        self._listener = listener
        self._parts: list[Part] = []
        self._calls = 0
        self._characters = 0

    def begin_text(self) -> TextPart:
        self._keep(part := TextPart())
        return part

    def begin_reasoning(self, wire_name: str, signature: str | None = None) -> ReasoningPart:
        self._keep(part := ReasoningPart(wire_name=wire_name))
        self.sign(part, signature)
        return part

    def begin_call(self) -> CallPart:
        self._keep(part := CallPart(ordinal=self._calls))
        self._calls += 1
        return part

    def sign(self, part: ReasoningPart, signature: str | None) -> None:
        self._count(signature or "")
        part.signature = signature

    def attach(self, part: CallPart, extra: str) -> None:
        part.extra = self._count(extra)

    def stop(self, reason: str | None) -> None:
        """Some servers give a reason more than once. The first that is bad news stays."""
        if reason and (self.stop_reason is None or self.stop_reason in _COMPLETE):
            self.stop_reason = reason.lower()

    def refuse(self, words: str | None) -> None:
        """`words` are more of the server's reason."""
        self.stop_reason = "refusal"
        self._refusal.append(self._count(words or ""))

    def identify(self, part: CallPart, call_id: str | None, name: str | None) -> None:
        """The first id and the first name that are not empty stay."""
        if call_id and not part.id:
            part.id = self._count(call_id)
        if name and not part.name:
            part.name = self._count(name)
            self._announce(part)

    def extend(self, part: Part, fragment: str | None) -> None:
        if fragment:
            if self._listener:
                self._listener.progressed()
            part.fragments.append(self._count(fragment))
            if isinstance(part, CallPart):
                self._announce(part)
            elif self._listener and isinstance(part, TextPart):
                self._listener.text(fragment)

    def pass_over(self, fragment: str | None) -> None:
        """It is not kept, since it comes again whole, but it shows that the model is at work."""
        self.progress += len(fragment or "")
        if fragment and self._listener:
            self._listener.progressed()

    def response(self) -> Response:
        """The whole answer. Raises ModelFault unless a stop reason or the last event has come."""
        reason = self.stop_reason
        blocks = [block for part in self._parts if (block := _block(part))]
        if not reason and not (self.terminated and _look_whole(blocks)):
            raise TransientFault("The model's answer broke off before its end.")
        if reason and reason.startswith(_FILTERED):
            words = "".join(self._refusal) or reason
            detail = f"The model or its content filter declined to answer: {words}"
            raise ModelFault(Failure(FailureCode.MODEL_REJECTED, detail))
        if reason == "model_context_window_exceeded":
            detail = "The conversation no longer fits in the model's context."
            raise ModelFault(Failure(FailureCode.CONTEXT_FULL, detail))
        if reason in _AT_LIMIT:
            in_text = not self._calls and any(isinstance(block, Text) for block in blocks)
            kept = tuple(block for block in blocks if not isinstance(block, ToolCall))
            return Response(self._origin, kept, Stop.LENGTH if in_text else Stop.CUT, self.usage)
        if reason and reason not in _COMPLETE:
            raise TransientFault(f"The model stopped early ({reason}).")
        if any(isinstance(block, ToolCall) and not block.name for block in blocks):
            raise TransientFault("The model called a tool without naming it.")
        return Response(self._origin, tuple(blocks), Stop.COMPLETE, self.usage)

    def _keep(self, part: Part) -> None:
        if self._listener and not self._parts:
            self._listener.progressed()
        self._parts.append(part)
        self.progress += 1
        if len(self._parts) > MAX_PARTS:
            raise too_large()

    def _count(self, text: str) -> str:
        self._characters += len(text)
        self.progress += len(text)
        if self._characters > MAX_CHARACTERS:
            raise too_large()
        return text

    def _announce(self, part: CallPart) -> None:
        if self._listener and part.name:
            for fragment in part.fragments[part.announced :]:
                self._listener.arguments(part.ordinal, part.name, fragment)
            part.announced = len(part.fragments)


def _block(part: Part) -> Block | None:
    text = "".join(part.fragments)
    match part:
        case TextPart():
            return Text(text, part.item_id, part.phase) if text else None
        case ReasoningPart():
            return Reasoning(text, part.wire_name, part.signature)
        case CallPart():
            # A call to a tool without parameters may stream no arguments at all.
            return ToolCall(part.id, part.name, text or "{}", part.item_id, part.extra)


def _look_whole(blocks: list[Block]) -> bool:
    """A gateway may add the last event to a stream that broke behind it."""
    calls = [block for block in blocks if isinstance(block, ToolCall)]
    if calls:
        return all(replay.arguments_of(call) == call.arguments for call in calls)
    return any(isinstance(block, Text) for block in blocks)


def arguments_text(sent: msgspec.Raw) -> str:
    """Arguments that came as a string or as the object itself."""
    data = bytes(sent)
    if data.startswith(b'"'):
        return msgspec.json.decode(data, type=str)
    return "" if data == b"null" else data.decode()


def too_large() -> ModelFault:
    detail = "The model's answer grew too large to keep."
    return ModelFault(Failure(FailureCode.OUTPUT_LIMIT, detail))
