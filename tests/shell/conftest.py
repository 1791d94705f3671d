import sys
from contextlib import ExitStack

import pytest

from tests.kit.world import open_world
from tests.shell.bots import Ada
from tests.shell.servers import Outside

if sys.platform != "linux":
    collect_ignore = ["test_confinement.py", "test_git.py", "test_lifetime.py", "test_output.py"]
    collect_ignore += ["test_lasting.py", "test_network.py", "test_secrets.py"]


@pytest.fixture
async def world(tmp_path):
    """Its profile has a folder of its own, so that the test's other folders can be granted."""
    async with open_world(tmp_path / "profile") as opened:
        yield opened


@pytest.fixture
async def ada(world):
    ada = Ada(world)
    await ada.need_sandbox()
    return ada


@pytest.fixture
def project(tmp_path):
    (tmp_path / "project").mkdir()
    return tmp_path / "project"


@pytest.fixture
def outside(tmp_path, monkeypatch):
    with ExitStack() as stack:
        yield Outside(monkeypatch, stack, tmp_path / "internet")
