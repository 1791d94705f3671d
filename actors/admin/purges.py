"""Ending bots and purging content in a running host."""

import logging
import re
import time
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import TypeVar, TypeVarTuple

import trio
from msgspec import structs

from actors.admin import backups
from actors.host import workforce
from actors.kernel.reply import ActorGone
from actors.runtime import Runtime
from harness.bots import registry as bots
from harness.bots.records import Bot
from harness.browser import access as browser
from harness.computer import access as computer
from harness.errors import Refusal, require
from harness.files import remove_tree
from harness.home import Home
from harness.ids import BotId, ChannelId, SessionId, mint
from harness.mcp import registry as mcp
from harness.models import keys
from harness.portability.backup import temporary
from harness.portability.container.space import refusing_file_errors
from harness.purge import closing, forgetting, ledger, purging, steps, targets
from harness.purge.records import BotDeleted, Purged, Selection
from harness.purge.steps import Command, PurgePlan, Saved, Step
from harness.quoting import clip
from harness.sessions.log import LogRewritten
from harness.store import rewriting, schema
from harness.store.transaction import Db, Fact, Tx

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

logger = logging.getLogger(__name__)

STOP_SECONDS = 15
_POLL_SECONDS = 0.02
_MOMENT_SECONDS = 0.01
_RETRY_SECONDS = 0.1


async def archive(runtime: Runtime, bot_id: str) -> Bot:
    """Returns once nothing of the bot executes."""
    database = runtime.database
    bot = database.peek(partial(bots.get, id_or_name=bot_id))
    with trio.move_on_after(STOP_SECONDS, shield=True) as deadline:
        await database.write(lambda tx: closing.archive(tx, bots.get(tx, bot.bot_id)))
        for server in database.peek(partial(mcp.of_bot, bot_id=bot.bot_id)):
            await runtime.mcp.stop(server)
        await runtime.browsers.dismiss(database.peek(partial(browser.get, bot_id=bot.bot_id)))
        await runtime.computers.stop(database.peek(partial(computer.get, bot_id=bot.bot_id)))
        while not database.peek(partial(closing.has_stopped, bot_id=bot.bot_id)):  # noqa: ASYNC110
            await trio.sleep(_POLL_SECONDS)
    if deadline.cancelled_caught:
        raise Refusal(
            "still-stopping",
            f"{bot.name} is archived and can start nothing, but some of its work has not ended "
            f"after {STOP_SECONDS} seconds. Try again, or restart the host.",
        )
    return database.peek(partial(bots.get, id_or_name=bot.bot_id))


async def delete(runtime: Runtime, bot_id: str, *, with_memory: bool) -> BotDeleted:
    bot = await archive(runtime, bot_id)
    memory = runtime.home.memory(bot.bot_id)
    with trio.CancelScope(shield=True):
        servers = runtime.database.peek(partial(mcp.of_bot, bot_id=bot.bot_id))
        key_ids = await runtime.database.write(partial(closing.delete, bot=bot))
        for key_id in {*key_ids} - {server.server_id for server in servers}:
            keys.discard(runtime.home, key_id)
        async with trio.open_nursery() as nursery:
            for server in servers:
                nursery.start_soon(runtime.mcp.forget, server)
        await workforce.stop_actors_of(runtime, bot.bot_id)
        await trio.to_thread.run_sync(remove_tree, runtime.home.mcp_folders(bot.bot_id))
        if with_memory:
            await runtime.memories.settled(bot.bot_id)
            await _remove_memory(runtime, bot.bot_id)
    return BotDeleted(bot.bot_id, str(memory) if runtime.memories.exists(bot.bot_id) else None)


async def _remove_memory(runtime: Runtime, bot_id: BotId) -> None:
    """Through the ledger, so that no older backup brings it back."""
    home, entry = runtime.home, ledger.Entry(mint("purge"), runtime.now(), memory_of=bot_id)
    async with runtime.memories.importing:  # One adds to the ledger at a time.
        with refusing_file_errors():
            await trio.to_thread.run_sync(temporary.clear, home)
            await trio.to_thread.run_sync(ledger.add, home, [entry])
            for folder in home.all_of_memory(bot_id):
                await trio.to_thread.run_sync(remove_tree, folder)
        await runtime.database.write(partial(purging.note_applied, entry=entry))


async def search(
    runtime: Runtime, job: Callable[[Db, Home, *Arguments], T], *arguments: *Arguments
) -> T:
    async with runtime.memories.importing:  # A purge must not change what it is reading.
        return await _in_worker(runtime, job, *arguments)


async def purge_content(
    runtime: Runtime,
    selection: Selection,
    confirmation: str,
    also: tuple[str, ...],
    kept: tuple[str, ...] | None,
    saved: Saved | None,
) -> Purged:
    confirmation, _, row = confirmation.partition(".")
    require(re.fullmatch("[0-9]{0,18}", row), "Give the confirmation as `purge.report` gave it.")
    stamps, conversation = await _in_worker(runtime, targets.confirmed, selection, confirmation)
    if conversation:
        conversation = await _close(runtime, conversation.place_id)
        stamps = await search(runtime, targets.of_conversation, conversation)
    entry = ledger.Entry(
        mint("purge"),
        runtime.now(),
        stamps,
        also=also,
        kept=kept,
        listed_through=int(row or 0),
        thorough=selection.thorough,
        conversation=conversation,
    )
    return await _Purge(runtime, entry, saved).run()


async def _close(runtime: Runtime, place_id: ChannelId) -> ledger.ConversationStamp:
    """Returns once nothing executes for a conversation's audiences."""

    def close(tx: Tx) -> ledger.ConversationStamp:
        forgetting.close(tx, conversation := forgetting.stamp(tx, place_id))
        return conversation

    database = runtime.database
    conversation = await database.write(close)
    with trio.move_on_after(STOP_SECONDS):
        stopped = partial(forgetting.has_stopped, conversation=conversation)
        while not database.peek(stopped):  # noqa: ASYNC110
            await trio.sleep(_POLL_SECONDS)
        for visitors in database.peek(partial(forgetting.audiences_of, conversation=conversation)):
            await workforce.stop_visitors(runtime, visitors.audience)
        return conversation
    raise Refusal(
        "still-stopping",
        f"Some work for that conversation has not ended after {STOP_SECONDS} seconds. Its "
        "Sessions are closed, and nothing was purged. Try again, or restart the host.",
    )


async def purge(
    runtime: Runtime,
    bot_id: BotId | None = None,
    assets: tuple[str, ...] = (),
    story: ledger.StoryStamp | None = None,
) -> Purged:
    entry = ledger.Entry(mint("purge"), runtime.now(), bot_id=bot_id, assets=assets, story=story)
    return await _Purge(runtime, entry, None).run()


async def _in_worker(
    runtime: Runtime, job: Callable[[Db, Home, *Arguments], T], *arguments: *Arguments
) -> T:
    runtime.database.peek(lambda _: None)  # Refuses in recovery mode.
    return await runtime.workers.run(partial(purging.on_snapshot, runtime.home, job, *arguments))


class _Purge:
    """Workers plan it and change the files. Its commands take turns with all others.

    Only the Sessions whose logs change are disturbed: they lose their calls, and wait for its end.
    """

    def __init__(self, runtime: Runtime, entry: ledger.Entry, saved: Saved | None) -> None:
        self._runtime = runtime
        self._entry = entry
        self._saved = saved
        self._ended = trio.Event()
        self._held: set[SessionId] = set()
        self._left: list[str] = []

    async def run(self) -> Purged:
        async with self._runtime.memories.importing:  # Or one could add the text again behind it.
            try:
                plan = await self._plan()
                with trio.CancelScope(shield=True):
                    await self._accept(plan)
                    await self._finish_or_close(plan)
            finally:
                self._release()
        if self._left:
            raise Refusal(
                "file-unusable",
                "The purge is done, but for these. See to them yourself: "
                + clip("; ".join(dict.fromkeys(self._left)), 2000),
            )
        return Purged(self._entry.purge_id)

    async def _plan(self) -> PurgePlan:
        """On a snapshot from after its Sessions have stopped, so none writes the text anew."""
        runtime = self._runtime
        while True:
            plan = await _in_worker(runtime, purging.plan, self._entry, self._saved)
            if self._held.issuperset(plan.sessions):
                self._left += (f"{path}: it was written after the report" for path in plan.unlisted)
                return plan
            self._saved = plan.before
            for session_id in sorted({*plan.sessions} - self._held):
                self._held.add(session_id)
                runtime.being_purged[session_id] = self._ended
                runtime.facts.publish(LogRewritten(session_id))

    def _release(self) -> None:
        while self._held:
            del self._runtime.being_purged[self._held.pop()]
        self._ended.set()

    async def _accept(self, plan: PurgePlan) -> None:
        """The ledger names what was found: a backup without Sessions does not show it."""
        home, entry = self._runtime.home, self._entry
        await self._runtime.database.durable()  # So no power cut takes back what it names.
        also = tuple(sorted({*plan.copies, *entry.also}))
        entry = structs.replace(entry, also=also, published=tuple(plan.published))
        with refusing_file_errors():
            await trio.to_thread.run_sync(temporary.clear, home)
        try:
            await trio.to_thread.run_sync(ledger.add, home, [entry])
        except OSError as error:
            raise Refusal(
                "home-unusable", f"The Purge Ledger cannot be written: {error.strerror}."
            ) from None

    async def _finish_or_close(self, plan: PurgePlan) -> None:
        """Opening the database again replays the ledger."""
        try:
            await self._finish(plan)
        except Exception as error:
            if not isinstance(error, Refusal | ActorGone):
                logger.exception("a purge failed")
            with trio.move_on_after(2 * STOP_SECONDS), suppress(Refusal, ActorGone):
                if self._runtime.database.is_lasting():
                    async with backups.work_stopped(self._runtime, "a purge is being finished"):
                        pass
            raise Refusal(
                "purge-unfinished",
                f"The purge is accepted, and will be finished before anything is read. {error}",
            ) from None

    async def _finish(self, plan: PurgePlan) -> None:
        runtime, database = self._runtime, self._runtime.database
        for _ in range(purging.MOST_ROUNDS):  # Other Sessions may have read it meanwhile.
            await self._carry_out(plan.steps)
            if plan.is_last:
                break
            self._saved = plan.after
            plan = await self._plan()
        else:
            await self._outrun_readers()
        await self._carry_out(await _in_worker(runtime, purging.plan_whole, self._entry))
        self._release()
        await trio.to_thread.run_sync(schema.discard_superseded, runtime.home.database)
        await self._empty_log()
        await database.write(partial(purging.note_applied, entry=self._entry))

    async def _outrun_readers(self) -> None:
        """Each round has found new ones, so the rest is done while nothing runs."""
        runtime = self._runtime
        async with backups.work_stopped(runtime, "a purge is being finished"):
            self._left += await trio.to_thread.run_sync(
                purging.finish_alone, runtime.home, self._entry, self._saved, runtime.now()
            )

    async def _carry_out(self, planned: Iterable[Step]) -> None:
        runtime = self._runtime
        for step in planned:
            if step.is_chores:
                self._left += await runtime.workers.run(steps.do_chores, step)
            else:
                waiting = deque(step.commands())
                while waiting:
                    await runtime.database.write(partial(_run_for_a_moment, waiting))
                runtime.database.checkpoint_soon()  # Writes would wait longer for a long log.

    async def _empty_log(self) -> None:
        """Commands wait for each try, so it gives way to a reader at once."""
        emptied = False

        def attempt(_: float) -> list[Fact]:
            nonlocal emptied
            emptied = rewriting.empty_log(self._runtime.home.database, _MOMENT_SECONDS)
            return []

        give_up_at = time.monotonic() + purging.READERS_SECONDS  # They read in real time.
        while time.monotonic() < give_up_at:
            await self._runtime.database.rewrite(attempt)
            if emptied:
                return
            await trio.sleep(_RETRY_SECONDS)
        raise Refusal("conflict", "Another program keeps reading the database.")


def _run_for_a_moment(waiting: deque[Command], tx: Tx) -> None:
    end = trio.current_time() + _MOMENT_SECONDS
    while waiting and trio.current_time() < end:
        waiting.popleft()(tx)
