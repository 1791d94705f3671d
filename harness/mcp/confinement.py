"""What a stdio server sees in the sandbox: its own folder, and what the Human named."""

import os
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from harness.access import grants
from harness.access.records import Reach, Root, RootKind
from harness.errors import Refusal, require
from harness.files import remove_tree
from harness.home import Home
from harness.mcp.records import McpServer
from harness.quoting import clip
from harness.sandbox import layout, toolchains
from harness.sandbox.places import inside
from harness.sandbox.records import Confinement, GitFilesBefore, Mount, Show

_MAX_FOLDERS = 50
_NOT_FILES = ("/proc", "/sys", "/dev")


def real_folders(home: Home, given: Sequence[str]) -> tuple[str, ...]:
    """Looks at the disk, so call it outside a transaction."""
    require(len(given) <= _MAX_FOLDERS, f"Name at most {_MAX_FOLDERS} folders.")
    return tuple(dict.fromkeys(grants.real_folder(home, each) for each in given))


def located(home: Home, server: McpServer) -> McpServer:
    """A new server, with the real paths of its folders. Looks at the disk."""
    if server.cwd and not os.path.isdir(server.cwd):  # noqa: PTH112 - It never raises.
        raise Refusal(
            "not-found", f"The host has no folder {clip(server.cwd, 200)!r}. Check the path."
        )
    return replace(
        server,
        folders=real_folders(home, server.folders),
        read_folders=real_folders(home, server.read_folders),
    )


def own_folder(home: Home, server: McpServer) -> Path:
    """By its name, so that a replacement, as for a new secret, finds its data."""
    return home.mcp_folders(server.bot_id) / server.name


def remove_own_folder(home: Home, server: McpServer) -> None:
    remove_tree(own_folder(home, server))


def reach(home: Home, server: McpServer) -> Reach:
    """The named folders. Its own is no part of this, since no Git of the Human's looks there."""
    roots = [Root(path, RootKind.GRANT, writable=True) for path in server.folders]
    roots += [Root(path, RootKind.GRANT, writable=False) for path in server.read_folders]
    return Reach(str(own_folder(home, server)), tuple(roots), str(home.real_root))


def plan(
    home: Home, server: McpServer, environment: dict[str, str], granted: Sequence[str]
) -> tuple[list[str], Confinement, GitFilesBefore]:
    """Its command and its sandbox. For a worker. No link in a `granted` folder is followed."""
    (own := own_folder(home, server)).mkdir(mode=0o700, parents=True, exist_ok=True)
    named = reach(home, server)
    cwd = os.path.realpath(server.cwd or environment.get("HOME", "/"))
    if inside([root.path for root in named.roots], cwd) and not inside([named.profile], cwd):
        named = replace(named, folder=cwd if Path(cwd).is_dir() else named.folder)
    command, files = list(server.command), list[Mount]()
    unsafe = [*granted, *server.folders, named.profile]
    for index, word in enumerate(command):
        path = Path(os.path.normpath(Path(cwd, word)))
        if (index or "/" in word) and (shown := _file(path, unsafe, named.profile)):
            files += shown
            command[index] = word if named.folder == cwd else str(path)
    if "/" in command[0]:  # It may be part of an installation that is not on the host's path.
        environment["PATH"] = f"{environment['PATH']}:{Path(cwd, command[0]).parent}"
    extras = layout.Extras(str(own), tuple(files), tuple(granted))
    return command, *layout.plan(named, None, environment, network=True, extras=extras)


def _file(path: Path, unsafe: Sequence[str], profile: str) -> list[Mount]:
    """A file that the command names, read-only, with the links that lead to it."""
    real = os.path.realpath(path)
    if not os.path.isfile(real) or inside([profile, *_NOT_FILES], real):  # noqa: PTH113
        return []
    links = [] if real == str(path) else toolchains.links_to(path, unsafe)
    return [] if links is None else [*links, Mount(Show.READ, real)]
