from collections.abc import Callable
from functools import partial
from typing import Annotated

import trio
from msgspec import Meta, structs

from actors.runtime import Runtime
from gateway.protocol import Done
from gateway.rpc.peer import Peer
from gateway.rpc.registry import BotRef, Cursor, Limit, Methods
from harness.bots import registry as bots
from harness.computer.access import COMPUTER, SWITCHES
from harness.computer.records import SANDBOX, ComputerAccess, ComputerStatus
from harness.devices import audit, waiting
from harness.devices.records import DeviceAuditPage, Gesture
from harness.errors import Refusal
from harness.signatures import about
from harness.store.transaction import Db, Tx

methods = Methods()

_TARGET = "`sandbox`, `machine:NAME`, or `screen` for your own. It stays while access is on."


@methods.add("computer.set_access")
async def computer_set_access(
    peer: Peer,
    *,
    bot_id: BotRef,
    enabled: bool,
    target: Annotated[str | None, about(_TARGET)] = None,
) -> ComputerStatus:
    """Set Computer Access. Turning it off or changing the target ends the desktop and approvals."""

    def change(old: ComputerAccess) -> ComputerAccess:
        if not enabled:  # So that the Human's screen is always an explicit choice.
            return ComputerAccess(old.bot_id, target=SANDBOX)
        return structs.replace(old, enabled=True, target=old.target if target is None else target)

    return await _switch(peer.runtime, partial(SWITCHES.set_access, bot=bot_id, change=change))


@methods.add("computer.status")
async def computer_status(peer: Peer, *, bot_id: BotRef) -> ComputerStatus:
    """A bot's Computer Access. Starts no desktop."""
    return _status(peer.runtime, _access(peer.runtime, bot_id))


@methods.add("computer.pause")
async def computer_pause(peer: Peer, *, bot_id: BotRef) -> ComputerStatus:
    """Take over: the bot's calls are cut short and refused, and `computer.input` works."""
    return await _switch(peer.runtime, partial(SWITCHES.pause, bot=bot_id))


@methods.add("computer.resume")
async def computer_resume(peer: Peer, *, bot_id: BotRef) -> ComputerStatus:
    """Hand the desktop back. A bot that was refused is woken, and must observe before it acts."""
    return await _switch(peer.runtime, partial(SWITCHES.resume, bot=bot_id))


@methods.add("computer.input", background=True)
async def computer_input(
    peer: Peer, *, bot_id: BotRef, events: Annotated[tuple[Gesture, ...], Meta(max_length=200)] = ()
) -> Done:
    """Use a paused bot's desktop. Await one call before the next."""
    computers = peer.runtime.computers
    if not (allowed := _access(peer.runtime, bot_id)).paused:
        raise Refusal("conflict", "Pause the computer first.")
    if events and not computers.running(allowed.bot_id):
        raise Refusal("no-desktop", "The desktop is not running. The bot's next call starts it.")
    if events:
        await computers.steer(allowed, events)
    return Done()


@methods.add("computer.watch")
async def computer_watch(peer: Peer, *, bot_id: BotRef) -> Done:
    """Get `computer.frame` as the desktop changes. Replaces an earlier watch, also a browser's."""
    watched = _access(peer.runtime, bot_id).bot_id
    peer.preview(partial(peer.runtime.computers.watch, watched, peer.show))
    return Done()


@methods.add("computer.unwatch")
async def computer_unwatch(peer: Peer) -> Done:
    """Stop the `computer.frame` notifications."""
    peer.preview(None)
    return Done()


@methods.add("computer.stop", background=True)
async def computer_stop(
    peer: Peer,
    *,
    bot_id: BotRef,
    erase: Annotated[bool, about("Also delete its home folder. Only for `sandbox`.")] = False,
) -> ComputerStatus:
    """End a bot's desktop, with the programs that it started. The next call starts it again."""
    runtime = peer.runtime
    allowed = _access(runtime, bot_id)
    if erase and allowed.target != SANDBOX:
        how = "Revoking the Machine deletes them." if allowed.machine else "They are your own."
        raise Refusal("conflict", f"This desktop's files are not in the host's sandbox. {how}")
    with trio.CancelScope(shield=True):
        await runtime.computers.stop(allowed, erase=erase)
        name = "erase" if erase else "stop"
        await runtime.database.write(lambda tx: audit.add(tx, COMPUTER, allowed.bot_id, None, name))
    return _status(runtime, allowed)


@methods.add("computer.audit")
def computer_audit(
    db: Db, *, bot_id: BotRef, limit: Limit = 50, cursor: Cursor = None
) -> DeviceAuditPage:
    """What was done on a bot's desktop, newest first, without typed text."""
    return audit.page(db, COMPUTER, bots.get(db, bot_id).bot_id, limit, cursor)


def _access(runtime: Runtime, bot_id: str) -> ComputerAccess:
    return runtime.database.peek(partial(SWITCHES.of, bot=bot_id))


def _status(runtime: Runtime, allowed: ComputerAccess) -> ComputerStatus:
    awaited = runtime.database.peek(lambda db: waiting.has_any(db, COMPUTER, allowed.bot_id))
    return ComputerStatus(allowed, bool(runtime.computers.running(allowed.bot_id)), awaited)


async def _switch(
    runtime: Runtime, command: Callable[[Tx], tuple[ComputerAccess, ComputerAccess]]
) -> ComputerStatus:
    with trio.CancelScope(shield=True):
        old, new = await runtime.database.write(command)
        await runtime.computers.follow(old, new)
    return _status(runtime, new)
