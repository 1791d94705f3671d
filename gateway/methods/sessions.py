from functools import partial
from typing import Annotated

from gateway.protocol import Done, SessionGrew
from gateway.rpc.peer import Peer
from gateway.rpc.registry import BotRef, Cursor, Limit, Methods
from harness.assignments import subagents
from harness.audiences import registry as audiences
from harness.audiences.records import Audience
from harness.bots import registry as bots
from harness.errors import Refusal
from harness.ids import SessionId
from harness.sessions import log, ownership
from harness.sessions.records import LogPage, Role, Session, SessionDetail, SessionPage
from harness.signatures import Natural, about
from harness.store.transaction import Db

methods = Methods()

_SessionRef = Annotated[
    str, about("Or a bot's id or name, or an audience's id, for its Orchestrator Session.")
]


@methods.add("session.list")
def session_list(
    db: Db,
    *,
    bot_id: BotRef,
    role: Role | None = None,
    audience_id: Annotated[str | None, about("Only those of `home`, or of one audience.")] = None,
    limit: Limit = 50,
    cursor: Cursor = None,
) -> SessionPage:
    """The Sessions that a bot owns, newest first."""
    return ownership.page(db, bots.get(db, bot_id).bot_id, role, audience_id, limit, cursor)


@methods.add("session.get")
def session_get(db: Db, *, session_id: _SessionRef) -> SessionDetail:
    """One Session, and the Subagents of its Assignment."""
    session = _resolve(db, session_id)
    return SessionDetail(session, subagents.beside(db, session))


@methods.add("session.log")
def session_log(
    db: Db,
    *,
    session_id: _SessionRef,
    limit: Limit = 50,
    cursor: Cursor = None,
    before_seq: Annotated[Natural | None, about("The events just before this one.")] = None,
    after_seq: Annotated[Natural | None, about("The events just after this one.")] = None,
) -> LogPage:
    """The newest events of a Session, oldest first. Each model response carries its usage."""
    if sum(each is not None for each in (cursor, before_seq, after_seq)) > 1:
        raise Refusal("invalid-params", "Give only one of `cursor`, `before_seq` and `after_seq`.")
    session = _resolve(db, session_id).session_id
    if before_seq is not None:
        return log.before(db, session, before_seq, limit)
    if after_seq is not None:
        return log.after(db, session, after_seq, limit)
    return log.page(db, session, limit, cursor)


@methods.add("session.subscribe")
async def session_subscribe(peer: Peer, *, session_id: _SessionRef) -> SessionGrew:
    """Where a Session's log ends now. `session.grew` follows whenever that changes."""
    session = peer.runtime.database.peek(partial(_resolve, session=session_id))
    return peer.logs.follow(session.session_id)


@methods.add("session.unsubscribe")
async def session_unsubscribe(
    peer: Peer, *, session_id: Annotated[str, about("As `session.subscribe` returned it.")]
) -> Done:
    """Stop the `session.grew` notifications of one Session."""
    peer.logs.drop(SessionId(session_id))
    return Done()


def _resolve(db: Db, session: str) -> Session:
    if bot := bots.find(db, session):
        return ownership.orchestrator(db, Audience(bot.bot_id))
    if session.startswith("aud_"):
        return ownership.latest_of_visitors(db, audiences.get(db, session).audience_id)
    return ownership.get(db, session)
