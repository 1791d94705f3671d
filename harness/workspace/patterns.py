"""Patterns over paths: a model's globs, and the rules of `.gitignore` files."""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from harness.errors import Refusal

Matcher = Callable[[str], object]


class _Rule(NamedTuple):
    glob: str
    ignores: bool
    folders_only: bool


class _Run(NamedTuple):
    """Neighbouring rules with one verdict, which can be tried all at once."""

    ignores: bool
    files: Matcher
    folders: Matcher


class IgnoreFile(NamedTuple):
    start: int  # Where, in a path below its folder, the part that it judges begins.
    runs: tuple[_Run, ...]  # The last first, since that one wins.


def glob_matcher(pattern: str, *, anchored: bool = False) -> Matcher:
    """Takes a relative path. A pattern without a slash matches a name at any depth."""
    try:
        return _any_of([f"/{pattern}" if anchored else pattern], braces=True)
    except Exception as error:  # wcmatch's errors have no common base.
        raise Refusal("invalid-arguments", f"The glob cannot be used: {error}.") from None


def ignore_file(folder: str, text: str) -> IgnoreFile:
    return IgnoreFile(len(folder) + 1, _runs(text))


def is_ignored(files: Iterable[IgnoreFile], path: str, *, folder: bool) -> bool:
    """`files` are those above the absolute `path`, the nearest first."""
    for start, runs in files:
        for run in runs:
            if (run.folders if folder else run.files)(path[start:]):
                return run.ignores
    return False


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
        files = _any_of([rule.glob for rule in run if not rule.folders_only])
        runs.append(_Run(ignores, files, _any_of([rule.glob for rule in run])))
    return tuple(runs)


def _any_of(globs: list[str], *, braces: bool = False) -> Matcher:
    from wcmatch import glob

    def compiled(patterns: list[str]) -> Matcher:
        flags = glob.GLOBSTAR | glob.DOTGLOB | glob.CASE | (glob.BRACE if braces else 0)
        regexes, _ = glob.translate(patterns, flags=flags, limit=1000 + len(patterns))
        return re.compile("|".join(regexes) or "(?!)").match

    name = compiled([each for each in globs if "/" not in each])
    # `a/**` is what lies in `a`, and not `a` itself.
    whole = compiled(
        [re.sub(r"/\*\*$", "/**/*", each).lstrip("/") for each in globs if "/" in each]
    )
    return lambda path: name(path.rpartition("/")[2]) or whole(path)
