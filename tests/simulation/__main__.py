"""python -m tests.simulation [--seeds N] [--seed FIRST] [--jobs N] [--trace]"""

import argparse
import multiprocessing
import os
import signal
import sys
import traceback
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial

from tests.simulation.run import replay, simulate

_STUCK_SECONDS = 15  # Of CPU time, for one seed.


def main():
    parser = argparse.ArgumentParser("python -m tests.simulation")
    parser.add_argument("--seed", type=int, default=0, help="the first seed")
    parser.add_argument("--seeds", type=int, default=1, help="how many to run")
    parser.add_argument("--jobs", type=int, default=1, help="how many processes run them")
    parser.add_argument("--trace", action="store_true", help="print all that happens")
    parser.add_argument("--keep", metavar="FOLDER", help="leave one seed's profile there")
    options = parser.parse_args()
    if options.jobs < 1:
        parser.error("--jobs must be at least 1")
    events, seeds_with, failures = Counter(), Counter(), 0
    seeds = range(options.seed, options.seed + options.seeds)
    with _mapping(options.jobs) as each:
        for result in each(partial(_run, keep=options.keep), seeds):
            events += result.counts
            seeds_with.update((+result.counts).keys())
            if options.trace:
                print(*result.trace, sep="\n")
            if result.broken:
                failures += 1
                print(result, flush=True)
    if not options.trace:
        print(f"{'times':>9} {'seeds':>6}")
        for what in sorted(events):
            print(f"{events[what]:9,} {seeds_with[what]:6,}  {what}")
        seconds = sum(os.times()[:4])  # With those of the other processes.
        print(f"{failures} of {options.seeds} failed, in {seconds:.0f} CPU seconds.")
    return bool(failures)


@contextmanager
def _mapping(jobs):
    """Results come in the order of their seeds, so the report is the same for any `jobs`."""
    if jobs == 1:
        yield map
        return
    # A process that is not forked could not import a package's __main__ to find `_run`.
    pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("fork"))
    try:
        yield pool.map
    finally:
        pool.shutdown(cancel_futures=True)


def _run(seed, keep):
    signal.signal(signal.SIGVTALRM, partial(_give_up, seed))
    signal.setitimer(signal.ITIMER_VIRTUAL, _STUCK_SECONDS)
    try:
        return simulate(seed, keep=keep)
    except BaseException as error:
        error.add_note(replay(seed))
        raise
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def _give_up(seed, _signal, frame):
    traceback.print_stack(frame)
    print(f"Seed {seed} does not end.\n{replay(seed)}", flush=True)
    os._exit(1)


sys.exit(main())
