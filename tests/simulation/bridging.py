"""What people do on the chat platform, and what the Human does to its account."""

import trio

from tests.simulation import chat, checks
from tests.simulation.canaries import POST
from tests.simulation.client import unless_refused
from tests.simulation.determinism import wall_time

_ACCESS = ("guest", "member", "home")  # Each has the rights of those before it.
_ROUTES = {"room": ["Ada"], "hall": ["Hall"]}


class Bridging:
    def __init__(self, sim):
        self.account_id = None
        self.lock = trio.Lock()  # One disturbance of the account at a time.
        self.doings = {
            self.platform_message: 10,
            self.guests_crowd_in: 1,
            self.change_access: 5,
            self.change_trust: 1,
            self.change_posting: 1,
            self.edit: 2,
            self.recall: 1,
            self.revoke: 1,
            self.unbind: 1,
            self.pause_account: 0.7,
        }
        self._sim, self._rng, self._chat = sim, sim.rng, sim.chat
        self._insist = sim.client.insist
        # The friend's DM is a member's by trust alone.
        self._access = {"dm": None, "desk": "home", "room": "guest", "porch": "guest"}
        self._access["hall"] = self._rng.choice(_ACCESS[:2])
        self._can_post = {where: self._rng.random() < 0.3 for where in chat.GRANTED}
        self._trusted = True

    async def connect(self):
        credentials = {"token": checks.SECRET}
        added = await self._insist("provider.add", platform="chat", credentials=credentials)
        self.account_id = added["account_id"]
        await self.reconnect()
        await self._trust()

    async def platform_message(self, _):
        self._chat.say(self._rng.choice([*chat.GRANTED, *chat.GRANTED, chat.STRANGER]))

    async def guests_crowd_in(self, _):
        for where in chat.GRANTED:
            if self._access[where] == "guest":
                self._chat.say(where)

    async def change_access(self, _):
        where = self._rng.choice(chat.GRANTED)
        async with self.lock:
            was = self._access[where] or "guest"
            now = self._rng.choice(
                [each for each in _ACCESS if each != was and (where, each) != ("dm", "member")]
            )
            await self._mid_turn(where)
            self._access[where] = now
            await self._grant(where)
        self._sim.note(f"access from {was} to {now}", where)
        self._chat.say(where)

    async def change_trust(self, _):
        async with self.lock:
            await self._mid_turn("dm")
            self._trusted = not self._trusted
            await self._trust()
        self._chat.say("dm")

    async def change_posting(self, _):
        where = self._rng.choice(chat.GRANTED)
        async with self.lock:
            self._can_post[where] = not self._can_post[where]
            await self._grant(where)

    async def edit(self, _):
        self._chat.edit(self._recent())

    async def recall(self, _):
        self._chat.recall(self._recent())

    def _recent(self):
        marks = [mark for mark in self._chat.messages if mark not in self._chat.recalled]
        return self._rng.choice(marks[-3:] or [self._chat.say("dm")])

    async def revoke(self, _):
        async with self.lock:
            where = self._rng.choice(chat.GRANTED)
            grant_id = (await self._grant(where))["grant_id"]
            await self._provoke(where, "platform call")
            self._chat.disturb(where)
            with self._sim.canaries.allowing(where, set()):
                await unless_refused(self._insist, "provider.revoke", grant_id=grant_id)
            self._chat.revoked_at[where] = wall_time()
            await self._sim.a_while()
            del self._chat.revoked_at[where]
            await self._grant(where)
            self._chat.listening.add(where)

    async def unbind(self, _):
        async with self.lock:
            await self._provoke("porch", "platform call")
            self._chat.disturb(*chat.GRANTED)
            await self._insist("provider.unbind", account_id=self.account_id)
            self._chat.revoked_at = dict.fromkeys(chat.GRANTED, wall_time())
            await self._sim.a_while()
            await self.reconnect()

    async def pause_account(self, _):
        async with self.lock:
            self._chat.disturb(*chat.GRANTED)
            await self._insist("provider.pause", account_id=self.account_id)
            self._chat.barred.add(self._chat.say("dm"))
            await trio.sleep(2)
            await self.reconnect()

    async def _mid_turn(self, where):
        await self._provoke(where, self._rng.choice(["model request", "platform call"]))

    async def _provoke(self, where, what):
        """Something to interfere with, and waits a little for it."""
        self._chat.say(where)
        before = self._sim.counts[what]
        with trio.move_on_after(10):
            await self._sim.happened.until(lambda: self._sim.counts[what] > before)

    async def reconnect(self):
        self._chat.revoked_at = {}
        await self._insist("provider.bind", account_id=self.account_id, bot_id="Ada")
        await self._insist("provider.pause", account_id=self.account_id, paused=False)
        for where in chat.GRANTED:
            await self._grant(where)
        self._chat.listening = set(chat.GRANTED)

    async def _grant(self, where):
        with self._allowing(where):
            return await self._insist(
                "provider.grant",
                binding_id=self.account_id,
                conversation_id=where,
                access=self._access[where],
                can_post=self._can_post[where],
                routes=_ROUTES.get(where, []),
            )

    async def _trust(self):
        sender = {"account_id": self.account_id, "sender_id": chat.DMS["dm"]}
        with self._allowing("dm"):
            await self._insist("provider.trust", trusted=self._trusted, **sender)

    def _allowing(self, where):
        rights = {*_ACCESS[: _ACCESS.index(self._access[where] or "guest") + 1]}
        rights.update(["member"] * (where == "dm" and self._trusted))
        rights.update([POST] * self._can_post[where])
        return self._sim.canaries.allowing(where, rights)
