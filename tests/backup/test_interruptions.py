"""A real process dies, or finds the disk full, at each change that it makes to a folder."""

import errno
import itertools
import multiprocessing
import os
import resource
import shutil
import signal
import sys
from functools import partial

import pytest

from harness.backup import restoring, saving, standing
from harness.errors import Refusal
from harness.home import Home
from tests.backup import profiles

CHANGES = ("os.rename", "os.remove", "os.rmdir", "os.mkdir", "os.truncate", "os.utime")
REFUSED, UNHURT = 3, 4

PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload([__name__])


def suffer(mishap, step, function, *arguments):
    steps = itertools.count()

    def watch(event, details):
        changes = event in CHANGES or (event == "open" and details[2] & os.O_CREAT)
        if changes and next(steps) == step:
            if mishap == "kill":
                os.kill(os.getpid(), signal.SIGKILL)
            raise OSError(errno.ENOSPC, "No space left on device")

    os.sync = lambda: None
    if mishap == "quota":  # This reaches SQLite's own writes too.
        resource.setrlimit(resource.RLIMIT_FSIZE, (8**step, 8**step))
    else:
        sys.addaudithook(watch)
    try:
        function(*arguments)
    except Refusal:
        os._exit(REFUSED)
    os._exit(UNHURT if next(steps) <= step else 0)


def survives(*arguments):
    process = PROCESSES.Process(target=suffer, args=arguments)
    process.start()
    process.join()
    assert process.exitcode in (0, REFUSED, UNHURT, -signal.SIGKILL)
    return process.exitcode == UNHURT


@pytest.mark.parametrize("mishap", ["kill", "full", "quota"])
def test_an_interrupted_restore_leaves_the_old_profile_or_the_new(tmp_path, mishap):
    old, new = profiles.make(tmp_path / "old"), profiles.make(tmp_path / "new", "Bo")
    saving.save(new, tmp_path / "file")
    states, outcomes = [profiles.state(old), profiles.state(new)], []
    for step in itertools.count():
        home = Home(shutil.copytree(old.root, tmp_path / str(step)))
        finished = survives(mishap, step, restoring.restore, home, tmp_path / "file", True)
        standing.admit(home)
        outcomes.append(states.index(profiles.state(home)))
        assert not list(home.root.glob(".*"))
        if finished:
            break
    assert 0 in outcomes and outcomes[-1] == 1


@pytest.mark.parametrize("mishap", ["kill", "full", "quota"])
def test_an_interrupted_export_leaves_the_old_file_or_the_new(tmp_path, mishap):
    old, new = profiles.make(tmp_path / "old"), profiles.make(tmp_path / "new", "Bo")
    saving.save(old, path := tmp_path / "file")
    before, outcomes = profiles.state(new), []
    for step in itertools.count():
        finished = survives(mishap, step, partial(saving.save, replace=True), new, path)
        outcomes += saving.inspect(path).backup.bots.values()
        if finished:
            break
    assert (outcomes[0], outcomes[-1]) == ("Ada", "Bo")
    assert profiles.state(new) == before
    assert not list(tmp_path.glob(".*"))
