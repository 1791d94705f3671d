"""A model that has one bot call the tool that it is told to. To all others it says a word."""

import json
from collections import defaultdict, deque
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from typing import Any

import trio

from benchmarks.kit.model import AS_TEXT
from benchmarks.kit.stage import SETTLE_SECONDS
from benchmarks.large.traffic import bot_name
from harness.sessions.records import Role
from tests.kit.fake_model import Answer, Request, call

MODEL = "puppet"
BOT = bot_name(0)  # It has the most of everything.

_ENDS: dict[Role, Answer] = {
    Role.ORCHESTRATOR: call("channel_send", channel_id=BOT, text="Done.", end_turn=True),
    Role.ASSIGNMENT: call("report_to_orchestrator", state="completed", summary="Done."),
}


class Order:
    """One call. `around` is entered as the call is made, and left at the next request."""

    def __init__(self, answer: Answer, around: Callable[[], AbstractContextManager[Any]]) -> None:
        self.answer, self.around = answer, around
        self.made = False
        self.stack = ExitStack()
        self.done = trio.Event()
        self.text = ""

    async def result(self) -> Any:
        await self.done.wait()
        return json.loads(self.text)


class Puppet:
    def __init__(self) -> None:
        self.orders: defaultdict[Role, deque[Order]] = defaultdict(deque)

    async def __call__(self, request: Request) -> Answer:
        if f'"model":"{MODEL}"'.encode() not in request.raw:
            return AS_TEXT
        for role, orders in self.orders.items():
            if orders and orders[0].made and _role(request) is role:
                order = orders.popleft()
                order.stack.close()
                order.text = next(s.text for s in reversed(request.messages) if s.role == "tool")
                order.done.set()
                return _ENDS.get(role, AS_TEXT)
        if orders := self.orders[_role(request)]:
            await trio.sleep(SETTLE_SECONDS)
            orders[0].made = True
            orders[0].stack.enter_context(orders[0].around())
            return orders[0].answer
        return _ENDS.get(_role(request), AS_TEXT)


def _role(request: Request) -> Role:
    """By the tools that it declares, found without decoding it, which would be timed."""
    marks = {
        Role.ASSIGNMENT: b'"name":"report_to_orchestrator","description"',
        Role.ORCHESTRATOR: b'"name":"create_assignment","description"',
        Role.SUBAGENT: b'"name":"shell","description"',
    }
    return next((role for role, mark in marks.items() if mark in request.raw), Role.STORY)
