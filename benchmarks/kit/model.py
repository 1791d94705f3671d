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
    """Keeps the next `responses` back until `release` is set."""

    responses: int = 1
    release: trio.Event = field(default_factory=trio.Event)
    released_at: float = math.nan


class ScriptedModel:
    def __init__(self, answer: Answer) -> None:
        self.calls = 0
        self._answer = answer
        self._hold: Hold | None = None
        self._arrived, self._arrivals = trio.open_memory_channel[Request](math.inf)

    def hold_next(self, responses: int = 1) -> Hold:
        self._hold = Hold(responses)
        return self._hold

    async def next_request(self) -> Request:
        return await self._arrivals.receive()

    async def request_holding(self, texts: Sequence[str]) -> Request:
        """The next request that holds every one of `texts`. Those before it are passed over."""
        needles = [text.encode() for text in texts]
        while True:
            request = await self.next_request()
            if all(needle in request.raw for needle in needles):
                return request

    async def script(self, request: Request) -> Answer:
        self.calls += 1
        self._arrived.send_nowait(request)
        if (hold := self._hold) and hold.responses:
            hold.responses -= 1
            await hold.release.wait()
            hold.released_at = time.perf_counter()
        return self._answer
