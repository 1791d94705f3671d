"""Sessions that wait for the Human to hand the browser back. Resume wakes these, and no others."""

from msgspec import Struct

from harness.attention.records import Cause, SourceClass
from harness.bots import registry as bots
from harness.browser import access, audit
from harness.browser.access import BrowserChanged
from harness.errors import Refusal, require
from harness.ids import BotId, SessionId
from harness.messaging import posting, sources
from harness.messaging.records import Notice
from harness.quoting import fenced
from harness.sessions import ownership
from harness.sessions.records import Role, Session
from harness.store.transaction import Db, Tx


class HandedBack(Struct, frozen=True):
    event: str
    assignment_id: SessionId | None = None


def add(tx: Tx, session: Session, cause: Cause, sign_in: str | None = None) -> None:
    tx.run(
        """INSERT INTO browser_waiters
               (bot_id, session_id, channel_id, root_id, hop, sign_in)
           VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
           SET sign_in = coalesce(excluded.sign_in, sign_in), channel_id = excluded.channel_id,
               root_id = excluded.root_id, hop = excluded.hop""",
        session.bot_id,
        session.root_id,
        cause.channel_id,
        cause.root_id,
        cause.hop,
        sign_in,
    )
    tx.publish(BrowserChanged(session.bot_id))


def ask_sign_in(tx: Tx, session: Session, cause: Cause, url: str) -> None:
    """Asking again for the same page adds no second notice."""
    bot, page = bots.get(tx, session.bot_id), audit.redacted(url)
    if not access.get(tx, bot.bot_id).enabled:
        raise Refusal(*access.OFF)
    require(page, "Give the http or https address of the page to sign in at.")
    if page not in sign_ins(tx, bot.bot_id):
        audit.add(tx, bot.bot_id, session.session_id, "ask_sign_in", url=page)
        posting.notify(
            tx,
            bot.dm_channel_id,
            Notice("browser-sign-in", session.session_id),
            f"{bot.name} asks you to sign in for it, in the web client's Browser tab, at:\n\n"
            f"{fenced(page)}",
        )
    add(tx, session, cause, page)


def sign_ins(db: Db, bot_id: BotId) -> list[str | None]:
    """For each Session that waits, the page that it asked to be signed in at, if it did."""
    return db.column("SELECT sign_in FROM browser_waiters WHERE bot_id = ?", bot_id)


def release(tx: Tx, bot_id: BotId, *, wake: bool) -> None:
    """An Assignment has ended its turn by now, so its Orchestrator is told."""
    waiters = tx.rows(
        """DELETE FROM browser_waiters WHERE bot_id = ?
           RETURNING session_id, channel_id, root_id, hop""",
        bot_id,
    )
    tx.publish(BrowserChanged(bot_id))
    for session_id, channel_id, root_id, hop in waiters if wake else ():
        session = ownership.get(tx, session_id)
        cause = Cause(channel_id, root_id, hop, session.audience_id)
        is_own = session.role is Role.ORCHESTRATOR
        if not is_own and session.retired:
            continue
        sources.tell(
            tx,
            bot_id=bot_id,
            source_class=SourceClass.TOOL_OUTCOME,
            initiator=sources.own_work(cause),
            channel_id=cause.channel_id,
            about=HandedBack("browser-resumed", None if is_own else session_id),
            text="The Human has handed the browser back. "
            + ("Observe, and go on." if is_own else "Tell this Assignment to observe and go on."),
        )
