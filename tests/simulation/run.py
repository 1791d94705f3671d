"""One seed: move in, a storm of traffic and faults, then calm, in which everything must settle."""

import itertools
import random
import shutil
import tempfile
from collections import Counter
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from unittest.mock import patch

import trio
import trio.testing

from actors.kernel.pulse import Pulse
from tests.simulation import checks
from tests.simulation.apps import Apps
from tests.simulation.bridging import Bridging
from tests.simulation.canaries import Canaries
from tests.simulation.chat import Chat
from tests.simulation.client import Client
from tests.simulation.determinism import seeded, wall_time
from tests.simulation.far import Far
from tests.simulation.faults import Faults
from tests.simulation.human import Human
from tests.simulation.machine import Machine
from tests.simulation.model import Model
from tests.simulation.outside import Outside
from tests.simulation.phone import Phone

STEPS = 50
FOCUSED_STEPS = 25
LOOK_SECONDS = 20
PATIENCE_SECONDS = 2 * 3600  # For anything to come to an end once the faults have stopped.
MOST_CALLS_IN_CALM = 250
_PATH_CHARACTERS = 150  # Prompts name the profile's folder, so its length moves token counts.


@dataclass
class Result:
    seed: int
    trace: list[str]
    counts: Counter
    broken: str | None  # The guarantee, by its name in docs/contributing/guarantees.md.
    detail: str

    def __str__(self):
        return f"Seed {self.seed} broke `{self.broken}`: {self.detail}\n{replay(self.seed)}"


def replay(seed):
    return f"Replay it: python -m tests.simulation --seed {seed} --trace"


def simulate(seed, *, focus=(), keep=None):
    """`focus` names doings, whims, faults and instants to have in place of the others of each kind.

    With no whim among them, bots just answer. With `keep`, the profile is copied there at the end.
    """
    with tempfile.TemporaryDirectory() as scratch, seeded(seed):
        folder = Path(scratch).resolve()
        folder /= "x" * (_PATH_CHARACTERS - len(str(folder)))
        (folder / "profile").mkdir(parents=True)
        sim = Simulation(seed, folder, focus)
        with (
            sim.machine.installed(),
            sim.model.installed(),
            sim.chat.installed(),
            sim.far.installed(),
        ):
            trio.run(sim.run, clock=trio.testing.MockClock(autojump_threshold=0))
        if keep:
            shutil.copytree(folder / "profile", keep)
    return sim.result


class Simulation:
    def __init__(self, seed, folder, focus):
        self.result = Result(seed, [], Counter(), None, "")
        self.counts = self.result.counts
        self.folder = folder
        self.rng = random.Random(seed)
        self.calm = True
        self.happened = Pulse()
        self.nursery = None
        self._marks = itertools.count(1)
        self.focus = focus
        self._danger = 0.4 if focus else self.rng.choice([0.05, 0.2, 0.4])
        self._odds = {
            each: 0.2 * (each in focus) if focus else self.rng.choice([0, 0.05, 0.2])
            for each in ("model", "provider")
        }
        self.machine = Machine(self, folder / "profile")
        self.faults = Faults(self)
        self.client = Client(self)
        self.canaries = Canaries(self)
        self.phone = Phone(self)
        self.apps = Apps(self)
        self.chat = Chat(self)
        self.model = Model(self)
        self.outside = Outside(self)
        self.far = Far(self)
        self.bridging = Bridging(self)
        self.human = Human(self)

    def some_of(self, weights):
        """Each seed leaves some things out, which lets the others go deeper."""
        kept = (
            self.in_focus(weights) or [key for key in weights if self.rng.random() < 0.7] or weights
        )
        return {key: weights[key] for key in kept}

    def in_focus(self, keys):
        return [key for key in keys if getattr(key, "__name__", key).strip("_") in self.focus]

    def pick(self, weights):
        return self.rng.choices(list(weights), list(weights.values()))[0]

    async def a_while(self):
        await trio.sleep(self.rng.choice([0, 0.1, 3, 20]))

    def mark(self, kind):
        return f"#{kind}{next(self._marks)}#"

    def mishap(self, of, kinds, times=1):
        if self.calm or self.rng.random() >= self._odds[of] * times:
            return None
        kind = self.rng.choice([each for each in kinds if each in self.focus] or kinds)
        self.note(f"{of} fault: {kind}")
        return kind

    def note(self, what, *details, counted=True):
        self.counts[what] += counted
        self.result.trace.append(" ".join(map(str, [f"{trio.current_time():.6f}", what, *details])))

    def moment(self, what, *details, quiet=False):
        """Something has just become visible outside the host, or is about to reach the disk."""
        if quiet:
            self.counts[what] += 1
        else:
            self.note(what, *details)
            self.happened.fire()
        self.faults.reach(what)

    def require(self, holds, guarantee, detail):
        """Never raises, since the host's own code may be the caller."""
        if not holds and not self.nursery.cancel_scope.cancel_called:
            self.result.broken, self.result.detail = guarantee, detail
            self.note("broken", guarantee, counted=False)
            self._end()

    def audit(self):
        self._check(checks.nothing_is_lost)
        self.machine.peek(self.phone.is_honest)
        self.machine.peek(self.apps.nothing_is_lost)

    def check_capacity(self):
        self._check(checks.capacity_is_kept)

    def check_pauses(self):
        self._check(checks.visitors_paused_nobody)

    async def run(self):
        with patch("time.time", wall_time):
            async with trio.open_nursery() as self.nursery:
                self.nursery.start_soon(self.machine.run)
                await self.human.move_in()
                await self.far.move_in()
                await self.apps.move_in()
                self.nursery.start_soon(self._watch_for_lost_wakes)
                await self._storm()
                await self._settle()
                await self._idle()
                self._end()

    def _end(self):
        self.nursery.cancel_scope.cancel()
        self.machine.kill()

    async def _storm(self):
        self.calm = False
        pace = self.rng.choice([0.3, 2, 6])
        async with trio.open_nursery() as people:
            for _ in range(FOCUSED_STEPS if self.focus else STEPS):
                if self.rng.random() < self._danger:
                    self.faults.arm()
                people.start_soon(self.human.do_something)
                await trio.sleep(self.rng.choice([0, 0.002, 0.5, 1, 3]) * pace * self.rng.random())
                while not self.machine.is_up and self.rng.random() < 0.8:
                    await self.happened.next()
            self.calm = True
            self.faults.stop()
            self.note("calm", counted=False)
            people.cancel_scope.relative_deadline = PATIENCE_SECONDS
        self.require(not people.cancel_scope.cancelled_caught, "settles", "a call never returned")

    async def _settle(self):
        most = self.counts["model request"] + MOST_CALLS_IN_CALM
        await self.human.end_schedules()
        for _ in range(10):
            await self._come_to_rest(most)
            await self._require_return(most)
            needs = await self.human.needs()
            await self.human.repair()
            if not needs:
                break
        self.require(not needs, "settles", f"the Human is still asked for {needs}")
        await self._come_to_rest(most)
        self.model.check_requests()
        checks.purged_text_is_gone(self)
        checks.secrets_stay_out(self)
        self.audit()
        self.machine.peek(self.phone.leaves_no_half_answer)
        self.machine.peek(self.far.results_are_true)
        for check in (
            checks.nothing_is_doubled,
            checks.logs_are_sound,
            checks.authority_was_kept,
            checks.nothing_stays_blocked,
            checks.fallbacks_were_told,
            checks.everything_was_served,
            checks.conversations_were_served,
            checks.is_intact,
        ):
            self._check(check)

    async def _require_return(self, most_calls):
        """Before the Human repairs anything, which would bring a bot back too."""
        for bot in self.human.with_fallback:
            if self.model.used.get(bot) == "spare":
                del self.model.used[bot]
                await self.human.dm(bot)
                await self._come_to_rest(most_calls)
                stays = self.model.used.get(bot) == "spare"
                self.require(not stays, "fallback", f"{bot} stays on its fallback")
                self.note("back from a fallback")

    async def _come_to_rest(self, most_calls):
        with trio.move_on_after(PATIENCE_SECONDS):
            while True:
                calls = self.counts["model request"]
                self.require(calls <= most_calls, "loops-end", f"{calls} model calls and no end")
                await trio.sleep(LOOK_SECONDS * 7)
                left = self.machine.peek(checks.unfinished)
                if left == {} and calls == self.counts["model request"]:
                    return
        self.require(False, "settles", f"unfinished: {left}")

    async def _idle(self):
        await trio.sleep(700)
        before = [self.counts[what] for what in ("model request", "write")]
        self._watching.cancel()
        await trio.sleep(3600)
        after = [self.counts[what] for what in ("model request", "write")]
        self.require(before == after, "idle", f"model calls and writes went {before} to {after}")
        passing = ("bot", "audience", "assignment")
        awake = [name for name in self.machine.actors() if name.startswith(passing)]
        # Nobody can resume a deleted bot, so one that was parked stays so.
        awake = [name for name in awake if self.human.bots["Cy"] not in name]
        self.require(not awake, "idle", f"{awake} are still active")
        self.far.require_no_worker()
        rows = self.machine.rows("SELECT * FROM source_events, admissions USING (source_event_id)")
        for row in rows or ():
            self.note("admission", *row[:5], *row[7:], counted=False)

    async def _watch_for_lost_wakes(self):
        """A later message or a restart would cover one up, so the end is too late to look."""
        waiting = set()
        with trio.CancelScope() as self._watching:
            while True:
                era = self.faults.struck, self.machine.lives
                await trio.sleep(LOOK_SECONDS)
                self.happened.fire()
                self.check_pauses()
                before, waiting = waiting, set(self.machine.peek(checks.unattended) or ())
                if era == (self.faults.struck, self.machine.lives):
                    self.require(not before & waiting, "wakes", f"{sorted(waiting)} woke nobody")

    def _check(self, check):
        self.machine.peek(partial(check, self))
