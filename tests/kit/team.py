"""Several scripted bots on one host."""

import json
import re
from collections import defaultdict, deque
from datetime import datetime

import trio

from harness.ids import mint
from tests.kit.fake_model import call, calls, say
from tests.kit.waiting import pass_time
from tests.kit.world import is_assignment, items, quoted_lines, report, results, said_plainly


def name_of(request):
    return json.loads(re.search(r'^Your name is (".*?")\.$', request.system, re.M)[1])


def lines_of(seen):
    """The headings and items of an input."""
    return [*quoted_lines(seen), *said_plainly(seen)]


def listen(request):
    """Says nothing in a shared Channel. What the Human asks is acknowledged in the bot's DM."""
    seen = request.last
    if seen.role == "user" and (
        said_plainly(seen) or any(i["from"] == "human" and "mentions_you" in i for i in items(seen))
    ):
        return done(name_of(request))
    return say("")


def done(name):
    return call("channel_send", channel_id=name, text="ok", end_turn=True)


def always_answer(request):
    """Answers in the first Channel of every harvest."""
    if request.last.role == "tool":
        return say("")
    where = lines_of(request.last)[0].get("channel_id")
    return call("channel_send", channel_id=where, text="And another thing.", end_turn=True)


def timestamp(moment):
    return datetime.fromisoformat(moment).timestamp()


class Team:
    """A bot gives the answers planned for it, and otherwise follows `habit`."""

    def __init__(self, world):
        self.world = world
        self.ids = {}
        self.crew = None
        self.habit = listen
        self.assignment_habit = lambda request: report("completed", "Done.")
        self._plans = defaultdict(deque)
        world.fake.script = self._play

    async def assemble(self):
        """Ada and Bo are in the group Crew, and Cy is not."""
        await self.world.call("settings.set", time_zone="UTC")
        self.ids["Ada"] = (await self.world.call("bot.get", bot_id="Ada"))["bot_id"]
        for name in ("Bo", "Cy"):
            self.ids[name] = (await self.world.add_bot(name))["bot_id"]
        self.crew = await self.group("Crew", "Ada", "Bo")
        return self

    def _play(self, request):
        if is_assignment(request):
            return self.assignment_habit(request)
        planned = self._plans[name_of(request)]
        return planned.popleft() if planned else self.habit(request)

    def plan(self, name, *answers):
        self._plans[name].extend(answers)

    def requests(self, name):
        return [r for r in self.world.fake.requests if not is_assignment(r) and name_of(r) == name]

    def harvests(self, name):
        """The lines of each input that a bot's model has been shown."""
        history = self.requests(name)[-1].messages if self.requests(name) else []
        return [lines_of(seen) for seen in history if seen.role == "user"]

    def items(self, name):
        return [line for lines in self.harvests(name) for line in lines if "from" in line]

    def heard(self, name):
        return [item.get("text", "") for item in self.items(name)]

    def news(self, name):
        """What the Host vouched for in each item that is not a message."""
        return [item["about"] for item in self.items(name) if "about" in item]

    async def group(self, name, *members):
        return (await self.world.call("group.create", name=name, bot_ids=members))["channel_id"]

    async def do(self, method, /, **params):
        """Call a method, and let the bots finish whatever it starts."""
        result = await self.world.call(method, **params)
        await self.world.settle()
        return result

    async def post(self, text, to="Crew", **more):
        message_id = await self.world.send(text, to, **more)
        await self.world.settle()
        return message_id

    async def flood(self, texts, to="Crew"):
        """Send many messages at once, and return their texts."""
        rpc, texts = self.world.rpc, list(texts)
        begun = [
            await rpc.begin("channel.send", channel_id=to, message_id=mint("m"), text=text)
            for text in texts
        ]
        for request_id in begun:
            await rpc.result(request_id)
        return texts

    async def tune(self, mode, *names, channel_id="Crew", **more):
        for name in names:
            await self.do("attention.set", bot_id=name, channel_id=channel_id, mode=mode, **more)

    async def use_all(self, name, *steps, **message):
        """Have a bot make these calls in one step of a turn of its own. Returns their results."""
        before = len(self.requests(name))
        self.plan(name, calls(*steps), done(name))
        await self.post("Use your tools.", name, **message)
        return results(self.requests(name)[before + 1])

    async def use(self, name, tool, /, **arguments):
        (result,) = await self.use_all(name, call(tool, **arguments))
        return result

    async def occupy(self, name, answer=None):
        """Keep a bot in a model call, which gives `answer` once the returned event is set."""
        go, before = trio.Event(), len(self.world.fake.requests)
        self.plan(name, (answer or done(name)).paused(go))
        await self.world.send("Think hard.", name)
        await self.world.fake.wait_for_requests(before + 1)
        return go

    async def release(self, go):
        go.set()
        await self.world.settle()

    async def wait(self, clock, seconds):
        await pass_time(clock, seconds)
        await self.world.settle()

    async def wait_until(self, clock, moment):
        await self.wait(clock, timestamp(moment) - self.world.now())

    async def restart(self):
        await self.world.restart()
        await self.do("host.status")

    async def inbox(self, category="action", **filters):
        """The Human's."""
        return (await self.world.call("human_inbox.list", category=category, **filters))["items"]

    async def act(self, item, action, **more):
        await self.do("human_inbox.act", item_id=item["item_id"], action=action, **more)

    async def why(self, message_id, name):
        explained = await self.world.call("message.why", message_id=message_id)
        return next(each for each in explained["bots"] if each["name"] == name)

    async def receipts(self, message_id, of="Crew"):
        """Each bot's, by name."""
        found = await self.world.call("channel.receipts", channel_id=of, message_ids=[message_id])
        states = found["receipts"][0]["bots"]
        return {name: states[bot_id] for name, bot_id in self.ids.items() if bot_id in states}

    async def members(self, of="Crew"):
        return [m["name"] for m in (await self.world.call("channel.get", channel_id=of))["members"]]

    async def notice_codes(self, of="Crew"):
        return [message["notice"]["code"] for message in await self.world.notices(of)]

    async def pages(self, method, key, **params):
        pages, cursor = [], None
        while cursor or not pages:
            page = await self.world.call(method, cursor=cursor, **params)
            pages.append(page[key])
            cursor = page.get("cursor") or page.get("older_cursor")
        return pages
