"""Changing an audience's notes."""

from contextlib import nullcontext
from functools import partial
from pathlib import Path

import trio

from actors.kernel.threads import in_thread
from actors.memory.memories import Memories, tolerating
from harness.access import reach
from harness.access.records import Reach
from harness.audiences.records import Audience
from harness.bots import registry as bots
from harness.memory import commits, notes
from harness.memory.records import NOTES
from harness.workspace import writing


async def change(memories: Memories, audience: Audience, text: str, replaces: str) -> bool:
    """Whether anything changed. It is kept even if Git is broken, or in the middle of a merge."""
    bot_id, profile = audience.bot_id, memories.home.real_root
    root = reach.own_root(memories.home, audience)
    only = Reach(root.path, (root,), str(profile))
    await memories.prepare(bot_id, only)
    at_work = memories.at_work(bot_id, removes=False) if audience.is_home else nullcontext()
    async with memories.notes.setdefault(audience, trio.Lock()), at_work:
        before = await in_thread(partial(notes.read, Path(root.path), profile))
        if (content := notes.changed(before, text, replaces)) == before:
            return False
        await in_thread(partial(writing.write, only, NOTES, content))
        if audience.is_home:
            author = memories.database.peek(partial(bots.get, id_or_name=bot_id)).name
            with tolerating(bot_id):
                await memories.run(bot_id, commits.save_notes, author, content)
    return True
