"""Works off one account's Outbox: each conversation in order, and several side by side."""

from functools import partial
from math import inf

import trio

from actors.kernel.pulse import Pulse
from actors.kernel.reply import ActorGone
from actors.providers.adapter import Fault, HasMoved, NotNow, Rejected, Unauthorized, Upload
from actors.providers.link import AccountLink, AccountLinks
from actors.providers.transport import TIMING, backoff
from harness.attachments import catalog, content
from harness.chat import buttons
from harness.errors import Refusal
from harness.providers import credentials, dispatch, growing, intake
from harness.providers.dispatch import IntentPart
from harness.providers.outbox import OutboxMoved
from harness.providers.records import Intent, IntentState
from harness.providers.wire import readable
from harness.store.faults import DatabaseUnavailable

_AT_ONCE = 4
_TRIES_IN_DOUBT = 8
_INLINE_CHARACTERS = 2000  # A longer text is converted on another thread.
_NOT_CONFIRMED = "The host stopped, or lost the connection, before the platform confirmed it."


class OutboxSender:
    def __init__(self, links: AccountLinks, link: AccountLink) -> None:
        self._links = links
        self._link = link
        self._adapter = link.adapter
        self._can = link.adapter.platform.capabilities
        self._write = links.database.write
        self._busy: dict[int, str] = {}  # Each one's conversation, whose id may change meanwhile.
        self._moved = Pulse()
        self._in_flight: set[trio.CancelScope] = set()

    async def run(self) -> None:
        """Once cancelled it begins nothing, but a call under way may finish and leave no doubt."""
        await self._link.changed.until(lambda: self._link.identified)
        with self._links.facts.listen(OutboxMoved, self._moved.fire, self._link.account_id):
            async with trio.open_nursery() as nursery:
                try:
                    while True:
                        with trio.move_on_after(self._start_due(nursery)):
                            await self._moved.next()
                finally:
                    for scope in self._in_flight:
                        scope.deadline = trio.current_time() + TIMING.send_grace

    def _start_due(self, nursery: trio.Nursery) -> float:
        """Returns how long it is until the next one is due."""
        links, wait = self._links, inf
        if len(self._busy) >= _AT_ONCE:  # Hundreds may wait, and the first to end looks again.
            return wait
        for intent in links.database.peek(lambda db: dispatch.heads(db, self._link.account_id)):
            is_busy = (
                intent.intent_id in self._busy or intent.conversation_id in self._busy.values()
            )
            if is_busy or len(self._busy) >= _AT_ONCE:
                continue
            if (early := dispatch.wait_of(intent, links.now())) > 0:
                wait = min(wait, early)
            else:
                self._busy[intent.intent_id] = intent.conversation_id
                nursery.start_soon(self._work, intent)
        return wait

    async def _work(self, intent: Intent) -> None:
        async with self._link.turn_in(intent.conversation_id):
            await self._step(intent)
        del self._busy[intent.intent_id]
        self._moved.fire()

    async def _step(self, intent: Intent) -> None:
        if intent.state is IntentState.SENDING and not self._may_repeat(intent):
            await self._look_for(intent)
        elif await self._source_is_known(intent):
            try:
                rendered = [] if intent.part_count else await self._render(intent.text)
            except Exception as error:  # It would fail again, and hold up every other send.
                fault = Fault(f"It could not be converted for the platform ({error!r:.200}).")
                await self._stop(intent, "unrenderable", fault, doubted=False)
            else:
                await self._send_next(intent, rendered)

    async def _send_next(self, intent: Intent, rendered: list[str]) -> None:
        await trio.lowlevel.checkpoint_if_cancelled()
        scope = trio.CancelScope(shield=True)
        self._in_flight.add(scope)
        try:
            with scope:
                if part := await self._write(
                    lambda tx: dispatch.begin(tx, intent.intent_id, rendered)
                ):
                    await self._send(part)
        except (ActorGone, DatabaseUnavailable):
            await trio.lowlevel.checkpoint_if_cancelled()  # No error, if the host is going too.
            raise
        finally:
            self._in_flight.remove(scope)

    def _may_repeat(self, doubted: Intent) -> bool:
        """Half of the platform's window is kept back, since the call itself takes time."""
        if self._links.database.peek(lambda db: growing.to_replace(db, doubted)):
            return True
        age = self._links.now() - (doubted.started_at or 0)
        return 0 <= age < self._can.idempotent_seconds / 2 and doubted.attempts < _TRIES_IN_DOUBT

    async def _render(self, text: str) -> list[str]:
        if len(text) > _INLINE_CHARACTERS:
            return await trio.to_thread.run_sync(self._adapter.render, text)
        return self._adapter.render(text) if text.strip() else []

    async def _source_is_known(self, intent: Intent) -> bool:
        """Without edit events, only asking shows whether the source still reads the same."""
        is_reply = intent.reply_to and intent.source_event_id
        if self._can.edit_events or not is_reply or intent.parts_sent or intent.started_at:
            return True
        try:
            current = await self._adapter.fetch(intent.route)
        except Unauthorized:
            raise
        except Rejected:  # An app may be allowed to answer a message, and not to fetch it.
            return True
        except Fault as fault:
            await self._postpone(intent, fault, doubted=False)
        else:
            await self._write(lambda tx: intake.refresh(tx, intent.account_id, current))
            return True
        return False

    async def _send(self, part: IntentPart) -> None:
        intent = part.intent
        try:
            external_id = await self._call(part)
        except (NotNow, Unauthorized) as fault:
            with trio.CancelScope(shield=True):
                await self._postpone(intent, fault, doubted=part.doubted)
            if isinstance(fault, Unauthorized):
                raise
            if isinstance(fault, HasMoved):
                await self._link.accept(fault.move)
        except Rejected as refused:
            if part.replaces:
                await self._write(lambda tx: dispatch.send_anew(tx, part))
            elif intent.reply_to and not (intent.source_event_id or part.doubted):
                await self._write(lambda tx: dispatch.drop_reply_to(tx, intent))
            else:
                await self._stop(intent, "rejected", refused, doubted=part.doubted)
        except Fault as fault:
            if part.replaces and intent.attempts >= _TRIES_IN_DOUBT:
                await self._write(lambda tx: dispatch.send_anew(tx, part))
            else:
                await self._postpone(intent, fault, doubted=not part.replaces)
        else:
            with trio.CancelScope(shield=True):
                await self._write(lambda tx: dispatch.arrived(tx, part, external_id))

    async def _call(self, part: IntentPart) -> str:
        intent = part.intent
        if part.text is None:
            return await self._adapter.send(intent.route, intent.key, self._upload(intent))
        if part.replaces and (grown := part.replaces.external_id):
            await self._adapter.edit(intent.route, grown, part.text)
            return grown
        is_last = intent.parts_sent + 1 == intent.part_count
        if (intent.buttons and is_last and self._can.buttons) and (
            offered := self._links.database.peek(lambda db: buttons.of(db, intent))
        ):
            return await self._adapter.send_buttons(intent.route, intent.key, part.text, offered)
        return await self._adapter.send(intent.route, intent.key, part.text)

    def _upload(self, intent: Intent) -> Upload:
        stored = self._links.database.peek(lambda db: catalog.find(db, intent.file_id or ""))
        assert stored
        if stored.size > self._can.max_file_bytes:
            raise Rejected(f"A file there can have {self._can.max_file_bytes // 2**20} MiB.")
        try:
            return Upload(stored.attachment, content.require_stored(self._links.home, stored))
        except Refusal as missing:
            raise Rejected(missing.message) from None

    async def _look_for(self, doubted: Intent) -> None:
        """Finding it in the history proves that it arrived. Not finding it proves nothing."""
        if self._can.history:
            since, until = (doubted.started_at or 0) - 60, self._links.now() + 60
            try:
                found = readable(await self._link.history(doubted.route, since, until, 100))
            except Fault:
                found = []
            for own in (each for each in found if each.key == doubted.key):
                await self._write(
                    partial(dispatch.recognise, account_id=doubted.account_id, own=own)
                )
        detail = Fault(doubted.detail or _NOT_CONFIRMED)
        await self._stop(doubted, IntentState.UNKNOWN, detail, doubted=True)

    async def _postpone(self, intent: Intent, fault: Fault, *, doubted: bool) -> None:
        asked = fault.retry_after if isinstance(fault, NotNow) else None
        wait, detail = asked or backoff(intent.attempts + 1), self._told(fault)
        await self._write(lambda tx: dispatch.postpone(tx, intent, detail, wait, doubted=doubted))

    async def _stop(self, intent: Intent, code: str, fault: Fault, *, doubted: bool) -> None:
        detail = self._told(fault)
        await self._write(lambda tx: dispatch.stop(tx, intent, code, detail, doubted=doubted))

    def _told(self, fault: Fault) -> str:
        return credentials.redacted(str(fault), self._adapter.credentials)
