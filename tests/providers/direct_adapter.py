"""An adapter of the tests' own, whose events a test hands straight to the host."""

import time
from importlib.metadata import EntryPoint

import pytest
import trio

from actors.providers import catalog
from actors.providers.adapter import Adapter
from harness.providers.wire import (
    Capabilities,
    Conversation,
    ConversationKind,
    Credential,
    Identity,
    Incoming,
    Platform,
    Sender,
)
from tests.kit.world import eventually, items
from tests.providers.rig import parrot

ROOM = Conversation("room", ConversationKind.GROUP, "Room", shared=True)
GUEST = Sender("guest", "Guest")


class Pigeon(Adapter):
    platform = Platform(
        name="pigeon",
        title="Pigeon",
        base_url="",
        credentials=(Credential("ring", "Its ring"),),
        capabilities=Capabilities(edit_events=True),
        steps=(),
    )
    sent = []  # noqa: RUF012

    async def identify(self):
        ring = self.credentials["ring"]
        return Identity(fingerprint=ring, user_id=ring, name=ring)

    async def listen(self, port):
        if self.credentials["ring"] == "faulty":
            raise ValueError("faulty")
        port.online()
        await trio.sleep_forever()

    def render(self, markdown):
        return [markdown]

    async def send(self, route, key, content):
        self.sent.append((self.credentials["ring"], route, content))
        return key


class Loft:
    def __init__(self, world):
        self.world = world
        self.accounts = {}

    async def add(self, bot, ring=None, **terms):
        call = self.world.call
        added = await call("provider.add", platform="pigeon", credentials={"ring": ring or bot})
        self.accounts[bot] = account_id = added["account_id"]
        await call("provider.bind", account_id=account_id, bot_id=bot)
        return await call("provider.grant", binding_id=account_id, conversation_id="room", **terms)

    async def bring(self, bot, *events):
        async def is_up():
            return self.accounts[bot] in self.world.runtime.providers

        await eventually(is_up, True)
        await self.world.runtime.providers[self.accounts[bot]].accept(*events)

    async def rest(self):
        async def waiting():
            await self.world.settle()
            return sum(
                a["waiting_sends"] for a in (await self.world.call("provider.list"))["accounts"]
            )

        await eventually(waiting, 0)

    def heard(self):
        found = (items(r.last) for r in self.world.fake.requests if r.last.role == "user")
        return [[item.get("text", item.get("revision")) for item in each] for each in found]


def said(message_id, text, **more):
    given = {"sender": GUEST, "addressed": True, "sent_at": time.time(), **more}
    return Incoming(conversation=ROOM, message_id=message_id, text=text, **given)


@pytest.fixture
async def loft(world, monkeypatch):
    entry = EntryPoint("pigeon", f"{__name__}:Pigeon", "botharness.providers")
    monkeypatch.setattr(catalog, "entry_points", lambda group: [entry] * (group == entry.group))
    monkeypatch.setattr(Pigeon, "sent", [])
    catalog._known.cache_clear()
    world.fake.script = parrot
    yield Loft(world)
    catalog._known.cache_clear()


@pytest.fixture
async def held_send(world, loft, monkeypatch):
    """A call to the platform is under way, and ends with a receipt once this is set."""
    began, release = trio.Event(), trio.Event()

    async def send(self, route, key, content):
        began.set()
        await release.wait()
        return key

    monkeypatch.setattr(Pigeon, "send", send)
    await loft.add("Ada")
    await loft.bring("Ada", said("1", "hello"))
    await began.wait()
    return release


async def crew(world):
    await world.add_bot("Bo")
    await world.call("group.create", name="Crew", bot_ids=["Ada", "Bo"])
