"""JSON-RPC 2.0 frames."""

from typing import Any, TypeAlias

import msgspec
from msgspec import UNSET, Raw, Struct, UnsetType

from gateway.protocol import NOTIFICATIONS
from harness.errors import Refusal
from harness.store.transaction import as_json

RequestId: TypeAlias = str | int | float | UnsetType | None

_NUMBERS = {
    "parse-error": -32700,
    "invalid-request": -32600,
    "method-not-found": -32601,
    "invalid-params": -32602,
    "internal-error": -32603,
}
_NAMES = {kind: name for name, kind in NOTIFICATIONS.items()}
_SHAPE = 'Send one object a text frame: {"jsonrpc":"2.0","id":1,"method":"…","params":{…}}.'


class Request(Struct):
    """Loosely typed, so that a faulty request can still be answered under its own id."""

    jsonrpc: Any = None
    id: RequestId = UNSET  # Unset for a notification, which gets no response.
    method: Any = None
    params: Raw = Raw(b"null")

    @property
    def is_valid(self) -> bool:
        return self.jsonrpc == "2.0" and isinstance(self.method, str)


_decode = msgspec.json.Decoder(Request).decode


def parse(frame: object) -> Request:
    try:
        if isinstance(frame, str):
            return _decode(frame)
    except msgspec.ValidationError:
        pass
    except (msgspec.DecodeError, RecursionError):
        raise Refusal(
            "parse-error", f"That frame is not JSON, or too deeply nested. {_SHAPE}"
        ) from None
    raise not_a_request()


def not_a_request() -> Refusal:
    return Refusal("invalid-request", f"That is not a JSON-RPC 2.0 request. {_SHAPE}")


def result(request_id: RequestId, value: object) -> str:
    return as_json({"jsonrpc": "2.0", "id": request_id, "result": value})


def error(request_id: RequestId, refusal: Refusal) -> str:
    body = {
        "code": _NUMBERS.get(refusal.code, -32000),
        "message": refusal.message,
        "data": {"code": refusal.code, **refusal.details},
    }
    return as_json({"jsonrpc": "2.0", "id": request_id, "error": body})


def notification(params: Struct) -> str:
    return as_json({"jsonrpc": "2.0", "method": _NAMES[type(params)], "params": params})
