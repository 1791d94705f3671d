import pytest
import trio

from actors.machines.bare_box import BareBox
from actors.sandboxes.command import Command, Terms
from harness.home import Home
from harness.redaction import Redactor
from harness.sandbox.limits import Limits
from harness.workspace import worker_folders
from tests.kit.waiting import patiently


@pytest.mark.slow
async def test_a_commands_end_wakes_what_waits_at_its_way_out(tmp_path):
    """Left waiting, it would block the next socket that gets the descriptor."""

    async def accept(way_out):
        with pytest.raises(trio.ClosedResourceError):
            await way_out.accept()

    reach, _ = worker_folders.prepare(home := Home(tmp_path), "owner", None)
    plain = {"text": "true", "owner": None, "variables": {}, "seconds": 60, "room": 100}
    command = Command(Terms(reach=reach, limits=Limits(500, 50, 50), **plain), Redactor(()))
    with patiently():
        async with trio.open_nursery() as nursery:
            await BareBox(home).run(command, lambda way: nursery.start_soon(accept, way), str)
    assert command.outcome.status == 0
