"""The protobuf frames of the long connection, and the joining of an event that came in pieces."""

from dataclasses import dataclass, field, replace
from typing import Annotated

from pure_protobuf.annotations import Field, uint
from pure_protobuf.message import BaseMessage

CONTROL, DATA = 0, 1

_MOST_PIECES = 1000
_MOST_HELD_BYTES = 32 * 2**20
_MOST_HELD_EVENTS = 64


@dataclass
class Header(BaseMessage):
    key: Annotated[str, Field(1)] = ""
    value: Annotated[str, Field(2)] = ""


@dataclass
class Frame(BaseMessage):
    """The first four fields are required, and so are written even when they are zero."""

    seq_id: Annotated[uint, Field(1)] = field(default=uint(0))
    log_id: Annotated[uint, Field(2)] = field(default=uint(0))
    service: Annotated[int, Field(3)] = 0
    method: Annotated[int, Field(4)] = CONTROL
    headers: Annotated[list[Header], Field(5)] = field(default_factory=list)
    payload_encoding: Annotated[str | None, Field(6)] = None
    payload_type: Annotated[str | None, Field(7)] = None
    payload: Annotated[bytes | None, Field(8)] = None
    log_id_new: Annotated[str | None, Field(9)] = None

    def header(self, key: str) -> str:
        return next((each.value for each in self.headers if each.key == key), "")


def parse(data: bytes | str) -> Frame | None:
    try:
        return Frame.loads(data) if isinstance(data, bytes) else None
    except (ValueError, EOFError, OverflowError):
        return None


def ping(service: int) -> bytes:
    return bytes(Frame(service=service, headers=[Header("type", "ping")]))


def acknowledgement(frame: Frame, seconds: float) -> bytes:
    headers = [*frame.headers, Header("biz_rt", str(round(seconds * 1000)))]
    return bytes(replace(frame, headers=headers, payload=b'{"code":200}'))


class Assembler:
    """An event that stays incomplete is never acknowledged, so Lark delivers it again."""

    def __init__(self) -> None:
        self._held: dict[tuple[str, int], dict[int, bytes]] = {}

    def add(self, frame: Frame) -> bytes | None:
        """The whole payload, if this frame completes it. Pieces may come in any order."""
        count, place = number(frame.header("sum")), number(frame.header("seq"))
        if count <= 1:
            return frame.payload or b""
        if not place < count <= _MOST_PIECES:
            return None
        key = (frame.header("message_id"), count)
        pieces = self._held.setdefault(key, {})
        pieces[place] = frame.payload or b""
        if len(pieces) == count:
            del self._held[key]
            return b"".join(pieces[each] for each in range(count))
        while len(self._held) > _MOST_HELD_EVENTS or self._size() > _MOST_HELD_BYTES:
            del self._held[next(iter(self._held))]
        return None

    def _size(self) -> int:
        return sum(len(piece) for pieces in self._held.values() for piece in pieces.values())


def number(text: str) -> int:
    return int(text) if text.isdecimal() and len(text) < 10 else 0
