"""The host's side of what `worker.py` reads."""

import pickle
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TypeVarTuple

Arguments = TypeVarTuple("Arguments")


def greeting() -> bytes:
    return pickle.dumps([str(Path(folder).absolute()) for folder in sys.path])


def request(function: Callable[[*Arguments], object], *arguments: *Arguments) -> bytes:
    pickled = pickle.dumps((function, arguments))
    return len(pickled).to_bytes(8) + pickled
