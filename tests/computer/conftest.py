import os
import shutil

import pytest

from tests.kit.world import open_world

PROGRAMS = ("Xvfb", "jwm", "dbus-daemon", "l3afpad", "featherpad")


@pytest.fixture
async def world(tmp_path, monkeypatch):
    """It knows of no screen but one that a test starts."""
    if not all(map(shutil.which, PROGRAMS)) and not os.environ.get("CI"):
        pytest.skip(f"needs {', '.join(PROGRAMS)}")
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "DBUS_SESSION_BUS_ADDRESS"):
        monkeypatch.delenv(name, raising=False)
    async with open_world(tmp_path / "profile") as opened:
        yield opened
