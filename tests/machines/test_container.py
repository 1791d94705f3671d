"""No engine runs here: `fake_engine.py` stands in for it, over a real worker in bubblewrap."""

import json
import shlex
import sys
from pathlib import Path

import pytest

from tests.kit.world import until
from tests.machines.rig import assignment_on, finish, install_program, works_in_an_enclosure

pytestmark = pytest.mark.slow


@pytest.fixture
def engine(tmp_path):
    """Its state. The program is `docker` in there."""
    for name in ("volumes", "containers"):
        (tmp_path / "engine" / name).mkdir(parents=True)
    install_program((state := tmp_path / "engine") / "image")
    fake = shlex.join([sys.executable, str(Path(__file__).with_name("fake_engine.py")), str(state)])
    (state / "docker").write_text(f'#!/bin/sh\nexec {fake} "$@"\n')
    (state / "docker").chmod(0o755)
    return state


async def test_a_container_is_the_sandbox_and_ends_with_the_work(ada, world, engine, outside):
    target = {"image": "botharness-worker", "engine": str(engine / "docker"), "memory_mb": 512}
    added = await world.call("machine.add", name="box", container=target)
    await world.call("machine.grant", bot_id="Ada", name="box")
    containers = engine / "containers"

    worker = await assignment_on(ada, "box")

    (record,) = containers.iterdir()
    started = json.loads(record.read_text())
    assert (started["memory"], started["cpus"], started["network"]) == ("512m", 2, "none")
    assert started["read_only"] and started["cap_drop"] and started["pids_limit"]
    await works_in_an_enclosure(ada, worker, outside)
    await finish(ada, worker)
    await until(lambda: not record.exists())
    assert (engine / "volumes" / record.stem / worker.id / "work/a.txt").read_text() == "one"

    await world.crash()
    record.write_text(json.dumps(started))  # As after a host that was killed.
    others = {"label": "botharness.owner=profile_other", "volume": "other"}
    (containers / "other.json").write_text(json.dumps(others))
    await world.start()
    await until(lambda: not record.exists())

    assert await world.call("machine.remove", name=added["name"]) == {"not_cleared": None}
    assert [each.name for each in engine.glob("[cv]*/*")] == ["other.json"]
