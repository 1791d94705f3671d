import codecs
import fcntl
import json
import os
import re
import struct
import subprocess
import sys
import termios
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass

import pytest
import trio

from harness.home import Home
from tests.kit.process import child_process
from tests.kit.rpc import PATIENCE_SECONDS

_ESCAPES = re.compile(r"\x1b\[[0-9;?]*[a-zA-Z]")


@dataclass(frozen=True)
class Ran:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


class Terminal:
    """The user's end of a pseudo-terminal."""

    def __init__(self, stream, process):
        self.raw = ""
        self._stream = stream
        self._process = process
        self._decode = codecs.getincrementaldecoder("utf-8")().decode
        self._seen = 0

    async def type(self, keys):
        await self._stream.send_all(keys.encode())

    async def expect(self, text):
        """Read until `text` shows, after whatever was expected last."""
        with trio.move_on_after(PATIENCE_SECONDS), suppress(trio.BrokenResourceError):
            while not (found := self._find(text)) and (data := await self._stream.receive_some()):
                self.raw += self._decode(data)
        assert found, f"{text!r} never showed in:\n{_ESCAPES.sub('', self.raw)}"
        self._seen = found.end()

    async def answer(self, question, text=""):
        await self.expect(question)
        await self.type(f"{text}\r")

    async def exit_status(self):
        with trio.fail_after(PATIENCE_SECONDS), suppress(trio.BrokenResourceError):
            async for data in self._stream:
                self.raw += self._decode(data)
        return await self._process.wait()

    def _find(self, text):
        # A redraw may move the cursor where a space would be.
        words = re.compile(r"\s*".join(map(re.escape, text.split())))
        return words.search(_ESCAPES.sub("", self.raw), self._seen)


class Cli:
    """Runs `botharness` on one profile, with none of this machine's keys in its environment."""

    def __init__(self, home):
        self.home = home
        self.env = {"PATH": os.defpath, "LANG": "C.UTF-8", "TERM": "xterm", "PYTHONUTF8": "1"}

    def words(self, *words):
        return [sys.executable, "-P", "-m", "gateway", *map(str, words), "--home", self.home.root]

    async def __call__(self, *words, stdin=b"", cwd=None):
        ran = await trio.run_process(
            self.words(*words),
            stdin=stdin,
            capture_stdout=True,
            capture_stderr=True,
            check=False,
            env=self.env,
            cwd=cwd,
        )
        assert b"Traceback" not in ran.stderr, ran.stderr.decode()
        return Ran(ran.returncode, ran.stdout.decode(), ran.stderr.decode())

    async def ok(self, *words, **options):
        ran = await self(*words, **options)
        assert ran.status == 0, ran.err
        return ran

    async def fails(self, code, *words, **options):
        ran = await self(*words, **options)
        assert ran.status != 0
        assert ran.err.endswith(f" ({code})\n")
        return ran

    @asynccontextmanager
    async def terminal(self, *words):
        ours, theirs = os.openpty()
        fcntl.ioctl(ours, termios.TIOCSWINSZ, struct.pack("4H", 30, 200, 0, 0))
        ends = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
        async with (
            trio.lowlevel.FdStream(ours) as stream,
            child_process(
                self.words(*words), env=self.env, start_new_session=True, **ends
            ) as child,
        ):
            os.close(theirs)
            yield Terminal(stream, child)

    def piped(self, *words):
        """Still running, with all its output on `stdout`."""
        pipes = {
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.STDOUT,
        }
        return child_process(self.words(*words), env=self.env, **pipes)


@pytest.fixture
def cli(world):
    """On the profile of the host that runs inside the test."""
    return Cli(world.home)


@pytest.fixture
def fresh(tmp_path_factory):
    """On a profile that does not exist yet. A host that a failed test left there is stopped."""
    cli = Cli(Home(tmp_path_factory.mktemp("fresh") / "a profile"))
    yield cli
    if cli.home.endpoint.exists():
        subprocess.run(cli.words("stop"), capture_output=True, check=False)
