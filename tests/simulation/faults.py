"""When things go wrong: at a random time, or at the very instant of something that matters."""

import trio

# The instants to strike at, and how many of each to let pass at most.
_MOMENTS = {
    "write": 120,
    "checkpoint": 30,
    "flush": 6,
    "answer": 4,
    "page": 1,
    "revision": 4,
    "model request": 4,
    "platform ack": 2,
    "platform call": 1,
    "platform post": 1,
    "effect": 1,
}


class Faults:
    def __init__(self, sim):
        self.struck = 0
        self._sim, self._rng, self._machine = sim, sim.rng, sim.machine
        weights = {self.kill: 2, self.power_cut: 4, self.shutdown: 1, self.actor_crash: 5}
        self._weights = sim.some_of(weights | {self.crash_loop: 1, self.disk_error: 1})
        self._moments = list(sim.some_of(_MOMENTS))
        self._armed = {}  # By moment: how many to let pass, and the fault.

    def arm(self):
        fault = self._sim.pick(self._weights)
        if self._rng.random() < 0.15:
            self._strike(fault, "any time")
        else:
            moment = self._rng.choice(self._moments)
            self._armed[moment] = self._rng.randrange(_MOMENTS[moment]), fault

    def reach(self, moment):
        if moment in self._armed:
            wait, fault = self._armed.pop(moment)
            if wait:
                self._armed[moment] = wait - 1, fault
            else:
                self._strike(fault, moment)

    def stop(self):
        self._armed.clear()
        self._machine.disk_errors = 0

    def _strike(self, fault, moment):
        self.struck += 1
        self._sim.note(f"fault: {fault.__name__.replace('_', ' ')}")
        self._sim.note(f"fault at {moment}")
        fault()

    def kill(self):
        self._machine.kill()
        self._sometimes_again()

    def power_cut(self):
        self._machine.cut_power()
        self._sometimes_again()

    def shutdown(self):
        self._machine.shut_down()

    def disk_error(self):
        self._machine.disk_errors = self._rng.choice([1, 1, 3])

    def actor_crash(self):
        if name := self._victim():
            self._sim.note(f"crash of {name.split()[0]}", name)
            self._machine.crash(name)

    def crash_loop(self):
        """Long enough for the actor to be parked."""

        async def harass(name):
            for _ in range(16):
                if not self._sim.calm:
                    self.struck += 1
                    self._machine.crash(name)
                    await trio.sleep(0.4)

        if name := self._victim():
            self._sim.note(f"crash loop of {name.split()[0]}", name)
            self._sim.nursery.start_soon(harass, name)

    def _victim(self):
        """The short-lived are the rarer, and are chosen more often for it."""
        actors = self._machine.actors()
        lasting = ("database", "workforce", "clock", "indexer", "providers", "bot ")
        weights = {name: 1 if name.startswith(lasting) else 4 for name in actors}
        return self._sim.pick(weights) if actors else None

    def _sometimes_again(self):
        """While it recovers, or as it repeats what the first fault interrupted."""
        if self._rng.random() < 0.3:
            moment = self._rng.choice(["write", "flush", "answer"])
            self._armed[moment] = self._rng.randrange(_MOMENTS[moment]), self.power_cut
