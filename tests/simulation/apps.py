"""Apps on `/v1`, with no socket between. Only a focus on `from_an_app` has them."""

import json
from types import SimpleNamespace

import msgspec
import trio

from gateway.http import transport
from gateway.http.chat_api import routes
from gateway.http.guard import Guard
from gateway.http.senders import Senders
from harness.chat_api.asking import RETRY_SECONDS, Asker
from harness.chat_api.records import ApiToken
from tests.simulation.canaries import marks_in

_GUESTS = ("sam", "kim")
_PASSING = (None, "rate_limit_exceeded", "still_working", "database_unavailable", "turn_failed")


class Apps:
    def __init__(self, sim):
        self.doings = {self.from_an_app: 10} if "from_an_app" in sim.focus else {}
        self._sim, self._rng = sim, sim.rng
        self._keys = {"": "token"}  # By user. The Human has the gateway's.
        self._conversations = {}  # By guest.
        self._taken = set()  # The marks of the requests to which anything of an answer came.
        self._heard = set()  # The marks in whole answers. A stream may also hold drafts.
        self._served = None  # The routes of this life of the host, and where they run.

    async def move_in(self):
        if not self.doings:
            return
        made = await self._sim.client.call("api_token.create", bot_id="Ada", name="app")
        for user in _GUESTS:
            where = Asker(None, msgspec.convert(made, ApiToken), user).conversation.conversation_id
            with self._sim.canaries.allowing(where, {"guest"}):
                self._keys[user], self._conversations[user] = made["token"], where

    def serve(self, hub, nursery):
        if self.doings:
            senders = Senders(Guard("token", "localhost"), hub.sign_ins)
            self._served = routes.create_app(hub, senders), nursery

    def hang_up(self):
        self._served = None

    async def from_an_app(self, _):
        """It asks until it has an answer, and sometimes once more."""
        sim, rng = self._sim, self._rng
        user = rng.choice(list(self._keys))
        where = self._conversations.get(user)
        mark = sim.canaries.plant(sim.mark("x"), where) if user else sim.mark("h")
        headers = {"host": "localhost", "authorization": f"Bearer {self._keys[user]}"}
        headers |= {"idempotency-key": mark} if rng.random() < 0.3 else {}
        body = {"model": "Ada", "user": user, "messages": [{"role": "user", "content": mark}]}
        ids, wanted, until = [], rng.choice([1, 1, 2]), trio.current_time() + RETRY_SECONDS / 2
        while len(ids) < wanted and trio.current_time() < until:
            body["stream"], parts = rng.random() < 0.5, []
            with trio.move_on_after(rng.choice([0.01, 2, 300, 300])):
                await self._post(headers, body, mark, parts)
            last = parts[-1] if parts else {}
            if (code := last.get("error", {}).get("code")) not in _PASSING:
                sim.note(f"app refused: {code}")
                break
            if last.get("choices", [{}])[0].get("finish_reason"):
                ids.append(last["id"])
                self._judge(mark, where, parts)
            headers["x-stainless-retry-count"] = "1"
            await sim.a_while()
        sim.require(len(set(ids)) <= 1, "once", f"{mark} has had two completions")
        sim.counts["app answered again"] += len(ids) > 1

    def _judge(self, mark, where, parts):
        sim, choices = self._sim, [each["choices"][0] for each in parts]
        text = "".join(c.get("delta", c.get("message")).get("content", "") for c in choices)
        sim.note("app answered", mark, text)
        sim.require(mark in sim.model.shown.get("Ada", ()), "served", f"no model read {mark}")
        if where and marks_in(text):
            sim.canaries.judge_post(where, text)

    async def _post(self, headers, body, mark, parts):
        """Cancelling it hangs up. It returns early if the host is down, or goes down."""
        if not (served := self._served):
            await trio.sleep(1)
            return
        app, nursery = served
        arriving, left, over = [json.dumps(body).encode()], trio.Event(), trio.Event()

        async def receive():
            if arriving:
                return {"type": "http.request", "body": arriving.pop()}
            await left.wait()
            return {"type": "http.disconnect"}

        async def send(message):
            data = message.get("body", b"").removeprefix(b"data: ")
            if data.startswith(b"{") and self._served is served and not left.is_set():
                parts.append(part := json.loads(data))
                self._take(mark, part)
            await trio.lowlevel.checkpoint()

        async def answer():
            scope = {"method": "POST", "path": "/v1/chat/completions", "server": ("127.0.0.1", 80)}
            scope["headers"] = [(name.encode(), value.encode()) for name, value in headers.items()]
            try:
                with trio.CancelScope() as connection:
                    state = {transport._CONNECTION: SimpleNamespace(speaking_http=connection)}
                    await app(scope | {"state": state}, receive, send)
            finally:
                over.set()

        nursery.start_soon(answer)
        try:
            await over.wait()
        finally:
            left.set()

    def _take(self, mark, part):
        for choice in part.get("choices", ()):
            self._taken.add(mark)
            self._heard.update(marks_in(choice.get("message", {}).get("content", "")))
            self._sim.moment("answer", mark, quiet=True)

    def nothing_is_lost(self, db):
        """Holds at any instant."""
        if self._taken:
            stored = set(marks_in(" ".join(db.column("SELECT text FROM source_events"))))
            lost, unrecorded = sorted(self._taken - stored), sorted(self._heard - stored)
            self._sim.require(not lost, "durable", f"{lost} were answered and are gone")
            self._sim.require(not unrecorded, "recorded-first", f"an app was told {unrecorded}")
