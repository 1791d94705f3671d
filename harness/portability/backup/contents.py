"""Which files belong in a backup. One rule picks them, and picks again on the way back in."""

from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from math import inf

from harness.audiences.registry import PREFIX

DATABASE = "botharness.db"
LEDGER = "purge-ledger.json"

# Every name in a profile's folder is in one of these. A backup leaves any other out, and says so.
FOLDERS = ("memory", "skills", "attachments", "audiences")  # Copied, and replaced as a whole.
SESSION_FOLDERS = ("output", "scratch")  # The same, unless Sessions are deselected.
_OTHERS = (
    f"{DATABASE}*", LEDGER,  # Each has code of its own. The rest is never in a backup:
    "keys", "browser", "computer", "mcp", "gateway.token", "gateway.json",  # Secret.
    "gateway.signed-out", "host.log*", "host.out", "writer.lock", "transferred-*",  # This host's.
    "before-upgrade-*.db*",  # A purge or a replacement removes it.
    "sandbox",  # Empty.
    ".*",  # On its way to one of the others.
)  # fmt: skip
KNOWN = (*FOLDERS, *SESSION_FOLDERS, *_OTHERS)

# Data only. Hooks, `config`, `commondir` and alternates can make Git run or read something else,
# and `config` and `FETCH_HEAD` can hold a token.
_GIT_DATA = {
    "HEAD", "ORIG_HEAD", "MERGE_HEAD", "MERGE_MODE", "MERGE_MSG", "index", "packed-refs",
    "shallow", "refs", "objects", "logs", "info", "botharness", "hooks",
}  # fmt: skip
# Git's locks, caches and samples, and its notes on a command that is under way.
_GIT_PASSING = (
    "*.lock", "*_HEAD", "*_EDITMSG", "*_MSG", "AUTO_MERGE", "BISECT_*", "rebase-*", "sequencer",
    "gc.*", "description", "branches", "hooks/*.sample", "info/refs", "objects/info/packs",
    "objects/info/commit-graph*",
)  # fmt: skip
_MEMORY_SETTINGS = (".git/config", ".git/info/attributes")
_LINKS_FROM = {"memory": 2, "skills": 2, "scratch": 3, "audiences": 3}  # This deep.


def without_rule(names: Iterable[str]) -> list[str]:
    return sorted(name for name in names if not any(fnmatchcase(name, rule) for rule in KNOWN))


def belongs(path: str, kind: str) -> bool:
    top, *rest = parts = path.split("/")
    if top not in FOLDERS and top not in SESSION_FOLDERS:
        return False
    if _is_in_transit(top, rest):
        return False
    if "/.git" in (lower := path.casefold()) and ".git" in (folded := lower.split("/")):
        return _is_git_data(parts[folded.index(".git") + 1 :], kind)
    if kind == "link":  # Never where the host itself would follow it.
        return len(rest) >= _LINKS_FROM.get(top, inf) + (top == "scratch" and _is_visitors(path))
    return bool(rest) or kind == "folder"


def _is_in_transit(top: str, rest: Sequence[str]) -> bool:
    return top in ("memory", "scratch") and bool(rest) and rest[0].startswith(".")


def _is_visitors(path: str) -> bool:
    top, *rest = path.split("/", 3)
    return top in ("audiences", "scratch") and len(rest) > 1 and rest[1].startswith(f"{PREFIX}_")


def is_passing(path: str) -> bool:
    """Whether what does not belong is nobody's work, so that it is neither named nor kept."""
    top, *rest = path.split("/", 2)
    if _is_in_transit(top, rest) or (top == "memory" and "".join(rest[1:]) in _MEMORY_SETTINGS):
        return True  # A Memory's own settings have code of their own.
    inside = path.partition("/.git/")[2]
    return any(fnmatchcase(inside, rule) for rule in _GIT_PASSING)


def _is_git_data(inside: Sequence[str], kind: str) -> bool:
    if not inside:
        return kind == "folder"
    if kind == "link" or inside[0] not in _GIT_DATA or inside[-1].endswith(".lock"):
        return False
    if inside[0] == "info":
        return list(inside[1:]) in ([], ["exclude"])
    folded = [part.casefold() for part in inside]
    if folded[0] == "hooks" or folded[:2] == ["objects", "info"]:
        return kind == "folder" and folded in (["hooks"], ["objects", "info"])
    return True
