"""Private headers are given, kept, changed and removed like a key."""

import pytest

from tests.kit.fake_model import say

WORKSPACE = "wrkspc_zqxjvault"
HEADER = "anthropic-workspace-id"


def holders(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return [path.parent.name for path in files if WORKSPACE.encode() in path.read_bytes()]


async def test_a_header_reaches_the_server_and_lies_only_among_the_keys(world, cli, quick):
    fake = world.fake
    fake.key, fake.workspace, fake.script = "sk-secret", WORKSPACE, lambda request: say("OK")
    await world.add_model(api="anthropic", api_key=fake.key)
    refused = await quick.fails("model-unavailable", "model", "test", "main")
    assert f"--header {HEADER}" in " ".join(refused.err.split())

    words = ("--api-key-stdin", "--header", HEADER, "--header", "X-Team")
    await cli.ok("model", "update", "main", *words, stdin=f"sk-secret\n{WORKSPACE}\nA b\n".encode())
    await quick.ok("model", "update", "main", "--max-concurrent", "2")
    await quick.ok("model", "test", "main")
    assert fake.requests[-1].headers["x-team"] == "A b"
    await quick.ok("model", "update", "main", "--drop-header", "x-team")
    await quick.ok("model", "test", "main")
    assert "x-team" not in fake.requests[-1].headers

    listed = (await quick.ok("model", "list", "--json")).out
    assert HEADER in listed and WORKSPACE not in listed
    assert holders(world.home.root) == ["keys"]
    await world.add_model()
    assert list(world.home.keys.iterdir()) == []


async def test_lost_headers_are_named_and_can_be_given_again(world):
    world.fake.script = lambda request: say("OK")
    await world.add_model("other", headers={HEADER: WORKSPACE})
    for path in world.home.keys.iterdir():
        path.unlink()
    assert HEADER in str(await world.refusal("model.test", name="other"))
    await world.add_model("other", headers={HEADER: WORKSPACE}, keep_headers=True, test=True)
    await world.call("model.remove", name="other")
    assert holders(world.home.root) == []


@pytest.mark.parametrize(
    "headers",
    [
        {"a": f"{WORKSPACE}\r\nb: c"},
        {f"a: {WORKSPACE}": "b"},
        {"Content-Length": WORKSPACE},
        {"a": ""},
        {"a": None},
        {f"a{n}": WORKSPACE for n in range(21)},
    ],
)
async def test_a_bad_header_is_refused_unseen(world, headers):
    setup = {"name": "x", "api": "openai", "base_url": world.fake.base_url, "model": "m"}
    refusal = await world.refusal("model.add", **setup, api_key=WORKSPACE, headers=headers)
    assert refusal.code == "invalid-params" and WORKSPACE not in str(refusal)
    assert holders(world.home.root) == []


async def test_a_new_address_takes_the_key_along_only_if_you_agree(world, cli, quick):
    await world.add_model(api_key="sk-secret")
    move = ("model", "update", "main", "--base-url")

    async def address():
        return (await world.call("model.list"))["models"][0]["base_url"]

    refused = await quick.fails("address-changed", *move, "http://127.0.0.1:1/v1")
    assert "--resend-secrets" in refused.err and await address() == world.fake.base_url
    await quick.ok(*move, "http://127.0.0.1:1/v1", "--resend-secrets")
    async with cli.terminal(*move, world.fake.base_url) as terminal:
        await terminal.answer("Send the saved key to http://127.0.0.1:", "y")
        assert await terminal.exit_status() == 0
    assert await address() == world.fake.base_url
    await quick.ok(*move, "http://127.0.0.1:2/v1", "--api-key-env", "LAB_KEY")
    await quick.fails("address-changed", *move, "http://127.0.0.1:3/v1")
    await quick.ok(*move, "http://127.0.0.1:3/v1", "--api-key-env", "LAB_KEY")
    await quick.ok(*move, "http://127.0.0.1:4/v1", "--no-key")
