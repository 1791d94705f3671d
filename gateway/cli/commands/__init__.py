"""The commands, one file a subject. Each file's `commands` is picked up by being here."""

import importlib
import pkgutil

from gateway.cli.registry import Commands

# Those with the everyday commands of the top level, whose names do not tell their file.
_LOOKED_AT_FIRST = ("host", "messages", "reading", "first_run")


def every() -> list[Commands]:
    return [_load(name) for name in _modules()]


def holding(word: str) -> Commands | None:
    """The group of that name, or the one with that command of the top level. Loads no more."""
    likeliest = word.replace("-", "_")
    for name in sorted([*_LOOKED_AT_FIRST, *_modules()], key=lambda name: name != likeliest):
        if word in (found := _load(name)).words:
            return found
    return None


def _modules() -> list[str]:
    return [module.name for module in pkgutil.iter_modules(__path__)]


def _load(name: str) -> Commands:
    found: Commands = importlib.import_module(f"{__name__}.{name}").commands
    return found
