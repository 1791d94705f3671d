"""Feedback that names each field at fault, so that one retry can correct them all."""

from collections.abc import Iterable
from itertools import islice

from msgspec import Struct

from harness.errors import Refusal
from harness.quoting import clip

_MOST = 20


class Invalid(ValueError):
    """A sentence about one field, whose name only the caller knows."""


class StateFault(Struct, frozen=True):
    field: str
    problem: str


def refuse_any(faults: Iterable[StateFault], code: str = "invalid-params") -> None:
    found = [StateFault(clip(f.field, 120), clip(f.problem, 240)) for f in islice(faults, _MOST)]
    if found:
        message = f"{found[0].field}: {found[0].problem} Nothing was changed."
        raise Refusal(code, message, errors=found)
