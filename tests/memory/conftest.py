import os
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

from actors.memory.memories import Memories
from actors.memory.watch import LULL_SECONDS
from harness.memory import remotes, scanning
from tests.assignments.conftest import start, use  # noqa: F401
from tests.kit.waiting import pass_time, until


@pytest.fixture(autouse=True)
def machine(tmp_path_factory, monkeypatch):
    """A HOME of the test's own, with no agent, credential helper or proxy."""
    for name in {*remotes.ENVIRONMENT, *(n for n in os.environ if n.startswith("GIT_"))} - {"PATH"}:
        monkeypatch.delenv(name, raising=False)
    home = tmp_path_factory.mktemp("machine")
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    return home


class Folder:
    """A repository as the Human sees it, with an editor and the real Git."""

    def __init__(self, path):
        self.path = Path(path)

    def __truediv__(self, name):
        return self.path / name

    def git(self, *words):
        identity = ["-c", "user.name=Grace", "-c", "user.email=grace@example.org"]
        done = subprocess.run(["git", *identity, *words], cwd=self.path, capture_output=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.decode(errors="replace").rstrip()

    def write(self, files):
        """None deletes a file."""
        for name, content in files.items():
            if content is None:
                (self / name).unlink()
            else:
                (self / name).parent.mkdir(parents=True, exist_ok=True)
                (self / name).write_bytes(content.encode() if isinstance(content, str) else content)

    def commit(self, files, message="Edit"):
        self.write(files)
        self.git("add", "-A")
        self.git("commit", "-qm", message)
        return self.git("rev-parse", "HEAD")

    def branch(self, name, files):
        """A branch with one commit, without staying on it."""
        self.git("switch", "-qc", name)
        self.commit(files)
        self.git("switch", "-q", "-")

    def files(self):
        paths = (p for p in self.path.rglob("*") if ".git" not in p.parts and p.is_file())
        return {str(p.relative_to(self.path)): p.read_bytes() for p in paths}

    def picture(self):
        """All that a checkpoint promises to bring back."""
        status = self.git("status", "--porcelain=v2", "--branch", "-uall")
        return status, self.git("ls-files", "--stage"), self.files()


@pytest.fixture
def ada(world):
    """Calls a `memory.` method for Ada."""

    async def ada(method, /, **params):
        return await world.call(f"memory.{method}", bot_id="Ada", **params)

    async def refusal(method, /, **params):
        return await world.refusal(f"memory.{method}", bot_id="Ada", **params)

    ada.refusal = refusal
    return ada


@pytest.fixture
async def memory(ada):
    return Folder((await ada("status"))["folder"])


@pytest.fixture
def elsewhere(tmp_path_factory):
    return Folder(tmp_path_factory.mktemp("elsewhere"))


@pytest.fixture
def scans(monkeypatch):
    """Holds the id of the bot of each background scan that has ended."""
    done, scan = [], Memories.scan

    async def counted(self, bot_id, *, gently=False):
        await scan(self, bot_id, gently=gently)
        done.extend([bot_id] * gently)

    monkeypatch.setattr(Memories, "scan", counted)
    return done


@pytest.fixture
def lull(clock, world):
    """Lets the bots rest until the host has looked at their Memories."""

    async def lull():
        await world.settle()
        await pass_time(clock, 2 * LULL_SECONDS)
        await world.settle()

    return lull


async def next_tick():
    """Wait until the times of files tell what is changed from now on from all that came before."""

    def file_time():
        with tempfile.TemporaryFile() as file:
            return os.fstat(file.fileno()).st_ctime

    due = time.time() + scanning._TICK_SECONDS
    await until(lambda: file_time() > due)
