"""What is around each call of a browser's or a computer's tool."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass

import trio

from actors.agent.call import Call
from actors.kernel.reply import ActorGone
from harness.assignments import directory
from harness.attention.records import Cause
from harness.devices import audit, permission, waiting
from harness.devices.records import Device, DeviceAccess
from harness.errors import Refusal
from harness.orchestration import turns
from harness.sessions.records import Role
from harness.store.transaction import Db, Tx


@dataclass
class Action:
    """As the audit trail has it."""

    name: str
    detail: str = ""
    url: str = ""
    reached: str = ""


@asynccontextmanager
async def audited(
    call: Call, device: Device, access: Callable[[Db], DeviceAccess], action: Action
) -> AsyncIterator[None]:
    """Written to the audit trail and then checked, with no checkpoint before the block."""
    session, database = call.session, call.database
    bot_id = session.bot_id

    def begin(tx: Tx) -> int:
        if call.approved and access(tx).enabled:
            permission.allow(tx, device, session)
        what = action.name, action.detail, action.url
        return audit.add(tx, device, bot_id, session.session_id, *what, outcome=None)

    def check(db: Db) -> None:
        if not (allowed := access(db)).enabled or allowed.paused:
            raise Refusal(*(device.paused if allowed.enabled else device.off))
        if not permission.is_allowed(db, device, session):
            why = f"The Human has not allowed this Session to use the {device.name}."
            raise Refusal("denied", why)

    def finish(tx: Tx) -> None:
        audit.finish(tx, device, bot_id, entry_id, result, action.reached)

    def await_resume(tx: Tx) -> None:
        waiting.add(tx, device, session, cause_of(tx, call))
        if not (allowed := access(tx)).paused:  # The Human was quicker than this commit.
            waiting.release(tx, device, bot_id, wake=allowed.enabled)

    entry_id, result = await database.write(begin), "cancelled"
    try:
        database.peek(check)
        yield
        result = "ok"
    except Refusal as refusal:
        result = refusal.code
        raise
    finally:
        with trio.CancelScope(shield=True), suppress(Refusal, ActorGone):
            await database.commit(finish)
            if result == device.paused[0]:
                await database.write(await_resume)


def cause_of(db: Db, call: Call) -> Cause:
    if call.session.role is Role.ORCHESTRATOR:
        return turns.cause(db, call.audience)
    return directory.cause(db, call.session.root_id)
