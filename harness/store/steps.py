"""The steps that make each Schema Generation from the one before.

A module of `harness` contributes `schema.N.sql` to generation N, and for what SQL cannot do,
`schema_N.py` with a function `upgrade(tx)`, which runs right after the module's SQL. A Python step
also runs on an empty database. It must not call the module's commands, which are written for the
newest generation, nor change anything outside the database.
"""

import importlib
import os
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

from harness.store.transaction import Tx

Step = str | Callable[[Tx], None]
Generations = Sequence[Sequence[Step]]

# The modules that have tables, each after those that it may import, so a step finds their tables
# upgraded. The layers of pyproject.toml are not installed, so a test holds the two together.
MODULES = (
    "store",
    "models",
    "settings",
    "deadlines",
    "bots",
    "audiences",
    "sessions",
    "attention",
    "usage",
    "attachments",
    "messaging",
    "machines",
    "access",
    "roleplay.library",
    "roleplay.stories",
    "devices",
    "browser",
    "computer",
    "memory",
    "search",
    "web_search",
    "mcp",
    "plugins",
    "assignments",
    "providers",
    "groups",
    "schedules",
    "roster",
    "orchestration",
    "human_inbox",
    "chat_api",
    "purge",
    "portability.export",
)
_STEP = re.compile(r"schema(?:\.(?P<sql>\d+)\.sql|_(?P<python>\d+)\.py)")  # SQL sorts first.


def generations(package: str = "harness") -> list[Sequence[Step]]:
    root = Path(importlib.import_module(package).__path__[0])
    found: defaultdict[int, list[Step]] = defaultdict(list)
    for module in MODULES:
        folder = root.joinpath(*module.split("."))
        names = sorted(os.listdir(folder))  # noqa: PTH208 - It runs at each launch.
        for step in filter(None, map(_STEP.fullmatch, names)):
            if step["sql"]:
                found[int(step["sql"])].append((folder / step[0]).read_text("utf-8"))
            else:
                python = importlib.import_module(f"{package}.{module}.schema_{step['python']}")
                found[int(step["python"])].append(python.upgrade)
    return [found[number] for number in range(1, max(found) + 1)]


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
