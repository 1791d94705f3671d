"""A whole host in this process: real actors, database and gateway, with a scripted model."""

import itertools
import json
import re
import tempfile
import time
from contextlib import asynccontextmanager
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

import trio

from actors.host.root import TOOLS, open_host
from actors.kernel.pulse import Pulse
from gateway.server import open_gateway
from harness.access import approvals
from harness.access.records import HOST_POWER
from harness.home import Home
from harness.sessions.inputs import is_time_stamp
from harness.store import schema, steps
from tests.kit.fake_model import call, open_fake_model
from tests.kit.rpc import open_rpc
from tests.kit.waiting import eventually as eventually
from tests.kit.waiting import patiently, release_clock, until

_REQUEST = r"^\[Host\] (A task|Context from your|Your task|Your Orchestrator|You are now a Sub)"


def reply(text):
    """The usual last step of an Orchestrator."""
    return call("channel_send", text=text, end_turn=True)


def report(state, summary, **more):
    return call("report_to_orchestrator", state=state, summary=summary, **more)


def items(seen):
    """The Inbox items of an input, or its Assignment Request."""
    if request := re.search(_REQUEST, seen.text, re.MULTILINE):
        head, _, plain = seen.text[request.start() :].partition("\n\n")
        last = head.rpartition("\n")[2]
        details = json.loads(last) if last.startswith("{") else {}
        return [{"instructions": plain} | details]
    quoted = [line for line in quoted_lines(seen) if "from" in line or "instructions" in line]
    return [*quoted, *said_plainly(seen)]


def headings(seen):
    """The Channels of a harvest."""
    return [line for line in quoted_lines(seen) if "from" not in line and "channel_id" in line]


def quoted_lines(seen):
    about_others = (
        "[Host] The Human's",
        "[Host] The user's",
        "[Host] Your notes on",
        "[Host] Your own",
    )
    paragraphs = (each for each in seen.text.split("\n\n") if each.startswith("[Host] "))
    quoting = (each for each in paragraphs if not each.startswith(about_others))
    lines = (line for paragraph in quoting for line in paragraph.split("\n"))
    return [json.loads(line) for line in lines if line.startswith("{")]


def said_plainly(seen):
    """Each paragraph that the Human wrote in the DM, as an item with the details before it."""
    found, details = [], {}
    for paragraph in seen.text.split("\n\n") if seen.role == "user" else ():
        if paragraph.startswith("[Host] The Human's next"):
            details = json.loads(paragraph.split("\n")[1])
        elif not paragraph.startswith("[Host] ") and not is_time_stamp(paragraph):
            found.append({"from": "human", "text": paragraph, **details})
            details = {}
    return found


def results(request):
    """The decoded tool results that a request ends with."""
    messages = request.messages
    if messages[-1].role == "user" and ", from now on:" in messages[-1].text.partition("\n")[0]:
        messages = messages[:-1]  # News of standing facts.
    last = itertools.takewhile(lambda seen: seen.role == "tool", reversed(messages))
    return [json.loads(seen.text) for seen in last][::-1]


def echo(request):
    """Answers each harvest with one message that repeats its texts."""
    return reply("re: " + " ".join(item.get("text", "") for item in items(request.last)))


def is_assignment(request):
    return "report_to_orchestrator" in request.tool_names


class Puppet:
    """A script that the test plays by hand: take each request, then answer it."""

    def __init__(self):
        self._waiting = []
        self._changed = Pulse()

    async def __call__(self, request):
        answers = []

        def answer(value):
            answers.append(value)
            self._changed.fire()

        request.answer = answer
        self._waiting.append(request)
        self._changed.fire()
        await self._changed.until(lambda: answers)
        return answers[0]

    async def next(self, wanted=lambda request: not is_assignment(request)):
        """The oldest request not taken yet: by default, an Orchestrator's."""
        with patiently():
            await self._changed.until(lambda: any(map(wanted, self._waiting)))
        request = next(filter(wanted, self._waiting))
        self._waiting.remove(request)
        return request

    async def next_assignment(self):
        return await self.next(is_assignment)

    async def step(self, answer):
        """Answer the Orchestrator's next request, and return that request."""
        request = await self.next()
        request.answer(answer)
        return request


class World:
    """`restart` cancels the host wherever it is, which leaves the log as a crash would."""

    def __init__(self, nursery, home, fake, tools, port=0):
        self.home = home
        self.fake = fake
        self.runtime = self.endpoint = self.rpc = None
        self._nursery = nursery
        self._tools = tools
        self._ids = itertools.count(1)
        self._scope = self._down = None
        self._allows_hosts = False
        self._port = port  # A restart keeps the port, as a browser needs.
        self._wall_clock_offset = time.time() - trio.current_time()

    def now(self):
        """Wall time follows Trio's clock, so a mock clock moves both."""
        return trio.current_time() + self._wall_clock_offset

    def set_clock(self, seconds_on):
        """Move wall time alone, as setting the system's clock does."""
        self._wall_clock_offset += seconds_on

    async def start(self):
        self._scope, self._down = trio.CancelScope(), trio.Event()
        await self._nursery.start(self._run)

    async def crash(self):
        self._scope.cancel()
        await self._down.wait()

    async def restart(self):
        await self.crash()
        await self.start()

    async def _run(self, task_status):
        with self._scope:
            async with (
                open_host(self.home, now=self.now, tools=self._tools) as self.runtime,
                open_gateway(
                    self.runtime, port=self._port, public_names=["bots.example"]
                ) as self.endpoint,
                self.connect() as self.rpc,
            ):
                self._port = urlsplit(self.endpoint.url).port
                task_status.started()
                await self._answer_for_hosts()
        self._down.set()

    def connect(self):
        return open_rpc(self.endpoint.url, self.endpoint.token)

    async def call(self, method, /, **params):
        return await self.rpc.call(method, **params)

    async def refusal(self, method, /, **params):
        return await self.rpc.refusal(method, **params)

    async def add_model(self, name="main", api="openai", **more):
        params = {"base_url": self.fake.base_url, "model": name, **more}
        await self.call("model.add", name=name, api=api, **params)

    async def add_bot(self, name, model="main", **more):
        return await self.call("bot.create", name=name, model=model, **more)

    async def send(self, text, to="Ada", **more):
        """Returns the message's id."""
        message_id = f"m{next(self._ids)}"
        await self.call("channel.send", channel_id=to, message_id=message_id, text=text, **more)
        return message_id

    async def wait(self, message_id, to="Ada"):
        """Returns the progress that the work caused by a message ended in."""
        return (await self.call("channel.wait", channel_id=to, message_id=message_id))["progress"]

    async def ask(self, text, to="Ada"):
        return await self.wait(await self.send(text, to), to)

    async def timeline(self, of="Ada"):
        return (await self.call("channel.timeline", channel_id=of, limit=200))["messages"]

    async def said(self, of="Ada"):
        """The texts that bots have sent to a Channel."""
        return [m["text"] for m in await self.timeline(of) if m["author"]["kind"] == "bot"]

    async def notices(self, of="Ada"):
        return [m for m in await self.timeline(of) if m["author"]["kind"] == "system"]

    async def inbox(self, of="Ada"):
        """Oldest first."""
        return (await self.call("inbox.list", bot_id=of, limit=200))["items"][::-1]

    async def states(self, of="Ada"):
        return [item["state"] for item in await self.inbox(of)]

    async def events(self, of="Ada"):
        page = await self.call("session.log", session_id=of, limit=200)
        return [logged["event"] for logged in page["events"]]

    def allow_hosts(self):
        """From now on, say yes whenever a bot asks for the host of an address."""
        self._allows_hosts = True

    async def _answer_for_hosts(self):
        asked, database = Pulse(), self.runtime.database

        def waiting():
            found = database.peek(approvals.pending) if self._allows_hosts else ()
            return [each for each in found if each.power.startswith(HOST_POWER)]

        with self.runtime.facts.listen(approvals.ApprovalsChanged, asked.fire):
            while True:
                await asked.next()
                while cards := waiting():
                    await self.call(
                        "approval.decide", item_id=str(cards[0].approval_id), allow=True
                    )

    async def settle(self):
        """Wait until every actor is waiting for a message, and all is on disk."""
        await until(lambda: all(each.idle for each in self.runtime.supervisor.children.values()))
        await self.runtime.database.flusher.mark.wait()


@cache
def _new_database():
    """The file that a first start makes. Making it is a quarter of a typical test's time."""
    with tempfile.TemporaryDirectory() as folder:
        schema.upgrade(path := Home(Path(folder)).database, steps.generations())
        return path.read_bytes()


@asynccontextmanager
async def open_world(
    folder, script=echo, *, tools=TOOLS, api="openai", empty=False, port=0, **fake_options
):
    """Unless `empty`, with a model `main` and a bot Ada. No request may break the API's rules."""
    async with open_fake_model(script, **fake_options) as fake, trio.open_nursery() as nursery:
        world = World(nursery, Home(folder), fake, tools, port)
        if not (empty or world.home.database.exists()):
            world.home.create()
            world.home.database.touch(0o600)
            world.home.database.write_bytes(_new_database())
        await world.start()
        if not empty:
            await world.add_model(api=api, **({"api_key": fake.key} if fake.key else {}))
            await world.add_bot("Ada")
        try:
            yield world
        finally:
            release_clock()
        nursery.cancel_scope.cancel()
    assert fake.rejections == []
