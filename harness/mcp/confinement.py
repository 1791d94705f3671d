"""What a stdio server sees in the sandbox: its own folder, and what the Human named."""

import os
import re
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

HINT = (
    " In the sandbox it can read the files in its command, and use only the folders that the Human"
    " names, unless the Human chooses to run it unconfined. See `botharness mcp update --help`."
)

_MAX_FOLDERS = 50
_SETTING = re.compile(r"(?:[\w-]+=)?")  # As in `--config=a.json` and `env CONFIG=a.json`.
_NOT_FILES = ("/proc", "/sys", "/dev")


def real_folders(home: Home, given: Sequence[str]) -> tuple[str, ...]:
    """Looks at the disk, so call it outside a transaction."""
    require(len(given) <= _MAX_FOLDERS, f"Name at most {_MAX_FOLDERS} folders.")
    return tuple(dict.fromkeys(grants.real_folder(home, each) for each in given))


def located(home: Home, server: McpServer) -> McpServer:
    """A new server, with the real paths of its folders and files. Looks at the disk."""
    if server.machine:
        return server
    if server.cwd and not os.path.isdir(server.cwd):  # noqa: PTH112 - It never raises.
        raise Refusal(
            "not-found", f"The host has no folder {clip(server.cwd, 200)!r}. Check the path."
        )
    return replace(
        server,
        command=whole_command(server) if server.is_confined else server.command,
        folders=real_folders(home, server.folders),
        read_folders=real_folders(home, server.read_folders),
    )


def whole_command(server: McpServer) -> tuple[str, ...]:
    """With the whole path of each file that it names, since it may run in another folder.

    Only when the Human adds or confines it: later a bot could make a file of any word's name.
    """
    words = []
    for index, word in enumerate(server.command):
        setting, value = _split(word)
        path = os.path.normpath(Path(server.cwd or Path.home(), value))
        is_path = "/" in value or ("." in value and index > 0)
        words.append(setting + path if is_path and os.path.isfile(path) else word)  # noqa: PTH113
    return tuple(words)


def _split(word: str) -> tuple[str, str]:
    value = _SETTING.sub("", word, count=1)
    return word.removesuffix(value), value


def own_folder(home: Home, server: McpServer) -> Path:
    """By its name, so that a replacement, as for a new secret, finds its data."""
    return home.mcp_folders(server.bot_id) / server.plain_name


def remove_own_folder(home: Home, server: McpServer) -> None:
    remove_tree(own_folder(home, server))


def reach(home: Home, server: McpServer) -> Reach:
    """The named folders. Its own is no part of this, since no Git of the Human's looks there."""
    roots = [Root(path, RootKind.GRANT, writable=True) for path in server.folders]
    roots += [Root(path, RootKind.GRANT, writable=False) for path in server.read_folders]
    return Reach(str(own_folder(home, server)), tuple(roots), str(home.real_root))


def plan(
    home: Home,
    server: McpServer,
    environment: dict[str, str],
    its_paths: Sequence[str],
    granted: Sequence[str],
) -> tuple[Confinement, GitFilesBefore]:
    """For a worker. `its_paths` are from its variables. No link in `granted` is followed."""
    (own := own_folder(home, server)).mkdir(mode=0o700, parents=True, exist_ok=True)
    named = reach(home, server)
    cwd = os.path.realpath(server.cwd or environment.get("HOME", "/"))
    if inside([root.path for root in named.roots], cwd) and not inside([named.profile], cwd):
        named = replace(named, folder=cwd if Path(cwd).is_dir() else named.folder)
    unsafe = [*granted, *server.folders, named.profile]
    # The host's own variables name the certificates that it trusts.
    values = [*(_split(word)[1] for word in server.command), *its_paths, *environment.values()]
    files = [mount for value in values for mount in _file(value, unsafe, named.profile)]
    if "/" in (program := server.command[0]):  # Its installation may not be on the host's path.
        environment["PATH"] = f"{environment['PATH']}:{Path(cwd, program).parent}"
    extras = layout.Extras(str(own), tuple(files), tuple(granted))
    return layout.plan(named, None, environment, network=True, extras=extras)


def _file(path: str, unsafe: Sequence[str], profile: str) -> list[Mount]:
    """If this is a file's whole path: that file, read-only, with the links that lead to it."""
    if not (path.startswith("/") and os.path.isfile(path)):  # noqa: PTH113
        return []
    if inside([profile, *_NOT_FILES], real := os.path.realpath(path)):
        return []
    links = [] if real == path else toolchains.links_to(Path(path), unsafe)
    return [] if links is None else [*links, Mount(Show.READ, real)]
