"""A recall: the files are searched in a worker, and the conversations in a thread."""

from actors.memory.memories import Memories
from harness.access import reach
from harness.access.records import Reach, Root, RootKind
from harness.audiences.records import Audience
from harness.orchestration import recalling
from harness.search import ranking
from harness.search.records import Recollection


async def recall(
    memories: Memories, audience: Audience, now: float, query: str, limit: int
) -> Recollection:
    home, database, workers = memories.home, memories.database, memories.workers
    wanted, own = ranking.words_in(query), reach.own_root(home, audience)
    shared = [Root(each, RootKind.SHARED, writable=False) for each in reach.shared(home, audience)]
    within = Reach(own.path, (own, *shared), str(home.real_root))
    folders = [root.path for root in within.roots]
    notes = await workers.run_for(audience, recalling.in_notes, within, folders, wanted)
    return await database.query(lambda db: recalling.find(db, audience, now, wanted, notes, limit))
