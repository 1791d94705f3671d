"""A client beside a program that has taken the host's port."""

import os
import sys
from functools import partial
from urllib.parse import urlsplit

import msgspec
import pytest
import trio

from gateway.client import connect
from gateway.client.addresses import Remote
from gateway.client.files import Files
from gateway.client.proving import Route
from gateway.protocol import Endpoint
from harness.errors import Refusal
from tests.kit.impostor import Impostor
from tests.kit.waiting import patiently

NOBODY = 65534


@pytest.fixture
async def impostor(nursery):
    impostor = Impostor()
    await nursery.start(impostor.serve)
    return impostor


async def refusal_of(opening):
    with pytest.raises(Refusal) as refused:
        async with opening:
            pass
    return refused.value


def publish(home, url, token):
    (home / "gateway.json").write_bytes(msgspec.json.encode(Endpoint(url, token, 1)))


async def test_an_impostor_is_asked_for_a_proof_and_told_nothing(impostor, tmp_path):
    publish(tmp_path, impostor.url, "the-token")
    (tmp_path / "file").write_text("private")
    files = Files(Route(Remote(impostor.url, "the-token"), 0, 10))

    assert (await refusal_of(connect(tmp_path))).code == "host-not-running"
    assert (await refusal_of(connect(url=impostor.url, token="the-token"))).code == "unauthorized"
    with pytest.raises(Refusal, match="did not prove"):
        await files.upload(tmp_path / "file")
    with pytest.raises(Refusal, match="did not prove"):
        await files.download("Ada", "m", "f", tmp_path / "got")

    assert [target.partition("?")[0] for target in impostor.targets] == ["/challenge"] * 4
    assert b"the-token" not in impostor.heard and not (tmp_path / "got").exists()


@pytest.mark.slow
async def test_the_command_line_says_what_it_found(impostor, tmp_path):
    publish(tmp_path, impostor.url, "the-token")
    send = [sys.executable, "-m", "gateway", "send", "Ada", "private", "--home", tmp_path]
    ran = await trio.run_process(send, capture_stderr=True, check=False)

    assert ran.returncode == 1 and b"did not prove" in ran.stderr
    assert b"the-token" not in impostor.heard and b"private" not in impostor.heard


async def test_a_client_outlasts_an_impostor_and_then_sends_to_the_host(world, client, nursery):
    port, token, impostor = urlsplit(world.endpoint.url).port, world.endpoint.token, Impostor()
    async with client.subscribe("Ada") as events:
        await world.crash()
        publish(world.home.root, f"ws://127.0.0.1:{port}/ws", token)
        async with trio.open_nursery() as squatting:
            await squatting.start(impostor.serve, port)
            nursery.start_soon(client.send, "Ada", "private")
            with patiently():
                await impostor.asked.until(lambda: len(impostor.targets) >= 4)
            squatting.cancel_scope.cancel()
        await world.start()
        with patiently():
            assert (await anext(events)).message.text == "private"

    assert all(target.startswith("/challenge?") for target in impostor.targets)
    assert token.encode() not in impostor.heard


async def test_a_socket_that_follows_a_true_proof_must_prove_itself_too(world, impostor):
    """As behind a proxy, when the host dies between the two requests."""
    impostor.passes_challenges_to = world.endpoint

    refusal = await refusal_of(connect(url=impostor.url, token=world.endpoint.token))

    assert refusal.code == "unauthorized" and impostor.targets[-1] == "/ws"
    assert world.endpoint.token.encode() not in impostor.heard and not impostor.frames


async def test_a_proof_from_a_host_that_has_moved_does_not_count(world, impostor, tmp_path_factory):
    home, real = tmp_path_factory.mktemp("home"), world.endpoint
    publish(home, impostor.url, real.token)
    impostor.passes_challenges_to = real

    async def start_elsewhere():
        await impostor.asked.until(lambda: impostor.targets)
        publish(home, real.url, real.token)

    async with trio.open_nursery() as nursery:
        nursery.start_soon(start_elsewhere)
        assert (await refusal_of(connect(home))).code == "host-not-running"

    assert len(impostor.targets) == 1


@pytest.mark.skipif(sys.platform != "linux" or os.geteuid() != 0, reason="gives a socket away")
async def test_a_relay_is_a_tunnel_only_if_it_is_not_another_users(world, relay, nursery):
    async def serve_as_another_user(stream):
        os.fchown(stream.socket.fileno(), NOBODY, -1)
        await relay.serve(stream)

    async with relay.connect() as client:
        await client.send("Ada", "Through a tunnel.")
    serve = partial(trio.serve_tcp, serve_as_another_user, 0, host="127.0.0.1")
    [listener] = await nursery.start(serve)
    relay.url = f"ws://127.0.0.1:{listener.socket.getsockname()[1]}/ws"

    assert (await refusal_of(relay.connect())).code == "untrusted-relay"
