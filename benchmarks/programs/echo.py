"""A WebSocket that sends back what it gets, on the gateway's libraries.

Argument: the descriptor of a listening socket.
"""

import sys

import trio
from hypercorn.config import Config
from hypercorn.trio import serve
from quart import websocket
from quart_trio import QuartTrio

app = QuartTrio(__name__)


@app.websocket("/ws")
async def echo() -> None:
    while True:
        await websocket.send(await websocket.receive())


if __name__ == "__main__":
    trio.run(serve, app, Config.from_mapping(bind=f"fd://{sys.argv[1]}", loglevel="WARNING"))
