"""What a model meant by a path that leads nowhere. These look at the disk.

An Orchestrator's paths start in its Memory, but people name their files without a folder, and
models pass that on.
"""

import os
import re
import shlex
import shutil
from contextlib import suppress
from pathlib import Path, PurePosixPath

from harness.access.records import Reach, RootKind
from harness.errors import Refusal
from harness.workspace import bounds, reading
from harness.workspace.pages import TextPosition
from harness.workspace.reading import Effort, Heavy

# In an output folder: a fetched page, a long result, or what a command printed.
EXPIRING_NAME = re.compile(r"(?:page|result|shell)_\w+\.\w+")
NO_FOLDER = 120  # An exit status that programs leave alone.

_NOT_A_PROGRAM = (126, 127)
_NAMES_A_FILE = re.compile(r"\s*\S+\.\w+(\s|$)")
_MOST_WORDS = 50
_MOST_LISTED = 30
_LISTING_BYTES = 1500
_FILE_NAME = re.compile(r"\w[\w./-]*", re.ASCII)
_SCRIPT = re.compile(r"([\w-]+\.\w+)(?:\s|$)")


def in_a_grant(reach: Reach, path: str) -> str | None:
    """The whole path, if `path` names nothing as it stands and one thing in a granted folder."""
    if path.startswith("/") and path.count("/") == 1 and not bounds.root_of(reach, path):
        return _only(reach, path[1:])
    if path.startswith(("/", "~")) or _exists(reach, f"{reach.folder}/{path}"):
        return None
    return _only(reach, path)


def past_a_wrong_folder(reach: Reach, path: str) -> str | None:
    """The same, and also for a whole path out of reach at which there is nothing."""
    is_outside = path.startswith("/") and not bounds.root_of(reach, path)
    if is_outside and (reach.for_visitors or not os.path.lexists(path)):  # They may not find out.
        return _only(reach, PurePosixPath(path).name)
    return in_a_grant(reach, path)


def _among_words(reach: Reach, command: str) -> str | None:
    """A granted file that a command names, and that is not in the Session's own folder."""
    return next(filter(None, (in_a_grant(reach, word) for word in _words(command))), None)


def named(reach: Reach, name: str) -> list[str]:
    """What is there in each granted folder, or at that whole path."""
    paths = {os.path.normpath(Path(folder, name)) for folder in granted(reach)}
    return sorted(path for path in paths if name and _exists(reach, path))


def _folder_for(reach: Reach, folder: str, command: str, asked: str) -> str:
    """Where a command was meant to run. `asked` is what the Human wrote."""
    if folder in ("", "."):
        return _holder(reach, _words(command), asked) or folder
    folder = in_a_grant(reach, folder) or folder
    return str(Path(folder).parent) if _is_file(reach, Path(reach.folder, folder)) else folder


def _runnable(reach: Reach, folder: str, command: str) -> str:
    """With `./` before the bare name of a script in `folder`, unless a program has that name."""
    script = _SCRIPT.match(command)
    if script and not shutil.which(script[1]):
        return "./" * _is_file(reach, Path(reach.folder, folder, script[1])) + command
    return command


def needs_a_guess(reach: Reach, folder: str, command: str) -> bool:
    return bool(folder or other_folders(reach) or _SCRIPT.match(command))


def command_as_meant(reach: Reach, folder: str, command: str, asked: str) -> tuple[str, str]:
    folder = _folder_for(reach, folder, command, asked)
    return folder, _runnable(reach, folder, command)


def advice_on_command(
    reach: Reach, folder: str, command: str, status: int, output: str
) -> list[str]:
    """For a command that failed. Small models give up unless they are told what to call."""
    if folder and status == NO_FOLDER and "cd: " in output:
        meant = in_a_grant(reach, folder)
        return [
            f"Nothing was run. Call shell again with {meant or 'a folder that exists, or none'}."
        ]
    advice = []
    if folder in ("", ".") and (meant := _among_words(reach, command)):
        advice.append(f"It ran in your own folder. Call shell again with the whole path, {meant}.")
    if status in _NOT_A_PROGRAM and _NAMES_A_FILE.match(command):
        advice.append("To run a script, call shell again with its interpreter first, such as bash.")
    return advice


def other_folders(reach: Reach) -> list[str]:
    """The granted folders in which relative paths do not start."""
    return [path for path in granted(reach) if path != reach.folder]


def with_advice(reach: Reach, path: str, refusal: Refusal) -> Refusal:
    """For a file that was not found. Small models give up unless they are told what to call."""
    whole = PurePosixPath(reach.folder, path)
    outputs = (root.path for root in reach.roots if root.kind is RootKind.OUTPUT)
    if str(whole.parent) in outputs and EXPIRING_NAME.fullmatch(whole.name):
        advice = "Such files expire. Fetch the page or make the call again, if that is safe."
        return Refusal(refusal.code, f"{refusal.message} {advice}")
    if other := _only(reach, whole.name):
        advice = f"Nothing was done: that path is wrong. If you mean {other}, call again with that."
        return Refusal(refusal.code, advice)
    if refusal.code == "out-of-reach":
        return refusal
    advice = "Call grep to search for what you need, or write_file to create it."
    with suppress(Refusal, Heavy):
        folder = str(whole.parent)
        found = reading.read(
            Effort.LIGHT, reach, folder, TextPosition(1), _MOST_LISTED, _LISTING_BYTES
        )
        if isinstance(found, reading.Listing) and found.entries:
            return Refusal(refusal.code, f"{refusal.message} {advice}", beside_it=found.entries)
    return Refusal(refusal.code, f"{refusal.message} {advice}")


def _holder(reach: Reach, words: list[str], asked: str) -> str | None:
    """The one Grant with the files that both a command and the Human name.

    A command may destroy what it names. So a folder's name is not enough, nor is a word such as
    "build" that a sentence has by chance, and the command must name nothing in its own folder.
    """
    if any(_exists(reach, f"{reach.folder}/{word}") for word in words if word[:1] not in ("", "/")):
        return None
    said = {name.rstrip(".") for name in _FILE_NAME.findall(asked)}
    both = [word for word in words if word.removeprefix("./") in said and Path(word).suffix]
    holders = {
        folder for folder in granted(reach) for name in both if _is_file(reach, Path(folder, name))
    }
    return holders.pop() if len(holders) == 1 else None


def granted(reach: Reach) -> list[str]:
    return [root.path for root in reach.roots if root.kind in (RootKind.GRANT, RootKind.SHARED)]


def _words(command: str) -> list[str]:
    try:
        return shlex.split(command[:4096])[:_MOST_WORDS]
    except ValueError:
        return []


def _is_file(reach: Reach, path: Path) -> bool:
    return _exists(reach, str(path)) and path.is_file()


def _only(reach: Reach, relative: str) -> str | None:
    found = set(named(reach, relative.lstrip("/")))
    if not found:  # People and models also start a path with the granted folder's own name.
        top, _, rest = relative.partition("/")
        below = (os.path.normpath(f"{f}/{rest}") for f in granted(reach) if Path(f).name == top)
        found = {each for each in below if _exists(reach, each)}
    return found.pop() if len(found) == 1 else None


def _exists(reach: Reach, path: str) -> bool:
    """Says nothing about what is out of reach, not even by way of `..`."""
    path = os.path.normpath(path)
    try:
        return os.path.lexists(path) and bounds.root_of(reach, os.path.realpath(path)) is not None
    except ValueError:
        return False
