"""Gives a sign-in link to the Human's browser, and to nobody else.

On Linux every user can read a program's arguments. So the browser is given only the address of a
redirection, which answers no other user's program.
"""

import secrets
import sys
import webbrowser
from contextlib import suppress
from functools import partial

import trio

from gateway.client.socket_owner import is_another_users

_PATIENCE_SECONDS = 60  # For a browser that has yet to start.


async def open_in_browser(link: str) -> None:
    if sys.platform != "linux":
        webbrowser.open(link)
        return
    (listener,) = await trio.open_tcp_listeners(0, host="127.0.0.1")
    path = f"/{secrets.token_hex(16)}"

    async def redirect(stream: trio.SocketStream) -> None:
        with suppress(trio.BrokenResourceError, OSError):
            asked = await stream.receive_some()
            if asked.startswith(f"GET {path} ".encode()) and not is_another_users(stream):
                answer = f"HTTP/1.1 303 See Other\r\nLocation: {link}\r\nContent-Length: 0\r\n\r\n"
                await stream.send_all(answer.encode())
                nursery.cancel_scope.cancel()

    async with listener, trio.open_nursery() as nursery:
        nursery.start_soon(trio.serve_listeners, redirect, [listener])
        start = partial(
            webbrowser.open, f"http://127.0.0.1:{listener.socket.getsockname()[1]}{path}"
        )
        if await trio.to_thread.run_sync(start):
            await trio.sleep(_PATIENCE_SECONDS)
        nursery.cancel_scope.cancel()
