"""What a token opens, and bad requests."""

import json

import httpx2
import pytest
import trio
from trio_websocket import ConnectionRejected

from gateway.http.chat_api import routes
from harness.chat_api import asking
from tests.chat_api.apps import assistant, base_url, new_token, open_app, user
from tests.kit.fake_model import call, in_order, say
from tests.kit.rpc import open_rpc
from tests.kit.waiting import PATIENCE_SECONDS
from tests.kit.world import results


def _http(world, key):
    return httpx2.AsyncClient(
        base_url=base_url(world).removesuffix("/v1"),
        headers={"Authorization": f"Bearer {key}"},
        trust_env=False,
        verify=False,
        timeout=PATIENCE_SECONDS,
    )


async def test_a_token_opens_one_bot_and_nothing_else(human, guest, world):
    await world.add_bot("Bob")
    assert [each.id for each in (await human.sdk.models.list()).data] == ["Ada", "Bob"]
    assert [each.id for each in (await guest.sdk.models.list()).data] == ["Ada"]
    assert (await guest.sdk.models.retrieve("Ada")).object == "model"
    for name in ("Bob", "Nobody"):
        error = await guest.failure("hi", model=name)
        assert (error.status_code, error.code, error.param) == (404, "model_not_found", "model")
    key, elsewhere = guest.sdk.api_key, {"Host": "proxy.example"}
    async with _http(world, key) as http, _http(world, world.endpoint.token) as humans:
        for path in ("/metrics", "/files/file_1", "/memory/Ada"):
            assert (await http.get(path)).status_code == 401
        assert (await http.get("/v1/models", headers=elsewhere)).status_code == 200
        assert (await humans.get("/v1/models", headers=elsewhere)).status_code == 403
        assert (await http.post("/v1/embeddings", json={})).json()["error"]["code"] == "unknown_url"
    with pytest.RaisesGroup(ConnectionRejected, allow_unwrapped=True, flatten_subgroups=True):
        async with open_rpc(world.endpoint.url, key):
            pass
    await guest.ask("hi")
    files = [*world.home.root.glob("botharness.db*"), *world.home.root.glob("keys/*")]
    assert not any(key.encode() in each.read_bytes() for each in files)
    assert (await world.call("provider.list"))["accounts"] == []


async def test_each_token_and_each_of_its_users_is_an_audience(human, guest, world):
    await human.ask("canary-home")
    await guest.ask("canary-sam", user="sam")
    await guest.ask("hi", user="sam", extra_headers={"X-OpenWebUI-User-Id": "kim"})
    assert "canary" not in str(world.fake.requests[-1].messages)
    assert "shell" not in world.fake.requests[-1].tool_names
    for access in ("member", "home"):
        async with open_app(world, await new_token(world, access, access=access)) as app:
            assert await app.ask("hi") == "re: hi"
        assert "shell" in world.fake.requests[-1].tool_names
        assert ("canary-home" in str(world.fake.requests[-1].messages)) == (access == "home")
    found = (await world.call("audience.list", bot_id="Ada"))["audiences"]
    assert sorted((each["name"], each["access"]) for each in found) == [
        ("app: kim", "guest"),
        ("app: sam", "guest"),
        ("member", "member"),
    ]
    assert await world.said() == ["re: canary-home"]


async def test_a_token_has_only_so_many_users_and_so_much_open(guest, world, monkeypatch):
    monkeypatch.setattr(asking, "MAX_USERS", 2)
    for name in ("sam", "kim"):
        await guest.ask("hi", user=name)
    assert (await guest.failure("hi", user="lee")).code == "insufficient_quota"
    assert len((await world.call("audience.list", bot_id="Ada"))["audiences"]) == 2

    monkeypatch.setattr(routes, "MAX_BYTES_AT_ONCE", 1500)
    world.fake.script = lambda _: (
        say("Well, then").in_fragments(4).paused(trio.Event(), after="Well")
    )
    async with await guest.create("a" * 1000, user="sam", stream=True):
        assert "in all" in (await guest.failure("b" * 1000, user="kim")).message
        monkeypatch.setattr(routes, "MAX_AT_ONCE", 1)
        assert "at once" in (await guest.failure("b", user="kim")).message


async def test_renewing_keeps_the_conversation_and_revoking_closes_it(guest, world):
    await guest.ask("remember me")
    assert (await world.refusal("api_token.create", bot_id="Ada", name="APP")).code == "conflict"
    renewed = await world.call("api_token.renew", bot_id="Ada", token_id="app")
    assert (await guest.failure("hi")).code == "invalid_api_key"
    async with open_app(world, renewed.pop("token")) as app:
        await app.ask("hi")
        assert "remember me" in str(world.fake.requests[-1].messages)
        assert await world.call("api_token.list", bot_id="Ada") == {"tokens": [renewed]}
        await world.call("api_token.revoke", bot_id="Ada", token_id=renewed["token_id"])
        assert (await app.failure("hi")).status_code == 401
    (audience,) = (await world.call("audience.list", bot_id="Ada"))["audiences"]
    assert audience["closed_at"]


async def test_a_bad_request_gets_openais_error_and_stores_nothing(guest, world, monkeypatch):
    def body(*messages, **more):
        return json.dumps({"model": "Ada", "messages": messages or [user("hi")], **more}).encode()

    picture = {"type": "image_url", "image_url": {"url": "data:image/png;base64,***"}}
    file = {"type": "file", "file": {"file_data": "Y2FuYXJ5"}}
    cases = [
        (b"", 400, None),
        (b"[" * 5000, 400, None),
        (body(user("é")).replace(b"\\u00e9", b"\xff"), 400, "messages"),
        (body(user("\ud800")), 400, None),
        (b'{"messages": []}', 400, "model"),
        (b'{"model": "Ada", "messages": []}', 400, "messages"),
        (body(user("hi"), assistant("go on")), 400, "messages"),
        (body(user(None)), 400, "messages"),
        (body(user([{"type": "video"}])), 400, "messages"),
        (body(user([picture])), 400, "messages"),
        (body(*[user("a")] * 201), 400, "messages"),
        (body(user(" ")), 400, None),
        (body(user("a" * 100_001)), 413, None),
        (body(user([{"type": "text", "text": "a" * 100_001}, file])), 413, None),
        (body(n=2), 400, "n"),
        (body(stream="yes"), 400, "stream"),
        (body(user="a\nb"), 400, None),
        (body(tool_choice="required"), 400, "tool_choice"),
        (body(tool_choice={"type": "function"}), 400, "tool_choice"),
        (body(assistant("{" * 200_000), user("hi")), 413, None),
        (body(response_format={"type": "json_object"}), 400, "response_format"),
        (body(assistant("a" * 2**20), user("hi")), 413, None),
    ]
    monkeypatch.setattr(routes, "MAX_BODY_BYTES", 300_000)
    async with _http(world, guest.sdk.api_key) as http:
        for content, status, param in cases:
            response = await http.post("/v1/chat/completions", content=content)
            error = response.json()["error"]
            assert (response.status_code, error["param"]) == (status, param), content[:80]
            assert error["type"] == "invalid_request_error" and error["message"]
    assert await world.inbox() == []
    assert (await world.call("audience.list", bot_id="Ada"))["audiences"] == []


async def test_a_guest_can_be_forgotten_and_its_bot_purged(guest, world):
    file = {"type": "file", "file": {"filename": "note.txt", "file_data": "Y2FuYXJ5"}}
    await guest.ask(user([{"type": "text", "text": "hi"}, file]), user="sam@example.com")
    assert "note.txt" in world.fake.requests[-1].last.text
    (audience,) = (await world.call("audience.list", bot_id="Ada"))["audiences"]
    selection = {"conversation": audience["audience_id"]}
    report = await world.call("purge.report", selection=selection)
    await world.call("purge.run", selection=selection, confirmation=report["confirmation"])
    assert list(world.home.attachments.iterdir()) == []
    assert not any(b"sam@" in each.read_bytes() for each in world.home.root.glob("botharness.db*"))
    assert await guest.ask("anew", user="sam@example.com") == "re: anew"
    await world.call("bot.delete", bot_id="Ada", memory=True, purge=True)
    assert (await guest.failure("hi")).status_code == 401


async def test_a_tokens_conversation_is_read_and_raised_like_any_other(guest, world):
    await guest.ask("first")
    (asked,) = await world.inbox()
    looking = call("bridge_context", source_event_id=asked["source_event_id"])
    world.fake.script = in_order(looking, say("Found."), say("As a member."))
    await guest.ask("look back")
    assert "first" in [each["text"] for each in results(world.fake.requests[-1])[0]]
    await world.call("audience.set_access", audience_id=asked["audience_id"], access="member")
    assert await guest.ask("and now?") == "As a member."
    assert "shell" in world.fake.requests[-1].tool_names
