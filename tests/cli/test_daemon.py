import logging
import shutil
import socket
import sys

import msgspec
import trio

from gateway.cli import host_log
from gateway.protocol import Endpoint
from harness.home import Home
from harness.store.lease import writer_lease
from tests.kit.process import child_process


async def read_until(process, text):
    output = b""
    with trio.fail_after(20):
        while text.encode() not in output:
            output += await process.stdout.receive_some()
    return output.decode()


async def test_a_host_starts_once_and_stops_whatever_the_working_folder_holds(fresh, tmp_path):
    (tmp_path / "gateway").mkdir()
    (tmp_path / "gateway" / "__init__.py").write_text("raise SystemExit('shadowed')")
    first = (await fresh.ok("start", "--port", 0, "--json", cwd=tmp_path)).json
    again = (await fresh.ok("start", "--port", 0, "--json")).json
    assert (first["started"], again["started"], again["pid"]) == (True, False, first["pid"])
    assert first["url"] in (await fresh.ok("status")).out

    assert (await fresh.ok("stop", "--json")).json == {"stopped": True, "pid": first["pid"]}
    with writer_lease(fresh.home):
        assert not fresh.home.endpoint.exists()
    down = await fresh.fails("host-not-running", "status", "--json")
    assert down.json["error"]["code"] == "host-not-running"
    log = (await fresh.ok("logs")).out
    assert "botharness init" in log
    assert log.endswith("stopping\n")


async def test_start_shows_why_the_host_exited(fresh):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        ran = await fresh.fails("address-unavailable", "start", "--port", taken.getsockname()[1])
    assert "--port" in ran.err


async def test_a_second_host_is_refused(cli):
    await cli.fails("profile-in-use", "serve", "--port", 0)


async def test_stop_signals_no_process_that_a_stale_file_names(fresh):
    fresh.home.create()
    async with child_process([sys.executable, "-c", "import time; time.sleep(60)"]) as bystander:
        with socket.socket() as unheard:
            unheard.bind(("127.0.0.1", 0))
            stale = Endpoint(f"ws://127.0.0.1:{unheard.getsockname()[1]}/ws", "t", bystander.pid)
            fresh.home.endpoint.write_bytes(msgspec.json.encode(stale))
            assert "not running" in (await fresh.ok("stop")).out
            with writer_lease(fresh.home):
                await fresh.fails("host-not-answering", "stop")
        assert bystander.poll() is None
    fresh.home.endpoint.unlink()


async def test_a_copied_profile_does_not_pass_for_the_original(world, fresh):
    fresh.home.create()
    shutil.copy(world.home.endpoint, fresh.home.endpoint)
    try:
        await fresh.fails("host-not-running", "status")
    finally:
        fresh.home.endpoint.unlink()


async def test_recovery_mode_fails_start_and_status_but_can_be_watched_and_stopped(fresh):
    fresh.home.create()
    fresh.home.database.write_bytes(b"not a database" * 100)
    await fresh.fails("database-unavailable", "start", "--port", 0)
    assert "recovery mode" in (await fresh.fails("database-unavailable", "status")).err
    assert "database" in (await fresh.ok("top")).out
    assert "has stopped" in (await fresh.ok("stop")).out


async def test_run_without_a_terminal_prints_commands_that_bring_a_first_reply(fresh):
    async with fresh.piped("run", "--port", 0) as host:
        printed = await read_until(host, "/signin?code=")
        *_, init, send, _, _ = printed.splitlines()
        ran = await trio.run_process(
            f"{init} && {send}", shell=True, capture_stdout=True, env=fresh.env
        )
        host.terminate()
        assert await host.wait() == 0
    assert b"Scripted demo, not an AI" in ran.stdout
    assert b"counted 1 word" in ran.stdout


async def test_logs_follow_the_file_when_it_is_trimmed(fresh, monkeypatch):
    monkeypatch.setattr(host_log, "MAX_BYTES", 10)
    fresh.home.create()
    with fresh.home.log.open("a", buffering=1) as log:
        log.write("first line\nsecond line\n")
        async with fresh.piped("logs", "-f", "-n", 1) as follower:
            assert await read_until(follower, "\n") == "second line\n"
            host_log.trim(fresh.home)
            log.write("third\n")
            assert await read_until(follower, "\n") == "third\n"


def test_a_running_host_keeps_its_log_bounded_and_its_newest_lines(tmp_path, monkeypatch):
    monkeypatch.setattr(host_log, "MAX_BYTES", 1000)
    home, logger = Home(tmp_path), logging.Logger("host")
    with home.log.open("a") as log:
        logger.addHandler(logging.StreamHandler(log))
        logger.addHandler(host_log.Trimmer(home))
        for number in range(1000):
            logger.warning("line %d", number)
    assert sum(file.stat().st_size for file in tmp_path.iterdir()) < 2100
    assert list(host_log.read(home, 99, follow=False)) == [f"line {n}" for n in range(901, 1000)]
