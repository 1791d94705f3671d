"""Few of a bot's guests and members think at once, so `home` never queues behind many.

The others wait in line, and only the first few of them have an actor yet.
"""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from math import inf

import trio

from harness.audiences.records import Audience
from harness.ids import BotId

VISITORS_AT_ONCE = 4
# Where turns end at once, as when a share is spent, a long line would keep the event loop busy.
LONG_LINE = 20
_SECONDS_APART = 0.025


@dataclass
class _Line:
    thinking: trio.Semaphore = field(default_factory=lambda: trio.Semaphore(VISITORS_AT_ONCE))
    called: set[Audience] = field(default_factory=set)  # Started, and yet to get a slot.
    waiting: deque[Audience] = field(default_factory=deque)
    is_waiting: set[Audience] = field(default_factory=set)
    next_at: float = -inf


class Slots:
    def __init__(
        self, start: Callable[[Audience], None], is_running: Callable[[Audience], bool]
    ) -> None:
        self._start = start
        self._is_running = is_running
        self._lines: dict[BotId, _Line] = {}

    def start_in_turn(self, audience: Audience) -> None:
        """Asking again keeps its place."""
        line = self._line(audience)
        if audience not in line.is_waiting:
            line.is_waiting.add(audience)
            line.waiting.append(audience)
        self._call_next(line)

    def leave_line(self, audience: Audience) -> None:
        """It has had a slot, or has no use for one."""
        if audience in (line := self._line(audience)).called:
            line.called.remove(audience)
            self._call_next(line)

    async def take(self, audience: Audience) -> None:
        line = self._line(audience)
        if audience in line.called and len(line.waiting) > LONG_LINE:
            line.next_at = max(line.next_at + _SECONDS_APART, trio.current_time())
            await trio.sleep_until(line.next_at)
        await line.thinking.acquire()
        self.leave_line(audience)

    def give_back(self, audience: Audience) -> None:
        self._line(audience).thinking.release()

    def _line(self, audience: Audience) -> _Line:
        if (line := self._lines.get(audience.bot_id)) is None:
            line = self._lines[audience.bot_id] = _Line()
        return line

    def _call_next(self, line: _Line) -> None:
        line.called = set(filter(self._is_running, line.called))  # One may have been stopped.
        while line.waiting and len(line.called) < VISITORS_AT_ONCE:
            line.is_waiting.remove(audience := line.waiting.popleft())
            line.called.add(audience)
            self._start(audience)


@dataclass(frozen=True)
class Slot:
    """Held for each step. It can be entered again and again."""

    slots: Slots
    audience: Audience

    async def __aenter__(self) -> None:
        await self.slots.take(self.audience)

    async def __aexit__(self, *_: object) -> None:
        self.slots.give_back(self.audience)
