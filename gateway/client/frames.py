"""JSON-RPC 2.0 frames, as a client writes and reads them."""

from collections.abc import Mapping
from typing import TypeVar

import msgspec
from msgspec import Raw, Struct

from gateway.protocol import MAX_FRAME_BYTES
from harness.errors import Refusal

T = TypeVar("T")


class _Error(Struct):
    message: str
    data: dict[str, object]


class Frame(Struct):
    """A response if it has an `id`, else a notification."""

    id: int | None = None
    result: Raw = Raw(b"null")
    error: _Error | None = None
    method: str = ""
    params: Raw = Raw(b"null")

    def unwrap(self, kind: type[T]) -> T:
        """A response's result, or its error as a Refusal."""
        if self.error is None:
            return decode(self.result, kind)
        refusal = Refusal(str(self.error.data.pop("code")), self.error.message)
        refusal.details = self.error.data
        raise refusal


def request(request_id: int, method: str, params: Mapping[str, object]) -> str:
    """Refuses what the host would hang up on, so that it never costs other calls their link."""
    try:
        frame = msgspec.json.encode(
            {"jsonrpc": "2.0", "id": request_id, "method": method, "params": params}
        )
    except UnicodeEncodeError:
        raise Refusal("invalid-params", "That text is not valid UTF-8; convert it first.") from None
    if len(frame) > MAX_FRAME_BYTES:
        raise Refusal(
            "too-large",
            f"That request has {len(frame):,} bytes; shorten it to {MAX_FRAME_BYTES:,} or fewer.",
            limit=MAX_FRAME_BYTES,
        )
    return frame.decode()


def decode(data: str | bytes | Raw, kind: type[T]) -> T:
    try:
        return msgspec.json.decode(data, type=kind)
    except msgspec.DecodeError as error:
        raise Refusal(
            "protocol-mismatch",
            f"The host's answer was not understood ({error}). If you have upgraded BotHarness, "
            "restart the host.",
        ) from None
