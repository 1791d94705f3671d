"""What every benchmark returns: tables of figures, and the targets that they meet or miss."""

import operator
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Self

import msgspec
from msgspec import Struct

from benchmarks.kit.latency import Latency
from benchmarks.kit.machine import Machine, describe_machine
from benchmarks.kit.options import Options

Cell = Latency | float | str
Table = dict[str, dict[str, Cell]]  # By row, then by column. A cell may be missing.
Bound = Literal["at least", "at most", "under"]

_HOLDS = {"at least": operator.ge, "at most": operator.le, "under": operator.lt}


class Target(Struct, frozen=True):
    value: float
    bound: Bound
    limit: float
    met: bool


class Result(Struct):
    options: Any = None
    machine: Machine | None = None  # Given if anything was timed.
    tables: dict[str, Table] = {}
    targets: dict[str, Target] = {}
    notes: list[str] = []
    failures: list[str] = []  # What could not be measured. Unlike a miss, it fails the run.

    @classmethod
    def timed_in(cls, folder: Path, options: Options) -> Self:
        """An empty result that describes this machine, and the disk of `folder`."""
        return cls(options, describe_machine(folder))

    def row(self, table: str, label: str) -> dict[str, Cell]:
        """The cells of a row, which is added if it is new."""
        return self.tables.setdefault(table, {}).setdefault(label, {})

    def column(self, table: str, cells: Mapping[str, Cell], title: str = "p50 / p99 (ms)") -> None:
        for label, cell in cells.items():
            self.row(table, label)[title] = cell

    def target(self, measure: str, value: float, bound: Bound, limit: float) -> None:
        self.targets[measure] = Target(value, bound, limit, met=_HOLDS[bound](value, limit))


def as_json(results: Result | dict[str, Result]) -> bytes:
    """A path among the options is given by its name alone, since results are published."""
    return msgspec.json.format(msgspec.json.encode(results, enc_hook=lambda p: p.name)) + b"\n"
