"""What the host and a worker say to each other.

A worker begins with one line, its `greeting`. From then on the host opens a channel for each
request and sends that as its first message. A message is its length in 4 bytes, and MessagePack.
The receiver says which types it expects and how many bytes, and anything else is a `Violation`.
"""

import re
from collections.abc import Callable
from enum import StrEnum
from functools import cache
from importlib.metadata import version
from pathlib import Path
from types import UnionType
from typing import Annotated, Any, NamedTuple, Union, get_args, get_type_hints

import msgspec
from msgspec import Meta, Raw, Struct

from actors.browser.chromium import file_cache
from actors.machines.link import Channel, Violation
from actors.sandboxes.command import Given, Terms
from harness.access.records import Reach, RootKind
from harness.assignments import surroundings
from harness.errors import Refusal
from harness.mcp.records import McpServer
from harness.quoting import clip_bytes, quoted
from harness.sandbox.limits import Limits
from harness.sandbox.records import Outcome
from harness.signatures import Natural
from harness.skills import carrying
from harness.workspace import images, path_guessing, reading, searching, writing

EDITION = 5  # Raise it with each change to this file, or to the signature of an operation.
GREETING = re.compile(rb"botharness-worker (?P<edition>\d{1,9}) (?P<release>[!-~]{1,60})\n")
USUAL_BYTES = 2**18
MOST_BYTES = 2**24

Key = Annotated[str, Meta(pattern=r"^[a-z]+_[a-z0-9]{1,40}\Z")]  # Of what has a folder there.
_Line = Annotated[str, Meta(max_length=1000)]
_Port = Annotated[int, Meta(ge=1, le=65_535)]

_RAISED = "!"
_PATH_CHARACTERS = 1000
_REFUSAL_BYTES = 4000  # For its sentence, and again for its listing. The least room of any result.


@cache
def greeting() -> bytes:
    return f"botharness-worker {EDITION} {version('botharness')}\n".encode()


class Enter(Struct, frozen=True):
    """Comes before any work. It waits until no other worker has that folder. Gets `Entered`."""

    key: Key
    owner: str
    path: str | None  # A granted folder, in place of a scratch folder.
    is_enclosed: bool


class Entered(Struct, frozen=True):
    reach: Reach
    system: _Line
    no_sandbox: _Line | None  # Why not, and the fix.
    is_new: bool  # Its scratch folder is empty, and stays new until `Settle`.

    def __post_init__(self) -> None:
        """Its output folder, and the one that it works in. Both are named to the model."""
        kinds, paths = zip(*((each.kind, each.path) for each in self.reach.roots), strict=True)
        is_whole = all(each.startswith("/") and len(each) <= _PATH_CHARACTERS for each in paths)
        if not is_whole or kinds[0] is not RootKind.OUTPUT or paths[1:] != (self.reach.folder,):
            raise ValueError


class Settle(Struct, frozen=True):
    """From now on, what is in the scratch folder is kept."""


class How(StrEnum):
    IN_THREAD = "in_thread"
    IN_WORKER = "in_worker"
    LIGHTLY = "lightly"


class Perform(Struct, frozen=True):
    """Gets what the operation returns."""

    operation: str
    how: How
    arguments: Raw


class PutCopy(Struct, frozen=True):
    """As `PutFile`, into a new folder of a `file_cache`, which may be read-only to the bot."""

    cache: str
    name: str
    size: Natural


class PutFile(Struct, frozen=True):
    """So many bytes follow. Gets the whole path of the new file."""

    path: str
    size: Natural


class GetFile(Struct, frozen=True):
    """Gets its size, and then its bytes."""

    path: str


class OpenBox(Struct, frozen=True):
    """Gets whether it has RAM disks. It lasts as long as the channel, whose number names it."""

    limits: Limits


class RunCommand(Struct, frozen=True):
    """Gets `Began`, any number of `Printed`, and `Ended`. `Calling` may come once."""

    box: int | None  # None: unconfined.
    terms: Terms
    given: Given


class Began(Struct, frozen=True):
    proxy_port: _Port | None


class Calling(Struct, frozen=True):
    """It has connected to its proxy. Most commands never do, and so need no `Accept`."""


class Printed(Struct, frozen=True):
    tail: Annotated[str, Meta(max_length=4000)]


class Ended(Struct, frozen=True):
    outcome: Outcome
    lingers: bool  # It has left processes, and the channel lasts as long as they do.


class Accept(Struct, frozen=True):
    """Gets True once the program of that channel connects to its proxy. Their bytes follow."""

    program: int
    entrance: int = 0  # A browser has several.


class Connect(Struct, frozen=True):
    """Gets whether a server in the box took the connection. Their bytes follow."""

    box: int
    port: _Port


class ListPorts(Struct, frozen=True):
    box: int


class StartProgram(Struct, frozen=True, kw_only=True):
    """Is answered once it runs, and later with `Exited`. It lasts no longer than the channel."""

    argv: tuple[str, ...]
    variables: dict[str, str] = {}
    cwd: str | None = None
    confined_as: McpServer | None = None  # Without this it has no sandbox but an enclosed worker's.
    granted: tuple[str, ...] = ()  # The folders there that bots can write.
    limits: Limits | None = None


class StartDesktop(Struct, frozen=True):
    """As `StartProgram`, for the driver of a virtual desktop whose home is the worker's folder."""

    limits: Limits
    granted: tuple[str, ...]


class StartBrowser(Struct, frozen=True):
    """As `StartProgram`, for a browser whose profile is the worker's folder. It speaks CDP."""


class Attach(Struct, frozen=True):
    """Gets True. The input and output of that channel's program follow, or else its errors."""

    program: int
    errors: bool


class Exited(Struct, frozen=True):
    status: int
    fate: _Line | None = None


class ListFolders(Struct, frozen=True):
    """Gets the keys of the folders that were last entered for this owner."""

    owner: str


class RemoveFolder(Struct, frozen=True):
    key: Key


Request = (
    Enter | Settle | Perform | PutFile | PutCopy | GetFile | OpenBox | RunCommand | Accept
    | Connect | ListPorts | StartProgram | StartDesktop | StartBrowser | Attach | ListFolders
    | RemoveFolder
)  # fmt: skip
Ports = Annotated[set[_Port], Meta(max_length=1000)]

CHANGING = (writing.write, writing.edit, writing.move)
LARGE = (reading.read_document, images.load_file)
_OPERATIONS: tuple[Callable[..., object], ...] = (
    *CHANGING, *LARGE, writing.keep_copy, reading.read, searching.glob, searching.grep,
    path_guessing.with_advice, path_guessing.command_as_meant, path_guessing.advice_on_command,
    surroundings.look, surroundings.repository_state, carrying.unpack, file_cache.discard,
)  # fmt: skip
OPERATIONS = {each.__name__: each for each in _OPERATIONS}


class Types(NamedTuple):
    arguments: Any  # A tuple's.
    result: Any


@cache
def types_of(operation: str, how: How) -> Types:
    *parameters, result = get_type_hints(OPERATIONS[operation]).values()
    given = parameters[1:] if how is How.LIGHTLY else parameters  # The first is its `Effort`.
    return Types(tuple[*given], result)  # type: ignore[valid-type]


class _Refused(Struct):
    code: Annotated[str, Meta(pattern=r"^[a-z-]{1,40}\Z")]
    message: Annotated[str, Meta(max_length=10_000)]
    limit: int | None = None
    beside_it: Annotated[list[_Line], Meta(max_length=100)] | None = None


def _as_builtin(value: object) -> object:
    if isinstance(value, Refusal):
        return {**value.details, "code": value.code, "message": value.message}
    if isinstance(value, Path):
        return str(value)
    raise NotImplementedError


def _from_builtin(kind: type, value: object) -> object:
    if kind is Path:
        return Path(msgspec.convert(value, str))
    refused = msgspec.convert(value, _Refused)
    refused.message = clip_bytes(refused.message, _REFUSAL_BYTES)
    if len(quoted(refused.beside_it).encode()) > _REFUSAL_BYTES:
        raise ValueError
    fields = msgspec.structs.asdict(refused)
    return Refusal(**{name: each for name, each in fields.items() if each is not None})


encode = msgspec.msgpack.Encoder(enc_hook=_as_builtin).encode
_labelled = msgspec.msgpack.Decoder(tuple[str, Raw]).decode


@cache
def _decoders(expected: Any) -> dict[str, Callable[[Raw], Any]]:
    """By label. A Struct goes by its name, since MessagePack does not tell one from another."""
    members = get_args(expected) if isinstance(expected, UnionType) else (expected,)
    kinds: dict[str, Any] = {
        each.__name__: each for each in members if isinstance(each, type(Struct))
    }
    if others := tuple(each for each in members if each not in kinds.values()):
        kinds[""] = Union[others]  # noqa: UP007
    return {
        label: msgspec.msgpack.Decoder(kind, dec_hook=_from_builtin).decode
        for label, kind in (kinds | {_RAISED: Refusal}).items()
    }


def decode(data: Raw, expected: Any, label: str = "") -> Any:
    try:
        return _decoders(expected)[label](data)
    except (KeyError, ValueError, msgspec.MsgspecError, RecursionError):
        raise Violation from None


def message(value: object, *, raised: bool = False) -> bytes:
    label = _RAISED if raised else type(value).__name__ if isinstance(value, Struct) else ""
    body = encode((label, value))
    return len(body).to_bytes(4) + body


async def receive(channel: Channel, expected: Any, most_bytes: int = USUAL_BYTES) -> Any:
    """A value of that type. Raises the other end's `Refusal`, and `EOFError` if there is none."""
    if (length := int.from_bytes(await exactly(channel, 4))) > most_bytes:
        raise Violation
    try:
        label, body = _labelled(await exactly(channel, length))
    except (ValueError, msgspec.MsgspecError, RecursionError):
        raise Violation from None
    value = decode(body, expected, label)
    if label == _RAISED:
        raise value
    return value


async def exactly(channel: Channel, size: int) -> bytearray:
    data = bytearray()
    while len(data) < size:
        if not (chunk := await channel.receive_some(size - len(data))):
            raise EOFError
        data += chunk
    return data
