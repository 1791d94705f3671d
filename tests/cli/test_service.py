"""No test here reaches the machine's own systemd or launchd: only a stand-in is on the PATH."""

import json
import os
import plistlib
import re
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import trio
import yaml

from gateway.cli import hosting
from gateway.cli.autostart import installing
from gateway.cli.autostart.systems import Launchd, Systemd
from gateway.cli.hosting import Listening
from gateway.cli.invocation import Invocation
from gateway.protocol import DEFAULT_PORT
from harness.home import Home

CHECKOUT = Path(__file__).parents[2]
ANALYZE = shutil.which("systemd-analyze")


@pytest.fixture
def user(tmp_path, monkeypatch):
    """A home folder, whose `bin` is all of the PATH."""
    (programs := tmp_path / "bin").mkdir()
    stand_in = f"{sys.executable} -IS {Path(__file__).with_name('fake_init.py')}"
    for name in ("systemctl", "loginctl", "launchctl"):
        (programs / name).write_text(f'#!/bin/sh\nexec {stand_in} {name} "$@"\n')
        (programs / name).chmod(0o755)
    for name, value in {"HOME": tmp_path, "PATH": programs, "PYTHONPATH": CHECKOUT}.items():
        monkeypatch.setenv(name, str(value))
    for name in ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "BOTHARNESS_HOME"):
        monkeypatch.delenv(name, raising=False)
    return tmp_path


@pytest.fixture
def served(fresh, user):
    fresh.env |= {"HOME": str(user), "PATH": str(user / "bin"), "A_KEY": "sk-of-the-shell"}
    return fresh


@pytest.mark.skipif(not ANALYZE, reason="needs systemd-analyze")
def test_systemd_reads_the_unit_with_every_odd_path_as_it_was_given(user):
    home = Home(user / 'my "bots" 100% $HOME\\n é')
    system = Systemd(home)
    (unit := user / system.file.name).write_bytes(
        system.definition(hosting.command_line(home, Listening()), "/opt/50% off:/bin")
    )

    def verify(**more):
        env = {"HOME": str(user), "XDG_RUNTIME_DIR": str(user), **more}
        command = [ANALYZE, "--user", "--man=no", "verify", unit]
        return subprocess.run(command, env=env, capture_output=True, text=True, check=True)

    assert unit.name not in verify().stderr
    understood = verify(SYSTEMD_LOG_LEVEL="debug").stdout
    assert "Environment: PATH=/opt/50% off:/bin\n" in understood
    assert r'my \"bots\" 100% \$HOME\\n é" ' in understood
    assert Systemd(Home.locate()).file == user / ".config/systemd/user/botharness.service"


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="the command picks systemd on Linux")
async def test_a_service_is_installed_survives_a_bad_change_and_is_removed(served, user):
    unit = Systemd(served.home).file
    await served.ok("start", "--port", 0)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        ran = await served.fails("address-unavailable", "service", "install", "--port", port)
    assert "Your bots are offline" in ran.out
    assert not unit.exists()

    installed = (await served.ok("service", "install", "--port", 0, "--json")).json
    assert installed["pid"] == int((user / "pid").read_text())
    assert (user / "enabled").exists()
    assert (user / "lingers").exists()
    assert "sk-of-the-shell" not in (written := unit.read_text())

    model = {"name": "m", "api": "openai", "base_url": "http://127.0.0.1:9", "model": "m"}
    await served.ok("call", "model.add", json.dumps({**model, "api_key_env": "A_KEY"}))
    assert await installing.missing_variables(Invocation(served.home)) == ["A_KEY"]
    (user / ".config/botharness.env").write_text("A_KEY='sk-1'\n")
    assert await installing.missing_variables(Invocation(served.home)) == []

    await served.fails("invalid-params", "service", "install", "--port", 0, "--public-name", "a@b")
    assert unit.read_text() == written
    assert (user / "enabled").exists()

    assert (await served.ok("service", "uninstall", "--json")).json == {"removed": True}
    assert not unit.exists()
    assert not (user / "enabled").exists()
    assert served.home.database.exists()
    await served.fails("host-not-running", "status")


@pytest.mark.skipif(sys.platform != "linux", reason="the command picks systemd on Linux")
async def test_nothing_is_touched_without_systemd_or_over_a_unit_written_by_hand(
    world, quick, user
):
    assert "has no service" in (await quick.ok("service", "uninstall")).out
    unit = Systemd(world.home).file
    unit.parent.mkdir(parents=True)
    unit.write_text("[Service]\n")
    for verb in ("install", "uninstall"):
        await quick.fails("confirmation-required", "service", verb)
    (user / "bin/systemctl").unlink()
    await quick.fails("service-unavailable", "service", "install", "--yes")
    assert unit.read_text() == "[Service]\n"


@pytest.mark.slow
async def test_an_agent_of_launchd_starts_the_host_with_the_file_of_variables(fresh, user):
    (user / ".config").mkdir()
    (user / ".config/botharness.env").write_text("A_KEY='a b'\n")
    cli, system = Invocation(fresh.home), Launchd(fresh.home)
    status = await installing.install(cli, system, Listening(port=0), yes=False)
    assert status.pid == int((user / "pid").read_text())
    assert plistlib.loads(system.file.read_bytes())["KeepAlive"] == {"SuccessfulExit": False}
    if sys.platform == "linux":
        assert b"A_KEY=a b\0" in await trio.Path(f"/proc/{status.pid}/environ").read_bytes()
    assert await installing.uninstall(cli, system, yes=False)
    assert os.listdir(system.file.parent) == []  # noqa: PTH208
    assert await hosting.probe(fresh.home) is None


def test_the_image_and_the_compose_file_agree():
    service = yaml.safe_load((CHECKOUT / "deploy/compose.yaml").read_text())["services"]["host"]
    whole = (CHECKOUT / service["build"]["dockerfile"]).read_text()
    stage = whole.partition(f" AS {service['build']['target']}\n")[2]
    said = dict(re.findall(r"(?m)^(\w+) (.*)", stage))
    assert said["USER"] == "1000"
    assert service["volumes"] == [f"data:{said['VOLUME']}"]
    assert said["ENV"].startswith(f"BOTHARNESS_HOME={said['VOLUME']}/")
    assert service["ports"] == [f"127.0.0.1:{DEFAULT_PORT}:{said['EXPOSE']}"]
    assert f":{DEFAULT_PORT}/healthz" in stage
