"""The steps that make each Schema Generation from the one before.

A module of `harness` contributes `schema.N.sql` to generation N, and for what SQL cannot do,
`schema_N.py` with a function `upgrade(tx)`, which runs right after the module's SQL. A Python step
also runs on an empty database. It must not call the module's commands, which are written for the
newest generation, nor change anything outside the database.
"""

import importlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from harness.store.transaction import Tx

Step = str | Callable[[Tx], None]
Generations = Sequence[Sequence[Step]]

# Each after those that it may import, so a step finds their tables upgraded. The layers of
# pyproject.toml are not installed with the package, so a test holds the two together.
MODULES = (
    "store",
    *("models", "settings", "deadlines"),
    "bots",
    "sessions",
    *("attention", "usage"),
    "attachments",
    "messaging",
    "access",
    "workspace",
    "library",
    "lore",
    "roleplay",
    "sandbox",
    *("browser", "mcp", "memory", "skills", "search"),
    *("assignments", "bridges", "groups", "schedules", "roster"),
    "orchestration",
    *("oversight", "export"),
    "purge",
    "backup",
)


def generations(package: str = "harness") -> list[Sequence[Step]]:
    found: list[Sequence[Step]] = []
    while steps := tuple(_steps(package, len(found) + 1)):
        found.append(steps)
    return found


def _steps(package: str, generation: int) -> Iterator[Step]:
    root = Path(importlib.import_module(package).__path__[0])
    for module in MODULES:
        if (sql := root / module / f"schema.{generation}.sql").exists():
            yield sql.read_text("utf-8")
        if (root / module / f"schema_{generation}.py").exists():
            yield importlib.import_module(f"{package}.{module}.schema_{generation}").upgrade


def run(tx: Tx, generations: Generations) -> None:
    for steps in generations:
        for step in steps:
            if isinstance(step, str):
                tx.rows(step)
            else:
                step(tx)


def sources(generations: Generations) -> list[list[str]]:
    """What tells these steps from others."""
    return [
        [step if isinstance(step, str) else step.__module__ for step in steps]
        for steps in generations
    ]
