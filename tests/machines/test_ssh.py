"""A real sshd on loopback. Under root it has mounts of its own, and signs in another user."""

import getpass
import os
import socket
import stat
import subprocess
from pathlib import Path

import psutil
import pytest

from tests.kit.world import until
from tests.machines.enclosure import INSTALLATION
from tests.machines.rig import assignment_on, install_program
from tests.shell.servers import need

pytestmark = pytest.mark.slow

IS_ROOT = os.geteuid() == 0
GUEST_ID = 4242


def with_own_mounts(folder, home):
    """The account exists only there. It sees the checkout, and its home hides a folder of ours."""
    accounts = f"{Path('/etc/passwd').read_text()}guest:*:{GUEST_ID}:{GUEST_ID}::{home}:/bin/sh\n"
    (folder / "passwd").write_text(accounts)
    needed = [*INSTALLATION, folder]
    words = ["bwrap", "--dev-bind", "/", "/", "--tmpfs", "/run", "--dir", "/run/sshd"]
    for above in sorted({above for each in needed for above in each.parents[:-1]}):
        words += ["--dir" if above.stat().st_mode & stat.S_IXOTH else "--tmpfs", above]
    words += [word for each in needed for word in ("--ro-bind", each, each)]
    return [
        *words,
        "--ro-bind",
        folder / "passwd",
        "/etc/passwd",
        "--perms",
        "777",
        "--tmpfs",
        home,
    ]


class Server:
    def __init__(self, folder):
        self.folder, self.home = folder, folder / "home"
        self.home.mkdir(parents=True)
        self.program = install_program(folder / "bin")
        for key in ("host", "user"):
            keygen = ["ssh-keygen", "-qt", "ed25519", "-N", "", "-f", folder / key]
            subprocess.run(keygen, check=True)
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        (folder / "known").touch()
        (folder / "config").write_text(
            f"Host far\nHostName 127.0.0.1\nPort {self.port}\nIdentityFile {folder}/user\n"
            f"User {'guest' if IS_ROOT else getpass.getuser()}\nIdentityAgent none\n"
            f"UserKnownHostsFile {folder}/known\nGlobalKnownHostsFile /dev/null\n"
        )
        settings = ["ListenAddress=127.0.0.1", "StrictModes=no", "UsePAM=no", "PidFile=none"]
        command = [need("sshd"), "-De", "-f", "/dev/null", "-p", str(self.port)]
        command += ["-h", folder / "host", f"-oAuthorizedKeysFile={folder}/user.pub"]
        command += [f"-o{each}" for each in settings]
        before = with_own_mounts(folder, self.home) if IS_ROOT else []
        self.process = psutil.Popen([*before, *command], stderr=subprocess.PIPE)
        assert b"listening" in self.process.stderr.readline()

    def become_known(self):
        key = (self.folder / "host.pub").read_text()
        (self.folder / "known").write_text(f"[127.0.0.1]:{self.port} {key}")

    def running(self, name):
        return [each for each in self.process.children(recursive=True) if _is_named(each, name)]


def _is_named(process, name):
    try:
        return process.name() == name and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.fixture
def sshd(tmp_path):
    server = Server(tmp_path / "sshd")
    yield server
    for each in (*server.process.children(recursive=True), server.process):
        if each.is_running():
            each.kill()
    server.process.communicate()


async def test_an_assignment_works_over_ssh_and_a_cut_connection_leaves_nothing(ada, world, sshd):
    target = {"destination": "far", "config": str(sshd.folder / "config")}
    target |= {"program": str(sshd.program), "root": str(sshd.home / "the root")}
    await world.call("machine.add", name="far", ssh=target)
    await world.call("machine.grant", bot_id="Ada", name="far")
    refused = await world.refusal("machine.test", name="far")
    assert "Host key verification failed" in refused.message
    sshd.become_known()

    worker = await assignment_on(ada, "far")

    await worker("write_file", path="a.txt", content="far away")
    worker.begin("id -u >> a.txt; sleep 100")
    await until(lambda: sshd.running("sleep"))
    (sleeper,) = sshd.running("sleep")
    (client,) = (each for each in psutil.Process().children(True) if _is_named(each, "ssh"))
    client.kill()
    assert (await worker.result())["code"] == "outcome-unknown"
    await until(lambda: not _is_named(sleeper, "sleep"))
    user = GUEST_ID if IS_ROOT else os.geteuid()
    assert await worker("read_file", path="a.txt") == {"text": f"far away{user}\n"}
    assert bool(list(sshd.home.iterdir())) is not IS_ROOT
