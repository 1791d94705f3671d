import json
import logging
import shutil
import socket
import sys

import msgspec
import trio

from gateway import log_files
from gateway.logs import RotatingLog
from gateway.protocol import Endpoint
from harness.store.lease import writer_lease
from tests.kit.process import child_process
from tests.kit.waiting import patiently


async def read_until(process, text):
    output = b""
    with patiently():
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
    assert f"INFO gateway.daemon: serving {fresh.home.root}" in log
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


async def test_logs_follow_a_rotation_and_leave_out_what_is_less_severe(fresh, monkeypatch):
    monkeypatch.setattr(log_files, "MAX_BYTES", 10)
    fresh.home.create()
    logger = logging.Logger("gateway")
    logger.addHandler(RotatingLog(fresh.home))
    logger.warning("first")
    logger.error("second")
    logger.info("trivial")
    async with fresh.piped("logs", "-f", "-n", 1, "--level", "warning", "--json") as follower:
        assert json.loads(await read_until(follower, "\n"))["message"] == "second"
        logger.warning("third")
        assert json.loads(await read_until(follower, "\n"))["message"] == "third"
