"""A bot asks the Human to sign in for it, and waits until they hand the browser back."""

from harness.attention.records import Cause
from harness.bots import registry as bots
from harness.browser import access
from harness.browser.access import BROWSER
from harness.devices import audit, waiting
from harness.errors import Refusal, require
from harness.messaging import posting
from harness.messaging.records import Notice
from harness.quoting import fenced
from harness.sessions.records import Session
from harness.store.transaction import Tx


def ask(tx: Tx, session: Session, cause: Cause, url: str) -> None:
    """Asking again for the same page adds no second notice."""
    bot, page = bots.get(tx, session.bot_id), audit.redacted(url)
    if not access.get(tx, bot.bot_id).enabled:
        raise Refusal(*BROWSER.off)
    require(page, "Give the http or https address of the page to sign in at.")
    if page not in waiting.sign_ins(tx, BROWSER, bot.bot_id):
        audit.add(tx, BROWSER, bot.bot_id, session.session_id, "ask_sign_in", url=page)
        posting.notify(
            tx,
            bot.dm_channel_id,
            Notice("browser-sign-in", session.session_id),
            f"{bot.name} asks you to sign in for it, in the web client's Browser tab, at:\n\n"
            f"{fenced(page)}",
        )
    waiting.add(tx, BROWSER, session, cause, page)
