"""`/extension`: all that the key of a paired browser opens.

The proofs are those of `gateway.proofs`, but they go over the WebSocket itself, since an extension
may make no other request here. The host sends its challenge and proof, the extension its ticket,
and the host its greeting. At pairing, the code stands in for the key, which comes with the
greeting. Then both sides speak as in `actors.browser.daily.link`.
"""

import logging
import secrets
from contextlib import suppress
from functools import partial
from urllib.parse import parse_qsl

import msgspec
import trio
from wsproto.frame_protocol import CloseReason

from actors.browser.daily.link import Link
from gateway import extension, proofs
from gateway.http import transport, websockets
from gateway.http.asgi import Scope, Send
from gateway.http.senders import Senders
from gateway.http.tickets import Shown, target_of
from gateway.http.websockets import Frames
from gateway.rpc.peer import Hub
from harness.browser import extensions
from harness.errors import Refusal

logger = logging.getLogger(__name__)

_PROOF_SECONDS = 10
_SILENT_SECONDS = 60  # The extension says something every 20.
_MAX_MESSAGE_BYTES = 64 * 2**20


async def answer(hub: Hub, senders: Senders, scope: Scope, send: Send) -> None:
    try:
        senders.check_extension(scope)
    except Refusal as refusal:
        await websockets.refuse(refusal, send)
    else:
        await transport.upgrade(scope, partial(_converse, hub, senders, scope))


async def _converse(hub: Hub, senders: Senders, scope: Scope, stream: trio.SocketStream) -> None:
    protocol, runtime = await websockets.accept(scope, stream), hub.runtime
    async with trio.open_nursery() as nursery:
        frames = Frames(protocol, stream, nursery.cancel_scope)
        nursery.start_soon(frames.read)
        with suppress(Refusal, trio.TooSlowError):
            with trio.fail_after(_PROOF_SECONDS):
                extension_id = await _identify(hub, senders, scope, frames)
            link = Link(runtime.database, runtime.facts, runtime.browsers, extension_id)
            await link.run(_Pieces(frames), runtime.home, extension.version())
        await frames.close(CloseReason.NORMAL_CLOSURE)


async def _identify(hub: Hub, senders: Senders, scope: Scope, frames: Frames) -> str:
    """An id that is not known gets a proof like any other, made with a key that nobody has."""
    asked = dict(parse_qsl(scope["query_string"].decode("latin-1")))
    extension_id: str = asked.get("id", "")
    sign_ins, database = hub.sign_ins, hub.runtime.database
    lasting = sign_ins.extension_key(extension_id)
    is_paired = database.peek(partial(extensions.is_paired, extension_id=extension_id))
    key = lasting if is_paired else sign_ins.pairing_secret(extension_id) or secrets.token_hex()
    told = senders.tickets.challenge(key, asked.get("nonce", ""), "{} {}".format(*scope["server"]))
    await frames.send([msgspec.json.encode(told).decode()])
    shown = Shown((await frames.receive())[0] or "", "GET", target_of(scope))
    senders.tickets.spend(key, shown)
    greeting = {"greeting": proofs.greeting(key, shown.challenge)}
    if not is_paired:
        sign_ins.spend_pairing(extension_id)
        name = asked.get("name", "")
        await database.write(partial(extensions.pair, extension_id=extension_id, name=name))
        await database.flusher.mark.wait()
        logger.info("a browser's extension was paired")
        greeting["key"] = lasting
    await frames.send([msgspec.json.encode(greeting).decode()])
    return extension_id


class _Pieces(trio.abc.Stream):
    """The frames as one stream, since a picture or an outline may not fit into one."""

    def __init__(self, frames: Frames) -> None:
        self._frames = frames
        self._unfinished = 0

    async def send_all(self, data: bytes | bytearray | memoryview) -> None:
        await self._frames.send([bytes(data).decode()])

    async def receive_some(self, max_bytes: int | None = None) -> bytes:
        with trio.move_on_after(_SILENT_SECONDS):
            data = "".join(filter(None, await self._frames.receive())).encode()
            _, ended, rest = data.rpartition(b"\0")
            self._unfinished = len(rest) + (0 if ended else self._unfinished)
            if self._unfinished <= _MAX_MESSAGE_BYTES:
                return data
        return b""

    async def wait_send_all_might_not_block(self) -> None:
        await trio.lowlevel.checkpoint()

    async def aclose(self) -> None:
        await self._frames.close(CloseReason.NORMAL_CLOSURE)
