"""Follows a guide from top to bottom, taking every command and every line of chat from its page.

An `sh` block holds commands, a `text` block what the block before it printed, and a quotation the
lines of a chat. A test must take them all, in order.
"""

import os
import re
import shlex
from collections import deque
from contextlib import asynccontextmanager
from pathlib import Path

import trio
from markdown_it import MarkdownIt

from tests.cli.conftest import Cli
from tests.kit.fake_model import say
from tests.kit.world import Puppet

GUIDES = Path(__file__).parents[2] / "docs" / "guides"
KEY = "sk-of-the-guide"


def _steps(page):
    for token in MarkdownIt().parse(page.read_text("utf-8")):
        if token.type == "fence":
            yield from ((token.info, line) for line in token.content.splitlines())
        elif token.type == "inline" and (said := re.match(r"\*\*(.+):\*\* (.+)", token.content)):
            yield said[1], said[2]


class Reader:
    def __init__(self, page, world, folder):
        """`folder` stands for the reader's home folder."""
        self.world, self.folder = world, folder
        self.model = None
        self._steps = deque(_steps(GUIDES / page))
        self._cli = Cli(world.home)
        self._cwd = folder

    @property
    def is_done(self):
        return not self._steps

    def line(self, speaker):
        kind, text = self._steps.popleft()
        assert kind == speaker, f"The page goes on with {kind}: {text}"
        return text

    def _words(self, command):
        line = self.line("sh")
        assert line.startswith(command), f"The page goes on with: {line}"
        words = shlex.split(line)
        return line, [re.sub(r"^~(?=/)", str(self.folder), word) for word in words]

    async def run(self, *commands):
        """The page's next commands, which begin so. Returns all that they printed."""
        printed = ""
        for command in commands:
            line, (program, *words) = self._words(command)
            if program == "botharness":
                printed += (await self._cli.ok(*words, cwd=self._cwd)).out
            elif program == "cd":
                self._cwd = Path(*words)
            else:
                env = {"HOME": str(self.folder), "PATH": os.environ["PATH"]}
                ran = await trio.run_process(
                    ["sh", "-c", line], cwd=self._cwd, env=env, capture_stdout=True
                )
                printed += ran.stdout.decode()
        while self._steps and self._steps[0][0] == "text":
            assert self.line("text") in printed
        return printed

    @asynccontextmanager
    async def terminal(self, command, *more):
        """For a command that asks. `more` leads it to a fake."""
        _, (_, *words) = self._words(command)
        async with self._cli.terminal(*words, *more) as terminal:
            yield terminal
            assert await terminal.exit_status() == 0, terminal.raw

    async def create_the_bot(self):
        """From then on, the test plays the model."""
        fake = self.world.fake
        fake.key, fake.script = KEY, lambda request: say("Ready.")
        async with self.terminal("botharness init", "--base-url", fake.base_url) as terminal:
            await terminal.answer("Model name")
            await terminal.answer("API key", KEY)
        self.model = fake.script = Puppet()

    async def connect(self, platform):
        """Adds the account, and links the fake's DM."""
        add = f"botharness provider add {platform.name}"
        async with self.terminal(add, "--base-url", platform.base_url) as terminal:
            for credential in platform.credentials.values():
                await terminal.answer("(hidden)", credential)
            await terminal.expect("skips this")
            await platform.say(
                platform.dm, re.search(r"\b[A-Z2-9]{5}-[A-Z2-9]{5}\b", terminal.raw)[0]
            )

    async def hear(self, platform, conversation_id, request=None):
        """Wait for the page's next line of Ada's there, with which the model answers `request`."""
        text = self.line("Ada")
        if request:
            request.answer(say(text))

        def found():
            there = (each for each in platform.posted if each.conversation_id == conversation_id)
            return next((each for each in there if text in each.text), None)

        await platform.until(found)
        return found()
