"""A bot that the test plays, with Browser Access."""

import re
from pathlib import Path

from tests.kit.fake_model import call, calls
from tests.kit.hands import Hands
from tests.kit.world import Puppet, eventually, results


class Surfer(Hands):
    @classmethod
    async def of(cls, world, *sites, name="Ada", trusting=True, **more):
        """Its Session is allowed already. If `trusting`, so is each host that it asks for."""
        await grant(world, *sites, name=name, **more)
        surfer = await cls.woken(world, name)
        surfer.request.answer(call("browser_tabs"))
        await decide(world, allow=True)
        await surfer.results()
        if trusting:
            world.allow_hosts()
        return surfer

    @classmethod
    async def woken(cls, world, name="Ada"):
        if not isinstance(world.fake.script, Puppet):
            world.fake.script = Puppet()
        await world.call("settings.set", orchestrator_steps=1000, daily_tokens=10**9)
        await world.send(f"Get to work, {name}.", name)
        surfer = cls(world.fake.script, None)
        surfer.name = name
        await surfer.results()
        return surfer

    async def results(self):
        self.request = await self.model.next(lambda r: f"to work, {self.name}." in str(r.raw))
        return results(self.request)

    def begin(self, tool, /, **arguments):
        self.request.answer(calls(call(tool, **arguments)))

    async def open(self, url, **more):
        result = await self("browser_open", url=url, **more)
        self.outline = result.get("outline", "")
        return result

    async def observe(self):
        self.outline = (await self("browser_observe"))["outline"]
        return self.outline

    def ref(self, name):
        found = re.search(rf"\[(\d+) [\w ]+: {re.escape(name)}", self.outline)
        assert found, f"no {name} in {self.outline}"
        return int(found[1])

    async def click(self, name, **more):
        return await self("browser_click", ref=self.ref(name), **more)

    async def type(self, name, text, **more):
        return await self("browser_type", ref=self.ref(name), text=text, **more)


async def grant(world, *sites, name="Ada", **more):
    listed = [site.host for site in sites]
    await world.call("browser.set_access", bot_id=name, enabled=True, private_hosts=listed, **more)


async def open_cards(world):
    return [a for a in (await world.call("approval.audit"))["approvals"] if a["state"] == "pending"]


async def next_card(world):
    async def count():
        return len(await open_cards(world))

    await eventually(count, 1)
    (card,) = await open_cards(world)
    return card


async def decide(world, *, allow):
    card = await next_card(world)
    await world.call("approval.decide", item_id=f"approval:{card['approval_id']}", allow=allow)
    return card


async def reached(site, path):
    async def look():
        return path in site.hits

    await eventually(look, True)


def browser_pids(world):
    """Of every process of this host's browsers, the main one first."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        try:
            command = (process / "cmdline").read_text(errors="replace")
        except OSError:
            continue
        if f"--user-data-dir={world.home.browsers}" in command and "reaper.py" not in command:
            found.append(("--type=" in command, int(process.name)))
    return [pid for _, pid in sorted(found)]
