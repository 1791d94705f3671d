"""Keeping the prompt's list of skills true."""

from functools import partial

import trio

from actors.memory.memories import Memories
from harness.ids import BotId
from harness.skills import library, note
from harness.skills.records import Shelf, SkillList


async def find(memories: Memories, bot_id: BotId) -> SkillList:
    """What a bot has written is parsed in a worker. The Human's own files are not worth one."""
    folders = library.folders_of(memories.home, bot_id)
    if Shelf.MEMORY in folders:
        return await memories.workers.run(library.find, memories.home, bot_id)
    if folders:
        return await trio.to_thread.run_sync(library.find, memories.home, bot_id)
    return SkillList([], [])


async def refresh_note(memories: Memories, bot_id: BotId) -> bool:
    """Returns whether the prompt has changed."""
    line = note.render((await find(memories, bot_id)).skills)
    if changed := line != memories.database.peek(partial(note.current, bot_id=bot_id)):
        await memories.database.write(partial(note.put, bot_id=bot_id, line=line))
    return changed
