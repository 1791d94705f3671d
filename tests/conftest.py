import gc
import inspect
import logging
import os
import sys
from pathlib import Path

import pytest
import trio.testing
from hypothesis import settings

from actors.kernel.reply import ActorGone
from actors.processes import clean_environment, forker, patrol, reaper, workers
from harness.store.faults import DatabaseUnavailable
from tests.kit.forking import forked_worker
from tests.kit.team import Team
from tests.kit.world import Puppet, open_world

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# Or each program that a test starts would compile its source and its libraries again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False

gc.set_threshold(50_000)  # At 700, a quarter of collecting the tests is collecting garbage.


# What these test runs in other processes, or is a long run by nature. All of it counts as `slow`.
SLOW_FOLDERS = [
    Path(__file__).with_name(name)
    for name in (
        "backup",
        "browser",
        "chat_api",
        "cli",
        "computer",
        "export",
        "marketplace",
        "mcp",
        "memory",
        "plugins",
        "processes",
        "providers",
        "purge",
        "released",
        "shell",
        "simulation",
        "survival",
        "web",
    )
]

_collected = set()
_started = []  # The programs that the present test has started, but for the host's own children.


def _note_start(event, arguments):
    if event == "subprocess.Popen" and not any(
        each.__file__ in str(arguments[1]) for each in (reaper, forker)
    ):
        _started.append(arguments[1])


def _keep_off_github(event, arguments):
    """The Marketplace asks it by default."""
    if event == "socket.getaddrinfo" and "api.github.com" in str(arguments[0]):
        raise AssertionError("Set marketplace_index to a fake first.")


sys.addaudithook(_note_start)
sys.addaudithook(_keep_off_github)


def pytest_ignore_collect(collection_path, config):
    """Leaving them out is quicker than importing them to deselect them."""
    return (config.option.markexpr == "not slow" and collection_path in SLOW_FOLDERS) or None


def pytest_itemcollected(item):
    """An async test has a host for each of its cases, so only the first of them is quick."""
    test = item.path, item.originalname
    is_later_case = test in _collected and inspect.iscoroutinefunction(item.function)
    _collected.add(test)
    if is_later_case or any(folder in SLOW_FOLDERS for folder in item.path.parents):
        item.add_marker("slow")


@pytest.fixture(autouse=True)
def only_slow_tests_start_programs(request):
    _started.clear()
    yield
    if _started and not request.node.get_closest_marker("slow"):
        pytest.fail(f"It started {_started[0]}, so it needs @pytest.mark.slow.", pytrace=False)


@pytest.fixture(autouse=True)
def forked_workers(request, monkeypatch):
    """A worker's imports take four times as long as the rest of a typical test."""
    if not request.node.get_closest_marker("fresh_workers"):
        monkeypatch.setattr(
            workers, "open_child", lambda *_, **__: forked_worker(clean_environment())
        )
        patrolling = "harness.sandbox.patrolling:main"
        monkeypatch.setattr(
            patrol, "open_process", lambda: forked_worker(clean_environment(), patrolling)
        )


def pytest_collection_finish():
    """As the host does: the collector need not walk every module and test again and again."""
    gc.freeze()


@pytest.fixture
def clock():
    """Stands still until the test moves it: see `tests.kit.waiting`."""
    return trio.testing.MockClock()


@pytest.fixture
async def world(tmp_path):
    """A host whose bot, Ada, echoes what she is told."""
    async with open_world(tmp_path) as opened:
        yield opened


@pytest.fixture
def model(world):
    """Makes the test play the model by hand."""
    world.fake.script = Puppet()
    return world.fake.script


@pytest.fixture
async def team(world, nothing_fails_unseen):
    return await Team(world).assemble()


@pytest.fixture
def nothing_fails_unseen(caplog):
    """The host survives a bug in a tool, a deadline or a listener, and only logs it."""
    yield
    errors = [record for record in caplog.get_records("call") if record.levelno >= logging.ERROR]
    assert [(r.getMessage(), r.exc_info) for r in errors if not _is_shutdown(r)] == []


def _is_shutdown(record):
    """`World.crash` cancels all actors at once, so one may find the database gone before it."""
    if not record.exc_info:
        return False
    _, others = BaseExceptionGroup("", [record.exc_info[1]]).split((ActorGone, DatabaseUnavailable))
    return others is None
