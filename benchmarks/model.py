"""The model that every contestant calls: it answers at once, unless a scenario holds it."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, field

import trio

from tests.kit.fake_model import Answer, Request, call, say

REPLY = "Noted."
AS_TEXT: Answer = say(REPLY)
AS_TOOL_CALL: Answer = call("channel_send", text=REPLY, end_turn=True)
# In a group, a reply would land in the Inbox of every other bot.
IGNORING: Answer = call("inbox_ignore", end_turn=True)


@dataclass
class Hold:
    """Keeps one response back until `release` is set."""

    release: trio.Event = field(default_factory=trio.Event)
    released_at: float = math.nan


class ScriptedModel:
    def __init__(self, answer: Answer) -> None:
        self.calls = 0
        self._answer = answer
        self._hold: Hold | None = None
        self._arrived, self._arrivals = trio.open_memory_channel[Request](math.inf)

    def hold_next(self) -> Hold:
        self._hold = Hold()
        return self._hold

    async def request_holding(self, texts: Sequence[str]) -> Request:
        """The next request that holds every one of `texts`. Those before it are passed over."""
        needles = [text.encode() for text in texts]
        while True:
            request = await self._arrivals.receive()
            if all(needle in request.raw for needle in needles):
                return request

    async def script(self, request: Request) -> Answer:
        self.calls += 1
        self._arrived.send_nowait(request)
        hold, self._hold = self._hold, None
        if hold:
            await hold.release.wait()
            hold.released_at = time.perf_counter()
        return self._answer
