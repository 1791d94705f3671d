"""The test's side of `scripted_server.py`."""

import fcntl
import json
import sys
from pathlib import Path

from tests.kit.fake_model import call
from tests.kit.world import eventually

SECRET = 'very-"secret"/value'


def run(code):
    return call("mcp_lab_run", code=code)


class Lab:
    """A scripted server for Ada. `client` is a World, or a connection to a host."""

    def __init__(self, client, folder):
        self._client = client
        self.folder = folder
        self._journal = folder / "journal"
        self._journal.touch()

    def command(self, first=""):
        program = Path(__file__).with_name("scripted_server.py")
        return [sys.executable, "-I", "-S", str(program), str(self._journal), first]

    def params(self, first="", **more):
        usual = {"bot_id": "Ada", "name": "lab", "env": {"TOKEN": SECRET}}
        confined = sys.platform == "linux" and not more.get("unconfined")
        usual |= {"folders": [str(self.folder)]} if confined else {"unconfined": True}
        return {**usual, "command": self.command(first), **more}

    async def add(self, first="", **more):
        return await self._client.call("mcp.add", **self.params(first, **more))

    def noted(self, method):
        entries = map(json.loads, self._journal.read_text().split("\n")[:-1])
        return [entry for entry in entries if entry["method"] == method]

    async def until_noted(self, method, count=1):
        async def look():
            return len(self.noted(method))

        await eventually(look, count)

    async def lives(self):
        """Whether any process holds the server's lock, in whatever PID namespace."""
        with self._journal.open() as journal:
            try:
                fcntl.flock(journal, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return True
        return False

    async def until_dead(self):
        await eventually(self.lives, False)
