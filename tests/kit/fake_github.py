"""GitHub on loopback: its search for repositories, as it serves a stranger, and real Git."""

import hashlib
import http.server
import json
import math
import shlex
import threading
from contextlib import contextmanager
from email.utils import formatdate
from urllib.parse import parse_qsl, urlencode, urlsplit

import pygit2
from pygit2.enums import FileMode

from tests.kit.git_http import read_body, serve_git

SEARCHES_A_MINUTE = 10
REACHABLE = 1000


class FakeGitHub:
    def __init__(self, root, now):
        self.root = root
        self.now = now
        self.url = None
        self.repositories = {}  # By full name.
        self.files = {}  # Any other path, with its JSON.
        self.faults = []  # Each a status, headers and a body, for the next requests. None hangs up.
        self.asked = []  # The status of each answer but Git's.
        self.moved = {}  # The URL that a repository has now, by its old name.
        self.login = None  # The Authorization that Git must send.
        self.incomplete = False
        self._reset = self._used = 0

    @property
    def index(self):
        return f"{self.url}/search/repositories"

    def list(self, name, *topics, stars=0, description=None, pushed_at="2026-03-01T10:00:00Z"):
        self.repositories[name] = {
            "full_name": name,
            "name": name.partition("/")[2],
            "html_url": f"{self.url}/{name}",
            "clone_url": f"{self.url}/{name}.git",
            "description": description,
            "stargazers_count": stars,
            "pushed_at": pushed_at,
            "topics": topics,
        }
        return self.repositories[name]["clone_url"]

    def push(self, name, files, message="Edit", *, force=False):
        """A commit of these files on top of the others. A tuple is a mode and a content."""
        git = pygit2.init_repository(self.root / f"{name}.git", bare=True, initial_head="trunk")
        parents = [] if force or git.head_is_unborn else [git.head.target]
        index = pygit2.Index()
        for parent in parents:
            index.read_tree(git[parent].tree)
        for path, content in files.items():
            mode, text = content if isinstance(content, tuple) else (FileMode.BLOB, content)
            index.add(pygit2.IndexEntry(path, git.create_blob(text), mode))
        by = pygit2.Signature("Grace", "grace@example.org", 1_772_359_200, 0)
        commit = git.create_commit(None, by, by, message, index.write_tree(git), parents)
        git.create_reference("refs/heads/trunk", commit, force=True)
        return str(commit)

    def answer(self, path, headers):
        if self.faults:
            return self.faults.pop(0)
        url = urlsplit(path)
        if url.path in self.files:
            etag = f'"{hashlib.sha256(repr(self.files[url.path]).encode()).hexdigest()}"'
            if headers["If-None-Match"] == etag:
                return 304, {"ETag": etag}, ""
            return 200, {"ETag": etag}, self.files[url.path]
        if not headers["User-Agent"]:
            return 403, {}, "Please make sure your request has a User-Agent header."
        if headers["X-GitHub-Api-Version"] not in (None, "2022-11-28"):
            return 400, {}, {"message": "Bad Request"}
        if headers["Authorization"]:
            return 401, {}, {"message": "Bad credentials"}
        if url.path != "/search/repositories":
            return 404, {}, {"message": "Not Found"}
        if self.now() >= self._reset:
            self._reset, self._used = math.ceil(self.now()) + 60, 0
        self._used += 1
        limits = {
            "X-RateLimit-Limit": SEARCHES_A_MINUTE,
            "X-RateLimit-Remaining": max(SEARCHES_A_MINUTE - self._used, 0),
            "X-RateLimit-Reset": self._reset,
            "X-RateLimit-Resource": "search",
        }
        if self._used > SEARCHES_A_MINUTE:
            return 403, limits, {"message": "API rate limit exceeded for 127.0.0.1."}
        status, more, body = self._search(dict(parse_qsl(url.query)))
        return status, limits | more, body

    def _search(self, params):
        def invalid(message):
            return 422, {}, {"message": "Validation Failed", "errors": [{"message": message}]}

        terms = shlex.split(params.get("q", ""), posix=False)
        words = [term for term in terms if ":" not in term and term not in ("AND", "OR", "NOT")]
        if not terms or len(" ".join(words)) > 256:
            return invalid("The search is longer than 256 characters.")
        if sum(term in ("AND", "OR", "NOT") for term in terms) > 5:
            return invalid("More than five AND / OR / NOT operators were used.")
        size, page = min(int(params.get("per_page", 30)), 100), int(params.get("page", 1))
        if (page - 1) * size >= REACHABLE:
            return 422, {}, {"message": "Only the first 1000 search results are available"}
        topics = {term[6:] for term in terms if term.startswith("topic:")}
        found = [
            each
            for each in self.repositories.values()
            if topics <= set(each["topics"])
            and all(w.lower() in f"{each['name']} {each['description']}".lower() for w in words)
        ]
        if key := {"stars": "stargazers_count", "updated": "pushed_at"}.get(params.get("sort")):
            found.sort(key=lambda each: each[key], reverse=True)
        last = math.ceil(min(len(found), REACHABLE) / size)
        pages = {"prev": page - 1, "next": page + 1, "last": last * (page < last)}
        links = ", ".join(
            f'<{self.index}?{urlencode(params | {"page": number})}>; rel="{name}"'
            for name, number in pages.items()
            if 0 < number <= last
        )
        body = {
            "total_count": len(found),
            "incomplete_results": self.incomplete,
            "items": found[(page - 1) * size : page * size],
        }
        return 200, {"Link": links} if links else {}, body


@contextmanager
def serve_github(root, now, tls=None):
    """With `tls`, a server's context, it is at https://forge.test, which a test must resolve."""
    fake = FakeGitHub(root, now)

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            name, is_git, rest = self.path.partition(".git/")
            if is_git and (place := fake.moved.get(name[1:])):
                return self.send(301, {"Location": f"{place}/{rest}"}, "")
            if is_git and fake.login and self.headers["Authorization"] != fake.login:
                return self.send(401, {"WWW-Authenticate": 'Basic realm="GitHub"'}, "")
            if is_git and (root / f"{name[1:]}.git").exists():
                return serve_git(self, root, read_body(self))
            # GitHub does not tell a missing repository from a private one.
            denied = 401, {"WWW-Authenticate": 'Basic realm="GitHub"'}, "Repository not found."
            answer = denied if is_git else fake.answer(self.path, self.headers)
            fake.asked += [answer and answer[0]] * (not is_git)
            return answer and self.send(*answer)

        do_POST = do_GET

        def send(self, status, headers, body):
            content = (body if isinstance(body, str) else json.dumps(body)).encode()
            self.send_response_only(status)
            usual = {"Date": formatdate(fake.now(), usegmt=True), "Content-Length": len(content)}
            for name, value in (usual | headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        fake.url = f"{'https://forge.test' if tls else 'http://127.0.0.1'}:{server.server_port}"
        try:
            yield fake
        finally:
            server.shutdown()
