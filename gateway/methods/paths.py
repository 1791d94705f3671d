"""Paths on the host's machine. These are the Human's alone: no tool leads here."""

import os
import posixpath
from functools import partial
from pathlib import Path
from typing import Annotated

import trio

from gateway.protocol import App, Done, Located, Place
from gateway.rpc.peer import Peer
from gateway.rpc.registry import Methods
from harness.access import grants, reach
from harness.access.records import FolderListing
from harness.assignments import directory
from harness.bots import registry as bots
from harness.errors import Refusal, require
from harness.home import Home
from harness.signatures import about
from harness.store.transaction import Db

methods = Methods()

_DISK_SECONDS = 2  # A network drive that has gone may never answer.


@methods.add("folder.list", background=True)
async def folder_list(
    peer: Peer,
    *,
    path: str = "~",
    start: Annotated[str, about("How their names begin. A dot gives the hidden ones.")] = "",
) -> FolderListing:
    """The first 500 folders in a folder of the host's machine, to pick one to grant."""
    from harness.access import folders

    listing = partial(folders.listing, peer.runtime.home, path, start)
    return await trio.to_thread.run_sync(listing, abandon_on_cancel=True)


@methods.add("path.locate", background=True)
async def path_locate(peer: Peer, *, place: Place) -> Located:
    """The path of a Memory, a granted folder or an Assignment's, and what can open it."""
    path, is_local = await _path(peer, place), await _is_local(peer)
    return Located(path, is_local, list(await _commands(Path(path))) if is_local else [])


@methods.add("path.open", background=True)
async def path_open(peer: Peer, *, place: Place, app: App = App.FILE_MANAGER) -> Done:
    """Show it in the file manager, or open it in the text editor. It is never run.

    Only for a client on the host's own machine.
    """
    from actors.processes import desktop

    path = await _path(peer, place)
    if not await _is_local(peer):
        raise Refusal("forbidden", "That opens only on the host's own machine. Copy the path.")
    if not (command := (await _commands(Path(path))).get(app)):
        raise Refusal("no-app", "No such app can open that here. Copy the path instead.")
    await desktop.launch(command)
    return Done()


async def _is_local(peer: Peer) -> bool:
    from gateway.rpc import locality

    ports = peer.loopback_ports
    return ports is not None and await trio.to_thread.run_sync(locality.is_local, *ports)


async def _commands(path: Path) -> dict[App, list[str]]:
    """None for what is missing, is on a Machine, or lies behind a link, which could go anywhere."""
    from actors.processes import desktop

    def kind() -> tuple[bool, bool]:
        is_real = os.path.realpath(path) == str(path)
        return is_real and os.path.isdir(path), is_real and os.path.isfile(path)  # noqa: PTH112, PTH113 - Never raise.

    is_folder = is_file = False
    with trio.move_on_after(_DISK_SECONDS):  # A Grant's menu must open, to revoke it.
        is_folder, is_file = await trio.to_thread.run_sync(kind, abandon_on_cancel=True)
    found = {
        App.FILE_MANAGER: (is_folder or is_file) and desktop.file_manager(path),
        App.EDITOR: is_file and await desktop.editor(path),
    }
    return {app: command for app, command in found.items() if isinstance(command, list)}


async def _path(peer: Peer, place: Place) -> str:
    """On a Machine it is `NAME:FOLDER`, which is not absolute and so equals no real path."""
    from harness.memory.worktree import require_path

    if place.inside:
        require_path(place.inside)
    folder = await peer.runtime.database.query(partial(_folder, peer.runtime.home, place))
    return posixpath.join(folder, place.inside) if place.inside else folder


def _folder(home: Home, place: Place, db: Db) -> str:
    given = [place.memory_of, place.grant_id, place.assignment_id]
    require(sum(map(bool, given)) == 1, "Give one of `memory_of`, `grant_id` and `assignment_id`.")
    if place.memory_of:
        return str(home.memory(bots.get(db, place.memory_of).bot_id))
    if place.grant_id:
        return grants.get(db, place.grant_id).path
    assignment = directory.get(db, place.assignment_id or "")
    return reach.folder(db, home, assignment.audience, assignment.assignment_id)
