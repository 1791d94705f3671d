"""The RPC methods, one file a subject. Each file's `methods` is picked up by being here."""

import importlib
import pkgutil

from gateway.rpc.registry import Methods


def every() -> Methods:
    found = Methods()
    for module in pkgutil.iter_modules(__path__):
        found.update(importlib.import_module(f"{__name__}.{module.name}").methods)
    return found
