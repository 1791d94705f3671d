"""The one remote, `origin`. It is kept in `.git/config`, which only the Human can change."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from harness.errors import Refusal, require_text
from harness.files import write_private
from harness.memory import branches, snapshots
from harness.memory.records import Merged, MergeOutcome, Occasion, Synced

if TYPE_CHECKING:
    from harness.memory.repository import Repository

# Where the Human's machine keeps its credentials. Only a worker that contacts a remote gets these.
ENVIRONMENT = (
    "HOME", "PATH", "SSH_AUTH_SOCK", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_RUNTIME_DIR",
    "DBUS_SESSION_BUS_ADDRESS", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_NOSYSTEM", "GNUPGHOME",
    "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy",
)  # fmt: skip
# In an environment: the address that stands for the remote's scheme, host and port.
RELAY = "BOTHARNESS_GIT_RELAY"

_CLONED = "cloned-from"  # Beside the checkpoints' records, so that a backup has it too.
_SCHEMES = ("https", "http", "ssh", "git", "file")
_SCP = re.compile(r"(\w[\w.-]*@)?\w[\w.-]*:[^:@]+")
_NOT_A_URL = Refusal(
    "invalid-params",
    "Give a Git URL such as https://host/team/notes.git or git@host:team/notes.git, or the "
    "absolute path of a bare repository.",
)
_HOLDS_A_SECRET = Refusal(
    "invalid-params",
    "Take the user name, password or token out of the URL, which is stored as plain text. "
    "Git's credential helper or your SSH agent supplies them.",
)


def require_url(url: str) -> None:
    """No refusal repeats the URL, as it may hold a secret."""
    require_text(2000, url, "The URL")
    if not url.isprintable():
        raise _NOT_A_URL.with_traceback(None)
    if url.startswith("/"):
        return
    if "://" not in url:
        if not _SCP.fullmatch(url):
            raise (_HOLDS_A_SECRET if re.search(":.*@", url) else _NOT_A_URL).with_traceback(None)
        return
    try:
        parts = urlsplit(url)
    except ValueError:
        raise _NOT_A_URL.with_traceback(None) from None
    named = parts.username is not None and parts.scheme != "ssh"
    if named or parts.query or re.search(":.*@", url.partition("://")[2]):
        raise _HOLDS_A_SECRET.with_traceback(None)
    if parts.scheme not in _SCHEMES or not (parts.hostname or parts.scheme == "file"):
        raise _NOT_A_URL.with_traceback(None)


def tracking(branch: str) -> str:
    return f"refs/remotes/origin/{branch}"


def shown(memory: Repository) -> str | None:
    if (url := _url(memory)) is not None:
        try:
            require_url(url)
        except Refusal:
            return "(a URL that cannot be used or shown; set another)"
    return url


def is_unconfirmed(memory: Repository) -> bool:
    """Whether the remote is only where the Memory was cloned from, which may be a stranger's."""
    mark = memory.own / _CLONED
    return mark.is_file() and mark.read_bytes().decode(errors="replace") == _url(memory)


def set_url(memory: Repository, url: str | None, is_confirmed: bool = True) -> None:
    if url is not None:
        require_url(url)
    if url and not is_confirmed:
        write_private(memory.own / _CLONED, url.encode())
    if url != _url(memory):
        if _url(memory) is not None:
            memory.git.remotes.delete("origin")
        if url is not None:
            memory.git.remotes.create("origin", url)
    if is_confirmed:
        (memory.own / _CLONED).unlink(missing_ok=True)


def sync_unasked(memory: Repository, author: str, environment: Mapping[str, str]) -> Synced:
    """A bot's own sync, which nobody approves."""
    if is_unconfirmed(memory):
        raise Refusal(
            "remote-unconfirmed",
            "The Memory was cloned from its remote, which may be a stranger's. If it is their "
            "own, the Human confirms it: `botharness memory remote BOT URL`.",
        )
    return sync(memory, author, environment)


def sync(memory: Repository, author: str, environment: Mapping[str, str]) -> Synced:
    """Fetch, merge the remote's branch of the same name, and push. Never forces.

    A push confirms the remote.
    """
    from harness.memory.transport import connected

    if (url := _url(memory)) is None:
        raise Refusal(
            "no-remote", "The Memory has no remote. The Human sets one: `botharness memory remote`."
        )
    require_url(url)
    state = snapshots.take(memory).state
    branch = state.require_branch()
    state.require_no_merge()
    merged = Merged(MergeOutcome.UP_TO_DATE, [])
    with connected(memory.git, environment) as remote:
        remote.fetch()
    if theirs := memory.tip(tracking(branch)):
        merged = branches.merge(memory, author, tracking(branch), Occasion.SYNC)
    if pushed := not merged.conflicts and memory.head not in (None, theirs):
        with connected(memory.git, environment) as remote:
            remote.push(branch)
        set_url(memory, url)
    uncommitted = len(memory.deltas(memory.tree_of(state.head), state.files))
    return Synced(merged.outcome, merged.conflicts, pushed, uncommitted)


def _url(memory: Repository) -> str | None:
    return memory.git.remotes["origin"].url if "origin" in memory.git.remotes.names() else None
