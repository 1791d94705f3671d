"""The manual's proxy set-up, used through each client."""

import json
import os
import random
import ssl
import sys

import httpx2
import pytest
import trio

from gateway.client import connect
from gateway.server import open_gateway
from harness.errors import Refusal
from tests.kit.nginx import NGINX, PUBLIC_NAME, open_nginx

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not (NGINX or os.environ.get("CI")), reason="needs nginx"),
]


@pytest.fixture
async def public(world, tmp_path_factory, monkeypatch):
    """The address of nginx, in front of the world's host."""
    folder = tmp_path_factory.mktemp("nginx")
    monkeypatch.setenv("SSL_CERT_FILE", str(folder / "ca.pem"))
    await world.runtime.supervisor.children["gateway"].stop()
    async with (
        open_gateway(world.runtime, public_names=[PUBLIC_NAME]) as endpoint,
        open_nginx(folder, endpoint.origin) as address,
    ):
        yield address


async def test_the_python_client_talks_uploads_and_downloads(world, public, tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    (folder / "sent").write_bytes(content := random.Random(0).randbytes(3 * 2**20))

    async with connect(url=f"wss://{public}/ws", token=world.endpoint.token) as client:
        file = await client.files.upload(folder / "sent")
        sent = await client.send("Ada", "Here.", file_ids=[file.file_id])
        await client.files.download("Ada", sent.message_id, file.file_id, folder / "got")

    assert (folder / "got").read_bytes() == content


async def test_the_command_line_reaches_it_from_another_folder(world, public, tmp_path_factory):
    home = tmp_path_factory.mktemp("elsewhere")
    endpoint = {"url": f"wss://{public}/ws", "token": world.endpoint.token, "pid": 0}
    (home / "gateway.json").write_text(json.dumps(endpoint))

    send = [sys.executable, "-m", "gateway", "send", "Ada", "Over TLS", "--wait", "--home", home]
    ran = await trio.run_process(send, capture_stdout=True)

    assert b"Over TLS" in ran.stdout


async def test_a_link_sets_a_secure_cookie_and_a_stranger_gets_nothing(world, public):
    async with connect(world.home) as client:
        link = await client.call("web.link", dict)
    async with httpx2.AsyncClient(
        base_url=f"https://{public}", verify=ssl.create_default_context(), trust_env=False
    ) as http:
        for path in ("/", "/metrics", "/memory/Ada"):
            assert (await http.get(path)).status_code == 401
        assert "; Secure" in (await http.get(link["path"])).headers["set-cookie"]
        assert (await http.get("/")).status_code == 200


async def test_an_untrusted_certificate_is_named_as_the_cause(world, public, monkeypatch):
    monkeypatch.delenv("SSL_CERT_FILE")

    with pytest.raises(Refusal, match="certificate") as refused:
        async with connect(url=f"wss://{public}/ws", token=world.endpoint.token):
            pass

    assert refused.value.code == "untrusted-certificate"
