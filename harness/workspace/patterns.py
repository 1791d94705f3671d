"""Patterns over paths: a model's globs, and the rules of `.gitignore` files."""

import re
from collections.abc import Callable, Collection, Iterable
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from harness.errors import Refusal

# Most rules are a name, or the end of one, which a regex is far slower to try.
_PLAIN = re.compile(r"\*?[^*?\[{\\/]+")


class Globs:
    """Any of some globs. One without a slash matches a name at any depth."""

    def __init__(self, globs: list[str], *, braces: bool = False) -> None:
        plain = set(filter(_PLAIN.fullmatch, globs))
        self._names = {each for each in plain if each[0] != "*"}
        self._ends = tuple(each[1:] for each in plain - self._names)
        self._name = _compiled([g for g in globs if "/" not in g and g not in plain], braces)
        # `a/**` is what lies in `a`, and not `a` itself.
        paths = [re.sub(r"/\*\*$", "/**/*", each).lstrip("/") for each in globs if "/" in each]
        self._path = _compiled(paths, braces)

    def among(self, prefix: str, names: Collection[str]) -> set[str]:
        """Those that match, in the folder whose relative path and a slash are `prefix`."""
        found = self._names.intersection(names)
        if ends := self._ends:
            found.update([name for name in names if name.endswith(ends)])
        if self._name:
            found.update(filter(self._name, names))
        if path := self._path:
            found.update([name for name in names if path(prefix + name)])
        return found


class _Rule(NamedTuple):
    glob: str
    ignores: bool
    folders_only: bool


class _Run(NamedTuple):
    """Neighbouring rules with one verdict, which can be tried all at once."""

    ignores: bool
    files: Globs
    folders: Globs


class IgnoreFile(NamedTuple):
    start: int  # Where, in a path below its folder, the part that it judges begins.
    runs: tuple[_Run, ...]  # The last first, since that one wins.


def glob_matcher(pattern: str, *, anchored: bool = False) -> Globs:
    try:
        return Globs([f"/{pattern}" if anchored else pattern], braces=True)
    except Exception as error:  # wcmatch's errors have no common base.
        raise Refusal("invalid-arguments", f"The glob cannot be used: {error}.") from None


def ignore_file(folder: str, text: str) -> IgnoreFile:
    return IgnoreFile(len(folder) + 1, _runs(text))


def ignored(
    files: Iterable[IgnoreFile], prefix: str, names: Iterable[str], *, folders: bool
) -> set[str]:
    """Among `names`, which follow the absolute `prefix`. `files` are above, the nearest first."""
    found: set[str] = set()
    undecided = set(names)
    for start, runs in files:
        for run in runs:
            matching = (run.folders if folders else run.files).among(prefix[start:], undecided)
            undecided -= matching
            if run.ignores:
                found |= matching
    return found


@lru_cache(maxsize=256)
def _runs(text: str) -> tuple[_Run, ...]:
    lines = (re.sub(r"(?<!\\) +$", "", line) for line in text.splitlines())
    rules = [
        _Rule(line.removeprefix("!").removesuffix("/"), line[0] != "!", line[-1] == "/")
        for line in lines
        if line not in ("", "!", "/", "!/") and not line.startswith("#")
    ]
    runs = []
    for ignores, group in groupby(reversed(rules), lambda rule: rule.ignores):
        run = list(group)
        files = Globs([rule.glob for rule in run if not rule.folders_only])
        runs.append(_Run(ignores, files, Globs([rule.glob for rule in run])))
    return tuple(runs)


def _compiled(globs: list[str], braces: bool) -> Callable[[str], object] | None:
    if not globs:
        return None
    from wcmatch import glob

    flags = glob.GLOBSTAR | glob.DOTGLOB | glob.CASE | (glob.BRACE if braces else 0)
    regexes, _ = glob.translate(globs, flags=flags, limit=1000 + len(globs))
    return re.compile("|".join(regexes) or "(?!)").match
