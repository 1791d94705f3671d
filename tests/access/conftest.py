import pytest
import trio

from actors.host.root import TOOLS
from actors.toolbox.tool import Tool
from harness.access.records import Need
from tests.kit.waiting import between_polls, patiently
from tests.kit.world import Puppet, open_world


class Rockets:
    """A slow tool with an outside effect. Names that start with `big` need approval."""

    def __init__(self):
        self.launched = []
        self.landed = []
        self.land = trio.Event()

        async def launch(call, *, name: str, flies: bool = False) -> str:
            """Launch a rocket."""
            self.launched.append(name)
            call.progress = lambda: "climbing"
            if flies:
                await self.land.wait()
            self.landed.append(name)
            return f"{name} landed"

        def gate(db, call, *, name, flies):
            return Need("fuel", "launch a rocket", name) if name.startswith("big") else None

        tool = Tool(launch, outside=True, slow=True, gate=gate)
        self.tools = {role: [*tools, tool] for role, tools in TOOLS.items()}


@pytest.fixture
def rockets():
    return Rockets()


@pytest.fixture
async def world(tmp_path, rockets):
    async with open_world(tmp_path / "home", Puppet(), tools=rockets.tools) as opened:
        yield opened


@pytest.fixture
def needs(world):
    """Wait until the Human Inbox has this many items, and return them."""

    async def needs(count=1):
        with patiently():
            while len(found := (await world.call("human_inbox.list"))["items"]) != count:
                await between_polls()
        return found

    return needs
