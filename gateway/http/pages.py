"""Serves the web client. Its files are the same for everyone, so only the page needs sign-in."""

import hashlib
from functools import cache
from pathlib import Path

from quart import Blueprint, Response, ResponseReturnValue, abort, g, request

from gateway.signin import COOKIE_SECONDS, SignIns

WEB = Path(__file__).parents[1] / "web"
INDEX = "pages.index"
PUBLIC = {"pages.asset", "pages.sign_in"}

_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_PRELOADED = ("core", "ui", "shell", "roster", "chat")
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'; trusted-types markdown"
    ),
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def routes(sign_ins: SignIns) -> Blueprint:
    pages = Blueprint("pages", __name__)

    @pages.get("/")
    async def index() -> ResponseReturnValue:
        return _page("index.html")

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
        response = _page("signed-in.html", proof=sign_ins.proof(new) if new else "")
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

    @pages.get("/signed-in")
    async def check() -> ResponseReturnValue:
        """For the page to ask why its WebSocket was refused. The guard gives the other answer."""
        return Response(status=204, headers=_HEADERS)

    @pages.post("/signout")
    async def sign_out() -> ResponseReturnValue:
        if sign_in := g.get("sign_in"):
            await sign_ins.end(sign_in)
        response = Response(status=204)
        response.delete_cookie(sign_ins.cookie_name)
        return response

    return pages


def signed_out() -> Response:
    return _page("signed-out.html", status=401)


def _page(name: str, status: int = 200, proof: str = "") -> Response:
    base = f"/web/{_version()}"
    preloads = "".join(
        f'<link rel="modulepreload" href="{base}/{each}">'
        for each in _assets()
        if each.endswith(".js") and each.startswith(_PRELOADED)
    )
    html = (WEB / name).read_text("utf-8").replace("{base}", base).replace("{preloads}", preloads)
    return Response(html.replace("{proof}", proof), status, _HEADERS, mimetype="text/html")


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
