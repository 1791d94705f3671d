"""SIGKILL a real host under mixed traffic, over and over, and account for every order."""

import argparse
import random
import sys
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import trio

from harness.home import Home
from tests.kit.process import host_process
from tests.kit.rpc import open_rpc
from tests.kit.waiting import PATIENCE_SECONDS
from tests.survival.audit import Verdict, audit, check_output
from tests.survival.host import forking
from tests.survival.traffic import open_traffic

KILLS_A_PROFILE = 100
MOMENTS = ("in traffic", "at start-up", "in traffic", "in recovery", "in traffic")


class Trial:
    """One profile, from before its database exists to the audit."""

    def __init__(self, folder, seed, verdict, patches=(), patience=3 * PATIENCE_SECONDS):
        self._home = Home(folder)
        self._seed = seed
        self._rng = random.Random(seed)
        self._verdict = verdict
        self._launch = forking("hasty", *patches)
        self._patience = patience
        self._opening = 0.1  # How long it took from the lease to being ready, the last time.

    async def run(self, moments):
        async with open_traffic(self._seed) as traffic:
            for moment in moments:
                if moment == "at start-up":
                    await self._kill_at_start_up()
                else:
                    await self._kill_later(traffic, moment)
                self._verdict.counts[f"kills {moment}"] += 1
                if traffic.group:
                    await traffic.speak(self._rng.choice(list(traffic.platforms.values())))
            async with self._host() as host, open_rpc(host.url, host.token) as rpc:
                await audit(traffic, rpc, host, self._verdict, self._patience)

    def _host(self):
        self._home.lease.unlink(missing_ok=True)
        return host_process(self._home.root, **self._launch)

    async def _await_lease(self):
        """Until then the host only imports, and a kill would prove nothing."""
        while not self._home.lease.exists():  # noqa: ASYNC110
            await trio.sleep(0.002)

    async def _kill_at_start_up(self):
        async def strike():
            await self._await_lease()
            await trio.sleep(self._rng.uniform(0, self._opening))
            nursery.cancel_scope.cancel()

        async with trio.open_nursery() as nursery:
            nursery.start_soon(strike)
            async with self._host():
                await trio.sleep_forever()

    async def _kill_later(self, traffic, moment):
        async with self._host() as host:
            self._opening = self._home.endpoint.stat().st_mtime - self._home.lease.stat().st_mtime
            if traffic.group is None:
                async with open_rpc(host.url, host.token) as rpc:
                    await traffic.set_up(rpc)
            with self._hanging_send(self._rng.choice(list(traffic.platforms.values()))):
                if moment == "in recovery":
                    await self._after_requests(traffic, self._rng.randrange(4))
                    await self._kill(host)
                else:
                    await self._kill_in_traffic(traffic, host)
            check_output(host, self._verdict)

    async def _kill_in_traffic(self, traffic, host):
        async with open_rpc(host.url, host.token) as rpc, trio.open_nursery() as nursery:
            nursery.start_soon(traffic.flow, rpc, host)
            await self._after_requests(traffic, self._rng.randrange(10, 100))
            await self._kill(host)

    @contextmanager
    def _hanging_send(self, platform):
        """On loopback a send is too quick to be hit, so one of the first few gets no answer."""
        hang = self._rng.choice(["hold-before", "hold-after"])
        platform.mishaps.extend([None] * self._rng.randrange(4) + [hang])
        yield
        platform.mishaps.clear()
        platform.release.set()
        platform.release = trio.Event()

    async def _after_requests(self, traffic, count):
        """Counting requests, not seconds, gives a slow machine as much traffic as a fast one."""
        goal = traffic.fake.script.requests + count
        with trio.move_on_after(5):
            while traffic.fake.script.requests < goal:  # noqa: ASYNC110
                await trio.sleep(0.005)
        await trio.sleep(self._rng.uniform(0, 0.02))

    async def _kill(self, host):
        process = psutil.Process(host.pid)
        process.suspend()  # So that it starts no child that is not on the list.
        children = process.children(recursive=True)
        await host.kill()
        self._verdict.counts["processes that a killed host had"] += len(children)
        with trio.move_on_after(self._patience):
            while children := list(filter(_lives, children)):  # noqa: ASYNC110
                await trio.sleep(0.01)
        for child in children:
            with suppress(psutil.NoSuchProcess):
                self._verdict.note("orphans", " ".join(child.cmdline())[:200])
                child.kill()


def _lives(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


async def _main(kills, seed):
    verdict = Verdict()
    for first in range(0, kills, KILLS_A_PROFILE):
        count = min(KILLS_A_PROFILE, kills - first)
        # The first kill falls into the creation of the profile.
        moments = ["at start-up", *(MOMENTS[n % len(MOMENTS)] for n in range(max(1, count - 1)))]
        with tempfile.TemporaryDirectory(prefix="botharness-kills-") as folder:
            await Trial(Path(folder), seed + first, verdict).run(moments)
        print(
            f"{first + count:,} kills, {sum(map(len, verdict.faults.values()))} faults", flush=True
        )
    print(verdict)
    return bool(verdict.faults)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    sys.exit(trio.run(_main, options.kills, options.seed))
