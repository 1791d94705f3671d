from collections.abc import Iterable

import msgspec

from harness.models.records import Model


class Envelope:
    """The fields of a request body around its list of messages, encoded once."""

    def __init__(self, model: Model, **fields: object) -> None:
        """Fields that are None are left out. The operator's `extra_body` has the last word."""
        merged = {"model": model.model, "stream": True, **fields, **(model.extra_body or {})}
        present = {name: value for name, value in merged.items() if value is not None}
        self._front = msgspec.json.encode(present, order="deterministic")[:-1] + b',"messages":['

    def around(self, messages: Iterable[bytes]) -> bytes:
        return b"".join((self._front, b",".join(messages), b"]}"))
