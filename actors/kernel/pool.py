"""Activation on demand."""

from collections import OrderedDict
from collections.abc import Awaitable, Callable
from functools import partial
from math import inf
from typing import Generic, TypeVar

from actors.kernel.actor import Context, Policy, Ref, Supervisor

K = TypeVar("K")
M = TypeVar("M")


class Pool(Generic[K, M]):
    """One actor per key, which exists only from its first message until it passivates."""

    def __init__(
        self,
        supervisor: Supervisor,
        kind: str,
        behaviour: Callable[[K, Context[M]], Awaitable[None]],
        policy: Policy,
        on_parked: Callable[[K], Awaitable[None]] | None = None,
        most_resting: float = inf,
    ) -> None:
        self._supervisor = supervisor
        self._kind = kind
        self._behaviour = behaviour
        self._policy = policy
        self._on_parked = on_parked
        self._most_resting = most_resting
        self._resting: OrderedDict[K, None] = OrderedDict()

    def find(self, key: K) -> Ref[M] | None:
        return self._supervisor.children.get(f"{self._kind} {key}")

    def rested(self, key: K) -> None:
        """Its actor has finished some work. Past `most_resting`, the one that did first goes."""
        self._resting[key] = None
        self._resting.move_to_end(key)
        if len(self._resting) > self._most_resting:
            oldest, _ = self._resting.popitem(last=False)
            if actor := self.find(oldest):
                actor.passivate()

    def activate(self, key: K) -> Ref[M]:
        """Use the result at once: after a checkpoint the actor may have passivated."""
        return self.find(key) or self._supervisor.spawn(
            f"{self._kind} {key}",
            partial(self._behaviour, key),
            self._policy,
            partial(self._on_parked, key) if self._on_parked else None,
        )
