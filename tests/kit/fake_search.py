"""SearXNG, Brave and Tavily on loopback. Each refuses what the real service would refuse."""

import http.server
import json
import threading
from contextlib import contextmanager
from urllib.parse import parse_qsl, urlsplit

KEY = "tvly-0123456789abcdefghij"


class FakeSearch:
    def __init__(self, provider):
        self.provider = provider
        self.pages = [("Tea & toast", "https://site.example/tea", "How to brew tea")]
        self.queries = []
        self.faults = []  # Each a status and a body, for the next requests.
        self.url = None

    @property
    def params(self):
        """For `web_search.set`."""
        key = {} if self.provider == "searxng" else {"api_key": KEY}
        return {"provider": self.provider, "base_url": self.url, **key}

    def answer(self, method, path, headers, body):
        if self.faults:
            return self.faults.pop(0)
        url = urlsplit(path)
        serve = getattr(self, f"_{self.provider}")
        return serve((method, url.path), dict(parse_qsl(url.query)), headers, body)

    def _searxng(self, route, params, headers, _):
        if route != ("GET", "/search"):
            return 404, "<html>Page not found"
        if params.get("format") != "json":
            return 200, "<html>Results"
        if not params.get("q"):
            return 400, {"error": "No query"}
        self.queries.append(params["q"])
        found = [{"title": t, "url": u, "content": s, "engine": "x"} for t, u, s in self.pages]
        return 200, {"query": params["q"], "results": found, "unresponsive_engines": []}

    def _brave(self, route, params, headers, _):
        def error(code):
            return 422, {"type": "ErrorResponse", "error": {"status": 422, "code": code}}

        def marked_up(text):
            return text.replace("&", "&amp;").replace("tea", "<strong>tea</strong>")

        query = params.get("q", "")
        if route != ("GET", "/res/v1/web/search"):
            return 404, {}
        if headers["X-Subscription-Token"] != KEY:
            return error("SUBSCRIPTION_TOKEN_INVALID")
        fits = 0 < len(query) <= 400 and len(query.split()) <= 50
        if not fits or int(params["count"]) > 20 or headers["Accept"] != "application/json":
            return error("VALIDATION")
        self.queries.append(query)
        found = [
            {"title": marked_up(t), "url": u, "description": marked_up(s)} for t, u, s in self.pages
        ]
        return 200, {"type": "search", **({"web": {"results": found}} if found else {})}

    def _tavily(self, route, _, headers, body):
        if route != ("POST", "/search"):
            return 404, {"detail": "Not Found"}
        if headers["Authorization"] != f"Bearer {KEY}":
            return 401, {"detail": {"error": f"Unauthorized: {headers['Authorization']}"}}
        asked = json.loads(body)
        if headers["Content-Type"] != "application/json" or asked["max_results"] > 20:
            return 400, {"detail": {"error": "Bad request"}}
        self.queries.append(asked["query"])
        found = [{"title": t, "url": u, "content": s, "score": 0.5} for t, u, s in self.pages]
        return 200, {"query": asked["query"], "answer": None, "results": found}


@contextmanager
def serve_search(provider):
    fake = FakeSearch(provider)

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            sent = self.rfile.read(int(self.headers["Content-Length"] or 0))
            status, body = fake.answer(self.command, self.path, self.headers, sent)
            content = (body if isinstance(body, str) else json.dumps(body)).encode()
            self.send_response_only(status)
            self.send_header("Content-Length", str(len(content)))
            self.send_header("Location", "/elsewhere")
            self.end_headers()
            self.wfile.write(content)

        do_POST = do_GET

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        fake.url = f"http://127.0.0.1:{server.server_port}"
        try:
            yield fake
        finally:
            server.shutdown()
