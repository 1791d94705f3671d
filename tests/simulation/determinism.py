"""Takes every source of chance out of the process, and puts one seed in its place."""

import gc
import random
import uuid
from contextlib import ExitStack, contextmanager
from unittest.mock import patch

import outcome
import trio

from actors.processes.workers import Workers

EPOCH = 1_800_000_000 - 8 * 3600 - 600  # Ten minutes before a midnight, UTC.


def wall_time():
    return EPOCH + trio.current_time()


@contextmanager
def seeded(seed):
    """Threads and worker processes become tasks that take a random while, before and after.

    So what waits for the disk still overlaps with everything else, but in an order that repeats.
    """
    rng = random.Random(f"process {seed}")

    async def a_while():
        await trio.sleep(rng.choice([0, 0, 0.0002, 0.001, 0.02]) * rng.random())

    def start_thread_soon(function, deliver, name=None):
        async def thread():
            with trio.CancelScope(shield=True):
                await a_while()
                result = outcome.capture(function)
                await a_while()
                deliver(result)

        trio.lowlevel.spawn_system_task(thread)

    async def run_in_worker(_, function, *arguments):
        await a_while()
        return function(*arguments)

    replaced = {
        "trio._core._run._ALLOW_DETERMINISTIC_SCHEDULING": True,
        "trio._core._run._r": random.Random(f"scheduler {seed}"),
        "trio._threads.start_thread_soon": start_thread_soon,
        "trio.lowlevel.start_thread_soon": start_thread_soon,
        "random.uniform": rng.uniform,
        "secrets.token_bytes": rng.randbytes,
        "uuid.uuid4": lambda: uuid.UUID(bytes=rng.randbytes(16)),
    }
    with ExitStack() as stack:
        for name, replacement in replaced.items():
            stack.enter_context(patch(name, replacement))
        stack.enter_context(patch.object(Workers, "run", run_in_worker))
        # The collector would close abandoned generators and sockets at instants of its own.
        gc.disable()
        stack.callback(gc.enable)
        yield
