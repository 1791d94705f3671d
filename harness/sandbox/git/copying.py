"""Before a command: a Git folder of its own for each repository, mounted over the real one."""

import hashlib
import os
import pickle
import re
import secrets
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from harness.access.records import Reach
from harness.files import remove_tree
from harness.sandbox.git import config, files, index, snapshot
from harness.sandbox.git.files import UnfitError
from harness.sandbox.git.snapshot import SYMBOLIC, Snapshot
from harness.sandbox.places import is_writable
from harness.sandbox.records import GitCopy, Mount, Show, WorkTree

MOST_COPIES = 50
BORROWED = "host-objects"  # As deep as `objects`, so that its own alternates still lead right.

# The Human's key is not in the sandbox, and the real repository is the Human's to tidy.
_SETTINGS = (
    b"\n\n[commit]\n\tgpgsign = false\n[tag]\n\tgpgsign = false\n[gc]\n\tauto = 0\n"
    b"[maintenance]\n\tauto = false\n[core]\n\tfsmonitor = false\n\tsplitIndex = false\n"
)
_OTHER_FORMAT = re.compile(rb"(objectformat\s*=\s*sha256|refstorage\s*=\s*reftable)", re.IGNORECASE)
_SPARSE_INDEX = b"sdir\0\0\0\0"


def variables(name: str, bot_id: str) -> dict[str, str]:
    """For a bot's commands."""
    found = {"GIT_DISCOVERY_ACROSS_FILESYSTEM": "1"}  # A Grant is a mount of its own.
    for role in ("AUTHOR", "COMMITTER"):
        found |= {f"GIT_{role}_NAME": name, f"GIT_{role}_EMAIL": f"{bot_id}@botharness.invalid"}
    return found


def make(
    reach: Reach, repositories: Mapping[Path, list[WorkTree]], store: Path
) -> tuple[list[GitCopy], list[Mount]]:
    """A repository that cannot be copied is left out, and so stays read-only."""
    copies, mounts = [], []
    for real, trees in list(repositories.items())[:MOST_COPIES]:
        is_granted, parts = is_writable(reach, str(real)), [p for t in trees for p in t.parts]
        key = hashlib.sha256(os.fsencode("\0".join([str(real), *sorted(parts)]))).hexdigest()
        lent = None if is_granted or "" in parts else str(store / key[:32])
        copy = GitCopy(str(real), str(store / secrets.token_hex(8)), tuple(trees), lent)
        try:
            _fill(copy, is_granted=is_granted)
            mounts += [*_mounts(copy, is_granted=is_granted)]
            copies.append(copy)
        except (OSError, UnfitError):
            discard(copy)
    return copies, mounts


def discard(copy: GitCopy) -> None:
    remove_tree(Path(copy.store))


def discard_all(store: Path) -> None:
    """What a killed host has left. A reaper that still reads a copy finds it gone whole."""
    for each in list(store.glob("*")):
        with suppress(OSError):
            remove_tree(each.rename(each.with_name(secrets.token_hex(8))))


def remember(copy: GitCopy, state: Snapshot) -> None:
    """What the copy held when it last agreed with the repository. No command can reach the file."""
    (draft := Path(copy.store, "draft")).write_bytes(pickle.dumps(state))
    draft.replace(Path(copy.store, "base"))


def remembered(copy: GitCopy) -> Snapshot:
    state: Snapshot = pickle.loads(Path(copy.store, "base").read_bytes())
    return state


def _fill(copy: GitCopy, *, is_granted: bool) -> None:
    real, folder = Path(copy.repository), copy.folder
    indexes = {f"{tree.prefix}index": tree for tree in copy.trees}
    written = {name: (real / name).stat().st_mtime_ns for name in indexes if (real / name).exists()}
    state = snapshot.of_repository(real, {tree.prefix for tree in copy.trees})
    _require_usable(real, state)
    if not is_granted:
        for name in state.files:
            if name == "config" or name.endswith("config.worktree"):
                state.files[name] = config.without_secrets(state.files[name])
    state.files["config"] = state.files.get("config", b"") + _SETTINGS
    for name, tree in indexes.items():
        if tree.parts != ("",):
            state.files[name] = _only_granted(state.files.get(name), tree)
    Path(copy.store).mkdir(mode=0o700, parents=True)
    if copy.lent:
        from harness.sandbox.git import lending, objects  # Only workers import pygit2.

        lending.Loan(copy).cover(objects.view(copy), state)
        state.files["config"] += lending.settings(state.files["config"])
    direct = {name: value for name, value in state.refs.items() if not value.startswith(SYMBOLIC)}
    more = {name: state.refs[name] + b"\n" for name in state.refs.keys() - direct.keys()}
    more["packed-refs"] = b"".join(b"%s %s\n" % (v, os.fsencode(k)) for k, v in direct.items())
    more["objects/info/alternates"] = f"../{BORROWED}\n".encode()
    for name in ("refs/heads", "objects/pack", BORROWED):
        (folder / name).mkdir(parents=True)
    for name, content in (state.files | more).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    for name, at in written.items():  # Git distrusts entries that are as new as their index.
        os.utime(folder / name, ns=(at, at))
    remember(copy, state)


def _require_usable(real: Path, state: Snapshot) -> None:
    indexes = [content for name, content in state.files.items() if name.endswith("index")]
    if (
        "HEAD" not in state.files
        or not files.listed(real).get("objects")
        or _OTHER_FORMAT.search(state.files.get("config", b""))
        or any(_SPARSE_INDEX in content[-100:] for content in indexes)
        or any(real.glob("sharedindex.*"))
        or not all(re.fullmatch(rb"[0-9a-f]{40}|ref: .+", each) for each in state.refs.values())
    ):
        raise UnfitError("it has a format that the host does not write")


def _only_granted(content: bytes | None, tree: WorkTree) -> bytes:
    """The sandbox lacks the rest of the working tree, which Git must not take for deleted."""
    entries = index.parse(content)
    parts = tuple(map(os.fsencode, tree.parts))
    others = [path for path in entries if not path.startswith(parts)]
    if len(others) == len(entries):
        raise UnfitError("it tracks nothing in the granted folder")
    for path in others:
        entries[path] = tuple(
            e._replace(flags=e.flags | index.SKIP_WORKTREE) for e in entries[path]
        )
    return index.serialize(entries)


def _mounts(copy: GitCopy, *, is_granted: bool) -> Iterator[Mount]:
    real = Path(copy.repository)
    yield Mount(Show.WRITE, copy.repository, str(copy.folder))
    yield Mount(Show.READ, str(real / BORROWED), f"{copy.lent or real}/objects")
    if is_granted and (hooks := real / "hooks").is_symlink():
        (copy.folder / "hooks").symlink_to(hooks.readlink())
    elif is_granted and not all(name.endswith(".sample") for name in files.listed(real / "hooks")):
        yield Mount(Show.READ, str(real / "hooks"))
    for tree in copy.trees:
        above = {Path(tree.path, each) for part in tree.parts for each in Path(part).parents}
        for file in (each / name for each in above for name in (".gitignore", ".gitattributes")):
            if file.is_file() and not file.is_symlink():
                yield Mount(Show.READ, str(file))
        if tree.parts != ("",) and Path(tree.path, ".git").is_file():
            yield Mount(Show.READ, f"{tree.path}/.git")
