"""What systemd and launchd are each given, and told."""

import hashlib
import os
import plistlib
import subprocess
import sys
from abc import ABC, abstractmethod
from pathlib import Path

import platformdirs
import trio

from gateway.cli.hosting import STOP_SECONDS
from harness.errors import Refusal, require
from harness.home import Home

MARK = "Written by `botharness service install`, which replaces it each time."


def variables_file() -> Path:
    """A service has nothing of a shell's environment, and gets its variables from here."""
    return Path.home() / ".config" / "botharness.env"


class System(ABC):
    def __init__(self, home: Home) -> None:
        self.home = home
        self.name = "botharness"
        if home.real_root != platformdirs.user_data_path("botharness").resolve():
            self.name += "-" + hashlib.sha256(bytes(home.real_root)).hexdigest()[:8]

    @property
    @abstractmethod
    def file(self) -> Path: ...

    @abstractmethod
    def definition(self, command: list[str], path: str) -> bytes:
        """It restarts a host that fails, and leaves one alone that was stopped."""

    @abstractmethod
    async def require_reachable(self) -> None: ...

    @abstractmethod
    async def enable(self) -> None:
        """Start it now, and from now on."""

    @abstractmethod
    async def disable(self) -> None:
        """Stop it, and remove its file."""

    @abstractmethod
    async def is_running(self) -> bool: ...

    @abstractmethod
    async def outlast_login(self) -> str:
        """Returns a sentence that says when the host runs."""


class Systemd(System):
    @property
    def file(self) -> Path:
        settings = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
        return settings / "systemd" / "user" / f"{self.name}.service"

    def definition(self, command: list[str], path: str) -> bytes:
        require(
            "".join([*command, path]).isprintable(),
            "A unit cannot hold the control character in the profile's path, an option or $PATH.",
        )
        # The colon keeps systemd from reading `$` as the start of a variable.
        start = " ".join(map(_quoted, [f":{command[0]}", *command[1:]]))
        unit = f"""\
# {MARK}
# Make your own changes with `systemctl --user edit {self.name}`.
[Unit]
Description=BotHarness

[Service]
Type=exec
ExecStart={start}
Environment={_quoted(f"PATH={path}")}
EnvironmentFile=-%h/.config/{variables_file().name}
StandardError=truncate:{str(self.home.printed).replace("%", "%%")}
UMask=0077
Restart=on-failure
RestartSec=2
# The host ends its own children, and outlives one that runs out of memory.
KillMode=mixed
OOMPolicy=continue
TimeoutStopSec={STOP_SECONDS}

[Install]
WantedBy=default.target
"""
        return unit.encode()

    async def require_reachable(self) -> None:
        if (ran := await _run("systemctl", "--user", "show-environment")).returncode:
            raise Refusal(
                "service-unavailable",
                f"Cannot reach systemd for this user: {_said(ran)}. Log in as this user, not by "
                "`su` or `sudo`. Where there is no systemd, use `botharness start`.",
            )

    async def enable(self) -> None:
        await _require("systemctl", "--user", "daemon-reload")
        await _require("systemctl", "--user", "enable", self.file.name)
        await _require("systemctl", "--user", "restart", self.file.name)

    async def disable(self) -> None:
        await _require("systemctl", "--user", "disable", self.file.name)
        await _run("systemctl", "--user", "stop", self.file.name)  # Fails if it never loaded.
        self.file.unlink(missing_ok=True)
        await _require("systemctl", "--user", "daemon-reload")

    async def is_running(self) -> bool:
        return not (await _run("systemctl", "--user", "is-active", self.file.name)).returncode

    async def outlast_login(self) -> str:
        if (await _run("loginctl", "--no-ask-password", "enable-linger")).returncode:
            return (
                "It runs only while you are logged in. To have it start with the machine, run "
                "`sudo loginctl enable-linger $USER`."
            )
        return "It starts with the machine, and runs while you are logged out."


class Launchd(System):
    # launchd reads no file of variables, so a shell does that and then becomes the host.
    _WITH_VARIABLES = 'set -a; if [ -f "$0" ]; then . "$0"; fi; exec "$@"'

    @property
    def file(self) -> Path:
        return Path.home() / "Library" / "LaunchAgents" / f"{self.name}.plist"

    @property
    def _domain(self) -> str:
        return f"gui/{os.getuid()}"

    def definition(self, command: list[str], path: str) -> bytes:
        shell = ["/bin/sh", "-c", self._WITH_VARIABLES, str(variables_file())]
        return plistlib.dumps(
            {
                "Comment": MARK,
                "Label": self.name,
                "ProgramArguments": [*shell, *command],
                "EnvironmentVariables": {"PATH": path},
                "StandardErrorPath": str(self.home.printed),
                "Umask": 0o077,
                "RunAtLoad": True,
                "KeepAlive": {"SuccessfulExit": False},
                "ExitTimeOut": STOP_SECONDS,
                "ProcessType": "Interactive",  # Any other has its CPU and disk throttled.
            }
        )

    async def require_reachable(self) -> None:
        if (ran := await _run("launchctl", "print", self._domain)).returncode:
            raise Refusal(
                "service-unavailable",
                f"Cannot reach launchd for this user: {_said(ran)}. Log in at the Mac's screen "
                "once, or use `botharness start`.",
            )

    async def enable(self) -> None:
        await _require("launchctl", "enable", f"{self._domain}/{self.name}")
        await _require("launchctl", "bootstrap", self._domain, str(self.file))
        await _require("launchctl", "kickstart", f"{self._domain}/{self.name}")

    async def disable(self) -> None:
        await _run("launchctl", "bootout", f"{self._domain}/{self.name}")  # Fails if not loaded.
        with trio.move_on_after(STOP_SECONDS):  # That returns before the agent has gone.
            while not (await _run("launchctl", "list", self.name)).returncode:  # noqa: ASYNC110
                await trio.sleep(0.1)
        self.file.unlink(missing_ok=True)

    async def is_running(self) -> bool:
        return b'"PID"' in (await _run("launchctl", "list", self.name)).stdout

    async def outlast_login(self) -> str:
        return "It starts when you log in, and stops when you log out."


def of_this_machine(home: Home) -> System:
    return Launchd(home) if sys.platform == "darwin" else Systemd(home)


def _quoted(word: str) -> str:
    return '"' + word.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%") + '"'


async def _run(*command: str) -> subprocess.CompletedProcess[bytes]:
    try:
        return await trio.run_process(
            command, capture_stdout=True, capture_stderr=True, check=False
        )
    except OSError as error:
        return subprocess.CompletedProcess(
            command, 127, b"", f"{command[0]}: {error.strerror}".encode()
        )


async def _require(*command: str) -> None:
    if (ran := await _run(*command)).returncode:
        raise Refusal("service-failed", f"`{' '.join(command)}` failed: {_said(ran)}.")


def _said(ran: subprocess.CompletedProcess[bytes]) -> str:
    said = " ".join(ran.stderr.decode(errors="replace").split()).rstrip(".")
    return said or f"status {ran.returncode}"
