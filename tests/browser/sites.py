"""Small sites on loopback, served by threads, which note every request that reaches them."""

import base64
import hashlib
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Answer(NamedTuple):
    body: str = ""
    status: int = 200
    headers: dict | None = None


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        site, path = self.server, self.path.partition("?")[0]
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if path != "/favicon.ico":
            site.hits.append(path)
        answer = site.pages.get(path, Answer("Not here.", 404))
        if key := self.headers.get("Sec-WebSocket-Key"):
            digest = hashlib.sha1(f"{key}258EAFA5-E914-47DA-95CA-C5AB0DC85B11".encode()).digest()
            upgrade = {"Upgrade": "websocket", "Connection": "Upgrade"}
            accept = {"Sec-WebSocket-Accept": base64.b64encode(digest).decode()}
            answer, self.close_connection = Answer("", 101, upgrade | accept), True
        answer = answer(self) if callable(answer) else answer
        body, status, headers = Answer(answer) if isinstance(answer, str) else answer
        kind = "text/javascript" if path.endswith(".js") else "text/html; charset=utf-8"
        with suppress(OSError):
            self.send_response(status)
            usual = {"Content-Type": kind, "Content-Length": len(body.encode())}
            for name, value in {**usual, "Cache-Control": "no-store", **(headers or {})}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body.encode())

    do_POST = do_GET

    def log_message(self, *_):
        pass


class Site(ThreadingHTTPServer):
    """`pages` maps a path to HTML, an `Answer`, or a function from the request to either."""

    def __init__(self, name):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.pages, self.hits = {}, []
        self.host = f"{name}:{self.server_port}"
        self.url = f"http://{self.host}"
        self.closing = threading.Event()

    def stall(self, request):
        self.closing.wait()
        return ""

    def handle_error(self, *_):
        """A browser that is killed resets its connections."""


@contextmanager
def serve(name="127.0.0.1", tls=None):
    with Site(name) as site:
        if tls:
            site.socket = tls.wrap_socket(site.socket, server_side=True)
        threading.Thread(target=site.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield site
        finally:
            site.closing.set()
            site.shutdown()
