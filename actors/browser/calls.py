"""A bot's call of a browser tool: checked, written to the audit trail, and then carried out."""

from contextlib import suppress
from functools import partial

import trio

from actors.browser.actions import Action
from actors.browser.driver import Caller
from actors.kernel.reply import ActorGone
from actors.tools.call import Call, WithImages
from harness.assignments import directory
from harness.attention.records import Cause
from harness.browser import access, audit, waiting
from harness.errors import Refusal
from harness.orchestration import turns
from harness.sessions.events import Image
from harness.sessions.records import Role
from harness.store.transaction import Db, Tx

MAX_OUTLINE_BYTES = 16_000


async def perform(call: Call, name: str, action: Action, detail: str, url: str) -> object:
    runtime, session = call.runtime, call.session
    bot_id, database = session.bot_id, call.database

    def begin(tx: Tx) -> int:
        if call.approved and not call.for_outsider and access.get(tx, bot_id).enabled:
            access.allow(tx, session)
        return audit.add(tx, bot_id, session.session_id, name, detail, url, outcome=None)

    entry_id, result, reached = await database.write(begin), "cancelled", ""
    try:
        allowed = database.peek(partial(access.usable, bot_id=bot_id))
        if not (call.approved or database.peek(partial(access.is_allowed, session=session))):
            raise Refusal("denied", "The Human has not allowed this Session to use the browser.")
        room = min(call.room, MAX_OUTLINE_BYTES)
        caller = Caller(
            session.session_id, room, runtime.home.output(session.root_id) / "downloads"
        )
        async with runtime.browsers.use(allowed) as (driver, seat):
            outcome = await driver.perform(seat, caller, action)
        result, reached = "ok", outcome.url
    except Refusal as refusal:
        result = refusal.code
        raise
    finally:
        # Not awaited, so that it shares a commit with the call's result.
        with trio.CancelScope(shield=True), suppress(Refusal, ActorGone):
            await database.submit(lambda tx: audit.finish(tx, bot_id, entry_id, result, reached))
            if result == access.PAUSED[0]:
                await database.write(partial(_await_resume, call=call))
    jpeg, outcome.jpeg = outcome.jpeg, None
    return WithImages(outcome, [Image("image/jpeg", jpeg)]) if jpeg else outcome


def cause_of(db: Db, call: Call) -> Cause:
    if call.session.role is Role.ORCHESTRATOR:
        return turns.cause(db, call.session.bot_id)
    return directory.cause(db, call.session.root_id)


def _await_resume(tx: Tx, call: Call) -> None:
    bot_id = call.session.bot_id
    waiting.add(tx, call.session, cause_of(tx, call))
    if not (allowed := access.get(tx, bot_id)).paused:  # The Human was quicker than this commit.
        waiting.release(tx, bot_id, wake=allowed.enabled)
