"""`BOTHARNESS_TEST_KILLS=300 make test ARGS=tests/crash` runs this for longer."""

import itertools
import math
import os
import random
from collections import Counter
from contextlib import suppress
from functools import partial

import pytest
import trio
from trio_websocket import ConnectionClosed

from tests.crash.colleague import colleague, session_of
from tests.kit.real_world import open_real_world
from tests.kit.world import eventually

KILLS_A_ROUND = 10
ROUNDS = math.ceil(int(os.environ.get("BOTHARNESS_TEST_KILLS", KILLS_A_ROUND)) / KILLS_A_ROUND)
BOTS = {"Ada": "main", "Bo": "main", "Cy": "claude", "Di": "claude"}
# So that the Assignments that are interrupted and resumed never meet the concurrency limit.
OPEN_JOBS_A_BOT = 6


class Client:
    """Talks to one bot as a careful program would, across every life of the host."""

    def __init__(self, bot, rng, numbers):
        self.bot = bot
        self.acknowledged = {}  # The revision of each text.
        self.streamed = []
        self._channel_id = None
        self._in_doubt = []
        self._jobs = set()
        self._rng = rng
        self._numbers = numbers

    async def talk(self, rpc):
        """Until the connection breaks."""
        with suppress(ConnectionClosed):
            await self.follow(rpc)
            # Some sends that got no answer are repeated, and some are given up.
            self._in_doubt = [text for text in self._in_doubt if self._rng.random() < 0.7]
            while True:
                self._in_doubt += [self._compose() for _ in range(self._rng.randint(1, 3))]
                sends = [(text, await self._begin(rpc, text)) for text in self._in_doubt]
                for text, request_id in sends:
                    self.acknowledged[text] = (await rpc.result(request_id))["revision"]
                    self._in_doubt.remove(text)
                patience = self._rng.choice([0.005, 0.03, 10])
                await rpc.call(
                    "channel.wait", channel_id=self.bot, message_id=text, timeout_seconds=patience
                )

    async def follow(self, rpc):
        after = len(self.streamed)
        subscribed = await rpc.call("channel.subscribe", channel_id=self.bot, after_revision=after)
        self._channel_id = subscribed["channel_id"]

    def collect(self, rpc):
        for params in rpc.notifications("channel.message"):
            if params["channel_id"] == self._channel_id:
                self.streamed.append(params["message"])
                self._jobs.discard(params["message"]["text"])

    def _compose(self):
        number = next(self._numbers)
        if self._rng.random() < 0.3 and len(self._jobs) < OPEN_JOBS_A_BOT:
            self._jobs.add(f"answer {number}")
            return f"job {number}"
        return f"ask {number}"

    async def _begin(self, rpc, text):
        return await rpc.begin("channel.send", channel_id=self.bot, message_id=text, text=text)


async def unsettled(world):
    """Work moves between Inboxes and Assignments, so only a quiet host is read reliably."""
    before = await world.call("activity.subscribe")
    work = (await world.call("assignment.list", activity="running"))["assignments"]
    for bot in BOTS:
        for state in ("pending", "observed", "retryable", "needs-repair"):
            work += (await world.call("inbox.list", bot_id=bot, state=state))["items"]
    return work or await world.call("activity.subscribe") != before


async def whole_timeline(world, bot):
    messages, cursor = [], None
    while True:
        page = await world.call("channel.timeline", channel_id=bot, limit=200, cursor=cursor)
        messages = page["messages"] + messages
        if not (cursor := page["older_cursor"]):
            return messages


@pytest.mark.parametrize("round", range(ROUNDS))
async def test_every_acknowledged_message_is_stored_once_and_answered_once(tmp_path, round):
    rng, numbers = random.Random(round), itertools.count(1)
    clients = [Client(bot, random.Random(rng.random()), numbers) for bot in BOTS]
    async with open_real_world(tmp_path, colleague) as world:
        await world.call("settings.set", assignment_limit=32)
        await world.add_model("claude", api="anthropic")
        for bot in list(BOTS)[1:]:
            await world.add_bot(bot, BOTS[bot])
        for _ in range(KILLS_A_ROUND):
            rpc, frames = world.rpc, len(world.rpc.frames) + rng.randrange(300)
            async with trio.open_nursery() as nursery:
                for client in clients:
                    nursery.start_soon(client.talk, rpc)
                # Counting frames, not seconds, gives a slow machine as much traffic as a fast one.
                await rpc.until(lambda: len(rpc.frames) >= frames)  # noqa: B023
                await trio.sleep(rng.uniform(0, 0.01))
                await world.endpoint.kill()
            assert "Traceback" not in world.endpoint.output()
            for client in clients:
                client.collect(rpc)
            await world.restart()

        for client in clients:
            await client.follow(world.rpc)
        await eventually(partial(unsettled, world), False)
        timelines = {bot: await whole_timeline(world, bot) for bot in BOTS}
        missed = sum(map(len, timelines.values())) - sum(len(c.streamed) for c in clients)
        await world.rpc.until(lambda: len(world.rpc.notifications("channel.message")) >= missed)

    for client in clients:
        client.collect(world.rpc)
        timeline = timelines[client.bot]
        assert client.streamed == timeline
        assert {m["author"]["kind"] for m in timeline} == {"human", "bot"}
        asked = [(m["text"], m["revision"]) for m in timeline if m["author"]["kind"] == "human"]
        assert set(client.acknowledged.items()) <= set(asked)
        assert len(dict(asked)) == len(asked)
        answers = Counter(m["text"] for m in timeline if m["text"].startswith("answer"))
        assert answers == Counter(f"answer {text.split()[1]}" for text, _ in asked)

    latest = {}
    for request in world.fake.requests:
        session = session_of(request)
        assert request.extends(latest.get(session, request)), session
        latest[session] = request
    assert sum(not session.startswith("job ") for session in latest) == len(BOTS) < len(latest)
