"""The bus that carries facts from those who learn them to those who care."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from harness.store.transaction import Fact

F = TypeVar("F", bound=Fact)

logger = logging.getLogger(__name__)


class Facts:
    """Listeners are plain functions, called in the publisher's task, so none can hold it up.

    A fact is a hint to look at the database, never the only record of anything: a listener that
    missed one recovers by reading.
    """

    def __init__(self) -> None:
        self._listeners: dict[tuple[type[Fact], object], dict[object, Callable[[Any], None]]] = {}

    @contextmanager
    def listen(
        self, kind: type[F], listener: Callable[[F], None], key: str | None = None
    ) -> Iterator[None]:
        """Hear facts of exactly this type during the block; with `key`, only those about it."""
        topic, token = (kind, key), object()
        listeners = self._listeners.setdefault(topic, {})
        listeners[token] = listener
        try:
            yield
        finally:
            del listeners[token]
            if not listeners:
                del self._listeners[topic]

    def publish(self, fact: Fact) -> None:
        for key in (None, fact.key):
            if listeners := self._listeners.get((type(fact), key)):
                for listener in list(listeners.values()):
                    try:
                        listener(fact)
                    except Exception:
                        logger.exception("a listener failed on %s", type(fact).__name__)
