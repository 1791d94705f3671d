"""A server as a child process. The SDK's own launcher would let it outlive a killed host."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

import anyio
import trio
from anyio.abc import ObjectReceiveStream, ObjectSendStream
from mcp.shared.message import SessionMessage
from mcp.types import JSONRPCError, JSONRPCResponse, jsonrpc_message_adapter

from actors.mcp.launching import Launcher
from actors.mcp.transport import MAX_MESSAGE_BYTES, TOO_LARGE, Streams, TransportState
from actors.processes.piped import Process
from harness.mcp.records import McpServer
from harness.mcp.secrets import Secrets

MAX_OUTPUT_BYTES = 128 * 1024  # Twice the longest secret, so that none is cut and then shown.
MAX_JUNK_BYTES = 1024 * 1024  # Between two messages.
EXIT_SECONDS = 1.0
PACE_SECONDS = 0.002  # After anything unasked for, so that a flood slows only its server.

_BROKEN = (trio.BrokenResourceError, trio.ClosedResourceError)


@asynccontextmanager
async def open_stdio(
    launcher: Launcher, server: McpServer, secrets: Secrets, state: TransportState
) -> AsyncIterator[Streams]:
    to_sdk, received = anyio.create_memory_object_stream[SessionMessage | Exception]()
    sent, from_sdk = anyio.create_memory_object_stream[SessionMessage](16)
    child = launcher.open(server, secrets)
    with to_sdk, received, sent, from_sdk:
        async with child as (process, fate), trio.open_nursery() as nursery:
            complaints_read = trio.Event()
            nursery.start_soon(_write, process, from_sdk)
            nursery.start_soon(_read_errors, process, state, complaints_read)
            nursery.start_soon(_read, process, fate, to_sdk, state, complaints_read)
            yield received, sent
            sent.close()  # The end of its input asks a server to exit.
            with trio.move_on_after(EXIT_SECONDS):
                await process.wait()
            nursery.cancel_scope.cancel()


async def _write(process: Process, messages: ObjectReceiveStream[SessionMessage]) -> None:
    assert process.stdio
    with suppress(*_BROKEN):
        async for each in messages:
            text = each.message.model_dump_json(by_alias=True, exclude_unset=True)
            await process.stdio.send_all(f"{text}\n".encode())
        await process.stdio.send_eof()


async def _read_errors(process: Process, state: TransportState, ended: trio.Event) -> None:
    assert process.stderr
    while chunk := await _next(process.stderr):
        _remember(state, chunk)
        await trio.sleep(PACE_SECONDS)
    ended.set()


async def _read(
    process: Process,
    fate: Callable[[], str | None],
    to_sdk: ObjectSendStream[SessionMessage | Exception],
    state: TransportState,
    complaints_read: trio.Event,
) -> None:
    assert process.stdio
    pending, junk = bytearray(), 0
    while chunk := await _next(process.stdio):
        pending += chunk
        if len(pending) > MAX_MESSAGE_BYTES:
            return state.lose(TOO_LARGE)
        if b"\n" not in chunk:
            continue
        *whole, pending = pending.split(b"\n")
        for text in whole:
            if await _pass_on(text, to_sdk):
                junk = 0
            else:
                junk += len(text) + 100  # Many short lines are a flood too.
                _remember(state, text + b"\n")
            if junk > MAX_JUNK_BYTES:
                return state.lose("kept printing text that is not MCP")
    with trio.move_on_after(EXIT_SECONDS):
        await complaints_read.wait()
        await process.wait()
    if ended := fate():
        return state.lose(ended)
    status = process.returncode
    return state.lose("closed its output" if status is None else f"exited with status {status}")


async def _next(stream: trio.abc.ReceiveStream) -> bytes | bytearray:
    with suppress(*_BROKEN):
        return await stream.receive_some()
    return b""


async def _pass_on(text: bytearray, to_sdk: ObjectSendStream[SessionMessage | Exception]) -> bool:
    try:
        message = jsonrpc_message_adapter.validate_json(text, by_name=False)
    except ValueError:
        await trio.lowlevel.checkpoint()
        return False
    with suppress(anyio.BrokenResourceError):
        await to_sdk.send(SessionMessage(message))
    if not isinstance(message, JSONRPCResponse | JSONRPCError):
        await trio.sleep(PACE_SECONDS)
    return True


def _remember(state: TransportState, output: bytes | bytearray) -> None:
    state.output += output
    del state.output[:-MAX_OUTPUT_BYTES]
