"""A Memory is built beside its place and renamed into it, so it is there whole or not at all."""

import shutil
from pathlib import Path

import pygit2

from harness.files import swap_in, write_private


def create(folder: Path, persona: str, author: str) -> None:
    staged = folder.with_name(f".{folder.name}")
    shutil.rmtree(staged, ignore_errors=True)
    git = pygit2.init_repository(staged, initial_head="main")
    write_private(staged / "PERSONA.md", persona.encode())
    git.index.add("PERSONA.md")
    git.index.write()
    by = pygit2.Signature("BotHarness", "host@botharness.invalid")
    git.create_commit("HEAD", by, by, "Start the Memory", git.index.write_tree(), [])
    swap_in(staged, folder)
