"""A peer's own virtual environment, so that its dependencies never meet ours."""

import subprocess
import sys
import venv
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_cache_path


@dataclass(frozen=True)
class Environment:
    name: str
    requirements: tuple[str, ...]
    data: tuple[str, ...] = ()  # Packages wanted only for a file. They are unpacked in `data/`.

    @property
    def folder(self) -> Path:
        """In the user's cache, so that all checkouts share it."""
        return (user_cache_path("botharness-benchmarks") / self.name).resolve()

    @property
    def python(self) -> Path:
        return self.folder / "bin" / "python"

    def ensure(self) -> None:
        """Build the environment, unless a finished one has exactly these requirements."""
        receipt = self.folder / "installed.txt"
        wanted = "\n".join(self.requirements + self.data)
        if receipt.exists() and receipt.read_text() == wanted:
            return
        print(f"Installing {self.name} in {self.folder}, once.", file=sys.stderr)
        venv.create(self.folder, clear=True, symlinks=True, with_pip=True)
        install = ["-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
        subprocess.run([self.python, *install, *self.requirements], check=True)
        if self.data:
            apart = ["--no-deps", "--no-compile", "--target", str(self.folder / "data")]
            subprocess.run([self.python, *install, *apart, *self.data], check=True)
        receipt.write_text(wanted)
