"""Keeping what each bot is told of its skills true."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar, TypeVarTuple

import trio

from actors.memory.memories import REMOTE_SECONDS, Memories, tolerating
from harness.audiences.records import Audience
from harness.errors import Refusal
from harness.home import Home
from harness.ids import BotId
from harness.skills import library, note
from harness.skills.records import Shelf, Skill, SkillList

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

_PATIENCE_SECONDS = 5


class Skills:
    def __init__(self, memories: Memories) -> None:
        self._installing = trio.Lock()
        self._memories = memories
        self._found: dict[tuple[BotId, bool], tuple[library.Stock, SkillList]] = {}  # Published?
        self._open: dict[BotId, list[str]] = {}

    def known(self, audience: Audience) -> Sequence[Skill]:
        """As they were last found."""
        last = self._found.get((audience.bot_id, not audience.is_home))
        return last[1].skills if last else ()

    def open_to_visitors(self, bot_id: BotId) -> Sequence[str]:
        """The folders in the Reach of its guests and members, as of the last turn of one."""
        return self._open.get(bot_id, ())

    async def run(self, function: Callable[[Home, *Arguments], T], *arguments: *Arguments) -> T:
        """In a worker, one at a time: for what uses the profile's skills or fetches a source."""
        memories = self._memories
        memories.database.peek(lambda _: None)  # In recovery mode a restore may replace the folder.
        async with self._installing:
            with trio.move_on_after(REMOTE_SECONDS):
                return await memories.workers.run(function, memories.home, *arguments)
        raise Refusal("timeout", f"The source took over {REMOTE_SECONDS} seconds. Try again.")

    async def find(self, audience: Audience) -> SkillList:
        """Files are read again only if one has changed."""
        home, whose = self._memories.home, (audience.bot_id, not audience.is_home)
        if not library.has_folders(home, *whose):
            self._found.pop(whose, None)
            return SkillList([], [])
        stock = await trio.to_thread.run_sync(
            library.take_stock, home, *whose, abandon_on_cancel=True
        )
        if (last := self._found.get(whose)) and last[0] == stock:
            return last[1]
        # What a bot has written is parsed in a worker. The Human's own files are not worth one.
        if any(each.shelf is Shelf.MEMORY for each in stock.files):
            found = await self._memories.workers.run(library.describe, home, stock)
        else:
            found = await trio.to_thread.run_sync(
                library.describe, home, stock, abandon_on_cancel=True
            )
        self._found[whose] = stock, found
        return found

    async def refresh(self, audience: Audience) -> None:
        """Before a turn. If this fails or takes long, the bot keeps the list that it has."""
        database, bot_id = self._memories.database, audience.bot_id
        was = database.peek(lambda db: db.recall(note.current, bot_id))
        if audience.is_home and not (
            was or library.has_folders(self._memories.home, bot_id, False)
        ):
            self._found.pop((bot_id, False), None)
            return
        with tolerating(bot_id), trio.move_on_after(_PATIENCE_SECONDS):
            if not audience.is_home:
                await self._memories.publisher.refresh_folders(bot_id)
            own = skills = (await self.find(audience)).skills
            was = database.peek(lambda db: db.recall(note.current, bot_id))
            if was and not skills and not audience.is_home:  # The line is the whole bot's.
                own = (await self.find(Audience(bot_id))).skills
            if (line := note.LINE if own else None) != was:
                await database.commit(partial(note.put, bot_id=bot_id, line=line), synced=False)
            if audience.is_home:
                return
            if not skills:
                self._open.pop(bot_id, None)
            else:
                self._open[bot_id] = await trio.to_thread.run_sync(
                    library.without_hidden_files, skills, abandon_on_cancel=True
                )
