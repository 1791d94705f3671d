"""Showing a path on the desktop of the host's machine.

A bot may have written what is there, and can swap it at any moment. So the app is never chosen by
the file: it is the file manager, told to show it, or a text editor. Programs and their desktop
entries come from the system's folders alone, since `PATH` may lead into a Grant.
"""

import os
import shutil
import sys
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL

import trio

from actors.processes.environment import desktop_environment
from harness.errors import Refusal

PROGRAMS = "/usr/bin:/bin:/run/current-system/sw/bin"
ENTRIES = (
    "/usr/share/applications",
    "/var/lib/flatpak/exports/share/applications",
    "/var/lib/snapd/desktop/applications",
    "/run/current-system/sw/share/applications",
)
_FILE_MANAGER = "org.freedesktop.FileManager1"
_PATIENCE_SECONDS = 15


def file_manager(path: Path) -> list[str] | None:
    """The command that points it out in the folder above, if there is a desktop."""
    if sys.platform == "darwin":
        return _command("open", "-R", str(path))  # Without -R, a folder named x.app would start.
    return _command(
        "dbus-send",
        "--session",
        "--print-reply",
        f"--dest={_FILE_MANAGER}",
        "/org/freedesktop/FileManager1",
        f"{_FILE_MANAGER}.ShowItems",  # With ShowFolders, PCManFM-Qt launches a file swapped in.
        f"array:string:{path.as_uri()}",
        "string:",
    )


async def editor(path: Path) -> list[str] | None:
    """The command that opens it as plain text, if the Human's app for that is an editor."""
    if sys.platform == "darwin":
        return _command("open", "-t", str(path))
    if asking := _command("xdg-mime", "query", "default", "text/plain"):
        with suppress(OSError, ValueError), trio.move_on_after(_PATIENCE_SECONDS):
            answer = await trio.run_process(
                asking, capture_stdout=True, stderr=DEVNULL, check=False, env=_environment()
            )
            name = Path(answer.stdout.decode().strip()).name
            for entry in (trio.Path(folder, name) for folder in ENTRIES):
                if await entry.is_file() and _is_editor(await entry.read_text("utf-8")):
                    return _command("gio", "launch", str(entry), str(path))
    return None


async def launch(command: list[str]) -> None:
    """The app that this starts is the Human's, and outlives the host."""
    with suppress(OSError), trio.move_on_after(_PATIENCE_SECONDS):
        ended = await trio.run_process(
            command,
            stdout=DEVNULL,
            stderr=DEVNULL,
            check=False,
            cwd="/",
            env=_environment(),
            start_new_session=True,
        )
        if ended.returncode == 0:
            return
    raise Refusal("no-app", "The app did not open. Copy the path instead.")


def _is_editor(entry: str) -> bool:
    lines = (line.partition("=") for line in entry.splitlines())
    return any(key == "Categories" and "TextEditor" in value.split(";") for key, _, value in lines)


def _command(program: str, *arguments: str) -> list[str] | None:
    has_desktop = sys.platform == "darwin" or any(map(os.getenv, ("DISPLAY", "WAYLAND_DISPLAY")))
    found = has_desktop and shutil.which(program, path=PROGRAMS)
    return [found, *arguments] if found else None


def _environment() -> dict[str, str]:
    return desktop_environment() | {"PATH": PROGRAMS}
