from functools import partial

from actors.kernel.threads import in_thread
from gateway.rpc.peer import Peer
from gateway.rpc.registry import BotRef, Cursor, Limit, Methods
from harness.audiences import registry as audiences
from harness.bot_inbox import audience_views
from harness.bot_inbox.records import AudienceDetail, AudienceNotes, AudiencePage
from harness.bots import registry as bots
from harness.errors import Refusal
from harness.memory import notes
from harness.orchestration import lifecycle
from harness.sessions.records import Session
from harness.store.transaction import Tx

methods = Methods()


@methods.add("audience.list")
async def audience_list(
    peer: Peer, *, bot_id: BotRef, limit: Limit = 50, cursor: Cursor = None
) -> AudiencePage:
    """A bot's guests and members, newest first. `provider.grant` sets their access."""
    now = peer.runtime.now()
    return await peer.runtime.database.query(
        lambda db: audience_views.page(db, bots.get(db, bot_id).bot_id, now, limit, cursor)
    )


@methods.add("audience.get")
async def audience_get(peer: Peer, *, audience_id: str) -> AudienceDetail:
    """One guest or member. `session.log` takes the same id."""
    now = peer.runtime.now()
    return await peer.runtime.database.query(
        lambda db: audience_views.detail(db, audiences.get(db, audience_id), now)
    )


@methods.add("audience.notes")
async def audience_notes(peer: Peer, *, audience_id: str) -> AudienceNotes:
    """What the bot remembers for one guest or member."""
    home = peer.runtime.home
    visitors = peer.runtime.database.peek(partial(audiences.get, audience_id=audience_id))
    folder = home.audience(*visitors.audience)
    return AudienceNotes(str(folder), await in_thread(partial(notes.read, folder, home.real_root)))


@methods.add("audience.reset")
def audience_reset(tx: Tx, *, audience_id: str) -> Session:
    """Stop its turn and start it a fresh Session. Its notes, reminders and Assignments stay."""
    visitors = audiences.get(tx, audience_id)
    if visitors.closed_at is not None:
        raise Refusal("conflict", "That audience is closed, so it has no Session to start afresh.")
    return lifecycle.start_afresh(tx, visitors.audience)
