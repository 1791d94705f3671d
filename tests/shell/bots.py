"""Has a bot with a Grant run commands, with the test as its model."""

import os
import subprocess

import pytest

from tests.kit.fake_model import call
from tests.kit.hands import Hands
from tests.kit.world import Puppet, eventually, reply


def git(folder, *words):
    identity = ["-c", "user.name=T", "-c", "user.email=t@example.com"]
    done = subprocess.run(
        ["git", *identity, "-c", "protocol.file.allow=always", *words],
        cwd=folder,
        check=True,
        capture_output=True,
        text=True,
    )
    return done.stdout.strip()


def repository(folder):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "README").write_text("hello\n")
    git(folder, "init", "-b", "main")
    git(folder, "add", ".")
    git(folder, "commit", "-m", "First")
    return folder


class Runner(Hands):
    def begin(self, command, **more):
        self.request.answer(call("shell", command=command, **more))

    async def result(self):
        (result,) = await self.results()
        return result

    async def run(self, command, **more):
        return await self("shell", command=command, **more)

    async def output(self, command):
        result = await self.run(command)
        assert result.get("exit_status") == 0, result
        return result["output"]

    async def failing(self, *commands):
        """Those of the commands that fail."""
        script = "".join(
            f"({each}) >/dev/null 2>&1 || echo {n}\n" for n, each in enumerate(commands)
        )
        return [commands[int(n)] for n in (await self.output(script)).split()]

    async def fails_at(self, *commands):
        assert await self.failing(*commands) == list(commands)


class Ada:
    def __init__(self, world):
        self.world = world
        self.model = world.fake.script = Puppet()

    async def need_sandbox(self):
        status = await self.world.call("sandbox.get")
        if not status["works"] and not os.environ.get("CI"):
            pytest.skip(status["problem"])
        assert status["works"], status

    async def grant(self, folder, **more):
        granted = await self.world.call("workspace.grant", bot_id="Ada", path=str(folder), **more)
        return granted["grant_id"]

    async def orchestrator(self):
        return await Runner.of_orchestrator(self.world)

    async def assignment(self, folder=None, **more):
        if folder:
            more["grant_id"] = await self.grant(folder)
        boss = await self.orchestrator()
        runner = await boss.assignment(**more)
        boss.request.answer(reply("Started."))
        return runner

    async def audit(self):
        return (await self.world.call("approval.audit"))["approvals"]

    async def asked(self):
        """The one open request, once it is there."""

        async def waiting():
            return [each["state"] for each in await self.audit()].count("pending")

        await eventually(waiting, 1)
        return (await self.audit())[0]

    async def decide(self, allow, **how):
        """Answer the one open request, and return it."""
        asked = await self.asked()
        number = str(asked["approval_id"])
        await self.world.call("approval.decide", item_id=number, allow=allow, **how)
        return asked
