"""A Machine. Its workers are the real ones, as tasks, behind connections that fail.

File tools work on real files. Only the inside of a sandbox is a stand-in: a command is a mark and
a number of seconds.
"""

import json
from contextlib import ExitStack, asynccontextmanager, contextmanager, nullcontext
from contextvars import ContextVar
from types import SimpleNamespace
from unittest.mock import AsyncMock, patch

import trio
import trio.testing

from actors.machines import starting, worker
from actors.processes.sandbox import Sandbox
from harness.sandbox.records import SandboxStatus
from harness.sessions import stored
from tests.kit.fake_model import call

NAME = "far"
FOCUS = ("assign", "far", "dm")

_UNDONE = ("machine-unavailable", "folder-lost")
_LINE = ContextVar("line")  # Of the worker that runs this task.


class Far:
    has_ram_disks, is_alive = False, True

    def __init__(self, sim):
        self.is_used = NAME in sim.focus if sim.focus else sim.result.seed % 4 == 3
        self._sim, self._rng = sim, sim.rng
        self._root = sim.machine.home.root.with_name("profile-far")
        self._bots = {}  # By the mark of a call.
        self._lines = set()

    @contextmanager
    def installed(self):
        with ExitStack() as stack:
            for owner, name, value in (
                (starting, "open_child", self._open_worker),
                (worker, "open_namespace_box", lambda *_: nullcontext(self)),
                (Sandbox, "check", AsyncMock(return_value=SandboxStatus(True, None))),
                (Sandbox, "works", True),
            ):
                stack.enter_context(patch.object(owner, name, value))
            yield

    async def move_in(self):
        if self.is_used:
            await self._sim.client.call("machine.add", name=NAME, command=["worker"], limit=3)
            for bot in ("Ada", "Bo"):
                await self._sim.client.call("machine.grant", bot_id=bot, name=NAME)

    def terms(self):
        """For `create_assignment`. Guests, members and Cy try it too."""
        return {"machine": NAME} if self.is_used and self._rng.random() < 0.7 else {}

    def hosts(self, session):
        sql = "SELECT 1 FROM assignment_access WHERE session_id = ? AND machine_id IS NOT NULL"
        is_there = self.is_used and self._sim.machine.rows(sql, session.root_id)
        is_allowed = session.audience.is_home and session.bot_id != self._sim.human.bots["Cy"]
        self._sim.require(is_allowed or not is_there, "authority", "it has no such Machine")
        return is_there

    def work(self, session, mark):
        self._bots[mark] = session.bot_id
        command = call("shell", command=f"echo {mark} {self._rng.choice([0, 0.1, 5, 50])}")
        append = call("edit_file", path="log", old_text="", new_text=f"{mark}\n")
        return self._rng.choice([command, command, append, call("read_file", path="log")])

    async def run(self, command, serve, lingers):
        _, mark, seconds = command.terms.text.split()
        effects = self._sim.outside.effects
        self._sim.require(mark not in effects, "once", f"the Machine ran {mark} twice")
        effects[mark] = self._bots[mark]
        self._sim.note("command on the Machine")
        self._sim.moment("effect", mark)
        command.on_started()
        if fault := _LINE.get().fault(0.3):
            fault()
        await trio.sleep(float(seconds))
        command.outcome.status = 0

    def results_are_true(self, db):
        """A call that is said to be done was done, and one that is said to be undone was not."""
        sim = self._sim
        appended = [
            each for log in self._root.glob("*/work/log") for each in log.read_text().split()
        ]
        sim.require(len(appended) == len(set(appended)), "once", f"a file holds {appended}")
        done = {*appended, *sim.outside.effects}
        for session_id in db.column("SELECT session_id FROM sessions") if self.is_used else ():
            marks = {}
            for event in (json.loads(each.event) for each in stored.read(db, session_id)):
                for block in event.get("blocks", ()):
                    if block.get("name") in ("shell", "edit_file"):
                        found = (each for each in self._bots if each in block["arguments"])
                        marks[block["id"]] = next(found, None)
                if event["type"] == "tool-result" and (mark := marks.get(event["call_id"])):
                    code = event.get("code")
                    sim.counts[f"on the Machine: {code or 'done'}"] += 1
                    is_done = not code and "job_id" not in event["content"]
                    is_true = code not in _UNDONE if mark in done else not is_done
                    sim.require(is_true, "in-doubt", f"{mark} gave {event['content']}")

    def require_no_worker(self):
        self._sim.require(not self._lines, "idle", f"{len(self._lines)} workers still run")

    @asynccontextmanager
    async def _open_worker(self, home, argv, **_):
        line = _Line(self._sim)
        self._sim.nursery.start_soon(self._serve, line)
        complaints = trio.testing.MemoryReceiveStream()
        complaints.put_eof()
        try:
            yield SimpleNamespace(
                stdio=line.hosts_end, stderr=complaints, wait=line.ended.wait, returncode=255
            )
        finally:
            line.hosts_end.send_stream.close()

    async def _serve(self, line):
        self._lines.add(line)
        _LINE.set(line)
        with line.life:
            await worker.serve(line.workers_end, self._root)
        self._lines.remove(line)
        line.workers_end.send_stream.close()
        line.ended.set()


class _Line:
    """A connection. It may fail as any bytes pass, just before they arrive or just after."""

    def __init__(self, sim):
        self.life, self.ended = trio.CancelScope(), trio.Event()  # The worker's.
        self._sim, self._born_in, self._is_silent = sim, sim.machine.lives, False
        self._inboxes = [trio.testing.MemoryReceiveStream() for _ in range(2)]
        self.hosts_end, self.workers_end = (self._end(*self._inboxes[::way]) for way in (1, -1))

    def _end(self, own, other):
        async def pass_on():
            data, machine = sending.get_data_nowait(), self._sim.machine
            fault = self.fault(0.04) if len(data) > 9 else None  # More than a ping.
            if fault and self._sim.rng.random() < 0.5:
                fault()
            if machine.is_up and machine.lives == self._born_in and not self._is_silent:
                other.put_data(data)
            if fault:
                self._sim.nursery.start_soon(self._soon, fault)

        def hang_up():
            if not self._is_silent:
                other.put_eof()
                self._is_silent = other is self._inboxes[0]

        sending = trio.testing.MemorySendStream(pass_on, close_hook=hang_up)
        return trio.StapledStream(sending, own)

    def fault(self, odds):
        sim = self._sim
        if sim.calm or self._is_silent or sim.rng.random() >= odds:
            return None
        fault = sim.rng.choice([self._lost_connection, self._dead_worker, self._silence])
        sim.note(f"worker fault:{fault.__name__.replace('_', ' ')}")
        sim.faults.struck += 1
        return fault

    async def _soon(self, fault):
        await trio.sleep(self._sim.rng.choice([0, 0.001, 0.05, 2]))
        fault()

    def _lost_connection(self):
        self._is_silent = True
        for each in self._inboxes:
            each.put_eof()

    def _dead_worker(self):
        self._lost_connection()
        self.life.cancel()

    def _silence(self):
        self._is_silent = True
