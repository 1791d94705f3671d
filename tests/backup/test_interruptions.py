"""A real process dies, or finds the disk full, at each change to a folder and in a migration."""

import itertools
import os
import resource
import shutil
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import apsw
import pytest

from harness.errors import Refusal
from harness.home import Home
from harness.portability.backup import markers, restoring, saving
from harness.store import conformance, schema
from tests.backup import profiles
from tests.kit.forking import PROCESSES, preload

CHANGES = ("os.rename", "os.remove", "os.rmdir", "os.mkdir", "os.truncate", "os.utime", "os.link")
REFUSED, UNHURT = 3, 4
MIGRATION = "CREATE TABLE later (x); INSERT INTO later VALUES (1); INSERT INTO later VALUES (2)"
SMALL_DISK = 'mount -t tmpfs -o size=32m tmpfs "$0" && exec "$@"'
LATER = [*schema.generations(), [MIGRATION]]

preload(__name__)
# Each of the forks would otherwise build these two schemas, which is most of a restore's work.
for each in (LATER[:-1], LATER):
    conformance.difference(apsw.Connection(":memory:"), each)


def fill(ballast):
    space = os.fstatvfs(ballast)
    os.posix_fallocate(ballast, 0, space.f_bavail * space.f_frsize)


def suffer(mishap, step, folder, function, *arguments):
    steps = itertools.count()
    ballast = os.open(folder / "ballast", os.O_WRONLY | os.O_CREAT)
    os.unlink(folder / "ballast")  # noqa: PTH108 - The room comes back when the process ends.

    def reach():
        if next(steps) == step:
            fill(ballast) if mishap == "full" else os.kill(os.getpid(), signal.SIGKILL)

    def on_event(event, details):
        if event in CHANGES or (event == "open" and details[2] & os.O_CREAT):
            reach()

    def on_statement(cursor, sql, bindings):
        if "later" in sql or sql == "COMMIT":
            reach()
        return True

    os.sync = lambda: None
    if mishap == "quota":  # This strikes in the middle of a file.
        resource.setrlimit(resource.RLIMIT_FSIZE, (8**step, 8**step))
    else:
        sys.addaudithook(on_event)
        apsw.connection_hooks.append(lambda connection: connection.set_exec_trace(on_statement))
    try:
        function(*arguments)
    except Refusal:
        os._exit(REFUSED)
    os._exit(UNHURT if next(steps) <= step else 0)


def outcome_of(*arguments):
    process = PROCESSES.Process(target=suffer, args=arguments)
    process.start()
    process.join()
    assert process.exitcode in (0, REFUSED, UNHURT, -signal.SIGKILL)
    return process.exitcode


def restore_and_migrate(home, path):
    schema.generations = lambda: LATER
    restoring.restore(home, path, replace=True)


def restores(folder, mishap):
    old, new = profiles.make(folder / "old"), profiles.make(folder / "new", "Bo")
    saving.save(new, folder / "file")
    migrated = (profiles.rows(new) | {"later": [(1,), (2,)]}, profiles.files(new))
    states, found, codes = [profiles.state(old), migrated], [], []
    while UNHURT not in codes:
        home = Home(shutil.copytree(old.root, folder / "home"))
        (home.root / "skills").mkdir()
        os.mkfifo(unfit := home.root / "skills" / "pipe")
        codes.append(
            outcome_of(mishap, len(codes), folder, restore_and_migrate, home, folder / "file")
        )
        markers.before_open(home)
        found.append(states.index(profiles.state(home)))
        assert codes[-1] != REFUSED or found[-1] == 0
        assert unfit.is_fifo() and not list(home.root.glob(".*"))
        shutil.rmtree(home.root)
    assert 0 in found and found[-1] == 1


def save_by_names(home, path):
    """As on a system where every file has one."""
    vars(os).pop("O_TMPFILE", None)
    saving.save(home, path, replace=True)


def exports_by_names(folder, mishap):
    exports(folder, mishap, save_by_names)


def exports(folder, mishap, save=None):
    old, new = profiles.make(folder / "old"), profiles.make(folder / "new", "Bo")
    before, found, codes = profiles.state(new), set(), []
    saving.save(old, folder / "earlier")
    save = save or partial(saving.save, replace=True)
    while UNHURT not in codes:
        path = shutil.copy(folder / "earlier", folder / "file")
        codes.append(outcome_of(mishap, len(codes), folder, save, new, path))
        (name,) = saving.inspect(path).backup.bots.values()
        assert codes[-1] != REFUSED or name == "Ada"
        found.add(name)
        if sys.platform == "linux" and save is not save_by_names:
            for left in folder.glob(".*"):  # In the instant between a link and its rename.
                assert not left.stat().st_size or saving.inspect(left)
        markers.before_open(new)  # A purge does the same.
        assert not list(folder.glob(".*"))
    assert (found, name) == ({"Ada", "Bo"}, "Bo")
    assert profiles.state(new) == before


@pytest.mark.parametrize(
    ("trial", "mishap"),
    [*itertools.product([restores, exports], ["kill", "quota"]), (exports_by_names, "kill")],
)
def test_an_interruption_leaves_the_old_state_or_the_new(tmp_path, trial, mishap):
    trial(tmp_path, mishap)


@pytest.mark.parametrize("trial", ["restores", "exports"])
def test_a_full_disk_leaves_the_old_state_or_the_new(tmp_path, trial):
    if subprocess.call("unshare -Urm true", shell=True) and not os.environ.get("CI"):
        pytest.skip("needs a mount namespace")
    code = (
        f"import os, {__name__} as t; os.sync = int; t.{trial}(t.Path({str(tmp_path)!r}), 'full')"
    )
    command = ["unshare", "-Urm", "sh", "-c", SMALL_DISK, tmp_path, sys.executable, "-c", code]
    subprocess.run(command, check=True, cwd=Path(__file__).parents[2])
