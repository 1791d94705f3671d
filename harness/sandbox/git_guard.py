"""Before a command: all that Git outside would read as hooks or config, to be made read-only.

A repository is read-only whole. Were `.git` writable but for `hooks` and `config`, a command could
add a `commondir` that leads to others, a rebase that runs `exec`, or an index entry that makes
`git status` enter a repository of its own making.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from harness.access.records import Reach
from harness.sandbox import survey
from harness.sandbox.places import is_writable
from harness.sandbox.records import Identity, Mount, Show, Watch

OWNER_FILE = "botharness-owner"


def guard(reach: Reach, owner: str | None, home: Path) -> tuple[list[Mount], Watch]:
    mounts: list[Mount] = []
    known: set[Identity] = set()
    entrances = {above / ".git" for root in reach.roots for above in Path(root.path).parents}

    def is_own(repository: Path) -> bool:
        return _first_line(repository / OWNER_FILE) == owner

    def is_open(path: str, listing: survey.Listing) -> bool:
        return not listing.is_locked and (not listing.is_repository or is_own(Path(path)))

    for path, listing in survey.walk(reach, is_open):
        if not is_open(path, listing):
            mounts.append(Mount(Show.READ, path))
            known.add(listing.identity)
            entrances.add(Path(path))
            continue
        mounts += [Mount(Show.BLANK, each) for each in listing.sockets]
        pointers = map(Path, listing.pointers)
        entrances.update(each for each in pointers if not is_own(repository_at(each)))
    entrances = set(filter(os.path.lexists, entrances))
    loose: dict[str, str | None] = {}
    for trusted in set(_trusted(entrances, home)):
        real, exists = os.path.realpath(trusted), os.path.exists(trusted)  # noqa: PTH110
        if exists and is_writable(reach, real):
            mounts.append(Mount(Show.READ, real))
        if not exists or real != str(trusted):
            loose[str(trusted)] = real if exists else None
    return mounts, Watch(reach, owner, frozenset(known), frozenset(map(str, entrances)), loose)


def repository_at(entrance: Path) -> Path:
    """Where a `.git` leads, be it a folder, a link or a file."""
    named = _first_line(entrance).removeprefix("gitdir: ")
    return Path(os.path.realpath(entrance.parent / named if named else entrance))


def named_in(repository: Path, file: str) -> Path | None:
    """The path that a repository's `commondir` or `gitdir` holds."""
    named = _first_line(repository / file)
    return Path(os.path.realpath(repository / named)) if named else None


def _trusted(entrances: set[Path], home: Path) -> Iterator[Path]:
    users = [Path("/etc/gitconfig"), home / ".gitconfig", home / ".config/git/config"]
    configs, everywhere = _read(users, home)
    yield from configs
    yield from (hooks for hooks in everywhere if hooks.is_absolute())
    for entrance in entrances:
        repository = repository_at(entrance)
        common = named_in(repository, "commondir") or repository
        own = [common / "config", repository / "config.worktree"]
        configs, named = _read(own, home)
        yield from (entrance, repository, common, *configs.difference(own))
        worktree = entrance.parent if entrance.name == ".git" else entrance
        moved = [worktree / each for each in (*named, *everywhere)]
        # Husky's hooks are in `_`, and only run the scripts of the same names above it.
        yield from (hooks.parent if hooks.name == "_" else hooks for hooks in moved)
        for hooks in (common / "hooks", *moved):
            with suppress(OSError):
                yield from filter(Path.is_symlink, [hooks, *hooks.iterdir()])


def _read(files: list[Path], home: Path) -> tuple[set[Path], list[Path]]:
    """These config files with all that they include, and every `core.hooksPath` in any of them."""
    seen, hooks, waiting = set(), [], list(files)
    while waiting and len(seen) < 100:
        if (file := waiting.pop()) not in seen:
            seen.add(file)
            for name, value in _settings(file):
                path = home / value[2:] if value.startswith("~/") else Path(value)
                if name == "core.hookspath":
                    hooks.append(path)
                elif name.startswith(("include.", "includeif.")) and name.endswith(".path"):
                    waiting.append(Path(os.path.normpath(file.parent / path)))
    return seen, hooks


def _settings(file: Path) -> list[tuple[str, str]]:
    try:
        text = file.read_bytes().lower() if file.is_file() else b""
    except OSError:
        return []
    if b"hookspath" not in text and b"include" not in text:
        return []
    import pygit2  # Slow to import, and few repositories get this far.

    try:
        entries = [(each.name, each.raw_value) for each in pygit2.Config(str(file))]
    except (pygit2.GitError, OSError, ValueError):
        return []
    return [(name, os.fsdecode(value)) for name, value in entries if value]


def _first_line(file: Path) -> str:
    with suppress(OSError):
        if file.is_file():
            with file.open("rb") as opened:
                return os.fsdecode(opened.readline(4096)).rstrip("\r\n").partition("\0")[0]
    return ""
