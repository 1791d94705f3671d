"""The files that Git obeys with the Human's rights. No tool or sandboxed command changes them."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from harness.workspace import bounds


def is_trusted(real: str, folders: Iterable[Path]) -> bool:
    """Whether the user's config, or a repository at one of `folders`, has Git obey this file."""
    entrances = {each / ".git" for each in folders if os.path.lexists(each / ".git")}
    home = Path(os.path.expanduser("~"))  # noqa: PTH111 - `Path.home` raises for a user with none.
    # Some file systems ignore case, and the file need not exist yet to be compared by identity.
    return any(
        bounds.holds(os.path.realpath(each).casefold(), real.casefold())
        for each in set(trusted(entrances, home))
    )


def repository_at(entrance: Path) -> Path:
    """Where a `.git` leads, be it a folder, a link or a file."""
    named = first_line(entrance).removeprefix("gitdir: ")
    return Path(os.path.realpath(entrance.parent / named if named else entrance))


def named_in(repository: Path, file: str) -> Path | None:
    """The path that a repository's `commondir` or `gitdir` holds."""
    named = first_line(repository / file)
    return Path(os.path.realpath(repository / named)) if named else None


def trusted(entrances: set[Path], home: Path) -> Iterator[Path]:
    """All that Git reads as hooks or config for these repositories, whether or not it exists."""
    configs, everywhere = _read(_users(home), home)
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


def has_relative_hooks(repository: Path, home: Path) -> bool:
    """Whether each worktree of this repository has hooks of its own."""
    _, named = _read([*_users(home), repository / "config"], home)
    return not all(each.is_absolute() for each in named)


def _users(home: Path) -> list[Path]:
    return [Path("/etc/gitconfig"), home / ".gitconfig", home / ".config/git/config"]


def _read(files: list[Path], home: Path) -> tuple[set[Path], list[Path]]:
    """These config files with all that they include, and every `core.hooksPath` in any of them."""
    seen: set[Path] = set()
    hooks, waiting = [], list(files)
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


def first_line(file: Path) -> str:
    with suppress(OSError):
        if file.is_file():
            with file.open("rb") as opened:
                return os.fsdecode(opened.readline(4096)).rstrip("\r\n").partition("\0")[0]
    return ""
