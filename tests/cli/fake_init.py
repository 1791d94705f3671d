"""Stands in for `systemctl`, `loginctl` and `launchctl`, and really runs the one service.

Its state is in the files `pid`, `enabled` and `lingers` of $HOME.
"""

import os
import plistlib
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

HOME = Path.home()
UNITS = HOME / ".config/systemd/user"
PID, ENABLED = HOME / "pid", HOME / "enabled"
DOMAIN = f"gui/{os.getuid()}"


def is_running():
    if not PID.exists():
        return False
    state = subprocess.run(["/bin/ps", "-o", "stat=", "-p", PID.read_text()], capture_output=True)
    return state.stdout.strip()[:1] not in (b"", b"Z")


def start(command, printed):
    env = {name: os.environ[name] for name in ("HOME", "PATH", "PYTHONPATH")}
    with Path(printed).open("w") as file:
        process = subprocess.Popen(
            command, env=env, stdout=file, stderr=file, start_new_session=True
        )
    PID.write_text(str(process.pid))


def stop():
    if is_running():
        os.kill(int(PID.read_text()), signal.SIGTERM)
    while is_running():
        time.sleep(0.02)


match sys.argv[1:]:
    case ["systemctl", "--user", "show-environment" | "daemon-reload"]:
        pass
    case ["systemctl", "--user", "enable", unit] if (UNITS / unit).exists():
        ENABLED.touch()
    case ["systemctl", "--user", "disable", unit] if (UNITS / unit).exists():
        ENABLED.unlink(missing_ok=True)
    case ["systemctl", "--user", "restart", unit]:
        stop()
        said = dict(line.partition("=")[::2] for line in (UNITS / unit).read_text().splitlines())
        program, *words = shlex.split(said["ExecStart"])
        start([program.lstrip(":"), *words], said["StandardError"].removeprefix("truncate:"))
    case ["systemctl", "--user", "stop", _]:
        stop()
    case ["systemctl", "--user", "is-active", _]:
        sys.exit(0 if is_running() else 3)
    case ["loginctl", "--no-ask-password", "enable-linger"]:
        (HOME / "lingers").touch()
    case ["launchctl", "print" | "enable" | "kickstart", target] if target.startswith(DOMAIN):
        pass
    case ["launchctl", "bootstrap", domain, file] if domain == DOMAIN and not ENABLED.exists():
        agent = plistlib.loads(Path(file).read_bytes())
        ENABLED.touch()
        start(agent["ProgramArguments"], agent["StandardErrorPath"])
    case ["launchctl", "bootout", _] if ENABLED.exists():
        stop()
        ENABLED.unlink()
    case ["launchctl", "list", _] if ENABLED.exists():
        print(f'"PID" = {PID.read_text()};' if is_running() else "")
    case words:
        sys.exit(f"Refused: {words}")
