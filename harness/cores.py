"""Sharing the cores among long steps that spend their time outside Python."""

import os
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")


@contextmanager
def beside(work: Callable[[], object]) -> Iterator[None]:
    """Run `work` on a thread. Leaving the block waits for it, and raises what it raised."""
    with ThreadPoolExecutor(1) as thread:
        done = thread.submit(work)
        yield
        done.result()


def sparing_a_core(work: Callable[[], T]) -> T:
    """On Linux, `work` and its threads keep off one core, so that a wake finds one idle."""
    if sys.platform != "linux":
        return work()
    cores = sorted(os.sched_getaffinity(0))
    os.sched_setaffinity(0, cores[1:] or cores)
    try:
        return work()
    finally:
        os.sched_setaffinity(0, cores)
