from functools import partial
from typing import Annotated

import trio
from msgspec import structs

from gateway.protocol import Done
from gateway.rpc.peer import Peer
from gateway.rpc.registry import BotRef, Methods
from harness.assignments import capacity
from harness.bots import registry as bots
from harness.browser import access as browser
from harness.browser import profiles
from harness.browser.records import BrowserAccess
from harness.ids import mint
from harness.machines import registry
from harness.machines.records import (
    DEFAULT_LIMIT,
    AssignmentLimit,
    ContainerTarget,
    KubernetesTarget,
    Machine,
    MachineGrant,
    MachineList,
    MachineRemoved,
    MachineTest,
    SshTarget,
)
from harness.orchestration import machines
from harness.signatures import about
from harness.store.transaction import Db, Tx

methods = Methods()

_LIMIT = about("How many Assignments run there at once. They do not count against the host's.")
_PURPOSE = about("Tells the bot what the Machine is for.")


@methods.add("machine.add")
def machine_add(
    tx: Tx,
    *,
    name: Annotated[str, about("Up to 40 small letters, digits and dashes.")],
    command: Annotated[
        tuple[str, ...], about("Starts `botharness worker`. Put no secret in it.")
    ] = (),
    ssh: SshTarget | None = None,
    container: ContainerTarget | None = None,
    kubernetes: KubernetesTarget | None = None,
    purpose: Annotated[str, _PURPOSE] = "",
    limit: Annotated[AssignmentLimit, _LIMIT] = DEFAULT_LIMIT,
    replace: Annotated[
        bool, about("Take the place and the grants of the one of this name.")
    ] = False,
) -> Machine:
    """Store a Machine, of exactly one of the four kinds. Nothing is started: see `machine.test`."""
    if kubernetes:
        from harness.machines import pods

        pods.template_of(kubernetes)
    new = Machine(
        machine_id=mint("machine"),
        name=name,
        purpose=purpose,
        limit=limit,
        command=command,
        ssh=ssh,
        container=container,
        kubernetes=kubernetes,
        owner=mint("profile"),
    )
    added = registry.add(tx, new, may_replace=replace)
    capacity.announce_free_slot(tx)
    return added


@methods.add("machine.list")
def machine_list(db: Db) -> MachineList:
    """The Machines, and which bots have them. Starts nothing."""
    return MachineList(registry.every(db), registry.grants(db))


@methods.add("machine.update")
def machine_update(
    tx: Tx,
    *,
    name: str,
    purpose: Annotated[str | None, _PURPOSE] = None,
    limit: Annotated[AssignmentLimit | None, _LIMIT] = None,
) -> Machine:
    """Change the options that are given."""
    given = {k: v for k, v in {"purpose": purpose, "limit": limit}.items() if v is not None}
    changed = registry.put(tx, structs.replace(registry.get(tx, name), **given))
    capacity.announce_free_slot(tx)
    return changed


@methods.add("machine.test", background=True)
async def machine_test(
    peer: Peer,
    *,
    name: str,
    confirm: Annotated[bool, about("Open a Machine that a restore has closed.")] = False,
) -> MachineTest:
    """Start a worker there. Fails with `machine-unavailable` or `version-mismatch`, and why."""
    database = peer.runtime.database
    if confirm:
        await database.write(
            lambda tx: registry.put(tx, structs.replace(registry.get(tx, name), restored=False))
        )
    await database.durable()
    return await peer.runtime.machines.test(
        database.peek(partial(registry.usable, id_or_name=name))
    )


@methods.add("machine.grant")
def machine_grant(
    tx: Tx,
    *,
    bot_id: BotRef,
    name: str,
    folders: Annotated[tuple[str, ...], about("Whole paths there, in place of earlier ones.")] = (),
) -> MachineGrant:
    """Let a bot run Assignments on a Machine: in scratch folders, in clones, and in these."""
    return machines.grant(tx, bots.get(tx, bot_id).bot_id, registry.get(tx, name), folders)


@methods.add("machine.revoke")
async def machine_revoke(peer: Peer, *, bot_id: BotRef, name: str) -> Done:
    """Take a Machine from a bot. Its Assignments there stop at once, and for good."""

    def revoke(tx: Tx) -> tuple[BrowserAccess, BrowserAccess]:
        before = browser.get(tx, bots.get(tx, bot_id).bot_id)
        machines.revoke(tx, before.bot_id, registry.get(tx, name))
        return before, browser.get(tx, before.bot_id)

    with trio.CancelScope(shield=True):
        before, after = await peer.runtime.database.write(revoke)
        if before != after:
            await peer.runtime.browsers.follow(before, after)
    return Done()


@methods.add("machine.remove", background=True)
async def machine_remove(peer: Peer, *, name: str) -> MachineRemoved:
    """Take it from every bot, and delete its scratch folders, volumes or Pods if it answers."""

    def remove(tx: Tx) -> Machine:
        machines.remove(tx, machine := registry.get(tx, name))
        return machine

    home = peer.runtime.home
    with trio.CancelScope(shield=True):
        machine = await peer.runtime.database.write(remove)
        for profile in await trio.to_thread.run_sync(profiles.on_machine, home, machine.name):
            await peer.runtime.browsers.stop(profile, erase=True)  # Or a namesake would get them.
    if machine.restored:
        return MachineRemoved("It was closed since a restore, so nothing was started there.")
    failure = await peer.runtime.machines.clear(machine)
    return MachineRemoved(failure.message if failure else None)
