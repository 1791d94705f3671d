"""The floor: read a WebSocket frame, make one fsynced SQLite commit, POST.

It uses the host's libraries in the plain way and does nothing else. It has no prompt and no
history, commits on the event loop, and neither parses nor stores the model's answer.

Arguments: a folder, the model's base URL, and the descriptor of a listening socket.
"""

import math
import sys
from contextlib import suppress
from pathlib import Path

import httpx2
import msgspec
import trio
from hypercorn.config import Config
from hypercorn.trio import serve
from quart import websocket
from quart_trio import QuartTrio

from benchmarks.kit.journal import Journal


class Message(msgspec.Struct):
    channel_id: str
    text: str


class Send(msgspec.Struct):
    id: int
    params: Message


async def accept(journal: Journal, model: httpx2.AsyncClient, nursery: trio.Nursery) -> None:
    inboxes: dict[str, trio.MemorySendChannel[Message]] = {}
    while True:
        send = msgspec.json.decode(await websocket.receive(), type=Send)
        journal.append(send.params.text)
        if (channel_id := send.params.channel_id) not in inboxes:
            inboxes[channel_id], waiting = trio.open_memory_channel[Message](math.inf)
            nursery.start_soon(answer, model, waiting)
        inboxes[channel_id].send_nowait(send.params)
        await emit(id=send.id, result={})


async def answer(model: httpx2.AsyncClient, inbox: trio.MemoryReceiveChannel[Message]) -> None:
    """Post all that waits in a conversation in one request."""
    async for first in inbox:
        texts = [first.text]
        with suppress(trio.WouldBlock):
            while True:
                texts.append(inbox.receive_nowait().text)
        messages = [{"role": "user", "content": "\n".join(texts)}]
        body = msgspec.json.encode({"model": "scripted", "stream": True, "messages": messages})
        response = await model.post("/chat/completions", content=body)
        response.raise_for_status()
        reply = {"channel_id": first.channel_id, "message": {"author": {"kind": "bot"}}}
        await emit(method="channel.message", params=reply)


async def emit(**frame: object) -> None:
    await websocket.send(msgspec.json.encode({"jsonrpc": "2.0", **frame}).decode())


async def main(folder: str, model_url: str, descriptor: str) -> None:
    journal = Journal(Path(folder))
    model = httpx2.AsyncClient(
        base_url=model_url, headers={"Content-Type": "application/json"}, trust_env=False
    )
    app = QuartTrio(__name__)

    @app.websocket("/ws")
    async def converse() -> None:
        async with trio.open_nursery() as nursery:
            await accept(journal, model, nursery)

    await serve(app, Config.from_mapping(bind=f"fd://{descriptor}", loglevel="WARNING"))


if __name__ == "__main__":
    trio.run(lambda: main(*sys.argv[1:]))
