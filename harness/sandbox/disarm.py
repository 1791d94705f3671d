"""During a command and after it: takes the hooks and config out of any repository that it made.

No mount can forbid a name that does not exist yet, so this much is repaired and not prevented.
Nothing is deleted: what is taken out is renamed, and stays beside its old name.
"""

import os
import secrets
import stat
from collections.abc import Iterator, Set
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from harness.sandbox import survey
from harness.sandbox.git import config, files, index, progress
from harness.sandbox.git.copying import BORROWED
from harness.sandbox.places import held, is_writable
from harness.sandbox.records import OWNER_FILE, GitFilesBefore
from harness.workspace.git_trust import named_in, repository_at
from harness.workspace.paths import printable

_MAX_CONFIG_BYTES = 100_000


def disarm(
    watch: GitFilesBefore, ways: Set[str] | None = None, touched: Set[str] | None = None
) -> list[str]:
    """Returns the paths that were set aside, or that it keeps locking.

    While it runs, its patrol gives the `ways` to all that there is to see. It may then be amid a
    rebase, or have a worktree that is yet to be taken over. Neither makes Git run anything before
    the Human goes on with it. Nor does a file that is still absent or empty.

    With `touched`, no other repository is read. While it runs, all hooks and config come before
    any index, which can be very large.
    """
    is_running = ways is not None
    opened: set[Path] = set()
    disabled: list[Path] = []
    while True:
        repositories, pointers, unlocked = _additions(watch, ways)
        if is_running and (again := unlocked & opened):  # It could hide a repository for ever.
            disabled += again
            break
        if not unlocked:
            break
        opened |= unlocked
    pointers = [each for each in pointers if not (is_running and _is_pending(each, watch))]
    # All is judged before anything moves, and then the deepest moves first.
    suspects = [each for each in pointers if not _leads_somewhere_safe(each, repositories)]
    for loose, was in watch.loose.items():
        if os.path.lexists(loose) and os.path.realpath(loose) != was:
            suspects.append(Path(os.path.realpath(Path(loose).parent), Path(loose).name))
    due = {each for each in repositories if touched is None or _is_touched(each, touched)}
    for path in sorted({*suspects, *due}, reverse=True):
        with suppress(OSError):
            if path in due:
                names = _clean(path, repositories, watch.owner, is_running=is_running)
                disabled += [path / name for name in names]
                disabled += () if is_running else _clean_index(path, is_running=False)
            if path in suspects and is_writable(watch.reach, str(path.parent)):
                with held(str(path.parent)) as folder:
                    _set_aside(folder, path.name)
                disabled.append(path)
    for path in due if is_running else ():  # One that has just been moved is touched again.
        with suppress(OSError):
            disabled += _clean_index(path, is_running=True)
    return sorted(printable(str(path)) for path in disabled)


def can_change_unseen(watch: GitFilesBefore, ways: Set[str]) -> bool:
    """A write through a memory map raises no event, and one through a link not in this folder."""
    return any(os.path.realpath(each) != each for each in watch.loose) or any(
        listing.is_repository or listing.is_locked or set(listing.pointers) - watch.entrances
        for _, listing in _writable(watch, ways)
    )


def _is_touched(repository: Path, touched: Set[str]) -> bool:
    """A worktree's is safe only as long as the one that it shares is."""
    return str(repository) in touched or str(repository.parent.parent) in touched


def _writable(
    watch: GitFilesBefore, ways: Set[str] | None
) -> Iterator[tuple[str, survey.FolderScan]]:
    found = survey.walk(watch.reach, lambda _, at: at.identity not in watch.known, ways)
    return (each for each in found if each[1].identity not in watch.known)


def _additions(
    watch: GitFilesBefore, ways: Set[str] | None
) -> tuple[set[Path], list[Path], set[Path]]:
    """Repositories, `.git` files, and the folders that were unlocked and are yet to be read."""
    repositories, pointers, unlocked = set(), [], set()
    for path, listing in _writable(watch, ways):
        if listing.is_locked and _unlock(path):
            unlocked.add(Path(path))
        if listing.is_repository:
            repositories.add(Path(path))
        pointers += [Path(each) for each in listing.pointers if each not in watch.entrances]
    return repositories, pointers, unlocked


def _unlock(path: str) -> bool:
    with suppress(OSError), held(path) as folder:
        before = folder.stat().st_mode
        _make_writable(folder)
        return folder.stat().st_mode != before
    return False


def _make_writable(folder: Path) -> None:
    if (mode := folder.stat().st_mode) & stat.S_IRWXU != stat.S_IRWXU:
        folder.chmod(mode | stat.S_IRWXU)


def _is_pending(pointer: Path, watch: GitFilesBefore) -> bool:
    """Of a worktree that a command has added or moved in its copy of a repository."""
    target = repository_at(pointer)
    if not os.path.lexists(target / "HEAD"):
        return True
    is_copied = any(target.parent == Path(each.repository, "worktrees") for each in watch.copies)
    return is_copied and not os.path.lexists(named_in(target, "gitdir") or target)


def _leads_somewhere_safe(pointer: Path, cleaned: set[Path]) -> bool:
    """Also true of a worktree or a submodule that the Human added while the command ran."""
    target = repository_at(pointer)
    is_submodule = "/.git/modules/" in str(target) and os.path.isfile(target / "HEAD")  # noqa: PTH113 - Never raises.
    return target in cleaned or is_submodule or named_in(target, "gitdir") == pointer


def _clean(path: Path, cleaned: set[Path], owner: str | None, *, is_running: bool) -> list[str]:
    with held(str(path)) as repository:
        _make_writable(repository)
        present = {each.name.lower() for each in repository.iterdir()}  # Before any is judged.
        settings, common = _text(repository / "config"), _text(repository / "commondir")
        shares_safely = common == "../..\n" and named_in(path, "commondir") in cleaned
        is_safe = {
            "config": settings is not None and config.is_harmless(settings),
            "config.worktree": False,
            "commondir": shares_safely or (is_running and common == ""),
            "hooks": _holds_only_samples(repository / "hooks"),
        }
        for name in () if is_running else ("rebase-merge", "sequencer"):
            is_safe[name] = _is_plain_progress(path, name)
        unsafe = [name for name, safe in is_safe.items() if not safe and name in present]
        unsafe = [name for name in unsafe if os.path.lexists(repository / name)]
        for name in unsafe:
            _set_aside(repository, name)
        with suppress(OSError):
            if "config" in unsafe:
                _create(repository / "config", config.harmless(settings or ""))
            if owner and not is_running and not os.path.lexists(repository / OWNER_FILE):
                _create(repository / OWNER_FILE, owner)
    return unsafe


def _clean_index(path: Path, *, is_running: bool) -> list[Path]:
    with held(str(path)) as repository:
        _keep_borrowing(path)
        is_present = os.path.lexists(repository / "index")  # Before it is judged.
        if not is_present or _has_plain_index(path, is_running=is_running):
            return []
        _set_aside(repository, "index")
    return [path / "index"]


def _is_plain_progress(repository: Path, folder: str) -> bool:
    with suppress(OSError, files.UnfitError):
        found = {each: files.read(repository / each) for each in files.below(repository, folder)}
        is_plain = all(progress.harmless(name, text or b"") == text for name, text in found.items())
        return is_plain and not (repository / folder).is_symlink()
    return False


def _has_plain_index(repository: Path, *, is_running: bool) -> bool:
    settings = _text((named_in(repository, "commondir") or repository) / "config") or ""
    oid_bytes = 32 if "\tobjectformat = sha256\n" in config.harmless(settings) else 20
    with suppress(OSError, files.UnfitError):
        content = files.read(repository / "index")
        return (is_running and not content) or _names_only_paths(content, oid_bytes)
    return False


@lru_cache(maxsize=4)
def _names_only_paths(content: bytes | None, oid_bytes: int) -> bool:
    return index.are_paths(index.parse(content, oid_bytes))


def _keep_borrowing(repository: Path) -> None:
    """A clone of a local repository has taken over a path that only the sandbox has."""
    file, borrowed = repository / "objects/info/alternates", f"/{BORROWED}\n".encode()
    with suppress(OSError, files.UnfitError):
        if borrowed in (alternates := files.read(file) or b""):
            files.write(file, alternates.replace(borrowed, b"/objects\n"))


def _text(file: Path) -> str | None:
    """None unless it is a small file that has no other name, through which it could change."""
    with suppress(OSError):
        descriptor = os.open(file, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        try:
            status = os.fstat(descriptor)
            is_plain = stat.S_ISREG(status.st_mode) and status.st_nlink <= 1  # 0 if just replaced.
            if is_plain and status.st_size <= _MAX_CONFIG_BYTES:
                return os.read(descriptor, _MAX_CONFIG_BYTES).decode(errors="replace")
        finally:
            os.close(descriptor)
    return None


def _holds_only_samples(hooks: Path) -> bool:
    with suppress(OSError):
        return not hooks.is_symlink() and all(each.suffix == ".sample" for each in hooks.iterdir())
    return False


def _set_aside(folder: Path, name: str) -> None:
    _make_writable(folder)
    (folder / name).rename(folder / f"{name}.disabled-{secrets.token_hex(4)}")


def _create(file: Path, text: str) -> None:
    with file.open("x", encoding="utf-8") as opened:
        opened.write(text)
