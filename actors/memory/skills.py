"""Keeping the prompt's list of skills true."""

from functools import partial

import trio

from actors.runtime import Runtime
from harness.ids import BotId
from harness.skills import library, note
from harness.skills.records import Shelf, SkillList


async def find(runtime: Runtime, bot_id: BotId) -> SkillList:
    """What a bot has written is parsed in a worker. The Human's own files are not worth one."""
    folders = library.folders_of(runtime.home, bot_id)
    if Shelf.MEMORY in folders:
        return await runtime.workers.run(library.find, runtime.home, bot_id)
    if folders:
        return await trio.to_thread.run_sync(library.find, runtime.home, bot_id)
    return SkillList([], [])


async def refresh_note(runtime: Runtime, bot_id: BotId) -> bool:
    """Returns whether the prompt has changed."""
    line = note.render((await find(runtime, bot_id)).skills)
    if changed := line != runtime.database.peek(partial(note.current, bot_id=bot_id)):
        await runtime.database.write(partial(note.put, bot_id=bot_id, line=line))
    return changed
