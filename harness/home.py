"""Where a profile keeps its files."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import platformdirs

from harness.ids import SessionId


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

    @property
    def lease(self) -> Path:
        return self.root / "writer.lock"

    @property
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

    def scratch(self, session_id: SessionId) -> Path:
        return self.root / "scratch" / session_id
