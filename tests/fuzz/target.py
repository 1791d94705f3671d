"""What a fuzz target is, and where they are found."""

import importlib
import pkgutil
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

_HERE = Path(__file__).parent


class Target(NamedTuple):
    check: Callable[[bytes], object]  # Raises if the product mishandles the input.
    seeds: Callable[[], Iterable[bytes]]


def every():
    """By name. Each module of `targets` lists its own in `TARGETS`."""
    found = {}
    for module in pkgutil.iter_modules([_HERE / "targets"]):
        found |= importlib.import_module(f"tests.fuzz.targets.{module.name}").TARGETS
    return found


def findings(name):
    """The folder of inputs that a target once failed on."""
    return _HERE / "findings" / name


def corpus(name, target):
    return [*target.seeds(), *(path.read_bytes() for path in sorted(findings(name).glob("*")))]
