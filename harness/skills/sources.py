"""Bringing the skills of a Git repository into a folder. For a worker only."""

import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

import pygit2
from pygit2.enums import FileMode

from harness.access.skill_folders import MAIN_FILES, PASSED_OVER
from harness.errors import Refusal, require
from harness.memory import remotes, transport
from harness.quoting import clip
from harness.skills import layout
from harness.workspace import bounds

MAX_FILES = 20_000
MAX_BYTES = 200_000_000
MAX_NESTING = 30

# The page of a folder or a file, as GitHub and GitLab address it.
_PAGE = re.compile(r"(https?://[^/]+/[^/]+/.+?)(?:/-)?/(?:tree|blob)/(.+?)(?:/SKILL\.md)?/?")


class Fetched(NamedTuple):
    folder: Path
    commit: str | None
    name: str


class Reached(NamedTuple):
    url: str
    commit: pygit2.Commit
    inside: str  # The folder that the source names. Empty for the whole repository.
    tree: pygit2.Tree  # Of that folder.


class Allowance:
    """Counts what is written, so that no source can fill the disk."""

    def __init__(self) -> None:
        self._files = self._bytes = 0

    def take(self, size: int, depth: int) -> None:
        self._files += 1
        self._bytes += size
        if self._files > MAX_FILES or self._bytes > MAX_BYTES or depth > MAX_NESTING:
            raise Refusal(
                "too-large",
                f"This has over {MAX_FILES:,} files, {MAX_BYTES // 10**6} MB or "
                f"{MAX_NESTING} levels of folders. For skills, name a folder with fewer of them.",
            )


def fetch(
    source: str, ref: str | None, commit: str | None, work: Path, environment: Mapping[str, str]
) -> Fetched:
    """A folder is used where it is. Of a repository, the skills are written out under `work`."""
    remotes.require_url(source)
    is_path = source.startswith("/") and not (ref or commit)
    if is_path and not _is_bare(folder := Path(source).resolve()):
        folder = folder.parent if folder.name in MAIN_FILES else folder
        if not folder.is_dir():
            raise Refusal("not-found", f"{clip(source, 200)} is no folder on the host's machine.")
        return Fetched(folder, None, folder.name)
    return write_out(reach(source, ref, commit, work, environment), work)


def reach(
    source: str, ref: str | None, commit: str | None, work: Path, environment: Mapping[str, str]
) -> Reached:
    """Fetch one commit into `work`. With `commit`, it is that one, wherever `ref` has got to."""
    page = _PAGE.fullmatch(source)
    url, place = (page[1], unquote(page[2])) if page else (source, "")
    git = pygit2.init_repository(work / "git", bare=True)
    git.remotes.create("origin", url)
    with transport.connected(git, environment) as remote:
        names = remote.refs()
        named, inside = _split(place, names)
        ref = ref or named or "HEAD"
        if commit and names.get(_spelled(ref, names)) != commit:
            ref, names = commit, {}
        found = _commit(git, remote, names, ref, url)
    if commit and str(found.id) != commit:
        raise Refusal("conflict", "The source changed while it was fetched. Try again.")
    tree = found.tree[inside] if inside and inside in found.tree else found.tree
    if (inside and inside not in found.tree) or not isinstance(tree, pygit2.Tree):
        raise Refusal("not-found", f"The repository has no folder {clip(inside, 200)}.")
    return Reached(url, found, inside, tree)


def write_out(reached: Reached, work: Path) -> Fetched:
    url, commit, inside, tree = reached
    owner, name = ["", *re.split("[/:]", url.rstrip("/").removesuffix(".git"))][-2:]
    name = Path(inside).name if inside and Path(inside).name != "skills" else name
    folder = work / "files" / (name if _is_plain(name) else "skills")
    _write_skills(tree, folder, 0, Allowance())
    return Fetched(folder, str(commit.id), f"{owner}-{name}" if name == "skills" else name)


def _is_bare(folder: Path) -> bool:
    return all((folder / each).exists() for each in ("HEAD", "objects", "refs"))


def _split(place: str, names: Collection[str]) -> tuple[str, str]:
    """A page's address does not say where its branch ends, since that may have slashes."""
    short = (name.split("/", 2)[-1] for name in names)
    starts = (each for each in short if f"{place}/".startswith(f"{each}/"))
    ref = max(starts, key=len, default=place.partition("/")[0])
    return ref, place[len(ref) + 1 :]


def _spelled(ref: str, names: Collection[str]) -> str:
    spellings = (ref, f"refs/tags/{ref}", f"refs/heads/{ref}")
    return next((each for each in spellings if each in names), "")


def _commit(
    git: pygit2.Repository, remote: transport.GitRemote, names: Collection[str], ref: str, url: str
) -> pygit2.Commit:
    if name := _spelled(ref, names):
        is_local = url.startswith(("/", "file:"))  # libgit2 has no shallow fetch for those.
        kept = name if name.startswith("refs/tags/") else "refs/wanted"  # Nor does it rename a tag.
        remote.fetch_one(name, kept, shallow=not is_local)
        return git.revparse_single(kept).peel(pygit2.Commit)
    if re.fullmatch("[0-9a-f]{7,40}", ref):
        remote.fetch()
        if (found := git.get(ref)) is not None:
            return found.peel(pygit2.Commit)
    raise Refusal("not-found", f"The repository has no branch, tag or commit {clip(ref, 80)!r}.")


def _write_skills(tree: pygit2.Tree, folder: Path, depth: int, allowance: Allowance) -> None:
    if any(name in tree for name in MAIN_FILES):
        _write(tree, folder, depth, allowance)
        return
    allowance.take(0, depth)
    for entry in tree if depth < layout.MAX_DEPTH else ():
        name = entry.name or ""
        if isinstance(entry, pygit2.Tree) and _is_plain(name) and name not in PASSED_OVER:
            _write_skills(entry, folder / name, depth + 1, allowance)


def _write(tree: pygit2.Tree, folder: Path, depth: int, allowance: Allowance) -> None:
    """A link or a submodule becomes a link to nothing, which is then reported as left out."""
    allowance.take(0, depth)
    folder.mkdir(parents=True)
    for entry in tree:
        require(_is_plain(entry.name or ""), "The repository has a file name that Git forbids.")
        path = folder / (entry.name or "")
        if isinstance(entry, pygit2.Tree):
            _write(entry, path, depth + 1, allowance)
        elif isinstance(entry, pygit2.Blob) and entry.filemode != FileMode.LINK:
            allowance.take(entry.size, depth)
            with path.open("xb") as file:
                file.write(entry.data)
            path.chmod(0o755 if entry.filemode == FileMode.BLOB_EXECUTABLE else 0o644)
        else:
            allowance.take(0, depth)
            path.symlink_to(path.name)


def _is_plain(name: str) -> bool:
    return name not in ("", ".", "..") and "/" not in name and not bounds.is_git(name)
