"""python -m tests.simulation [--seeds N] [--seed FIRST] [--trace]"""

import argparse
import os
import signal
import sys
import time
import traceback
from collections import Counter
from functools import partial

from tests.simulation.run import replay, simulate

_STUCK_SECONDS = 15  # Of CPU time, for one seed.


def main():
    parser = argparse.ArgumentParser("python -m tests.simulation")
    parser.add_argument("--seed", type=int, default=0, help="the first seed")
    parser.add_argument("--seeds", type=int, default=1, help="how many to run")
    parser.add_argument("--trace", action="store_true", help="print all that happens")
    parser.add_argument("--keep", metavar="FOLDER", help="leave one seed's profile there")
    options = parser.parse_args()
    events, seeds_with, failures = Counter(), Counter(), 0
    for seed in range(options.seed, options.seed + options.seeds):
        signal.signal(signal.SIGVTALRM, partial(_give_up, seed))
        signal.setitimer(signal.ITIMER_VIRTUAL, _STUCK_SECONDS)
        try:
            result = simulate(seed, keep=options.keep)
        except BaseException as error:
            error.add_note(replay(seed))
            raise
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
        print(f"{failures} of {options.seeds} failed, in {time.process_time():.0f} CPU seconds.")
    return bool(failures)


def _give_up(seed, _signal, frame):
    traceback.print_stack(frame)
    print(f"Seed {seed} does not end.\n{replay(seed)}", flush=True)
    os._exit(1)


sys.exit(main())
