"""A Memory's `.git/config` is never copied. Only its remote is noted, and a new one is written."""

from pathlib import Path

from harness.errors import Refusal
from harness.memory import remotes

_PLAIN = "[core]\n\trepositoryformatversion = 0\n\tfilemode = true\n\tbare = false\n"
_ORIGIN = '[remote "origin"]\n\turl = "{}"\n\tfetch = +refs/heads/*:refs/remotes/origin/*\n'


def remote_of(memory: Path) -> str | None:
    """None also for a URL that holds a secret."""
    path = memory / ".git" / "config"
    if not path.is_file() or b"[remote" not in path.read_bytes():
        return None
    import pygit2

    try:
        url = pygit2.Config(str(path))["remote.origin.url"]
    except (KeyError, ValueError, pygit2.GitError):
        return None
    return url if url and _is_usable(url) else None


def write(memory: Path, url: str | None) -> None:
    if (memory / ".git" / "HEAD").exists():
        origin = ""
        if url and _is_usable(url):
            origin = _ORIGIN.format(url.replace("\\", "\\\\").replace('"', '\\"'))
        (memory / ".git" / "config").write_text(_PLAIN + origin, "utf-8")


def _is_usable(url: str) -> bool:
    try:
        remotes.require_url(url)
    except Refusal:
        return False
    return True
