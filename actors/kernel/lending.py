"""An actor that owns something, such as a process, and lets others use it in their own tasks."""

import sys
from dataclasses import dataclass
from functools import partial
from typing import Generic, TypeVar

import trio

from actors.kernel.actor import Context
from actors.kernel.reply import Reply

T = TypeVar("T")


@dataclass(frozen=True)
class Loan(Generic[T]):
    returned: trio.Event  # Until the borrower sets this, the actor does not passivate.
    reply: Reply[T]


class Lender(Generic[T]):
    def __init__(self, context: Context[Loan[T]]) -> None:
        self._context = context
        self._loans = 0

    async def lend(self, owned: T) -> None:
        """To all who ask, until the actor passivates or is stopped."""
        async for loan in self._context:
            self._loans += 1
            self._context.spawn(f"call {self._loans}", partial(_await_return, loan))
            loan.reply.set(owned)

    def refuse(self, error: Exception) -> None:
        """Only if it never worked. Those who came as a working one died get a fresh one instead."""
        for loan in () if self._loans else self._context.drain(sys.maxsize):
            loan.reply.fail(error)


async def _await_return(loan: Loan[T], context: Context[None]) -> None:
    await loan.returned.wait()
