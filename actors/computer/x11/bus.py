"""The accessibility bus. Questions go in batches, so a batch costs one round trip."""

import select
import time
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from jeepney import DBusAddress, Message, MessageType, new_method_call
from jeepney.io.blocking import open_dbus_connection

from harness.errors import Refusal

_START_SECONDS = 20
_ANSWER_SECONDS = 3
# Of a message's header. Its fields follow the fixed part, each at a multiple of 8 bytes.
_BODY_SIZE, _SERIAL, _FIELDS_SIZE, _FIXED_BYTES = slice(4, 8), slice(8, 12), slice(12, 16), 16
_REPLY_SERIAL = b"\x05\x01u\x00"
_SMALL_BYTES = 2000

Node = tuple[str, str]  # A program's name on the bus, and an object's path.


class Question(NamedTuple):
    node: Node
    interface: str
    method: str
    signature: str | None = None
    arguments: tuple[object, ...] = ()


class Bus:
    def __init__(self) -> None:
        self.went_unanswered = False
        self._received = bytearray()
        launcher = DBusAddress("/org/a11y/bus", "org.a11y.Bus", "org.a11y.Bus")
        try:
            with open_dbus_connection(auth_timeout=_START_SECONDS) as session:
                asking = new_method_call(launcher, "GetAddress")
                (address,) = session.send_and_get_reply(asking, timeout=_START_SECONDS).body
            self._connection = open_dbus_connection(address, auth_timeout=_START_SECONDS)
        except (KeyError, OSError, RuntimeError, ValueError):
            why = "The desktop has no accessibility bus. Install the package `at-spi2-core` there."
            raise Refusal("no-desktop", why) from None

    def ask(self, questions: Iterable[Question]) -> dict[Question, Any]:
        """None stands for an error, as from an object that is gone, and for silence."""
        answers: dict[Question, Any] = dict.fromkeys(questions)
        waiting = dict(zip(self._connection.outgoing_serial, answers, strict=False))
        sent = bytearray()
        for serial, question in waiting.items():
            message = bytearray(_encoded(question))
            message[_SERIAL] = serial.to_bytes(4, "little")
            sent += message
        (bus := self._connection.sock).sendall(sent)
        deadline = time.monotonic() + _ANSWER_SECONDS
        while waiting and select.select([bus], [], [], max(0, deadline - time.monotonic()))[0]:
            if not (chunk := bus.recv(2**18)):
                raise ConnectionResetError
            self._received += chunk
            for serial, answer in _take_replies(self._received):
                if asked := waiting.pop(serial, None):
                    answers[asked] = answer[1] if answer and asked.method == "Get" else answer
        self.went_unanswered |= bool(waiting)
        return answers

    def one(self, question: Question) -> Any:
        return self.ask([question])[question]


def calling(node: Node, interface: str, method: str, signature: str = "", *given: int) -> Question:
    return Question(node, f"org.a11y.atspi.{interface}", method, signature or None, given)


def reading(node: Node, interface: str, name: str) -> Question:
    named = (f"org.a11y.atspi.{interface}", name)
    return Question(node, "org.freedesktop.DBus.Properties", "Get", "ss", named)


def process_of(program: str) -> Question:
    itself = "org.freedesktop.DBus"
    node = (itself, "/org/freedesktop/DBus")
    return Question(node, itself, "GetConnectionUnixProcessID", "s", (program,))


def _take_replies(received: bytearray) -> Iterator[tuple[int, Any]]:
    """Removes each whole message. Without its serials, most are the same as an earlier one."""
    while len(received) >= _FIXED_BYTES:
        order: Literal["little", "big"] = "little" if received[:1] == b"l" else "big"
        header = _FIXED_BYTES + -(-int.from_bytes(received[_FIELDS_SIZE], order) // 8) * 8
        if len(received) < (size := header + int.from_bytes(received[_BODY_SIZE], order)):
            return
        message = received[:size]
        del received[:size]
        if (at := message.find(_REPLY_SERIAL, _FIXED_BYTES, header) + 4) > _FIXED_BYTES:
            serial = int.from_bytes(message[at : at + 4], order)
            message[_SERIAL] = message[at : at + 4] = b"\x01" * 4
            yield serial, (_remembered if size < _SMALL_BYTES else _decoded)(bytes(message))


def _decoded(reply: bytes) -> Any:
    message = Message.from_buffer(reply)
    is_answer = message.header.message_type is MessageType.method_return and message.body
    return message.body[0] if is_answer else None


_remembered = lru_cache(maxsize=10_000)(_decoded)


@lru_cache(maxsize=10_000)
def _encoded(question: Question) -> bytes:
    """Each observation asks much the same, and encoding is most of what a question costs."""
    (program, path), interface, method, signature, arguments = question
    call = new_method_call(DBusAddress(path, program, interface), method, signature, arguments)
    return bytes(call.serialise(serial=1))
