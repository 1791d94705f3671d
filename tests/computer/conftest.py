import pytest

from tests.computer.operating import require_programs
from tests.kit.world import open_world


@pytest.fixture
async def world(tmp_path, monkeypatch):
    """It knows of no screen but one that a test starts."""
    require_programs()
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "DBUS_SESSION_BUS_ADDRESS"):
        monkeypatch.delenv(name, raising=False)
    async with open_world(tmp_path / "profile") as opened:
        yield opened
