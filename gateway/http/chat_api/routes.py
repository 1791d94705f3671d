"""The routes. They speak ASGI themselves: Quart would hide either the body or a hang-up."""

import hashlib
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

from actors import attachments
from actors.kernel.threads import in_thread
from actors.runtime import Runtime
from gateway.http import bodies, transport
from gateway.http.asgi import Application, Receive, Scope, Send, header
from gateway.http.chat_api import requests
from gateway.http.chat_api.appending import GAP
from gateway.http.chat_api.lines import Line
from gateway.http.chat_api.relaying import Relay
from gateway.http.chat_api.requests import Request, Upload
from gateway.http.chat_api.responses import Completion, Responder
from gateway.http.senders import Senders
from gateway.rpc.peer import Hub
from harness.access import quota
from harness.attachments.records import Attachment
from harness.audiences.records import Access
from harness.bots import registry as bots
from harness.bots.records import CLOSED, Bot
from harness.chat_api import asking, tokens
from harness.chat_api.asking import Asker, Marks
from harness.chat_api.records import Answer, ApiToken, Asked
from harness.errors import Refusal
from harness.ids import mint, name_key
from harness.messaging import channels
from harness.messaging.records import HUMAN
from harness.quoting import clip
from harness.store.transaction import Db

MAX_BODY_BYTES = 32 * 2**20
MAX_AT_ONCE = 32  # Requests of one API token,
MAX_BYTES_AT_ONCE = 128 * 2**20  # and all their bodies.

_INLINE_BYTES = 256 * 1024  # A longer body is read on another thread.
# Each of Open WebUI's chores reads one field, and falls back by itself if that is empty or missing.
_DECLINED = '{"title": ""}'


class _Caller(NamedTuple):
    token: ApiToken | None  # None for the gateway's.
    secret: bytes


def create_app(hub: Hub, senders: Senders) -> Application:
    return _Routes(hub.runtime, senders)


class _Routes:
    def __init__(self, runtime: Runtime, senders: Senders) -> None:
        self._runtime = runtime
        self._senders = senders
        self._open = defaultdict[str, dict[bodies.Body, int]](dict)  # By token, with their sizes.
        self._lines = WeakValueDictionary[str, Line]()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await bodies.reading(partial(self._answer, scope), receive, send, ends_with_client=True)

    async def _answer(self, scope: Scope, body: bodies.Body, send: Send) -> None:
        database = self._runtime.database
        responder = Responder(database, send, transport.lifetime(scope))
        try:
            caller, path = self._identify(scope), scope["path"].removesuffix("/")
            if (scope["method"], path) == ("POST", "/v1/chat/completions"):
                await self._complete_within_limit(scope, caller, body, responder)
            elif (scope["method"], path) == ("GET", "/v1/models"):
                found = await database.query(partial(_bots, token=caller.token))
                await responder.whole({"object": "list", "data": list(map(_as_model, found))})
            elif scope["method"] == "GET" and path.startswith("/v1/models/"):
                name = path.removeprefix("/v1/models/")
                await responder.whole(_as_model(database.peek(partial(_bot, name, caller.token))))
            else:
                served = "POST /v1/chat/completions and GET /v1/models"
                raise Refusal("unknown-url", f"This host serves only {served}.")
        except Refusal as refusal:
            with suppress(Refusal):
                await database.durable()
            await responder.refuse(refusal)

    def _identify(self, scope: Scope) -> _Caller:
        """No browser adds an API token by itself, so one works under any host name."""
        scheme, _, given = (header(scope, "authorization") or "").partition(" ")
        given, token = given.strip(), None
        if scheme.lower() == "bearer" and given.startswith(tokens.PREFIX):
            token = self._runtime.database.peek(partial(tokens.opened_by, value=given))
        if not token:
            try:
                self._senders.check_token(scope)
            except Refusal:
                advice = "Send a token from `botharness api-token create` as the API key."
                raise Refusal("unauthorized", f"That API key is not valid. {advice}") from None
            self._senders.check_site(scope)
        return _Caller(token, given.encode())

    async def _complete_within_limit(
        self, scope: Scope, caller: _Caller, body: bodies.Body, responder: Responder
    ) -> None:
        sizes = self._open[caller.token.token_id] if caller.token else {}
        if len(sizes) >= MAX_AT_ONCE:
            raise Refusal("rate-limited", f"A token can have {MAX_AT_ONCE} requests open at once.")
        sizes[body] = 0
        try:
            await self._complete(scope, caller, await _read(body, caller.secret, sizes), responder)
        finally:
            del sizes[body]

    async def _complete(
        self, scope: Scope, caller: _Caller, request: Request, responder: Responder
    ) -> None:
        runtime, database = self._runtime, self._runtime.database
        bot = database.peek(partial(_bot, request.model, caller.token))
        if request.is_chore:
            chore = Completion(f"chatcmpl-{mint('chore')}", int(runtime.now()), bot.name)
            await responder.whole(chore.whole(_DECLINED, Answer()))
            return
        # Open WebUI sets the header itself, and passes on a body that its user may have written.
        user = (header(scope, "x-openwebui-user-id") or request.user) if caller.token else ""
        asker = Asker(bot, caller.token, requests.checked_user(user))
        marks = _marks(runtime, scope, asker, caller.secret, request)
        conversation = asker.conversation.conversation_id if caller.token else bot.bot_id
        is_apart = caller.token and caller.token.access is not Access.HOME
        line = self._lines.setdefault(conversation if is_apart else bot.bot_id, Line())
        is_retry = bool(database.peek(partial(asking.repeated, marks=marks)))
        async with line.enter(conversation, is_retry=is_retry) as entry:
            asked = await self._ask(asker, marks, request)
            name = hashlib.sha256(f"{asked.digest} {asked.asked_id}".encode()).hexdigest()[:24]
            completion = Completion(f"chatcmpl-{name}", int(asked.asked_at), bot.name)
            await Relay(runtime, request, asked, completion, responder).run(entry)

    async def _ask(self, asker: Asker, marks: Marks, request: Request) -> Asked:
        database = self._runtime.database
        new = request.said[database.peek(partial(asking.count_known, marks=marks)) :]
        text = GAP.join(said.text for said in new if said.text)
        uploads, files = [upload for said in new for upload in said.uploads], []
        if uploads and not database.peek(partial(asking.repeated, marks=marks)):
            asking.require_message(text, len(uploads))
            files = await self._store(asker, uploads)
        return await database.commit(lambda tx: asking.ask(tx, asker, marks, text, files))

    async def _store(self, asker: Asker, uploads: list[Upload]) -> list[Attachment]:
        runtime, home = self._runtime, self._runtime.home
        audience, _ = await runtime.database.commit(partial(asking.admit, asker=asker))
        if asker.token and asker.token.access is Access.GUEST:
            held = await runtime.database.query(lambda db: quota.holdings(db, home, audience))
            await in_thread(partial(quota.require_room, home, held))
        owner = channels.as_reader(audience) if asker.token else HUMAN
        return [
            await attachments.store(runtime, owner.id, name, _once(data), expected_size=len(data))
            for name, data in uploads
        ]


async def _read(body: bodies.Body, secret: bytes, sizes: dict[bodies.Body, int]) -> Request:
    received = bytearray()
    async for chunk in body:
        received += chunk
        sizes[body] = len(received)
        if sum(sizes.values()) > MAX_BYTES_AT_ONCE:
            most = f"{MAX_BYTES_AT_ONCE >> 20} MiB"
            raise Refusal("rate-limited", f"A token's open requests can have {most} in all.")
        if len(received) > MAX_BODY_BYTES:
            raise Refusal(
                "too-large",
                f"Send at most {MAX_BODY_BYTES:,} bytes. The bot keeps the history, so the last "
                "message is enough.",
            )
    parse = partial(requests.parse, received, secret)
    return await in_thread(parse) if len(received) > _INLINE_BYTES else parse()


def _marks(runtime: Runtime, scope: Scope, asker: Asker, secret: bytes, request: Request) -> Marks:
    def mark(part: bytes) -> str:
        whose = f"{asker.bot.bot_id}\0{asker.user}\0".encode()
        return hashlib.sha256(whose + part).hexdigest()[:32]

    key = header(scope, "idempotency-key")
    return Marks(
        list(map(mark, request.digests)),
        mark(secret + b"\0" + key.encode()) if key else None,
        says_retry=header(scope, "x-stainless-retry-count") not in (None, "0"),
        has_history=request.has_history,
        came_at=runtime.now(),
        host_started_at=runtime.started_at,
    )


def _bots(db: Db, token: ApiToken | None) -> list[Bot]:
    found = bots.get_all(db, [token.bot_id] if token else bots.pauses(db))
    return sorted((b for b in found if b.paused not in CLOSED), key=lambda b: name_key(b.name))


def _bot(name: str, token: ApiToken | None, db: Db) -> Bot:
    """A token's client cannot tell another bot from none."""
    bot = bots.find(db, name)
    if bot and bot.paused not in CLOSED and (token is None or token.bot_id == bot.bot_id):
        return bot
    message = f"There is no model {clip(name, 80)!r}. Use a bot's name from GET /v1/models."
    raise Refusal("not-found", message, param="model")


def _as_model(bot: Bot) -> dict[str, Any]:
    created = int(bot.created_at)
    return {"id": bot.name, "object": "model", "created": created, "owned_by": "botharness"}


async def _once(data: bytes) -> AsyncIterator[bytes]:
    yield data
