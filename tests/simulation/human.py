"""The Human, who remembers what the host has promised."""

import re
from contextlib import asynccontextmanager, suppress

import trio

from harness.home import Home
from harness.portability.backup import restoring
from tests.simulation import chat, checks
from tests.simulation.client import Refused, unless_refused
from tests.simulation.determinism import wall_time

BOTS = ("Ada", "Bo", "Cy")  # Only Ada is on the platform, and only Cy may be deleted.
# Bo is silent in Quiet, only Ada is in Secret, and Hall shows a conversation. Only Open changes.
GROUPS = {"Open": BOTS, "Quiet": ("Ada", "Bo"), "Secret": ("Ada",), "Hall": ("Ada", "Bo")}


class Human:
    def __init__(self, sim):
        self.bots, self.groups = {}, {}  # Ids by name.
        self.sent = {}  # By mark: the Channel and revision of each acknowledged message.
        self.schedules = {}  # By mark: the bot, when it was first asked for, and its interval.
        self.stopped = {}  # By bot: when it was last told to drop what it had.
        self.erased = set()  # The bots and messages that may have been purged.
        self.lost_turns = set()  # The bots whose logs may have lost what a turn did.
        self.held = {}  # By bot: since when it is known to be paused or archived.
        self.refused = set()  # The marks of the messages that the model's server refuses.
        self.with_fallback = sim.rng.choice([(), ("Ada", "Bo"), ("Ada", "Bo")])
        self.purging = 0
        self.limit = sim.rng.choice([1, 2, 2, 3, 4])
        self.read = {}  # The revision of each message that a query has shown.
        self._sim, self._rng, self._chat = sim, sim.rng, sim.chat
        self._call, self._insist = sim.client.call, sim.client.insist
        self._bridging = sim.bridging
        self._holding = {bot: trio.Lock() for bot in BOTS}
        speech = {self.dm: 12, self.group_message: 6, self.long_message: 3, self.burst: 1}
        speech |= {self.refused_message: 1.5, self.look: 2}
        care = {self.decide: 6, self.oversee: 2, self.tune: 2, self.schedule: 2, self.membership: 1}
        control = {self.pause: 1, self.stop: 1, self.reset: 0.5, self.persona: 0.5}
        rare = {self.archive: 0.7, self.budget: 0.3, self.delete: 0.3, self.purge: 0.5}
        self._doings = sim.some_of(
            speech
            | care
            | control
            | rare
            | {self.backup: 0.1}
            | self._bridging.doings
            | sim.phone.doings
            | sim.apps.doings
        )

    async def move_in(self):
        call, rng = self._call, self._rng
        await call(
            "settings.set", time_zone="UTC", assignment_limit=self.limit, approval_seconds=200
        )
        for name in ("main", "spare"):
            await call(
                "model.add",
                name=name,
                model=name,
                base_url="http://localhost/v1",
                api_key=checks.SECRET,
                api=rng.choice(["openai", "anthropic", "openai-responses"]),
                context_tokens=rng.choice([10_000, 12_000]),
                max_output_tokens=1000,
                max_concurrent=rng.choice([None, None, 2]),
                idle_timeout=rng.choice([20, 20, 60]),
            )
        for name in BOTS:
            created = await call("bot.create", name=name, model="main")
            self.bots[name] = created["bot_id"]
            await self._sim.client.follow(created["dm_channel_id"])
        for name in self.with_fallback:
            plan = {"orchestrator": {"model": "main"}, "fallbacks": [{"model": "spare"}]}
            await call("plan.set", bot_id=name, plan=plan)
        for name, members in GROUPS.items():
            created = await call("group.create", name=name, bot_ids=members)
            self.groups[name] = created["channel_id"]
            await self._sim.client.follow(created["channel_id"])
        await call("attention.set", bot_id="Bo", channel_id="Quiet", mode="silent")
        memory = self._sim.machine.home.memories / self.bots["Ada"]
        (memory / "shared").mkdir(parents=True)
        (memory / "shared" / "news.md").write_text(self._sim.mark("p"))
        (memory / "diary.md").write_text(self._sim.mark("c"))
        await self._bridging.connect()

    async def do_something(self):
        doing = self._sim.pick(self._doings)
        name = doing.__name__.replace("_", " ")
        bot = self._rng.choice(BOTS)
        self._sim.note(f"began: {name}", bot, counted=False)
        with suppress(Refused):
            await doing(bot)
            self._sim.note(f"did: {name}", bot)

    async def dm(self, bot, filler=""):
        return await self._send(self._sim.mark("h"), bot, filler)

    async def look(self, _):
        """At a timeline, while a message is on its way there."""
        self._chat.say("room")  # A send of the client's own would have its answer wait first.
        await trio.sleep(0.0001)
        page = await self._call("channel.timeline", channel_id="Ada", limit=3)
        self.read |= {each["message_id"]: each["revision"] for each in page["messages"]}

    async def burst(self, bot):
        async with trio.open_nursery() as nursery:
            for _ in range(5):
                nursery.start_soon(unless_refused, self.dm, bot)

    async def long_message(self, bot):
        await self.dm(bot, " and so on" * self._rng.choice([200, 800]))

    async def refused_message(self, bot):
        self.refused.add(mark := self._sim.mark("h"))
        await self._send(mark, bot, f" {checks.REFUSED_WORD}")

    async def group_message(self, bot):
        group = self._rng.choice(["Open", *GROUPS])
        mentions = [self.bots[bot]] if bot in GROUPS[group] and self._rng.random() < 0.5 else []
        silent = group == "Quiet" and self.bots["Bo"] not in mentions
        mark = self._sim.mark("s" if group == "Secret" else "q" if silent else "g")
        await self._send(mark, group, " note", mention_bot_ids=mentions)

    async def _send(self, mark, to, filler, **more):
        """A client that is unsure sends again, and so does one that is not."""
        for _ in range(self._rng.choice([1, 1, 1, 2])):
            sent = await self._insist(
                "channel.send", channel_id=to, message_id=mark, text=mark + filler, **more
            )
            first = self.sent.setdefault(mark, (to, sent["revision"]))
            self._sim.require(first[1] == sent["revision"], "once", f"{mark} has two revisions")
        return mark

    async def tune(self, bot):
        mode = self._rng.choice(["all", "digest", "mentions", "silent"])
        rule = {"count": self._rng.randint(1, 5), "delivery": self._rng.choice(["steer", "turn"])}
        await self._call("attention.set", bot_id=bot, channel_id="Open", mode=mode, **rule)

    async def membership(self, bot):
        method = self._rng.choice(["group.remove", "group.invite"])
        await self._call(method, channel_id="Open", bot_id=bot)

    async def schedule(self, bot):
        mark, began, every = self._sim.mark("t"), wall_time(), self._rng.choice([None, None, 60])
        when = {"every_seconds": every} if every else {"in_seconds": self._rng.choice([1, 45])}
        await self._call("schedule.create", bot_id=bot, text=mark, **when)
        self.schedules[mark] = bot, began, every

    async def decide(self, _):
        for item in await self.needs():
            if item.get("actions"):
                await unless_refused(self._act, item)

    async def oversee(self, _):
        """Brings up what strangers wrote, and stays to decide what Ada then asks for."""
        self._chat.say(self._rng.choice(chat.GRANTED))
        await self.dm("Ada")
        await trio.sleep(10)
        await self.decide(None)

    async def needs(self):
        items = (await self._insist("human_inbox.list", limit=200))["items"]
        return [item for item in items if item["kind"] != "conversation-request"]

    async def _act(self, item):
        kind, action = item["kind"], self._rng.choice(item["actions"])
        if self._sim.calm:
            action = {"loop-paused": item["actions"][-1]}.get(kind, item["actions"][0])
        if kind in ("unknown-outcome", "send-failed"):
            action = self._look_at_platform(item)
        elif kind == "approval":
            action = self._rng.choice(["allow", "allow", "deny"])
            if action == "allow":
                self._sim.outside.allowed.update(re.findall(r"#b\d+#", item["excerpt"]))
        elif action == "drop":
            self._drop(next(name for name in BOTS if self.bots[name] == item["bot_id"]))
        await self._call("human_inbox.act", item_id=item["item_id"], action=action, text="Yes.")
        self._sim.note(f"decided: {kind}", action)

    def _look_at_platform(self, item):
        """The Human tells the truth, so nothing may ever be posted twice."""
        sql = "SELECT token || 'p' || parts_sent FROM outbox_intents WHERE intent_id = ?"
        key = self._sim.machine.rows(sql, int(item["item_id"].partition(":")[2]))
        if not key:
            raise Refused("disconnected")
        if key[0][0] in self._chat.posts:
            return "arrived"
        return "abandon" if self._sim.calm else self._rng.choice(["send-again", "abandon"])

    async def pause(self, bot):
        await self._hold(bot, "bot.pause", "bot.resume")

    async def _hold(self, bot, how, undo):
        async with self._holding[bot]:
            await self._insist(how, bot_id=bot)
            self.held[bot] = trio.current_time()
            await self._sim.a_while()
            del self.held[bot]
            await self._insist(undo, bot_id=bot)

    async def stop(self, bot):
        async with self._dropping(bot):
            await self._call("bot.stop", bot_id=bot)

    async def reset(self, bot):
        await self._call("bot.reset", bot_id=bot)

    async def persona(self, bot):
        await self._call("bot.update", bot_id=bot, persona=f"Mood {self._rng.random()}")

    async def budget(self, bot):
        await self._insist("bot.update", bot_id=bot, daily_tokens=checks.SMALL_BUDGET)
        await self._sim.a_while()
        self._sim.check_pauses()
        await self._insist("bot.update", bot_id=bot, daily_tokens=10**9)

    async def archive(self, bot):
        async with self._bridging.lock, self._dropping(bot):
            self._chat.disturb(*chat.GRANTED)
            try:
                await self._hold(bot, "bot.archive", "bot.unarchive")
            finally:
                await self._bridging.reconnect()

    async def delete(self, _):
        purge = self._rng.random() < 0.3
        self.erased.update([self.bots["Cy"]] * purge)
        async with self._dropping("Cy"), self._rewriting():
            await self._call("bot.delete", bot_id=self.bots["Cy"], purge=purge)

    async def purge(self, bot):
        text = self._rng.randbytes(20).hex()
        self._sim.model.came_of[text] = answers = []
        selection = {"channel_id": bot, "message_ids": [await self.dm(bot, f" {text}")]}
        await self._sim.a_while()
        confirmation = (await self._call("purge.report", selection=selection))["confirmation"]
        async with self._rewriting():
            self.erased.update(selection["message_ids"])
            self.lost_turns.add(self.bots[bot])
            await self._call("purge.run", selection=selection, confirmation=confirmation)
        self._sim.model.purged += [text, *answers]
        checks.purged_text_is_gone(self._sim)

    async def backup(self, _):
        sent, folder = dict(self.sent), self._sim.folder / self._sim.mark("f").strip("#")
        path = folder.with_suffix(".botharness-backup")
        await self._call("backup.export", path=str(path))
        restoring.restore(Home(folder), path)
        checks.backup_holds(self._sim, Home(folder), sent)

    def _drop(self, bot):
        self.stopped[bot] = wall_time() + 1

    @asynccontextmanager
    async def _dropping(self, bot):
        try:
            yield
        finally:
            self._drop(bot)

    @asynccontextmanager
    async def _rewriting(self):
        self._sim.model.purges += 1
        self.purging += 1
        try:
            yield
        finally:
            self._sim.model.purges += 1
            self.purging -= 1

    async def end_schedules(self):
        for each in (await self._insist("schedule.list", limit=200))["schedules"]:
            if each.get("every_seconds"):
                await self._insist("schedule.delete", schedule_id=each["schedule_id"])

    async def repair(self):
        """All that the product asks of a Human after trouble."""
        await self.decide(None)
        for bot in BOTS:
            await unless_refused(self._insist, "bot.resume", bot_id=bot)
