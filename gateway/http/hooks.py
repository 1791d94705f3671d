"""`POST /hooks/ACCOUNT_ID[/CONVERSATION]`. The signature is the only authority here."""

import math
import re
from collections import defaultdict

import trio
from quart import Blueprint, ResponseReturnValue, request

from actors.providers.adapter import Rejected
from actors.providers.link import AccountLink
from actors.providers.receiver import Delivery, Receiver
from actors.runtime import Runtime
from gateway.http import bodies
from harness.errors import Refusal
from harness.providers import accounts

NAME = "hooks"
MAX_BODY_BYTES = 2**20
MAX_READERS = 32
READ_SECONDS = 10
BURST = 120
PER_SECOND = 2

_CONVERSATION = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,79}")
_STATUS = {
    "invalid-params": 400,
    "bad-signature": 401,
    "not-found": 404,
    "timed-out": 408,
    "too-large": 413,
    "rate-limited": 429,
}


class _AccountLimit:
    """What one account lets in, so that a flood at it costs the others nothing."""

    def __init__(self) -> None:
        self._readers = 0
        self._paid_until = -math.inf

    async def read(self) -> bytes:
        """Nothing is verified yet, so size, time and the number of senders are all bounded."""
        _require_small(request.content_length or 0)
        if self._readers >= MAX_READERS:
            raise _too_many()
        self._readers += 1
        try:
            with trio.move_on_after(READ_SECONDS):
                body = bytearray()
                async for chunk in bodies.body_of(request.scope):
                    _require_small(len(body) + len(chunk))
                    body += chunk
                return bytes(body)
            raise Refusal("timed-out", "The rest of the body did not arrive. Send it again.")
        finally:
            self._readers -= 1

    def count(self) -> None:
        """Only signed deliveries count, or anyone could use up the real sender's share."""
        now = trio.current_time()
        paid_until = max(self._paid_until, now) + 1 / PER_SECOND
        if paid_until - now > BURST / PER_SECOND:
            raise _too_many()
        self._paid_until = paid_until


def routes(runtime: Runtime) -> Blueprint:
    hooks = Blueprint(NAME, __name__)
    limits: defaultdict[str, _AccountLimit] = defaultdict(_AccountLimit)

    @hooks.post("/hooks/<account_id>")
    @hooks.post("/hooks/<account_id>/<conversation>")
    async def deliver(account_id: str, conversation: str = "default") -> ResponseReturnValue:
        link, receiver = _find(runtime, account_id)
        if not _CONVERSATION.fullmatch(conversation):
            raise Refusal(
                "invalid-params", "Name the conversation with up to 80 letters, digits and `._-`."
            )
        limit = limits[account_id]
        headers = {name.lower(): value for name, value in request.headers.items()}
        try:
            events = receiver.receive(Delivery(conversation, headers, await limit.read()))
        except Rejected as rejected:
            raise Refusal("bad-signature", str(rejected)) from None
        limit.count()
        await link.accept(*events)
        return {"status": "accepted"}, 202

    @hooks.errorhandler(Refusal)
    async def refuse(refusal: Refusal) -> ResponseReturnValue:
        status = _STATUS.get(refusal.code, 503)
        # The host's own troubles can name its files, and the caller may be anyone.
        message = "The host cannot take it now. Try again." if status == 503 else refusal.message
        headers = {"Retry-After": "5"} if status in (429, 503) else {}
        return {"code": refusal.code, "message": message}, status, headers

    return hooks


def _find(runtime: Runtime, account_id: str) -> tuple[AccountLink, Receiver]:
    """Only the id will do, since an account's name can be guessed."""
    known = runtime.database.peek(accounts.every)
    if any(each.account_id == account_id and each.bot_id and not each.paused for each in known):
        link = runtime.providers.usable(account_id)
        if isinstance(link.adapter, Receiver):
            return link, link.adapter
    raise Refusal("not-found", "No webhook listens here. It may be paused, or have no bot yet.")


def _require_small(size: int) -> None:
    if size > MAX_BODY_BYTES:
        raise Refusal("too-large", f"Send a body of at most {MAX_BODY_BYTES:,} bytes.")


def _too_many() -> Refusal:
    return Refusal("rate-limited", "Too many deliveries are arriving. Try again shortly.")
