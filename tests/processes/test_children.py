import os
import signal
import socket
import sys
from contextlib import AsyncExitStack
from subprocess import PIPE

import pytest
import trio

from actors.processes import clean_environment, open_child
from actors.processes.children import under_reaper
from actors.processes.forking import open_forker
from harness.home import Home
from tests.processes.markers import Marker


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path)


@pytest.fixture
def marker(tmp_path):
    return Marker(tmp_path / "marker")


async def printed(home, *argv):
    async with open_child(home, argv, stdout=PIPE) as process:
        return b"".join([chunk async for chunk in process.stdout]).decode()


@pytest.mark.parametrize(
    ("command", "status"), [("exit 3", 3), ("kill -9 $$", 137), ("kill 0", 143)]
)
async def test_the_status_is_the_programs_as_a_shell_gives_it(home, command, status):
    async with open_child(home, ["sh", "-c", command]) as process:
        assert await process.wait() == status


async def test_a_missing_program_is_an_error_that_names_it(home):
    with pytest.raises(FileNotFoundError, match="no-such-program"):
        await printed(home, "no-such-program")


async def test_closing_its_input_ends_a_filter(home):
    async with open_child(home, ["cat"], stdin=PIPE, stdout=PIPE) as process:
        await process.stdin.send_all(b"hello")
        await process.stdin.aclose()
        assert [chunk async for chunk in process.stdout] == [b"hello"]


async def test_terminate_reaches_the_program(home):
    script = "trap 'exit 7' TERM; echo ready; sleep 100 & wait"
    async with open_child(home, ["sh", "-c", script], stdout=PIPE) as process:
        await process.stdout.receive_some()
        process.terminate()
        assert await process.wait() == 7


async def test_a_broken_pipe_kills_as_it_does_in_a_terminal(home):
    assert await printed(home, "bash", "-c", "yes | true; echo ${PIPESTATUS[0]}") == "141\n"


async def test_the_whole_tree_is_dead_when_the_block_ends(home, marker):
    async with open_child(home, ["sh", "-c", marker.tree()]):
        await marker.lives()
    assert not await marker.is_alive()


async def test_the_whole_tree_is_dead_after_cancellation(home, marker):
    with trio.CancelScope() as scope:
        async with open_child(home, ["sh", "-c", marker.tree()]) as process:
            await marker.lives()
            process.send_signal(signal.SIGSTOP)
            scope.cancel()
            await process.wait()
    assert not await marker.is_alive()


async def test_what_a_program_leaves_running_dies_when_it_exits(home, marker):
    script = marker.tree().replace("sleep 100", "read line")
    async with open_child(home, ["sh", "-c", script], stdin=PIPE) as process:
        await marker.lives()
        await process.stdin.send_all(b"\n")
        assert await process.wait() == 0
        assert not await marker.is_alive()


async def test_killing_the_reaper_still_ends_the_programs_group(home, marker):
    async with open_child(home, ["sh", "-c", f"{marker.command()} & wait"]) as process:
        await marker.lives()
        process.kill()
    await marker.dies()


async def test_a_child_gets_no_secret_from_the_environment(home, monkeypatch):
    monkeypatch.setenv("ANY_NAME_AT_ALL", "decoy-secret")
    monkeypatch.setenv("https_proxy", "http://me:decoy-secret@proxy.invalid")
    monkeypatch.setenv("http_proxy", "http://proxy.invalid")

    seen = await printed(home, "env")

    assert "decoy-secret" not in seen
    assert f"PATH={os.environ['PATH']}\n" in seen
    assert clean_environment()["http_proxy"] == "http://proxy.invalid"


async def test_a_child_gets_no_descriptor_but_its_three_streams(home):
    script = "import os; print([n for n in range(1000) if os.path.exists(f'/dev/fd/{n}')])"
    with socket.socket() as decoy:
        decoy.set_inheritable(True)
        assert await printed(home, sys.executable, "-c", script) == "[0, 1, 2]\n"


@pytest.mark.skipif(sys.platform != "linux", reason="only a sandbox has a forker")
async def test_a_forked_reaper_passes_on_descriptors_variables_signals_and_the_status(home):
    async def fork(order):
        return forker.fork(order, writing)

    reading, writing = os.pipe()
    many = [os.dup(writing) for _ in range(300)]
    script = f'trap "exit 7" TERM; echo "$WORD" > /proc/self/fd/{many[-1]}; sleep 100 & wait'
    started = (home, ["/bin/sh", "-c", script], {"WORD": "你好"}, many, None, None)
    async with open_forker() as forker, trio.lowlevel.FdStream(reading) as output:
        async with under_reaper(fork, *started) as process:
            assert await output.receive_some() == "你好\n".encode()
            assert process.returncode is None
            process.send_signal(signal.SIGTERM)
            assert await process.wait() == 7
        for each in (writing, *many):
            os.close(each)
        assert await output.receive_some() == b""


@pytest.mark.skipif(sys.platform != "linux", reason="only a sandbox has a forker")
async def test_a_forked_reaper_ends_its_tree_though_it_was_stopped_and_its_forker_is_gone(
    home, marker
):
    async def fork(order):
        return forker.fork(order, writing)

    reading, writing = os.pipe()
    started = (home, ["/bin/sh", "-c", f"echo $PPID; {marker.tree()}"], clean_environment())
    async with trio.lowlevel.FdStream(reading) as output, AsyncExitStack() as running:
        async with open_forker() as forker, trio.lowlevel.FdStream(writing):
            await running.enter_async_context(under_reaper(fork, *started, [], None, None))
        await marker.lives()
        os.kill(int(await output.receive_some()), signal.SIGSTOP)
    assert not await marker.is_alive()
