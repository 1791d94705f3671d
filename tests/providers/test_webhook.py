"""The signed webhook, through a real gateway."""

import hmac
import json
from datetime import UTC, datetime, timedelta
from urllib.parse import urlencode

import httpx2
import pytest
import trio
from standardwebhooks import Webhook as Signer

from actors.providers.receiver import Delivery
from actors.providers.webhook import payloads, signatures
from gateway.http import hooks
from harness.errors import Refusal
from harness.store.faults import DatabaseUnavailable
from tests.kit.fake_model import say
from tests.kit.waiting import PATIENCE_SECONDS, pass_time
from tests.kit.world import eventually


class Hook:
    def __init__(self, world, http):
        self.world, self.http = world, http

    async def open(self):
        call = self.world.call
        added = await call("provider.add", platform="webhook", credentials={})
        self.account_id, self.secret = added["account_id"], added["generated"]["secret"]
        bound = await call("provider.bind", account_id=self.account_id, bot_id="Ada")
        for each in ("default", "ci"):
            await call("provider.grant", binding_id=bound["binding_id"], conversation_id=each)

        async def state():
            return (await call("provider.get", account_id=self.account_id))["account"]["state"]

        await eventually(state, "online")
        return self

    def github(self, body):
        digest = hmac.digest(self.secret.encode(), body, "sha256")
        return {"X-Hub-Signature-256": f"sha256={digest.hex()}"}

    def standard(self, body, delivery_id, age=0):
        at = datetime.now(UTC) - timedelta(seconds=age)
        return {
            "Webhook-Id": delivery_id,
            "Webhook-Timestamp": str(int(at.timestamp())),
            "Webhook-Signature": f"v1,b2xk {Signer(self.secret).sign(delivery_id, at, body)}",
        }

    async def post(self, body, headers=None, path=""):
        headers = self.github(body) if headers is None else headers
        url = f"/hooks/{self.account_id}{path}"
        return (await self.http.post(url, content=body, headers=headers)).status_code

    async def heard(self):
        items = (await self.world.call("inbox.list", bot_id="Ada", limit=200))["items"]
        return [each["excerpt"] for each in items[::-1] if each["author"]["kind"] == "bridged"]


@pytest.fixture
async def http(world):
    origin = world.endpoint.url.replace("ws:", "http:").removesuffix("/ws")
    async with httpx2.AsyncClient(base_url=origin, trust_env=False, timeout=PATIENCE_SECONDS) as it:
        yield it


@pytest.fixture
async def hook(world, http):
    world.fake.script = lambda request: say("")
    return await Hook(world, http).open()


def test_the_example_in_githubs_documentation_verifies():
    signature = "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"
    delivery = Delivery("default", {"x-hub-signature-256": signature}, b"Hello, World!")
    assert signatures.verified_id(delivery, "It's a Secret to Everybody", 0)


async def test_a_delivery_through_a_proxy_is_stored_and_wakes_the_bot(hook, world):
    body = b'{"text": "Build 412 failed"}'
    proxied = {"Host": "hooks.example", "Origin": "https://ci.example"}
    assert await hook.post(body, hook.github(body) | proxied, "/ci") == 202
    assert await hook.heard() == ["Build 412 failed"]

    async def prompted():
        return any("Build 412 failed" in str(each.body) for each in world.fake.requests)

    await eventually(prompted, True)


async def test_a_replay_under_a_new_unsigned_id_is_a_repeat(hook):
    for delivery_id in "ab":
        headers = hook.github(b"once") | {"X-GitHub-Delivery": delivery_id}
        assert await hook.post(b"once", headers) == 202
    assert await hook.heard() == ["once"]


async def test_standard_deliveries_are_told_apart_by_their_id(hook):
    for delivery_id, age in (("a", 200), ("a", 0), ("b", -200)):
        assert await hook.post(b"same", hook.standard(b"same", delivery_id, age)) == 202
    assert await hook.heard() == ["same", "same"]


async def test_what_is_not_signed_stores_nothing_and_uses_up_nothing(hook, monkeypatch):
    monkeypatch.setattr(hooks, "BURST", 2)
    monkeypatch.setattr(hooks, "PER_SECOND", 2**-10)
    for headers in (
        {},
        hook.github(b"other"),
        {"X-Hub-Signature-256": "sha256=é".encode()},
        hook.standard(b"other", "a"),
        hook.standard(b"body", "a") | {"Webhook-Id": "b"},
        hook.standard(b"body", "a") | {"Webhook-Timestamp": "nan"},
        hook.standard(b"body", "a", 400),
        hook.standard(b"body", "a", -400),
    ):
        assert await hook.post(b"body", headers) == 401
    assert [await hook.post(body) for body in (b"1st", b"2nd", b"3rd")] == [202, 202, 429]
    assert await hook.heard() == ["1st", "2nd"]
    assert await (await Hook(hook.world, hook.http).open()).post(b"another account") == 202


async def test_an_ungranted_conversation_reaches_no_bot(hook, world):
    assert await hook.post(b"unasked", path="/other") == 202
    assert await hook.heard() == []
    assert len((await world.call("human_inbox.list"))["items"]) == 1
    assert await hook.post(b"unasked", path="/a%20b") == 400


async def test_only_the_id_of_a_listening_webhook_opens_the_gateway(hook, http, world):
    assert (await http.post("/hooks/webhook", headers=hook.github(b""))).status_code == 404
    assert (await http.get(f"/hooks/{hook.account_id}")).status_code == 401
    assert (await http.post("/hooks/a/b/c")).status_code == 401
    await world.call("provider.remove", account_id=hook.account_id)
    assert await hook.post(b"late") == 404


async def test_a_body_is_bounded_with_or_without_a_length(hook):
    body = b"x" * (hooks.MAX_BODY_BYTES + 1)

    async def chunks():
        yield body

    assert await hook.post(body) == 413
    assert await hook.post(chunks(), hook.github(body)) == 413
    assert await hook.post(body[1:]) == 202


async def test_a_stalled_body_is_given_up_and_frees_its_place(clock, hook, http, monkeypatch):
    monkeypatch.setattr(hooks, "MAX_READERS", 1)
    head = f"POST /hooks/{hook.account_id} HTTP/1.1\r\nHost: a\r\nContent-Length: 9\r\n\r\n"
    async with await trio.open_tcp_stream(http.base_url.host, http.base_url.port) as stream:
        await stream.send_all(head.encode())
        await pass_time(clock, hooks.READ_SECONDS)
        assert (await stream.receive_some()).startswith(b"HTTP/1.1 408")
    assert await hook.post(b"next") == 202


async def test_a_failed_commit_and_recovery_mode_are_503(hook, http, world, monkeypatch):
    def fail(*_):
        raise Refusal("disk-full", "The disk is full.")

    with monkeypatch.context() as patch:
        patch.setattr("harness.providers.intake.accept", fail)
        assert await hook.post(b"kept") == 503
    with monkeypatch.context() as patch:
        patch.setattr(world.runtime.database, "problem", DatabaseUnavailable("a private path"))
        answer = await http.post(f"/hooks/{hook.account_id}")
    assert (answer.status_code, "private" in answer.text) == (503, False)
    assert await hook.post(b"kept") == 202
    assert await hook.heard() == ["kept"]


async def test_a_short_secret_is_refused(world):
    refusal = await world.refusal("provider.add", platform="webhook", credentials={"secret": "xyz"})
    assert "16 characters" in refusal.message


@pytest.mark.parametrize(
    ("body", "text"),
    [
        (
            b'{"a": {"b": [1, null], "u": "https://api.github.com/x"}, "c": "x\\ny"}',
            'c: "x\\ny"\na.b.0: 1',
        ),
        (urlencode({"payload": '{"text": "a + b"}'}).encode(), "a + b"),
        (b'{"text": 5, "ok": false}', "text: 5\nok: false"),
        (b"disk \xff\x1b[2J full\r\n", "disk \ufffd\\x1b[2J full"),
        (b'{"text": "\\ud800"}', '{"text": "\\ud800"}'),
        (b"", "(an empty body)"),
    ],
)
def test_a_body_as_text(body, text):
    assert payloads.text_of(body) == text


def test_any_body_gives_a_short_text():
    wide = {"runs": [{"log": "x" * 900}] * 900, "status": "failed"}
    assert payloads.text_of(json.dumps(wide).encode()).startswith('status: "failed"')
    for body in (json.dumps(wide).encode(), b"[" * 10**6, b"\0" * 10**6):
        assert len(payloads.text_of(body)) <= payloads.MAX_SUMMARY_CHARACTERS
