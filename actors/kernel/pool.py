"""Activation on demand."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Generic, TypeVar

from actors.kernel.actor import Context, Ref, Supervisor
from actors.kernel.policy import Policy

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
    ) -> None:
        self._supervisor = supervisor
        self._kind = kind
        self._behaviour = behaviour
        self._policy = policy
        self._on_parked = on_parked

    def activate(self, key: K) -> Ref[M]:
        """Use the result at once: after a checkpoint the actor may have passivated."""
        name = f"{self._kind} {key}"
        return self._supervisor.children.get(name) or self._supervisor.spawn(
            name,
            partial(self._behaviour, key),
            self._policy,
            partial(self._on_parked, key) if self._on_parked else None,
        )
