"""What people do on the chat platform, and what the Human does to its account."""

import trio

from tests.simulation import chat, checks
from tests.simulation.client import unless_refused
from tests.simulation.determinism import wall_time


class Bridging:
    def __init__(self, sim):
        self.account_id = None
        self.lock = trio.Lock()  # One disturbance of the account at a time.
        self.doings = {
            self.platform_message: 10,
            self.edit: 2,
            self.recall: 1,
            self.revoke: 1,
            self.unbind: 1,
            self.pause_account: 0.7,
        }
        self._sim, self._rng, self._chat = sim, sim.rng, sim.chat
        self._insist = sim.client.insist

    async def connect(self):
        credentials = {"token": checks.SECRET}
        added = await self._insist("provider.add", platform="chat", credentials=credentials)
        self.account_id = added["account_id"]
        await self.reconnect()
        await self._insist("provider.trust", account_id=self.account_id, sender_id="friend")

    async def platform_message(self, _):
        self._chat.say(self._rng.choice([*chat.GRANTED, *chat.GRANTED, chat.STRANGER]))

    async def edit(self, _):
        self._chat.edit(self._recent())

    async def recall(self, _):
        self._chat.recall(self._recent())

    def _recent(self):
        marks = [mark for mark in self._chat.messages if mark not in self._chat.recalled]
        return self._rng.choice(marks[-3:] or [self._chat.say("dm")])

    async def revoke(self, _):
        async with self.lock:
            grant_id = (await self._grant("porch"))["grant_id"]
            await self._mid_send()
            self._chat.disturb("porch")
            await unless_refused(self._insist, "provider.revoke", grant_id=grant_id)
            self._chat.revoked_at["porch"] = wall_time()
            await self._sim.a_while()
            await self.reconnect()

    async def unbind(self, _):
        async with self.lock:
            await self._mid_send()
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

    async def _mid_send(self):
        """Provokes a send to interfere with, and waits a little for it."""
        self._chat.say("porch")
        sends = self._sim.counts["platform call"]
        with trio.move_on_after(10):
            await self._sim.happened.until(lambda: self._sim.counts["platform call"] > sends)

    async def reconnect(self):
        self._chat.revoked_at = {}
        await self._insist("provider.bind", account_id=self.account_id, bot_id="Ada")
        if self._chat.listening != set(chat.GRANTED[:2]):  # Revoking one Grant paused nothing.
            await self._insist("provider.pause", account_id=self.account_id, paused=False)
        for where in chat.GRANTED:
            await self._grant(where)
        self._chat.listening = set(chat.GRANTED)

    async def _grant(self, where):
        more = {"conversation_id": where, "can_post": True, "routes": ["Ada"] * (where == "room")}
        return await self._insist("provider.grant", binding_id=self.account_id, **more)
