"""Talking to a remote, with the credentials that the Human's machine has. For a worker only."""

import os
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import pygit2
from pygit2.enums import CredentialType, FetchPrune
from pygit2.remotes import TransferProgress

from harness.errors import Refusal
from harness.memory.remotes import RELAY
from harness.quoting import clip
from harness.workspace.paths import printable

MAX_FETCH_BYTES = 1_000_000_000
_SILENCE_SECONDS = 30


class GitRemote:
    def __init__(self, git: pygit2.Repository, relay: str | None) -> None:
        self._origin = git.remotes["origin"]
        self._behind_relay = self._origin.url if relay else None
        if self._behind_relay:
            path = self._behind_relay.split("/", 3)[3]
            self._origin = git.remotes.create_anonymous(f"{relay}/{path}")

    def fetch(self) -> None:
        everything = ["+refs/heads/*:refs/remotes/origin/*"]
        self._origin.fetch(
            everything, None, _Callbacks(self._behind_relay), FetchPrune.PRUNE, proxy=True
        )

    def fetch_one(self, name: str, into: str, *, shallow: bool) -> None:
        self._origin.fetch(
            [f"+{name}:{into}"],
            None,
            _Callbacks(self._behind_relay),
            proxy=True,
            depth=int(shallow),
        )

    def refs(self) -> dict[str, str]:
        heads = self._origin.list_heads(_Callbacks(self._behind_relay), proxy=True)
        return {each.name or "": str(each.oid) for each in heads}

    def push(self, branch: str) -> None:
        self._origin.push(
            [f"refs/heads/{branch}:refs/heads/{branch}"], _Callbacks(self._behind_relay), proxy=True
        )

    def default_branch(self) -> str | None:
        heads = self._origin.list_heads(_Callbacks(self._behind_relay), proxy=True)
        target = next((each.symref_target for each in heads if each.name == "HEAD"), None)
        return target and target.removeprefix("refs/heads/")


@contextmanager
def connected(git: pygit2.Repository, environment: Mapping[str, str]) -> Iterator[GitRemote]:
    """libssh2 reads the agent's address from the environment, so that is lent for the block."""
    pygit2.settings.server_timeout = _SILENCE_SECONDS * 1000
    pygit2.settings.server_connect_timeout = _SILENCE_SECONDS * 1000
    if "http.followRedirects" not in git.config:
        # A redirect to another host would be sent the credentials of this one.
        git.config["http.followRedirects"] = False
    before = dict(os.environ)
    os.environ.update(environment)
    try:
        yield GitRemote(git, environment.get(RELAY))
    except (pygit2.GitError, OSError, KeyError, ValueError) as error:
        raise Refusal(
            "remote-failed",
            f"The remote failed: {clip(printable(str(error)), 300).rstrip('.')}. Try again, or "
            "check that `git ls-remote` reaches it from the host's machine.",
        ) from None
    finally:
        os.environ.clear()
        os.environ.update(before)


class _Callbacks(pygit2.RemoteCallbacks):
    def __init__(self, behind_relay: str | None) -> None:
        super().__init__()
        self._behind_relay = behind_relay
        self._offered = False

    def credentials(
        self, url: str, username_from_url: str | None, allowed_types: CredentialType
    ) -> pygit2.Username | pygit2.UserPass | pygit2.Keypair:
        """libgit2 asks again for as long as it is refused, so each connection gets one offer."""
        url, user = self._behind_relay or url, username_from_url or "git"
        if allowed_types == CredentialType.USERNAME:
            return pygit2.Username(user)
        if not self._offered:
            self._offered = True
            if allowed_types & CredentialType.SSH_KEY:
                return pygit2.KeypairFromAgent(user)
            if allowed_types & CredentialType.USERPASS_PLAINTEXT and (found := _from_helper(url)):
                return found
        raise Refusal(
            "remote-denied",
            "The remote wants credentials that this machine lacks. The Human can add a key to the "
            "SSH agent, or sign in once with Git's credential helper.",
        )

    def transfer_progress(self, stats: TransferProgress) -> None:
        if stats.received_bytes > MAX_FETCH_BYTES:
            raise Refusal("too-large", "The remote sends over 1 GB. Use a smaller repository.")

    def push_update_reference(self, refname: str, message: str | None) -> None:
        if message:
            raise Refusal(
                "push-rejected",
                f"The remote turned down the push: {clip(printable(message), 200)!r}. "
                "The commits are safe here; sync again, or use another branch.",
            )


def _from_helper(url: str) -> pygit2.UserPass | None:
    try:
        answer = subprocess.run(
            ["git", "-c", "core.askPass=", "credential", "fill"],
            input=f"url={url}\n\n",
            cwd="/",
            env={**os.environ, "GIT_TERMINAL_PROMPT": "0", "GCM_INTERACTIVE": "never"},
            capture_output=True,
            text=True,
            timeout=_SILENCE_SECONDS,
            check=True,
        )
    except (OSError, subprocess.SubprocessError):
        return None
    fields = dict(line.partition("=")[::2] for line in answer.stdout.split("\n"))
    return pygit2.UserPass(fields.get("username", ""), fields.get("password", ""))
