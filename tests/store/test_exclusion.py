import re
import sys

import pytest
import trio

from actors.host.root import open_host
from harness.errors import Refusal
from harness.home import Home
from harness.store import lease
from tests.kit.fake_model import call, calls
from tests.kit.process import HostDidNotStart, host_process
from tests.kit.real_world import open_real_world
from tests.kit.world import is_assignment, reply, report

AUDITED_HOST = """
import runpy, sys

def audit(event, arguments):
    if event == "open":
        print("opened", arguments[0])

sys.addaudithook(audit)
runpy.run_module("gateway", run_name="__main__")
"""

LOCK_THE_DATABASE = """
import fcntl, sys

fcntl.lockf(open(sys.argv[1], "r+b"), fcntl.LOCK_EX | fcntl.LOCK_NB)
"""


@pytest.mark.slow
async def test_a_second_host_is_refused_until_the_first_is_killed(tmp_path):
    async with open_real_world(tmp_path) as world:
        endpoint = world.home.endpoint.read_bytes()
        with pytest.raises(HostDidNotStart, match=r"(?s)status [1-9].*profile-in-use"):
            async with host_process(tmp_path, program=None):
                pass
        assert world.home.endpoint.read_bytes() == endpoint
        assert await world.ask("hi") == "done"
        await world.restart()
        assert await world.said() == ["re: hi"]


async def test_the_lease_holds_in_one_process_under_another_path_and_without_its_file(
    world, tmp_path_factory
):
    alias = tmp_path_factory.mktemp("alias") / "home"
    alias.symlink_to(world.home.root)
    world.home.lease.unlink()  # As someone does who takes it for stale.
    assert lease.is_held(Home(alias))
    with pytest.raises(Refusal) as refused:
        async with open_host(Home(alias)):
            pass
    assert refused.value.code == "profile-in-use"
    await world.crash()
    assert not lease.is_held(Home(alias))


@pytest.mark.slow
async def test_the_host_never_opens_its_database_as_a_plain_file(tmp_path):
    """Closing any descriptor of a file drops all of the process's POSIX locks on it."""

    def script(request):
        if is_assignment(request):
            return report("completed", "did it")
        if "did it" in request.last.text:
            return reply("done")
        return calls(call("create_assignment", purpose="a job", instructions="do"), reply("on it"))

    program = [sys.executable, "-c", AUDITED_HOST]
    async with open_real_world(tmp_path, script, key="sk-key", program=program) as world:
        assert await world.ask("work") == "done"
        assert await world.said() == ["on it", "done"]
        for method in (await world.call("rpc.discover"))["methods"]:
            if not any(param["required"] for param in method["params"]):
                await world.call(method["name"])
        locking = await trio.run_process(
            [sys.executable, "-c", LOCK_THE_DATABASE, world.home.database],
            capture_stderr=True,
            check=False,
        )
        assert b"BlockingIOError" in locking.stderr
        assert await world.endpoint.terminate() == 0
        opened = world.endpoint.output()
    assert f"opened {world.home.lease}" in opened
    without_locks = {"botharness.db-wal", "botharness.db.upgrading"}  # That one is still empty.
    assert set(re.findall(r"botharness\.db\S*", opened)) <= without_locks
