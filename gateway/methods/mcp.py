from contextlib import suppress
from functools import partial
from typing import Annotated

import trio
from msgspec import structs

from actors.runtime import Runtime
from gateway.protocol import Done
from gateway.rpc.peer import Peer
from gateway.rpc.registry import BotRef, Methods
from harness.bots import registry as bots
from harness.errors import Refusal, require_at_most
from harness.ids import mint
from harness.machines import registry as machines
from harness.mcp import checks, confinement, importing, registry, secrets
from harness.mcp.importing import McpEntries
from harness.mcp.records import DEFAULT_TIMEOUT_SECONDS, McpServer, McpServerList, McpSignInLink
from harness.mcp.secrets import Secrets
from harness.signatures import about
from harness.store.faults import DatabaseUnavailable
from harness.store.transaction import Db, Tx

methods = Methods()

_MOST_PASTED = 64_000
_Private = Annotated[dict[str, str] | None, about("Kept in a private file, and never returned.")]
_UNCONFINED = about(
    "Run the command outside the sandbox, with all the rights of the host's account."
)
_PRIVATE_WORDS = about("Secret parts of the command, by the marks that stand in their place.")
_FOLDERS = about("Folders that the command may read and change in the sandbox.")
_READ_FOLDERS = about("Folders that it may only read there.")


@methods.add("mcp.add", background=True)
async def mcp_add(
    peer: Peer,
    *,
    bot_id: BotRef,
    name: Annotated[str, about("Any one line of up to 200 characters.")],
    command: Annotated[tuple[str, ...], about("A program and its arguments, for stdio.")] = (),
    cwd: Annotated[str | None, about("Where its relative paths start. It opens no folder.")] = None,
    unconfined: Annotated[bool, _UNCONFINED] = False,
    folders: Annotated[tuple[str, ...], _FOLDERS] = (),
    read_folders: Annotated[tuple[str, ...], _READ_FOLDERS] = (),
    machine: Annotated[str | None, about("Run it there. Its paths are then the Machine's.")] = None,
    env: _Private = None,
    private_words: Annotated[dict[str, str] | None, _PRIVATE_WORDS] = None,
    url: Annotated[str, about("For HTTP. Only its origin is returned.")] = "",
    sse: Annotated[
        bool | None, about("The older transport; by default tried if it ends in /sse.")
    ] = None,
    headers: _Private = None,
    purpose: Annotated[str, about("Tells the bot what the server is for.")] = "",
    ask: Annotated[bool, about("Whether each call needs approval.")] = False,
    timeout_seconds: float = DEFAULT_TIMEOUT_SECONDS,
    only: Annotated[tuple[str, ...], about("The tools to offer; by default all.")] = (),
    replace: Annotated[bool, about("Take the place of the server of this name.")] = False,
) -> McpServer:
    """Give a bot an MCP server. It is started once to list its tools, and stored if that works.

    One that asks for OAuth is stored with no tools, and with `sign_in` set to `needed`. One that
    replaces a server of the same URL takes over its sign-in.
    """
    runtime, private = peer.runtime, Secrets(env or {}, url, headers or {}, private_words or {})
    server = McpServer(
        server_id=mint("mcp"),
        bot_id=runtime.database.peek(lambda db: bots.get(db, bot_id)).bot_id,
        name=name.strip(),
        purpose=purpose,
        command=command,
        cwd=cwd,
        machine=runtime.database.peek(lambda db: machine and machines.get(db, machine).name)
        or None,
        unconfined=unconfined,
        folders=folders,
        read_folders=read_folders,
        sse=url.partition("?")[0].rstrip("/").endswith("/sse") if sse is None else sse,
        ask=ask,
        timeout_seconds=timeout_seconds,
        only=only,
    )
    server = checks.checked(server, private)
    server = await trio.to_thread.run_sync(confinement.located, runtime.home, server)
    checks.check_options(server)
    server = runtime.database.peek(partial(registry.with_slug, server=server))
    if old := runtime.database.peek(lambda db: registry.displaced_by(db, server, replace)):
        await runtime.mcp.stop(old)  # It may hold a port or a lock that the new one needs.
    await _clear_unowned_folder(runtime, server)  # A crash may have left it.
    try:
        tried = await _try_out(runtime, server, private, is_a_guess=sse is None)
        if old and old.sign_in == "done" and tried.sign_in:
            await runtime.mcp.stop(old)  # A call may have started it, and would refresh its tokens.
            tried, private = secrets.with_sign_in_of(runtime.home, old, tried, private)
        stored = await _store(runtime, tried, private, replace)
        if stored.sign_in == "done":
            with suppress(Refusal):  # It keeps the tools that it had, as the old one would have.
                await runtime.mcp.refresh(stored)
        return runtime.database.peek(partial(registry.get, server_id=stored.server_id))
    finally:
        await _clear_unowned_folder(runtime, server)


async def _try_out(
    runtime: Runtime, server: McpServer, private: Secrets, is_a_guess: bool
) -> McpServer:
    """A server may have moved to streamable HTTP, and kept its address at /sse."""
    if server.sse and is_a_guess:
        with suppress(Refusal):
            tried = await runtime.mcp.try_out(structs.replace(server, sse=False), private)
            if not tried.sign_in:  # Before a sign-in, both kinds answer alike.
                return tried
    return await runtime.mcp.try_out(server, private)


async def _store(runtime: Runtime, server: McpServer, private: Secrets, replace: bool) -> McpServer:
    def store(tx: Tx) -> tuple[McpServer | None, McpServer]:
        if server.machine:
            machines.get(tx, server.machine)
        asked_at = tx.now if server.sign_in == "needed" else None
        asked = structs.replace(server, sign_in_asked_at=asked_at)
        return registry.displaced_by(tx, server, replace), registry.put(tx, asked)

    # The file is on disk before a row refers to it, and goes only when none does.
    with trio.CancelScope(shield=True):
        try:
            await trio.to_thread.run_sync(secrets.store, runtime.home, server, private)
            old, stored = await runtime.database.write(store)
        except OSError as error:
            raise DatabaseUnavailable(error) from error
        except Refusal as refusal:
            if not isinstance(refusal, DatabaseUnavailable):
                await runtime.mcp.forget(server, revoke=False)
            raise
        if old:
            await runtime.mcp.forget(old, revoke=not private.sign_in)
    return stored


@methods.add("mcp.read", background=True)
async def mcp_read(
    peer: Peer,
    *,
    bot_id: BotRef,
    text: Annotated[str, about("JSON with `mcpServers`, as a README or another program has it.")],
    answers: Annotated[
        dict[str, dict[str, str]] | None, about("For `blanks`, by server. Empty leaves one out.")
    ] = None,
) -> McpEntries:
    """Turn pasted settings into params for `mcp.add`. Nothing is started or stored."""
    here = peer.runtime.database.peek(lambda db: registry.of_bot(db, bots.get(db, bot_id).bot_id))
    require_at_most(_MOST_PASTED, text, "The text")
    read = await peer.runtime.workers.run(importing.read, text, answers or {})
    return McpEntries(read.entries, tuple(each.name for each in here))


@methods.add("mcp.list")
def mcp_list(db: Db, *, bot_id: BotRef) -> McpServerList:
    """A bot's MCP servers with their tools, and without their secrets. Starts none."""
    return McpServerList(registry.of_bot(db, bots.get(db, bot_id).bot_id))


@methods.add("mcp.refresh", background=True)
async def mcp_refresh(peer: Peer, *, bot_id: BotRef, name: str) -> McpServer:
    """Test a server, and store the tools that it lists now."""
    server = peer.runtime.database.peek(partial(_named, bot_id=bot_id, name=name))
    return await peer.runtime.mcp.refresh(server)


@methods.add("mcp.update", background=True)
async def mcp_update(
    peer: Peer,
    *,
    bot_id: BotRef,
    name: str,
    purpose: str | None = None,
    ask: bool | None = None,
    timeout_seconds: float | None = None,
    only: Annotated[tuple[str, ...] | None, about("Empty for all. Starts the server.")] = None,
    unconfined: Annotated[bool | None, _UNCONFINED] = None,
    folders: Annotated[tuple[str, ...] | None, _FOLDERS] = None,
    read_folders: Annotated[tuple[str, ...] | None, _READ_FOLDERS] = None,
) -> McpServer:
    """Change the options that are given. A change to what the server can reach stops it at once."""
    runtime = peer.runtime
    options = {"purpose": purpose, "ask": ask, "timeout_seconds": timeout_seconds, "only": only}
    options["unconfined"] = unconfined
    before = runtime.database.peek(partial(_named, bot_id=bot_id, name=name))
    for option, paths in (("folders", folders), ("read_folders", read_folders)):
        if before.machine and (paths is not None or unconfined):
            options[option] = paths or ()
        elif paths is not None or unconfined:
            resolve = partial(confinement.real_folders, runtime.home, paths or ())
            options[option] = await trio.to_thread.run_sync(resolve)
    given = {option: value for option, value in options.items() if value is not None}
    if before.unconfined and unconfined is False and not before.machine:
        await runtime.mcp.launcher.require_sandbox(structs.replace(before, **given))
        given["command"] = await trio.to_thread.run_sync(confinement.whole_command, before)

    def update(tx: Tx) -> tuple[McpServer, bool]:
        server = structs.replace(old := _named(tx, bot_id, name), **given)
        checks.check_options(server)
        return registry.put(tx, server), server.confinement != old.confinement

    with trio.CancelScope(shield=True):
        server, reach_changed = await runtime.database.write(update)
        if reach_changed:
            await runtime.mcp.stop(server)
    return server if only is None else await runtime.mcp.refresh(server)


@methods.add("mcp.sign_in", background=True)
async def mcp_sign_in(
    peer: Peer,
    *,
    bot_id: BotRef,
    name: str,
    origin: Annotated[str, about("Where the browser reaches this host.")] = "http://127.0.0.1",
    client_id: Annotated[str, about("Of an app that was registered by hand. It is kept.")] = "",
    client_secret: Annotated[str, about("That app's, if it has one. Never returned.")] = "",
) -> McpSignInLink:
    """Start an OAuth sign-in to a remote server. An earlier link stops working.

    The browser comes back to `origin` if that is HTTPS or loopback, and else to 127.0.0.1.
    """
    server = peer.runtime.database.peek(partial(_named, bot_id=bot_id, name=name))
    checks.check_client(client_id, client_secret)
    back = checks.way_back(origin)
    return McpSignInLink(
        await peer.runtime.mcp.sign_ins.start(server, back, client_id, client_secret)
    )


@methods.add("mcp.finish_sign_in", background=True)
async def mcp_finish_sign_in(
    peer: Peer,
    *,
    bot_id: BotRef,
    name: str,
    address: Annotated[str | None, about("Where the browser ended up.")] = None,
) -> McpServer:
    """Finish a sign-in with the browser's address. Without one, wait until it is finished."""
    peek, sign_ins = peer.runtime.database.peek, peer.runtime.mcp.sign_ins
    server = peek(partial(_named, bot_id=bot_id, name=name))
    await (sign_ins.wait(server) if address is None else sign_ins.finish(address, server))
    return peek(partial(registry.get, server_id=server.server_id))


@methods.add("mcp.remove")
async def mcp_remove(peer: Peer, *, bot_id: BotRef, name: str) -> Done:
    """Remove a server, its secrets and its own folder, and stop it even during a call.

    Its sign-in is revoked, if the server allows.
    """
    with trio.CancelScope(shield=True):
        removed = await peer.runtime.database.write(
            lambda tx: registry.remove(tx, _named(tx, bot_id, name))
        )
        await peer.runtime.mcp.forget(removed)
        await _clear_unowned_folder(peer.runtime, removed)
    return Done()


def _named(db: Db, bot_id: str, name: str) -> McpServer:
    return registry.named(db, bots.get(db, bot_id).bot_id, name)


async def _clear_unowned_folder(runtime: Runtime, server: McpServer) -> None:
    """Its folder goes unless a stored server has its name."""
    with trio.CancelScope(shield=True), suppress(DatabaseUnavailable, OSError):
        stored = runtime.database.peek(partial(registry.of_bot, bot_id=server.bot_id))
        if all(each.plain_name != server.plain_name for each in stored):
            await trio.to_thread.run_sync(confinement.remove_own_folder, runtime.home, server)
            name = server.machine
            if name and (machine := runtime.database.peek(partial(machines.find, id_or_name=name))):
                runtime.machines.sweep(machine)
