import sys

import pytest

from actors.machines import starting
from tests.machines.rig import Bench
from tests.shell.conftest import ada, outside, world  # noqa: F401 (fixtures)

if sys.platform != "linux":
    collect_ignore_glob = ["test_[!l]*.py"]


@pytest.fixture
async def bench(ada, tmp_path, monkeypatch):  # noqa: F811
    """Ada has the Machine `bench`, whose workers are forked."""
    made = Bench(ada, tmp_path / "machine")
    monkeypatch.setattr(starting, "open_child", made.open_worker)
    command = ["botharness", "worker", "--root", str(made.root)]
    await ada.world.call("machine.add", name="bench", command=command)
    await ada.world.call("machine.grant", bot_id="Ada", name="bench")
    return made
