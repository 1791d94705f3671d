"""Finding files by name and by content. Both hold the GIL, so they are for a worker process.

Patterns run on RE2, over a whole file's bytes at once. It takes linear time whatever the pattern.
"""

import os
import re
import stat
from codecs import BOM_UTF8
from collections.abc import Iterator
from itertools import takewhile
from typing import Any

from msgspec import Struct

from harness import decoding
from harness.access.records import Reach
from harness.decoding import SNIFF_BYTES, UTF_8
from harness.errors import Refusal, require_at_most
from harness.workspace import documents, paths, patterns
from harness.workspace.pages import ByteBudget
from harness.workspace.walking import Walk

MAX_FILE_BYTES = 256_000_000

_LINE_BYTES = 300
_FILE = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK | os.O_NOCTTY
# The folders that a glob names outright, and the rest of it.
_LEADING_FOLDERS = re.compile(r"((?:[^*?\[{\\/]*/)*)(.*)", re.DOTALL)
_ASCII_WORDS = re.compile(r"""[\w ,:=|'"/-]+""", re.ASCII)


class TextQuery(Struct, frozen=True):
    pattern: str
    glob: str | None = None
    ignore_case: bool = False
    context: int = 0
    files_only: bool = False


class FoundFiles(Struct, omit_defaults=True):
    files: list[str]
    more_files: int = 0
    note: str | None = None

    @property
    def is_empty(self) -> bool:
        return not (self.files or self.more_files)


class Matches(Struct, omit_defaults=True):
    matches: dict[str, list[str]]  # By file: `12:a match`, or `13-a line near one`.
    more_files: int = 0  # With matches that there was no room for.
    note: str | None = None

    @property
    def is_empty(self) -> bool:
        return not (self.matches or self.more_files)


def glob(reach: Reach, path: str, pattern: str, room: int) -> FoundFiles:
    require_at_most(1000, pattern, "The pattern")
    folders, rest = _LEADING_FOLDERS.findall(pattern)[0]
    wanted = patterns.glob_matcher(rest or "**", anchored=bool(folders))
    start = folders if folders.startswith(("/", "~/")) else f"{path or '.'}/{folders}"
    with paths.locate(reach, start.removeprefix("./")) as place:
        walk = Walk(place, wanted)
        found = [each for _, _, each in walk]
    return _files(reach, found, room, walk.note)


def grep(reach: Reach, path: str, query: TextQuery, room: int) -> FoundFiles | Matches:
    regex = _compile(query)
    with paths.locate(reach, path) as place:
        wanted = patterns.glob_matcher(query.glob.removeprefix("./")) if query.glob else None
        walk = Walk(place, wanted)
        found = _matching(
            _contents(reach, walk), regex, bool(_ASCII_WORDS.fullmatch(query.pattern))
        )
        if query.files_only:
            return _files(reach, [name for name, _ in found], room, walk.note)
        result, allowance = Matches({}), ByteBudget(room)
        for name, text in found:
            if not allowance.spent and allowance.take(shown := _shown(reach, name)):
                lines = list(takewhile(allowance.take, _lines(regex, text, query.context)))
                result.matches.update({shown: lines} if lines else {})
            result.more_files += allowance.spent
    result.note = walk.note
    return result


def _files(reach: Reach, found: list[str], room: int, note: str | None) -> FoundFiles:
    shown = list(takewhile(ByteBudget(room).take, (_shown(reach, each) for each in found)))
    return FoundFiles(shown, len(found) - len(shown), note)


def _shown(reach: Reach, path: str) -> str:
    """As `read_file` takes it."""
    return paths.printable(path.removeprefix(f"{reach.folder}/"))


def _compile(query: TextQuery) -> Any:
    import re2

    require_at_most(10_000, query.pattern, "The pattern")
    options = re2.Options()
    options.case_sensitive = not query.ignore_case
    options.never_nl = options.never_capture = True
    options.log_errors = False
    try:
        return re2.compile(f"(?m){query.pattern}".encode(), options)
    except re2.error as error:
        reason = error.args[0].decode(errors="replace").replace("(?m)", "", 1)
        raise Refusal(
            "invalid-arguments",
            f"The pattern is not valid: {reason[:200]}. Escape literal punctuation with a "
            "backslash. Look-around and backreferences are not supported.",
        ) from None


def _matching(
    contents: Iterator[tuple[str, bytes]], regex: Any, is_ascii_words: bool
) -> Iterator[tuple[str, bytes]]:
    """The text files that match, in UTF-8 with plain newlines."""
    for path, text in contents:
        # Such words are the same bytes in any encoding without NULs: most files need no decoding.
        if is_ascii_words and 0 not in text and not regex.search(text):
            continue
        if (encoding := decoding.encoding_of(text)) is None:
            continue
        if encoding != UTF_8:
            text = text.decode(encoding, "replace").encode()
        text = text.removeprefix(BOM_UTF8)
        if b"\r" in text:
            text = text.replace(b"\r\n", b"\n")
        if text and _find(regex, text, 0) is not None:
            yield path, text


def _contents(reach: Reach, walk: Walk) -> Iterator[tuple[str, bytes]]:
    """The path and the bytes of each file that may be searched."""
    private = paths.profile_files(reach)
    for folder, name, path in walk:
        try:
            descriptor = os.open(name, _FILE, dir_fd=folder)
        except OSError:
            walk.note = "Some files could not be opened."
            continue
        try:
            status = os.fstat(descriptor)
            size = status.st_size
            if not stat.S_ISREG(status.st_mode) or paths.identity(status) in private:
                continue
            if name.lower().endswith(documents.SUFFIXES):
                walk.note = walk.note or "PDF and Office files are not searched. Use read_file."
                continue
            if size > 16 * SNIFF_BYTES and _is_binary(descriptor):
                continue
            if size > MAX_FILE_BYTES:
                walk.note = f"Files of over {MAX_FILE_BYTES:,} bytes were left out."
                continue
            content = os.read(descriptor, size)
        finally:
            os.close(descriptor)
        yield path, content


def _is_binary(descriptor: int) -> bool:
    return decoding.encoding_of(os.pread(descriptor, SNIFF_BYTES, 0), whole=False) is None


def _find(regex: Any, text: bytes, at: int) -> int | None:
    """Where the next match starts. No line follows the last newline."""
    match = regex.search(text, at, len(text) - text.endswith(b"\n"))
    return match.start() if match else None


def _lines(regex: Any, text: bytes, context: int) -> Iterator[str]:
    """Each line that matches or is near one that does, once and in order."""
    at, number, owed = 0, 1, 0  # The first line not dealt with, and the context due from there.
    while at < len(text):
        found = _find(regex, text, at)
        start = len(text) if found is None else text.rfind(b"\n", 0, found) + 1
        gap = text[at:start].removesuffix(b"\n")
        count = gap.count(b"\n") + 1 if at < start else 0
        after = min(owed, count)
        yield from _near(gap.split(b"\n", after)[:after], number)
        if found is None:
            return
        number += count
        if before := min(context, count - after):
            yield from _near(gap.rsplit(b"\n", before)[-before:], number - before)
        end = newline if (newline := text.find(b"\n", start)) >= 0 else len(text)
        yield f"{number}:{_excerpt(text[start:end], found - start)}"
        at, number, owed = end + 1, number + 1, context


def _near(lines: list[bytes], first: int) -> Iterator[str]:
    return (f"{number}-{_excerpt(line, 0)}" for number, line in enumerate(lines, first))


def _excerpt(line: bytes, around: int) -> str:
    start = max(0, min(around - _LINE_BYTES // 3, len(line) - _LINE_BYTES))
    shown = line[start : start + _LINE_BYTES].decode(errors="replace")
    return ("…" if start else "") + shown + ("…" if start + _LINE_BYTES < len(line) else "")
