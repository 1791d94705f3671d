"""Importing much at once, as a process starts."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def never_collected() -> Iterator[None]:
    """What is imported lives for ever, so the garbage collector need not walk it even once."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
