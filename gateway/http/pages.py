"""Serves the web client. Its files are the same for everyone, so only the page needs sign-in."""

import base64
import hashlib
import json
import posixpath
import re
from functools import cache
from pathlib import Path

from quart import Blueprint, Response, ResponseReturnValue, abort, g, request

from gateway.signin import COOKIE_SECONDS, SignIns

WEB = Path(__file__).parents[1] / "web"
INDEX, RESUME = "pages.index", "pages.resume"
PUBLIC = {"pages.asset", "pages.sign_in"}

_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_FIRST_SCREEN = ("connecting.js", "main.js", "chat/channel-screen.js")
_IMPORT = re.compile(r'^import [^;"]*"([^"]+)";$', re.MULTILINE)
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types markdown"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def routes(sign_ins: SignIns) -> Blueprint:
    pages = Blueprint("pages", __name__)

    @pages.after_app_request
    async def evict_service_worker(response: Response) -> Response:
        """The client has none. So one that asks for its update was left by another program."""
        if request.headers.get("Service-Worker") == "script":
            response.headers["Clear-Site-Data"] = '"cache", "storage"'
        return response

    @pages.get("/")
    async def index() -> ResponseReturnValue:
        return page("index.html")

    @pages.get("/web/<version>/<path:name>")
    async def asset(version: str, name: str) -> ResponseReturnValue:
        """A path holds the version of all the files, so a browser may keep each for ever."""
        content = _assets().get(name) or abort(404)
        kept = {"Cache-Control": "max-age=31536000, immutable"} if version == _version() else {}
        return Response(content, headers=_HEADERS | kept, mimetype=_TYPES[Path(name).suffix])

    @pages.get("/signin")
    async def sign_in() -> ResponseReturnValue:
        current = sign_ins.named_by(request.cookies.get(sign_ins.cookie_name))
        new = sign_ins.redeem(request.args.get("code", ""), current)
        if not (new or current):
            return signed_out()
        # After a redirect, a browser that came from another site would hold back a Strict cookie.
        response = page("signed-in.html", key=sign_ins.key(new) if new else "")
        if new:
            secure = request.headers.get("X-Forwarded-Proto") == "https"
            response.set_cookie(
                sign_ins.cookie_name,
                sign_ins.cookie(new),
                COOKIE_SECONDS,
                httponly=True,
                samesite="Strict",
                secure=secure,
            )
        return response

    @pages.post("/resume")
    async def resume() -> ResponseReturnValue:
        """What a page holds only in its memory. The greeting shows who it is from."""
        key = sign_ins.key(g.sign_in or abort(404))
        return {"greeting": g.greeting, "key": key, "drafts": sign_ins.drafts_secret}, _HEADERS

    @pages.post("/signout")
    async def sign_out() -> ResponseReturnValue:
        if sign_in := g.get("sign_in"):
            await sign_ins.end(sign_in)
        response = Response(status=204)
        response.delete_cookie(sign_ins.cookie_name)
        return response

    return pages


def signed_out() -> Response:
    return page("signed-out.html", status=401)


def page(name: str, status: int = 200, key: str = "") -> Response:
    base = f"/web/{_version()}"
    html = (WEB / name).read_text("utf-8").replace("{base}", base)
    html = html.replace("{preloads}", _preloads())
    import_map, digest = _import_map()
    html = html.replace("{hashes}", f'<script type="importmap">{import_map}</script>')
    policy = _POLICY.replace("script-src 'self'", f"script-src 'self' '{digest}'")
    headers = _HEADERS | {"Content-Security-Policy": policy}
    return Response(html.replace("{key}", key), status, headers, mimetype="text/html")


@cache
def _preloads() -> str:
    """Without its hash, a browser would fetch and parse each of these twice."""
    return "".join(
        f'<link rel="modulepreload" href="/web/{_version()}/{name}" '
        f'integrity="{_digest(_assets()[name])}">'
        for name in _with_imports(_FIRST_SCREEN)
    )


def _with_imports(modules: tuple[str, ...]) -> list[str]:
    """And all that they import, but not by `import()`."""
    found = list(modules)
    for name in found:
        for relative in _IMPORT.findall(_assets()[name].decode()):
            path = posixpath.normpath(posixpath.join(posixpath.dirname(name), relative))
            if path not in found:
                found.append(path)
    return found


@cache
def _import_map() -> tuple[str, str]:
    """The hash of each script, and its own. A page loads some long after the host has served it.

    By then another program may have the port, or may have left its own in the browser's cache.
    """
    hashes = {
        f"/web/{_version()}/{name}": _digest(content)
        for name, content in _assets().items()
        if name.endswith(".js")
    }
    text = json.dumps({"integrity": hashes}, separators=(",", ":"))
    return text, _digest(text.encode())


def _digest(content: bytes) -> str:
    return f"sha256-{base64.b64encode(hashlib.sha256(content).digest()).decode()}"


@cache
def _assets() -> dict[str, bytes]:
    """By path. Each component has a style sheet of its own, and all are served as one."""
    paths = sorted(path for path in WEB.rglob("*") if path.suffix in _TYPES)
    files = {path.relative_to(WEB).as_posix(): path.read_bytes() for path in paths}
    sheets = [files.pop(name) for name in list(files) if name.endswith(".css")]
    return files | {"style.css": b"@layer base, ui, screen;\n" + b"\n".join(sheets)}


@cache
def _version() -> str:
    return hashlib.blake2b(b"".join(_assets().values()), digest_size=6).hexdigest()
