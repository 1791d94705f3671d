"""Starting a desktop that has no monitor: a display, a message bus and a window manager."""

import os
import shutil
import subprocess
import tempfile
import threading
from pathlib import Path

from harness.errors import Refusal

WIDTH, HEIGHT = 1280, 800

_PROGRAMS = ("Xvfb", "dbus-daemon", "jwm")
_MISSING = (
    "A virtual desktop needs {}. Install the packages `xvfb`, `jwm`, `dbus-daemon` and "
    "`at-spi2-core` where it runs."
)
# No panel, no menu and no key of its own, so every key reaches the program.
_WINDOW_MANAGER = """<JWM>
<FocusModel>click</FocusModel><MoveMode>opaque</MoveMode><ResizeMode>opaque</ResizeMode>
<Desktops width="1" height="1"><Background type="solid">#556070</Background></Desktops>
<Group><Option>centered</Option><Option>nomin</Option></Group>
<Mouse context="title" button="1">move</Mouse><Mouse context="border" button="1">resize</Mouse>
<Mouse context="close" button="-1">close</Mouse>
<Mouse context="maximize" button="-1">maximize</Mouse>
<StartupCommand>echo ready</StartupCommand>
</JWM>"""


def start() -> None:
    """This process and what it starts then use it. If a part of it ends, this process does."""
    if missing := [each for each in _PROGRAMS if not shutil.which(each)]:
        raise Refusal("no-desktop", _MISSING.format(", ".join(missing)))
    folder = Path(tempfile.mkdtemp(prefix="desktop-"))
    os.environ.update(XDG_RUNTIME_DIR=str(folder), GSETTINGS_BACKEND="keyfile", LANG="C.UTF-8")
    screen = ("-screen", "0", f"{WIDTH}x{HEIGHT}x24", "-extension", "GLX")
    number = _run("Xvfb", *screen, "-displayfd", "1", "-nolisten", "tcp", "-noreset")
    os.environ["DISPLAY"] = f":{number}"
    bus = _run("dbus-daemon", "--session", f"--address=unix:path={folder}/bus", "--print-address")
    os.environ["DBUS_SESSION_BUS_ADDRESS"] = bus
    (folder / "jwm.xml").write_text(_WINDOW_MANAGER)
    _run("jwm", "-f", str(folder / "jwm.xml"))


def _run(*argv: str) -> str:
    """Returns the line that it prints when it is ready."""
    process = subprocess.Popen(argv, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True)
    assert process.stdout
    if not (line := process.stdout.readline().strip()):
        raise Refusal("computer-failed", f"The desktop did not start: {argv[0]} ended at once.")
    threading.Thread(target=lambda: os._exit(process.wait()), daemon=True).start()
    return str(line)
