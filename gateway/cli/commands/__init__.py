"""The commands, one file a subject. Each file's `commands` is picked up by being here."""

import importlib
import pkgutil

from gateway.cli.registry import Commands


def every() -> list[Commands]:
    names = [module.name for module in pkgutil.iter_modules(__path__)]
    return [importlib.import_module(f"{__name__}.{name}").commands for name in names]
