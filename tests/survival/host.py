"""The real command line, after some patches: `python -m tests.survival.host PATCH,PATCH serve`.

All but the first four break a guarantee on purpose, to show that a check can fail.
"""

import gc
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import trio

from gateway.cli.main import main

PATCHES = {}


def program(*patches):
    return (sys.executable, "-m", __name__, ",".join(patches))


def forking(*patches):
    """The options of `host_process` for a host that is started again and again."""
    return {"program": None, "entry": (f"{__name__}:run", ",".join(patches))}


def _patch(function):
    PATCHES[function.__name__] = function


def _before(owner, name, step):
    usual = getattr(owner, name)

    def patched(*arguments, **more):
        step(*arguments)
        return usual(*arguments, **more)

    setattr(owner, name, patched)


@_patch
def hasty():
    """A host that keeps dying would wait ever longer before it connects to a platform."""
    from actors.providers.transport import TIMING

    TIMING.first_backoff = TIMING.longest_backoff = 0.01


@_patch
def without_upkeep():
    """When it first compresses a log depends on the clock, and that takes memory once."""
    from actors.host import upkeep

    upkeep.SOON_SECONDS = 3600


@_patch
def probed():
    """On SIGUSR1, print what only the process itself can count."""

    def probe(*_):
        gc.collect()
        tasks = trio.lowlevel.current_statistics().tasks_living
        counts = {"Trio tasks": tasks, "Python objects": sys.getallocatedblocks()}
        os.write(1, f"probe {json.dumps(counts)}\n".encode())

    signal.signal(signal.SIGUSR1, probe)


@_patch
def dies_at_the_reply():
    """Once: inside the transaction that holds the bot's reply, or just after it has committed."""
    from harness.store.writer import Writer

    fuse = Path(os.environ["FUSE"])

    def die(writer, instant):
        sql = "SELECT count(*) FROM source_events WHERE author_kind = 'bot'"
        if fuse.name == instant and fuse.exists() and writer._connection.execute(sql).get:
            fuse.unlink()
            os.kill(os.getpid(), signal.SIGKILL)

    def run(writer, command, now, *, synced, usual=Writer.run):
        done = usual(writer, lambda tx: (command(tx), die(writer, "before"))[0], now, synced=synced)
        die(writer, "after")
        return done

    Writer.run = run


@_patch
def misses_what_was_said_meanwhile():
    from harness.providers import intake

    usual, started = intake.accept, time.time()
    intake.accept = lambda tx, account, event, ahead: (
        event.sent_at > started and usual(tx, account, event, ahead)
    )


@_patch
def repeats_finished_work():
    from harness.orchestration import lifecycle

    sql = """UPDATE admissions SET state = 'pending', lane = 'ready', settled_at = NULL
             WHERE state = 'handled' AND source_class = 'human-dm'"""
    _before(lifecycle, "recover", lambda tx: tx.run(sql))


@_patch
def abandons_a_child():
    from harness.groups import membership

    _before(membership, "create", lambda *_: subprocess.Popen(["sleep", "100"]))


@_patch
def breaks_a_reference():
    from harness.store.writer import Writer

    def spoil(writer):
        writer._connection.pragma("foreign_keys", False)
        writer._connection.execute(
            "INSERT OR IGNORE INTO channel_rates (channel_id, sent, until) VALUES ('gone', 0, 0)"
        )

    _before(Writer, "close", spoil)


@_patch
def ignores_a_failed_commit():
    from harness.store.faults import DatabaseUnavailable
    from harness.store.writer import Writer

    def run(writer, command, now, *, synced, usual=Writer.run):
        done = []
        try:
            usual(writer, lambda tx: done.append((command(tx), tx.facts)), now, synced=synced)
        except DatabaseUnavailable:
            if not done:
                raise
        return done[0]

    Writer.run = run


@_patch
def leaks():
    """Each Assignment leaves some of everything behind, and the log is never folded."""
    import threading

    from harness.assignments import requests
    from harness.store.writer import Writer

    kept = []

    def leak(tx, *_):
        tx.run("CREATE TABLE IF NOT EXISTS ballast (bytes)")
        tx.run("INSERT INTO ballast VALUES (zeroblob(250000))")
        kept.append((os.dup(0), os.urandom(500_000), [object() for _ in range(2000)]))
        trio.lowlevel.spawn_system_task(trio.sleep_forever)
        threading.Thread(target=threading.Event().wait, daemon=True).start()

    _before(requests, "create", leak)
    Writer.checkpoint = lambda writer: None


def run():
    for name in sys.argv.pop(1).split(","):
        PATCHES[name]()
    main()


if __name__ == "__main__":
    run()
