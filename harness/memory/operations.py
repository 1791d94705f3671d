"""The worker's way in. Operations go by name, so that the host never imports pygit2."""

from pathlib import Path


def create(folder: Path, persona: str, author: str) -> None:
    from harness.memory import founding

    founding.create(folder, persona, author)
