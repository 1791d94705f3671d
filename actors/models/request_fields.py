from collections.abc import Sequence

import msgspec

from harness.models.records import Model

_ONLY_WITH_TOOLS = ("tool_choice", "parallel_tool_calls")


class RequestFields:
    """The fields of a request body around its list of messages, encoded once."""

    def __init__(self, model: Model, history_field: str, /, **fields: object) -> None:
        """Fields that are None are left out. The operator's `extra_body` has the last word."""
        merged = {"model": model.model, "stream": True, **fields}
        for name, value in (model.extra_body or {}).items():
            ours = merged.get(name)
            if isinstance(ours, dict) and isinstance(value, dict):
                merged[name] = ours | value
            elif fields.get("tools") or name not in _ONLY_WITH_TOOLS:
                merged[name] = value
        present = {name: value for name, value in merged.items() if value is not None}
        encoded = msgspec.json.encode(present, order="deterministic")
        self._front = b'%b,"%b":[' % (encoded[:-1], history_field.encode())

    def around(self, messages: Sequence[bytes]) -> bytes:
        """The history is copied once, since it can be megabytes."""
        parts = [*messages] or [b""]
        parts[0] = self._front + parts[0]
        parts[-1] += b"]}"
        return b",".join(parts)
