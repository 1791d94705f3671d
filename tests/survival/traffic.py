"""Mixed traffic from careful clients, who go on across every life of the host.

They note what they were promised. `tests.survival.audit` compares that with what came of it.
"""

import itertools
import random
from collections import Counter, defaultdict
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass

import httpx2
import trio
from trio_websocket import ConnectionClosed

from actors.kernel.pulse import Pulse
from tests.kit.fake_model import open_fake_model
from tests.providers.fake import open_fake
from tests.providers.fakes.discord import FakeDiscord
from tests.providers.fakes.telegram import FakeTelegram
from tests.survival.script import Colleague

# Each bot's API. Di is the one who is asked by other bots, and Ed the one who runs commands.
BOTS = {
    "Ada": "openai",
    "Bo": "anthropic",
    "Cy": "openai-responses",
    "Di": "openai",
    "Ed": "anthropic",
}
# The traffic is denser than any limit on loops and spending is meant to allow.
_SETTINGS = dict.fromkeys(["hop_limit", "bot_wakes", "report_wakes", "channel_rate"], 1000)
_SETTINGS |= {"assignment_limit": 32, "daily_tokens": 2**50, "orchestrator_steps": 10_000}
_CONTEXT_TOKENS = 24_000  # Small, so that histories are compacted along the way.
_OPEN_ORDERS = 6  # Of one client.


@dataclass
class Order:
    number: int
    kind: str
    channel_id: str
    bots: int = 1  # How many are to answer.
    promised: bool = False  # Acknowledged. Any other order may have arrived or not.
    revision: int | None = None
    dropped: bool = False  # By the Human, when it was in need of repair.

    @property
    def text(self):
        verb = "ask" if self.kind in ("group", "file", "timer") else self.kind
        return f"{verb} {self.number} {self.channel_id}"

    @property
    def content(self):
        return f"file {self.number}\n".encode() * 2000


class Traffic:
    def __init__(self, fake, platforms, seed):
        self.fake = fake
        self.platforms = platforms  # By the name of the bot that is bound to each.
        self.orders = {}
        self.streamed = defaultdict(list)  # What a subscriber got of each Channel.
        self.answers = Counter()  # By order, as far as they were streamed.
        self.decisions = Counter()  # Of the Human, by the kind of item.
        self.bots = {}
        self.group = None
        self.heard = Pulse()
        self._doubted = defaultdict(list)
        self._open = defaultdict(list)
        self._rng = random.Random(seed)
        self._numbers = itertools.count(1)

    async def set_up(self, rpc):
        await rpc.call("settings.set", **_SETTINGS)
        for api in dict.fromkeys(BOTS.values()):
            model = {"base_url": self.fake.base_url, "context_tokens": _CONTEXT_TOKENS}
            await rpc.call("model.add", name=api, api=api, model=api, **model)
        for name, api in BOTS.items():
            persona = f"Your own Channel is {name}."
            self.bots[name] = await rpc.call("bot.create", name=name, model=api, persona=persona)
        members = [self.bots[name]["bot_id"] for name in ("Ada", "Bo")]
        self.group = (await rpc.call("group.create", name="Team", bot_ids=members))["channel_id"]
        for bot_id in members:
            await rpc.call("attention.set", bot_id=bot_id, channel_id=self.group, mode="mentions")
        for name, platform in self.platforms.items():
            account = {"credentials": platform.credentials, "base_url": platform.base_url}
            added = await rpc.call("provider.add", platform=platform.name, **account)
            bound = await rpc.call("provider.bind", account_id=added["account_id"], bot_id=name)
            await rpc.call(
                "provider.grant",
                binding_id=bound["binding_id"],
                conversation_id=platform.dm,
                access="home",
            )
        pulse = Order(0, "timer", self.dm("Di"))
        await rpc.call(
            "schedule.create", bot_id="Di", name="pulse", text=pulse.text, every_seconds=2
        )

    def dm(self, name):
        return self.bots[name]["dm_channel_id"]

    @property
    def channels(self):
        return [*map(self.dm, BOTS), self.group]

    async def flow(self, rpc, endpoint, pause=0, only=None):
        """Until the connection breaks. Each client rests about `pause` seconds between orders."""
        clients = {name: ["ask", "ask", "job", "job", "relay", "file", "timer"] for name in BOTS}
        clients |= {"Di": ["ask"], "Ed": ["run"], "Team": ["group"]}
        if only:
            clients = {name: [only] for name in ("Ada", "Bo", "Cy")}
        async with trio.open_nursery() as nursery:
            for name, kinds in clients.items():
                nursery.start_soon(self._order, rpc, endpoint, name, kinds, pause)
            for platform in () if only else self.platforms.values():
                nursery.start_soon(self._chat, platform, pause)
            await self.attend(rpc)
            nursery.cancel_scope.cancel()

    async def attend(self, rpc):
        """Until the connection breaks: follow every Channel, and make the Human's decisions."""
        with suppress(ConnectionClosed):
            for channel_id in self.channels:
                after = len(self.streamed[channel_id])
                await rpc.call("channel.subscribe", channel_id=channel_id, after_revision=after)
            await self._decide(rpc)
        while not rpc.closed:
            self.take(rpc)
            await trio.sleep(0.02)
        self.take(rpc)

    def take(self, rpc):
        for params in rpc.notifications("channel.message"):
            self.streamed[params["channel_id"]].append(message := params["message"])
            if message["text"].startswith("answer "):
                self.answers[int(message["text"].split()[1])] += 1
        rpc.frames.clear()
        self.fake.forget()
        self.heard.fire()

    def is_open(self, order):
        return order.promised and not order.dropped and self.answers[order.number] < order.bots

    async def speak(self, platform):
        """Somebody writes on a platform, whether or not the host is there."""
        order = self._new("chat", platform.name, promised=True)
        await platform.say(platform.dm, order.text)
        return order

    def _new(self, kind, channel_id, **more):
        order = Order(next(self._numbers), kind, channel_id, **more)
        self.orders[order.number] = order
        return order

    async def _chat(self, platform, pause):
        while True:
            before = len(platform.posted)
            await self.speak(platform)
            await platform.changed.until(lambda: len(platform.posted) > before)  # noqa: B023
            await trio.sleep(self._rng.uniform(0, 2 * pause + 0.1))

    async def _order(self, rpc, endpoint, name, kinds, pause):
        rng, doubted, opened = self._rng, self._doubted[name], self._open[name]
        channel_id, bots = (self.group, 2) if name == "Team" else (self.dm(name), 1)
        # The Human drops a command whose outcome is unknown, so no other may share its turn.
        room = 1 if name == "Ed" else _OPEN_ORDERS

        def has_room():
            opened[:] = filter(self.is_open, opened)
            return len(opened) < room

        # Most orders that got no answer are repeated. A repeated timer would be a second one.
        doubted[:] = [o for o in doubted if o.kind == "run" or (o.kind != "timer" and o.number % 4)]
        with suppress(ConnectionClosed, httpx2.TransportError):
            while True:
                if not doubted:
                    await self.heard.until(has_room)
                    await trio.sleep(rng.uniform(0, 2 * pause + 0.03))
                    doubted.append(self._new(rng.choice(kinds), channel_id, bots=bots))
                await self._place(rpc, endpoint, name, doubted[0])
                doubted[0].promised = True
                opened.append(doubted.pop())

    async def _place(self, rpc, endpoint, name, order):
        params = {"channel_id": order.channel_id, "text": order.text}
        if order.kind == "timer":
            await rpc.call("schedule.create", bot_id=name, in_seconds=1, **params)
            return
        if order.kind == "file":
            query = {"name": "a.txt", "key": str(order.number)}
            uploaded = await http(endpoint, "PUT", "/files", query, order.content)
            params["file_ids"] = [uploaded.json()["file_id"]]
        params |= {"message_id": str(order.number), "mention_all_bots": order.kind == "group"}
        order.revision = (await rpc.call("channel.send", **params))["revision"]

    async def _decide(self, rpc):
        """What a kill left in doubt is the Human's to settle, who can look at the platform."""
        while True:
            for item in (await rpc.call("human_inbox.list"))["items"]:
                if item["kind"] == "needs-repair":
                    self.orders[int(item["excerpt"].split()[1])].dropped = True
                    action = "drop"
                elif item["kind"] == "unknown-outcome":
                    posted = [p.text for each in self.platforms.values() for p in each.posted]
                    action = "arrived" if item["excerpt"] in posted else "send-again"
                elif item["kind"] == "approval":  # On a system with no sandbox.
                    action = "allow"
                else:
                    continue
                await rpc.call("human_inbox.act", item_id=item["item_id"], action=action)
                self.decisions[item["kind"]] += 1
            for _ in range(25):
                self.take(rpc)
                await trio.sleep(0.02)
                if rpc.closed:
                    return


async def http(endpoint, method, path, params, content=None):
    url = httpx2.URL(endpoint.url).copy_with(scheme="http", path=path)
    headers = {"Authorization": f"Bearer {endpoint.token}"}
    async with httpx2.AsyncClient(trust_env=False, verify=False, timeout=60) as client:
        response = await client.request(
            method, url, params=params, content=content, headers=headers
        )
    return response.raise_for_status()


@asynccontextmanager
async def open_traffic(seed):
    """Telegram cannot tell whether a send arrived, and Discord can."""
    async with AsyncExitStack() as stack:
        fake = await stack.enter_async_context(open_fake_model(Colleague()))
        platforms = {
            "Ada": await stack.enter_async_context(open_fake(FakeTelegram())),
            "Bo": await stack.enter_async_context(open_fake(FakeDiscord())),
        }
        yield Traffic(fake, platforms, seed)
