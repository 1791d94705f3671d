"""Where a profile keeps its files."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import platformdirs

from harness.ids import AudienceId, BotId, SessionId


@dataclass(frozen=True)
class Home:
    root: Path

    @classmethod
    def locate(cls, given: Path | None = None) -> Self:
        """The given folder, else `$BOTHARNESS_HOME`, else the platform's data folder."""
        root = (
            given or os.environ.get("BOTHARNESS_HOME") or platformdirs.user_data_dir("botharness")
        )
        return cls(Path(root).expanduser().absolute())

    def create(self) -> None:
        self.root.mkdir(mode=0o700, parents=True, exist_ok=True)

    @property
    def database(self) -> Path:
        return self.root / "botharness.db"

    def database_bytes(self) -> int:
        """With its log."""
        return sum(each.stat().st_size for each in self.root.glob(f"{self.database.name}*"))

    @property
    def lease(self) -> Path:
        return self.root / "writer.lock"

    @property
    def purge_ledger(self) -> Path:
        return self.root / "purge-ledger.json"

    @cached_property
    def keys(self) -> Path:
        return self.root / "keys"

    @property
    def token(self) -> Path:
        return self.root / "gateway.token"

    @property
    def endpoint(self) -> Path:
        return self.root / "gateway.json"

    @property
    def log(self) -> Path:
        return self.root / "host.log"

    @property
    def printed(self) -> Path:
        """What the latest background host printed outside its log, such as why it did not start."""
        return self.root / "host.out"

    @property
    def signed_out(self) -> Path:
        return self.root / "gateway.signed-out"

    @property
    def transit(self) -> Path:
        return self.root / ".transit"

    @property
    def unfinished(self) -> Path:
        """Notes where backups and exports are being written."""
        return self.root / ".unfinished"

    @property
    def git_copies(self) -> Path:
        """The Git folders of the commands that are running."""
        return self.real_root / ".git-copies"

    @cached_property
    def real_root(self) -> Path:
        """With no symbolic link in it, like every path that a Session is given."""
        return self.root.resolve()

    @property
    def attachments(self) -> Path:
        return self.real_root / "attachments"

    @property
    def browsers(self) -> Path:
        """A folder for each browser profile. They hold logins, so no backup or export has them."""
        return self.real_root / "browser"

    @property
    def desktops(self) -> Path:
        return self.real_root / "computer"

    def desktop(self, bot_id: BotId) -> Path:
        """The home folder of its virtual desktop. No backup or export has it."""
        return self.desktops / bot_id

    @cached_property
    def memories(self) -> Path:
        return self.real_root / "memory"

    def memory(self, bot_id: BotId) -> Path:
        return self.memories / bot_id

    def old_history(self, bot_id: BotId, number: int) -> Path:
        """Holds a `.git` that was set aside. A backup takes it for a Memory with no files."""
        return self.memories / f"old-history-{number}-{bot_id}"

    def all_of_memory(self, bot_id: BotId) -> list[Path]:
        """The folders that go when its Memory is deleted."""
        old = sorted(self.memories.glob(f"old-history-*-{bot_id}"))
        return [self.memory(bot_id), self.published(bot_id), *old]

    @cached_property
    def skills(self) -> Path:
        """Those that every bot has."""
        return self.real_root / "skills"

    @cached_property
    def audiences(self) -> Path:
        return self.real_root / "audiences"

    def audience(self, bot_id: BotId, audience_id: AudienceId) -> Path:
        """The own folder of a guest or a member, with its notes."""
        return self.audiences / bot_id / audience_id

    def published(self, bot_id: BotId) -> Path:
        """The copy that its guests and members get of parts of its Memory."""
        return self.audiences / bot_id / "published"

    @property
    def scratch(self) -> Path:
        return self.real_root / "scratch"

    def scratches(self, bot_id: BotId) -> Path:
        """Holds a folder for each Assignment that has no Grant."""
        return self.scratch / bot_id

    def visitors_scratches(self, bot_id: BotId) -> Path:
        """The same for each guest and member, where `home` does not come upon their files."""
        return self.scratch / f"{bot_id}-audiences"

    def mcp_folders(self, bot_id: BotId) -> Path:
        """Holds the home of each confined MCP server. Caches and logins, so no backup has them."""
        return self.real_root / "mcp" / bot_id

    @property
    def sandbox(self) -> Path:
        """Empty here. Each Session's sandbox has its own RAM disks mounted on it."""
        return self.real_root / "sandbox"

    @property
    def outputs(self) -> Path:
        return self.real_root / "output"

    def output(self, session_id: SessionId) -> Path:
        return self.outputs / session_id
