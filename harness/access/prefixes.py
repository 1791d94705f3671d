"""Whether a command begins with the words of a rule, and is nothing more than that one command."""

import re
import shlex

from harness.errors import Refusal

# The line by which `shell` goes to its `folder`. A rule holds only with the line that it was given.
_FOLDER = re.compile(
    r"cd -- ((?:~/)?(?:[\w@%+=:,./-]+|(?:'[^']*'|\"'\")+)) \|\| exit \d+\n", re.ASCII
)
# Words that a shell takes as they are: no operator, expansion, pattern, escape or comment.
_PLAIN = re.compile(r"""(?:[\w@%+=:,./^~ \t-]|'[^']*'|"[^"$`\\]*")+""")


def of(command: str, prefix: str) -> str:
    """What a rule stores to allow this command, and any other that begins with `prefix`."""
    folder, _ = _split(command)
    if not covers(stored := folder + prefix.strip(), command):
        raise Refusal(
            "invalid-params",
            "Give the first words of that command as the prefix. It must be one plain command, "
            "with no ; && | > $ * or ` outside single quotes.",
        )
    return stored


def covers(stored: str, command: str) -> bool:
    (rules_folder, prefix), (folder, words) = _split(stored), _split(command)
    return folder == rules_folder and bool(prefix) and words[: len(prefix)] == prefix


def shown(command: str) -> str:
    """For the Human. It stays shell, since a command could imitate a heading in words."""
    found = _FOLDER.match(command)
    return f"cd {found[1]} &&\n{command[found.end() :]}" if found else command


def _split(command: str) -> tuple[str, list[str]]:
    """Its change of folder, and its words. It has none unless it is plain."""
    folder = found[0] if (found := _FOLDER.match(command)) else ""
    rest = command.removeprefix(folder).strip(" \t\n").removesuffix(" 2>&1")
    return folder, shlex.split(rest) if _PLAIN.fullmatch(rest) else []
