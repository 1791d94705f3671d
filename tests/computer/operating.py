"""A bot that the test plays, with Computer Access."""

import os
import re
import shutil

import pytest

from tests.browser.surfing import Surfer, decide
from tests.kit.fake_model import call
from tests.kit.world import eventually

PROGRAMS = ("Xvfb", "jwm", "dbus-daemon", "l3afpad", "featherpad")


def require_programs():
    if not all(map(shutil.which, PROGRAMS)) and not os.environ.get("CI"):
        pytest.skip(f"needs {', '.join(PROGRAMS)}")


async def holds(path, text):
    async def read():
        return path.exists() and path.read_text()

    await eventually(read, text)


class Operator(Surfer):
    @classmethod
    async def of(cls, world, **more):
        """Its Session is allowed already, and has looked."""
        await world.call("computer.set_access", bot_id="Ada", enabled=True, **more)
        ada = await cls.woken(world)
        await ada.ask(world)
        return ada

    async def ask(self, world):
        self.request.answer(call("computer_observe"))
        card = await decide(world, allow=True)
        (result,) = await self.results()
        assert "outline" in result, result
        self.outline = result["outline"]
        return card

    async def do(self, action, /, **arguments):
        """On a busy machine a program can be late with its answer, and then nothing is done."""
        for _ in range(10):
            result = await self(f"computer_{action}", **arguments)
            if result.get("code") != "busy" or "nothing was done" not in result["message"]:
                break
        assert "code" not in result, result
        return result

    async def see(self, *texts, gone=False):
        """Until one whole outline has them all: a busy machine outlasts what an action waits."""

        async def shows():
            self.outline = (await self.do("observe"))["outline"]
            wrong = [each for each in texts if (each in self.outline) == gone]
            if wrong:
                await self.do("wait", text=wrong[0], gone=gone, seconds=2)
            return self.outline if wrong or "window is busy" in self.outline else None

        await eventually(shows, None)

    def find(self, pattern):
        found = re.search(rf"\[(\d+) {pattern}", self.outline)
        assert found, f"no {pattern} in {self.outline}"
        return int(found[1])
