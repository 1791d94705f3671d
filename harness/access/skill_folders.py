"""The folders that hold a bot's skills. Each of its `home` Sessions may read them."""

import os
from contextlib import suppress
from pathlib import Path

from harness.home import Home
from harness.ids import BotId

SKILLS = "skills"
PASSED_OVER = frozenset({".git", ".venv", "__pycache__", "node_modules"})
MAIN_FILES = ("SKILL.md", "skill.md")


def main_file(folder: str) -> str | None:
    """The name of the file that makes this folder a skill."""
    return next((name for name in MAIN_FILES if os.path.isfile(f"{folder}/{name}")), None)  # noqa: PTH113 - Never raises.


def in_memory(home: Home, bot_id: BotId, *, published: bool = False) -> list[str]:
    """The bot writes there, so a link of that name is not followed."""
    own = home.published(bot_id) if published else f"{home.memories}/{bot_id}"
    path = f"{own}/{SKILLS}"
    return [path] * (os.path.isdir(path) and not os.path.islink(path))  # noqa: PTH112, PTH114


def in_profile(home: Home) -> list[str]:
    """Its `skills`, and the folders that the Human has linked into that. Without any link."""
    shelf = str(home.skills)
    if not os.path.isdir(shelf):  # noqa: PTH112
        return []
    is_own = not os.path.islink(shelf)  # noqa: PTH114
    found = [shelf if is_own else _followed(home, shelf, is_humans=True)]
    with suppress(OSError), os.scandir(shelf) as entries:
        links = sorted(e.path for e in entries if e.is_symlink() and not e.name.startswith("."))
        found += [_followed(home, link, is_humans=is_own) for link in links]
    return list(dict.fromkeys(filter(None, found)))


def _followed(home: Home, link: str, *, is_humans: bool) -> str | None:
    """A bot with a Grant on the way could redirect a link, to have any folder opened to it.

    So a link counts only if it ends at a skill, or at the very path that the Human wrote in it.
    """
    with suppress(OSError):
        real = Path(os.path.realpath(link))
        if main_file(str(real)):
            return str(real)
        named = os.path.normpath(Path(link).parent / Path(link).readlink())
        is_apart = not (real.is_relative_to(home.real_root) or home.real_root.is_relative_to(real))
        if is_humans and named == str(real) and is_apart and real.is_dir():
            return named
    return None
