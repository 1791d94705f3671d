"""Changing a bot's notes."""

from functools import partial

from actors.kernel.threads import in_thread
from actors.memory.memories import Memories, tolerating
from harness.bots import registry as bots
from harness.ids import BotId
from harness.memory import commits, notes
from harness.memory.records import NOTES
from harness.workspace import writing


async def change(memories: Memories, bot_id: BotId, text: str, replaces: str) -> bool:
    """Whether anything changed. It is kept even if Git is broken, or in the middle of a merge."""
    folder, profile = memories.home.memory(bot_id), memories.home.real_root
    reach = notes.reach(folder, profile)
    await memories.prepare(bot_id, reach)
    async with memories.notes[bot_id], memories.at_work(bot_id, removes=False):
        before = await in_thread(partial(notes.read, folder, profile))
        if (content := notes.changed(before, text, replaces)) == before:
            return False
        await in_thread(partial(writing.write, reach, NOTES, content))
        author = memories.database.peek(partial(bots.get, id_or_name=bot_id)).name
        with tolerating(bot_id):
            await memories.run(bot_id, commits.save_notes, author, content)
    return True
