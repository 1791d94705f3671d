"""Machines for tests, and what must hold on every kind."""

import os
import shlex
from contextlib import asynccontextmanager
from pathlib import Path

import trio

from tests.kit.fake_model import say
from tests.kit.forking import COMMAND_LINE, forked
from tests.kit.world import is_assignment, reply
from tests.machines.enclosure import PYTHON
from tests.shell.bots import Runner

CHECKOUT = Path(__file__).parents[2]
SECRET = "decoy-5c1e/Token+9"


class Bench:
    def __init__(self, ada, root):
        self.ada, self.world, self.root = ada, ada.world, root
        self.started, self.running = 0, []

    @asynccontextmanager
    async def open_worker(self, home, argv, *, env, **_):
        """What `open_child` gives, less the reaper and the time of the imports."""
        (stdin, to_it), (from_it, stdout), (complaints, stderr) = (os.pipe() for _ in range(3))
        ours = [trio.lowlevel.FdStream(each) for each in (to_it, from_it, complaints)]
        async with forked(COMMAND_LINE, argv[1:], (stdin, stdout, stderr), env) as worker:
            for each in (stdin, stdout, stderr):
                os.close(each)
            worker.stdio, worker.stderr = trio.StapledStream(*ours[:2]), ours[2]
            self.started += 1
            self.running.append(worker)
            try:
                yield worker
            finally:
                self.running.remove(worker)
                for each in ours:
                    each.close()

    async def assignment(self, **more):
        return await assignment_on(self.ada, "bench", **more)

    def folder(self, worker):
        return self.root / worker.id / "work"


def install_program(folder):
    """`botharness`, of this checkout."""
    folder.mkdir(exist_ok=True)
    program = folder / "botharness"
    python = shlex.join(["env", f"PYTHONPATH={CHECKOUT}", str(PYTHON), "-m", "gateway"])
    program.write_text(f'#!/bin/sh\nexec {python} "$@"\n')
    program.chmod(0o755)
    return program


async def assignment_on(ada, machine, **more):
    boss = await ada.orchestrator()
    terms = {"purpose": "Work", "instructions": "Go.", "machine": machine, **more}
    created = await boss("create_assignment", **terms)
    boss.request.answer(reply("Started."))
    worker = Runner(ada.model, await ada.model.next(lambda _: True))
    assert is_assignment(worker.request), worker.request.last.text
    worker.id = created["assignment_id"]
    return worker


async def finish(ada, worker, text="Done."):
    """Returns the Orchestrator's request that has the report."""
    worker.request.answer(say(text))
    return await ada.model.next()


async def failure_of(ada, **terms):
    """What the Orchestrator is told of an Assignment that cannot begin."""
    boss = await ada.orchestrator()
    created = await boss("create_assignment", purpose="Work", instructions="Go.", **terms)
    await boss("wait_for_assignment", assignment_id=created["assignment_id"], timeout_seconds=120)
    boss.request.answer(reply("It failed."))
    heard = await ada.world.call("assignment.inspect", assignment_id=created["assignment_id"])
    assert heard["assignment"]["last_run"] == "failed"
    return (await ada.world.notices())[-1]["text"]


async def works_in_an_enclosure(ada, worker, outside):
    """Unasked, with the proxy as its only way out, and with what a command leaves running."""
    port = outside.serve("api.example")
    await ada.world.call("secret.set", bot_id="Ada", name="T", value=SECRET, hosts=["api.example"])
    await worker("write_file", path="a.txt", content="one")
    direct = f"curl -s --noproxy '*' 127.0.0.1:{port}; echo $?"
    ran = await worker.run(f"cat a.txt; {direct}; sleep 100 & echo $! > pid", access="unsandboxed")
    assert ran["output"] == "one7\n"
    assert await ada.audit() == []

    worker.begin('kill $(cat pid) && curl -sS -H "Authorization: $T" https://api.example/echo')
    await ada.decide(True)
    assert (await worker.result())["output"] == "[secret]"
    assert outside.requests[0][1]["Authorization"] == SECRET
