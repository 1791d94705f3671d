"""The driver's program. It serves the host on its standard streams, until they close."""

import os
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib.util import find_spec
from typing import TYPE_CHECKING

import msgspec

from actors.computer import messages
from actors.computer.messages import Answer, Failure, Request
from actors.computer.x11 import pictures, virtual
from harness.errors import Refusal
from harness.quoting import clip

if TYPE_CHECKING:
    from actors.computer.x11.driver import Driver

_INSTALL = "Install `botharness[computer]` where the desktop runs."


def main(*, is_virtual: bool) -> None:
    answers, sending = os.fdopen(os.dup(1), "wb"), threading.Lock()
    for stream in (1, 2):  # Libraries print warnings.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)

    def answer(number: int, work: Callable[[], Answer]) -> None:
        try:
            result = work()
        except Exception as error:
            result = Answer(failure=_failure(error))
        result.number = number
        with sending:
            answers.write(msgspec.json.encode(result) + b"\n")
            answers.flush()

    try:
        driver = _start(is_virtual=is_virtual)
    except Exception as error:
        answer(0, partial(Answer, failure=_failure(error)))
        return
    answer(0, Answer)
    acting, watching = ThreadPoolExecutor(1), ThreadPoolExecutor(1)
    cancelled: dict[int, threading.Event] = {}

    def act(request: Request, action: messages.Action) -> None:
        number = request.number
        answer(number, partial(driver.perform, action, request.next_ref, cancelled[number]))
        del cancelled[number]

    for request in map(msgspec.json.Decoder(Request).decode, sys.stdin.buffer):
        match request.wish:
            case messages.Cancel():
                cancelled.get(request.number, threading.Event()).set()
            case messages.Frame(unless):
                watching.submit(answer, request.number, partial(_frame, unless))
            case action:
                cancelled[request.number] = threading.Event()
                acting.submit(act, request, action)
    os._exit(0)


def _frame(unless: int | None) -> Answer:
    return Answer(picture=pictures.take(unless))


def _start(*, is_virtual: bool) -> "Driver":
    if not (find_spec("Xlib") and find_spec("jeepney")):
        raise Refusal("no-desktop", f"The desktop's driver is not installed. {_INSTALL}")
    from actors.computer.x11.driver import Driver

    if is_virtual:
        virtual.start()
    return Driver()


def _failure(error: Exception) -> Failure:
    if isinstance(error, Refusal):
        return Failure(error.code, clip(error.message, 1500))
    # Its text may hold what was typed.
    return Failure("computer-failed", f"The desktop's driver failed with {type(error).__name__}.")
