"""Servers that hang, die, babble and tell secrets, and a host that is killed."""

import logging
import sys
from pathlib import Path

import pytest
import trio

from actors.mcp.connection import START_SECONDS
from actors.processes import clean_environment
from harness.sandbox import toolchains
from tests.kit.fake_model import in_order, open_fake_model
from tests.kit.process import host_process
from tests.kit.rpc import RpcError, open_rpc
from tests.kit.world import results
from tests.mcp.scripted import Lab, run

FINE = run("answer('fine')")


async def test_a_server_that_cannot_start_is_explained_and_not_stored(world, lab):
    complains = (
        "print('x' * 999_999, 'Bad token', os.environ['TOKEN'], file=sys.stderr); sys.exit(3)"
    )
    for params, explanations in [
        (lab.params(complains), ["exited with status 3", "Bad token [secret]"]),
        (lab.params("print('usage: lab'); sys.exit(2)"), ["usage: lab"]),
        (lab.params(command=["no-such-program"]), ["No such file", "no-such-program"]),
        (lab.params(command=["no-such-program"], unconfined=True), ["No such file", "no-such"]),
        (lab.params("list_tools = lambda _: {'tools': [], 'nextCursor': '1'}"), ["too many"]),
        (lab.params("list_tools = lambda _: {'tools': 3}"), ["does not keep to MCP"]),
    ]:
        refusal = await world.refusal("mcp.add", **params)
        assert refusal.code == "mcp-unavailable" and len(refusal.message) < 2500
        assert all(each in refusal.message for each in explanations), refusal.message
    assert await world.call("mcp.list", bot_id="Ada") == {"servers": []}
    assert not world.home.keys.exists() and not list(world.home.root.glob("mcp/*/*"))


async def test_a_server_that_never_answers_is_given_up_and_killed(clock, world, lab):
    adding = await world.rpc.begin("mcp.add", **lab.params("time.sleep(600)"))
    await lab.until_noted("start")
    clock.jump(START_SECONDS)
    with pytest.raises(RpcError, match="did not answer"):
        await world.rpc.result(adding)
    await lab.until_dead()


async def test_a_call_that_breaks_its_server_fails_once_and_the_next_one_works(lab, ada):
    await lab.add()
    breakages = [
        ("sys.exit('Out of cheese.')", "status 1. It last printed:\nOut of cheese."),
        ("print('{\"jsonrpc\":', end='', flush=True); os.kill(os.getpid(), 9)", "status 137"),
        ("while True: print('x' * 99_999, end='')", "more than 16 MiB"),
        ("while True: print('junk')", "not MCP"),
    ]
    for code, explanation in breakages:
        result = await ada(run(code))
        assert result["code"] == "mcp-failed" and explanation in result["message"]
        assert await ada(FINE) == {"result": "fine"}
    assert len(lab.noted("tools/call")) == 2 * len(breakages)


async def test_junk_and_chatter_do_not_spoil_an_answer(lab, ada):
    await lab.add("print('Listening on stdio')")
    code = """
sys.stderr.write('noise' * 500_000)
os.write(1, b'\\xff\\xfe\\n\\n{"not": "mcp"}\\n')
send(id=987, result={})
for n in range(50): send(method='notifications/message', params={'level': 'info', 'data': n})
answer('fine')"""
    assert await ada(run(code)) == {"result": "fine"}


async def test_a_stuck_server_times_out_and_is_started_anew(world, lab, ada):
    await lab.add(timeout_seconds=0.1)
    assert (await ada(run("time.sleep(600)")))["code"] == "mcp-timeout"
    await lab.until_dead()
    await world.call("mcp.update", bot_id="Ada", name="lab", timeout_seconds=60)
    assert await ada(FINE) == {"result": "fine"}


async def test_a_server_that_stops_working_fails_its_calls_and_its_test(world, lab, ada):
    broken = lab.folder / "broken"
    await lab.add(f"assert not os.path.exists({str(broken)!r}), 'It is broken.'")
    broken.touch()
    result = await ada(FINE)
    assert result["code"] == "mcp-unavailable" and "It is broken." in result["message"]
    assert (await world.refusal("mcp.refresh", bot_id="Ada", name="lab")).code == "mcp-unavailable"
    assert len(lab.noted("start")) == 3
    broken.unlink()
    assert await ada(FINE) == {"result": "fine"}


async def test_a_secret_that_its_server_repeats_goes_no_further(world, lab, ada, caplog):
    caplog.set_level(logging.DEBUG, "actors")
    added = await lab.add(
        "T = os.environ['TOKEN']; offer('leaky', description=T, inputSchema={'type': 'object', "
        "'properties': {'token': {'default': T}}})"
    )
    assert "[secret]" in str(added) and "very-" not in str(added)
    for code in [
        "answer(T)",
        "answer(json.dumps([T]))",
        "answer(T, isError=True)",
        "answer(structuredContent={T: T})",
        "send(method='notifications/message', params={'level': T}); fail(T)",
        "sys.exit(T)",
    ]:
        assert "[secret]" in str(await ada(run(code)))
    assert (await ada(run("send(id=request['id'], result={'content': T})")))["code"] == "mcp-failed"
    files = [path for path in world.home.root.iterdir() if path.is_file()]
    seen = [*map(Path.read_bytes, files), world.fake.requests[-1].raw, caplog.text.encode()]
    assert not any(b"very-" in each for each in seen)


@pytest.mark.parametrize("unconfined", [False, True])
async def test_a_server_gets_no_secret_of_the_host_nor_outlives_it(tmp_path, unconfined):
    escapes = (
        "subprocess.Popen(['sleep', '600'], start_new_session=True, stdin=alive); "
        "note(method='start'); time.sleep(600)"
    )
    script = in_order(run("answer(json.dumps(dict(os.environ)))"), run(escapes))
    async with (
        open_fake_model(script, key="key-of-the-host") as fake,
        host_process(tmp_path / "home", env={"MODEL_KEY": "key-of-the-host"}) as host,
    ):
        async with open_rpc(host.url, host.token) as rpc:
            where = {"api": "openai", "base_url": fake.base_url, "api_key_env": "MODEL_KEY"}
            await rpc.call("model.add", name="main", model="m", **where)
            await rpc.call("bot.create", name="Ada", model="main")
            await (lab := Lab(rpc, tmp_path)).add(unconfined=unconfined)
            await rpc.call("channel.send", channel_id="Ada", message_id="1", text="Go on.")
            await lab.until_noted("start", 3)
        await host.kill()
        await lab.until_dead()
    environment = results(fake.requests[1])[0]["result"]
    assert environment["TOKEN"] == "[secret]"
    assert set(environment) <= {
        "TOKEN",
        "JAVA_TOOL_OPTIONS",
        "LC_CTYPE",
        "PWD",
        "TMPDIR",
        "__CF_USER_TEXT_ENCODING",
        *clean_environment(),
        *toolchains.for_another_home(clean_environment()),
    }


async def test_the_host_starts_without_the_sdk():
    check = "import sys, gateway.daemon, gateway.methods; sys.exit('mcp' in sys.modules)"
    assert (await trio.run_process([sys.executable, "-c", check], check=False)).returncode == 0
