"""Reuse, limits, cancellation and proxies."""

import gzip
import os
import ssl
from dataclasses import replace
from functools import partial

import httpx2
import pytest
import trio
import trustme

from actors.models.connections import KEEP_ALIVE_SECONDS
from actors.models.fault import ModelFault
from actors.net import http
from tests.kit.fake_model import http_error, in_order, raw_stream, say
from tests.models.conversation import Conversation, delta, events, model_at, once


@pytest.fixture
def environment(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    return monkeypatch


async def ask_at_once(caller, model, count):
    async with trio.open_nursery() as nursery:
        for _ in range(count):
            nursery.start_soon(Conversation(caller, model).step, "Hi")


async def after_ten_seconds(request):
    await trio.sleep(10)
    return say("Done.")


async def test_one_connection_serves_replies_and_errors_in_turn(clock, caller, fake, api):
    fake.script = in_order(say("One."), http_error(500), say("Well").failing(), say("Two."))
    talk = Conversation(caller, model_at(fake, api))
    await talk.step("Hi")
    await talk.step("Hi")
    assert (len(fake.requests), fake.connections) == (4, 1)


@pytest.mark.parametrize("noticed", [True, False])
async def test_a_stale_connection_is_replaced_at_once(clock, caller, fake, noticed):
    async def hang_up(request):
        fake.script = lambda request: say("Hello.")
        fake.hang_up()
        await trio.sleep_forever()

    talk = Conversation(caller, model_at(fake))
    await talk.step("One")
    if noticed:
        fake.hang_up()
        await trio.sleep(1)
    else:
        fake.script = hang_up
    with trio.fail_after(0.1):
        await talk.step("Two")
    assert (fake.connections, talk.heard) == (2, [])


async def test_a_finished_reply_does_not_wait_for_a_stream_left_open(clock, caller):
    async def never_closes(stream):
        await stream.receive_some()
        await stream.send_all(
            b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\n\r\n"
            b'data: {"choices":[{"delta":{"content":"Hi"},"finish_reason":"stop"}]}\n\n'
            b"data: [DONE]\n\n"
        )
        await trio.sleep_forever()

    [listener] = await trio.open_tcp_listeners(0, host="127.0.0.1")
    async with trio.open_nursery() as nursery:
        await nursery.start(trio.serve_listeners, never_closes, [listener])
        with trio.fail_after(1):
            response = await once(
                caller, model_at(f"http://127.0.0.1:{listener.socket.getsockname()[1]}")
            )
        nursery.cancel_scope.cancel()
    assert response.text == "Hi"


async def test_a_connection_lost_after_the_last_event_loses_no_reply(caller, fake):
    stream = b'data: {"choices":[{"finish_reason":"stop"}]}\n\ndata: [DONE]\n\n'
    fake.script = lambda request: raw_stream(stream).cut(len(stream))
    response = await Conversation(caller, model_at(fake)).step("Hi")
    assert (response.blocks, len(fake.requests)) == ((), 1)


async def test_an_answer_that_is_compressed_unasked_is_read(caller, fake):
    packed = gzip.compress(events(delta("stop", content="Hi"), "[DONE]"))
    fake.script = lambda request: replace(raw_stream(packed), headers={"Content-Encoding": "gzip"})
    assert (await once(caller, model_at(fake))).text == "Hi"


async def test_many_calls_run_at_once_and_spare_connections_expire(clock, caller, fake):
    async def together(request):
        await fake.wait_for_requests(120)
        return say("Done.")

    clock.autojump_threshold = 5
    fake.script = together
    await ask_at_once(caller, model_at(fake), 120)
    clock.jump(KEEP_ALIVE_SECONDS + 1)
    await ask_at_once(caller, model_at(fake), 1)
    assert fake.connections == 121
    await ask_at_once(caller, model_at(fake), 2)
    assert fake.connections == 122


async def test_max_concurrent_makes_calls_take_turns(clock, caller, fake):
    fake.script = after_ten_seconds
    await ask_at_once(caller, model_at(fake, max_concurrent=2, reply_timeout=15), 6)
    assert (trio.current_time(), fake.connections) == (30, 2)


async def test_a_call_that_waits_to_retry_holds_no_slot(clock, caller, fake, nursery):
    fake.script = in_order(http_error(429, headers={"retry-after": "50"}), say("Yes."))
    model = model_at(fake, max_concurrent=1)
    nursery.start_soon(Conversation(caller, model).step, "First")
    await fake.wait_for_requests(1)
    await Conversation(caller, model).step("Second")
    assert trio.current_time() < 1


@pytest.mark.parametrize("steps", range(0, 40, 3))
async def test_a_call_cancelled_at_any_point_leaves_the_next_unharmed(clock, caller, fake, steps):
    fake.script = lambda request: say(request.last.text)
    model = model_at(fake, max_concurrent=1)
    async with trio.open_nursery() as nursery:
        nursery.start_soon(Conversation(caller, model).step, "Cancelled")
        for _ in range(steps):
            await trio.lowlevel.checkpoint()
        nursery.cancel_scope.cancel()
    with trio.fail_after(0.1):
        assert (await Conversation(caller, model).step("Next")).text == "Next"


@pytest.mark.parametrize(
    ("trusted", "name", "reached"),
    [(True, "127.0.0.1", True), (False, "127.0.0.1", False), (True, "other.invalid", False)],
)
async def test_https_needs_a_trusted_certificate_for_that_server(
    caller, fake, nursery, monkeypatch, trusted, name, reached
):
    authority, serving = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert(name).configure_cert(serving)
    client = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    (authority if trusted else trustme.CA()).configure_trust(client)
    monkeypatch.setattr(http, "tls_context", lambda trusting: client)
    serve = partial(trio.serve_ssl_over_tcp, host="127.0.0.1", https_compatible=True)
    [listener] = await nursery.start(serve, fake.serve, 0, serving)
    port = listener.transport_listener.socket.getsockname()[1]
    talk = Conversation(caller, model_at(f"https://127.0.0.1:{port}/v1"))
    if reached:
        assert [(await talk.step(text)).text for text in ("One", "Two")] == ["Hello."] * 2
        assert fake.connections == 1
    else:
        with pytest.raises(ModelFault) as raised:
            await talk.step("One")
        assert "is not trusted" in raised.value.failure.detail
        assert fake.requests == []


async def test_a_remote_server_is_reached_through_the_proxy(caller, fake, environment):
    fake.strict = False
    environment.setenv("HTTP_PROXY", fake.base_url.removesuffix("/v1"))
    await once(caller, model_at("http://model.invalid/v1"))
    await once(caller, model_at(fake))
    paths = [request.path for request in fake.requests]
    assert paths == ["http://model.invalid/v1/chat/completions", "/v1/chat/completions"]


@pytest.mark.parametrize("scheme", ["socks5", "socks5h", "socks"])
async def test_a_socks_proxy_is_given_the_name_and_the_login(
    caller, fake, environment, nursery, scheme
):
    heard = []

    async def proxy(stream):
        for answer in (b"\x05\x02", b"\x01\x00", b"\x05\x00\x00\x01" + bytes(6)):
            heard.append(await stream.receive_some())
            await stream.send_all(answer)
        await fake.serve(stream)

    [listener] = await nursery.start(partial(trio.serve_tcp, proxy, 0, host="127.0.0.1"))
    port = listener.socket.getsockname()[1]
    environment.setenv("ALL_PROXY", f"{scheme}://me:word@127.0.0.1:{port}")
    talk = Conversation(caller, model_at("http://model.invalid/v1"))
    assert [(await talk.step(text)).text for text in ("One", "Two")] == ["Hello."] * 2
    assert heard[1:] == [b"\x01\x02me\x04word", b"\x05\x01\x00\x03\x0dmodel.invalid\x00\x50"]


async def test_a_proxy_that_speaks_no_socks_is_a_fault(caller, environment, nursery):
    async def proxy(stream):
        await stream.receive_some()
        await stream.send_all(b"HTTP/1.1 400 Bad Request\r\n\r\n")

    [listener] = await nursery.start(partial(trio.serve_tcp, proxy, 0, host="127.0.0.1"))
    environment.setenv("ALL_PROXY", f"socks5://127.0.0.1:{listener.socket.getsockname()[1]}")
    with pytest.raises(ModelFault, match="proxy"):
        await once(caller, model_at("http://model.invalid/v1"))


async def test_a_proxy_of_an_unknown_kind_is_a_fault_that_is_not_retried(caller, environment):
    environment.setenv("ALL_PROXY", "socks4://proxy.invalid")
    failure = await Conversation(caller, model_at("http://model.invalid/v1")).failure()
    assert (failure.code, "proxy" in failure.detail) == ("model-unavailable", True)


@pytest.mark.parametrize(
    ("url", "proxy"),
    [
        ("https://model.invalid", "http://proxy.invalid:3128"),
        ("https://a.inside.invalid:8443", None),
        ("https://localhost", None),
        ("https://[::1]:8080", None),
    ],
)
def test_no_proxy_and_loopback_go_direct(environment, url, proxy):
    environment.setenv("HTTPS_PROXY", "proxy.invalid:3128")
    environment.setenv("NO_PROXY", "inside.invalid")
    assert http.proxy_for(httpx2.URL(url)) == proxy
