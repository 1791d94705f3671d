"""Reading, changing and searching the files that a Session may reach."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import partial
from typing import Annotated, TypeVar

import msgspec
from msgspec import Meta

from actors.agent.call import Call, WithImages
from actors.kernel.threads import in_thread
from actors.monitoring.records import ToolKind
from actors.processes.runner import LocalRunner, Runner
from actors.toolbox.tool import Tool
from actors.toolbox.toolsets import Toolset
from harness.access import grants
from harness.access.records import Reach, RootKind
from harness.audiences.records import Access
from harness.errors import Refusal
from harness.memory.records import NOTES, PERSONA
from harness.quoting import quoted
from harness.sessions.events import Brings, Response, ToolResult
from harness.signatures import about
from harness.workspace import (
    bounds,
    images,
    path_guessing,
    paths,
    reading,
    searching,
    web_pages,
    writing,
)
from harness.workspace.pages import Page, TextPosition

T = TypeVar("T")
Found = TypeVar("Found", bound=searching.FoundFiles | searching.Matches)

_Count = Annotated[int, Meta(ge=0, le=2**53)]


async def read_file(
    call: Call,
    *,
    path: str,
    line: Annotated[_Count, about("The first, as in a result's `next`.")] = 0,
    limit: Annotated[_Count, about("The most lines.")] = 0,
    column: _Count = 0,
) -> object:
    """Read an existing file (PDF and Office too), or list a folder."""
    runner, reach, meant = await _find(call, path, path_guessing.past_a_wrong_folder)
    await _note_origin(call, reach, meant or path, is_read=True)
    async with _advising(runner, reach, path):
        found = await read(
            call, runner, reach, meant or path, TextPosition(line or 1, column), limit or None
        )
    page = found.result if isinstance(found, WithImages) else found
    if isinstance(page, Page | reading.Listing) and page.next:
        await call.needs(Toolset.FILES)
    return _at(meant, found)


async def read(
    call: Call, runner: Runner, reach: Reach, path: str, start: TextPosition, lines: int | None
) -> object:
    found = await runner.lightly(reading.read, reach, path, start, lines, call.room)
    if isinstance(found, reading.Document):
        wanted = (start, lines, call.room, bool(call.model.images))
        read = await runner.in_worker(reading.read_document, reach, path, *wanted)
        return WithImages(read.page, read.images) if read.images else read.page
    if not isinstance(found, reading.Picture):
        return found
    if not call.model.images:
        raise Refusal("no-vision", "The file is an image, and your model does not take images.")
    if image := await runner.in_worker(images.load_file, reach, path):
        return WithImages("The image is attached.", [image])
    raise Refusal("conflict", "The file changed while it was read. Try again.")


async def write_file(call: Call, *, path: str, content: str) -> object:
    """Make a new file with this content, or overwrite one."""
    runner, reach, other = await _find(call, path)
    kept = None
    if (path_guessing.granted(reach) or reach.full_access) and not _was_named(call, path):
        kept = await runner.in_thread(writing.keep_copy, reach, path)
    written = await runner.in_thread(writing.write, reach, path, content)
    if kept:
        note = (
            f"This replaced a file that you had not just read. Its old content is kept in {kept}."
        )
    elif other:
        note = f"This is a new file in your own folder. If you meant {other}, call again with that."
    else:
        return written
    return {**msgspec.to_builtins(written), "note": note}


def _was_named(call: Call, path: str) -> bool:
    """Whether an earlier step of this turn used a file tool on this path with success.

    What an earlier turn saw of the file says little about what it holds now.
    """
    if not call.transcript.turn:  # The call was approved after its turn.
        return False
    entries, named = call.transcript.turn_entries, quoted(path)
    succeeded = {e.call_id for e in entries if isinstance(e, ToolResult) and not e.is_error}
    steps = [entry for entry in entries if isinstance(entry, Response)][:-1]
    return any(
        each.id in succeeded and each.name.endswith("_file") and named in each.arguments
        for step in steps
        for each in step.calls
    )


async def edit_file(
    call: Call, *, path: str, old_text: str | None, new_text: str, replace_all: bool = False
) -> object:
    """Change a file: replace old_text with new_text. With an empty old_text, add new_text at the
    end."""
    # Text that has to match shows that it is the right file.
    look = path_guessing.past_a_wrong_folder if old_text else path_guessing.in_a_grant
    runner, reach, meant = await _find(call, path, look)
    await _note_origin(call, reach, meant or path)
    arguments = (meant or path, old_text or "", new_text, replace_all)
    async with _advising(runner, reach, path):
        return _at(meant, await runner.lightly(writing.edit, reach, *arguments))


async def move_file(call: Call, *, path: str, new_path: str) -> writing.Moved:
    """Rename or move a file."""
    runner, reach, meant = await _find(call, path)
    await _note_origin(call, reach, meant or path)  # In the Memory it would pass for the bot's own.
    async with _advising(runner, reach, path):
        return await runner.in_thread(writing.move, reach, meant or path, new_path)


async def glob(call: Call, *, pattern: str, path: str = "") -> searching.FoundFiles:
    """Find files, as in `*.py` (at any depth) or `src/**/*.{js,ts}`. Skips what Git ignores."""
    return await _search(call, searching.glob, path, pattern)


async def grep(
    call: Call,
    *,
    pattern: str,
    path: str = "",
    glob: str | None = None,
    ignore_case: bool = False,
    context: Annotated[int, Meta(ge=0, le=50), about("Lines around each match.")] = 0,
    files_only: bool = False,
) -> searching.FoundFiles | searching.Matches:
    """Search the files of a folder for a word or a regex. Tells which files mention it."""
    folder, _, name = path.rpartition("/")
    if "*" in name and not glob:  # As a shell would take it.
        path, glob = folder.removesuffix("**"), name
    query = searching.TextQuery(pattern, glob, ignore_case, context, files_only)
    return await _search(call, searching.grep, path, query)


async def _search(
    call: Call, search: Callable[[Reach, str, T, int], Found], path: str, query: T
) -> Found:
    """With no folder named and nothing in its own, a model means the user's files."""
    runner, reach, meant = await _find(call, path, path_guessing.past_a_wrong_folder)
    await _note_origin(call, reach, meant or path)
    async with _advising(runner, reach, path):
        found = await runner.in_worker(search, reach, meant or path, query, call.room)
    others = path_guessing.other_folders(reach)
    if path not in ("", ".") or not found.is_empty or not others:
        return found
    if len(others) == 1:
        await _note_origin(call, reach, others[0])
        return await runner.in_worker(search, reach, others[0], query, call.room)
    found.note = (
        f"Only your own folder was searched. Call again with the path {' or '.join(others)}."
    )
    return found


def _at(meant: str | None, result: object) -> object:
    """The result says where a file was found, if that is not where its path starts."""
    if meant is None or isinstance(result, WithImages):
        return result
    return {"path": meant, **msgspec.to_builtins(result)}


async def _find(
    call: Call, path: str, look: Callable[[Reach, str], str | None] = path_guessing.in_a_grant
) -> tuple[Runner, Reach, str | None]:
    """Where it is, the Session's Reach there, and the granted file that it must stand for."""
    runner, reach = await call.place_of(path)
    if web_pages.is_saved(path, call.runtime.home.output(call.session.root_id)):
        call.brings = Brings.ADDRESSES
    is_plain = path in (NOTES, PERSONA) or (path.startswith("/") and bounds.root_of(reach, path))
    if is_plain or not isinstance(runner, LocalRunner):  # On a Machine it has one folder.
        return runner, reach, None
    return runner, reach, await runner.in_thread(look, reach, path)


async def _note_origin(call: Call, reach: Reach, path: str, *, is_read: bool = False) -> None:
    """Anybody may have written a granted file, but no bot one that is older than its Grant."""
    if call.brings or not (reach.full_access or any(r.kind is RootKind.GRANT for r in reach.roots)):
        return
    if found := await in_thread(partial(paths.granted, reach, path)):
        real, changed_at = found
        is_older = is_read and changed_at < call.database.peek(
            partial(grants.first_given, real=real)
        )
        call.brings = Brings.ADDRESSES if is_older else Brings.TEXT


@asynccontextmanager
async def _advising(runner: Runner, reach: Reach, path: str) -> AsyncIterator[None]:
    try:
        yield
    except Refusal as refusal:
        if refusal.code not in ("not-found", "out-of-reach"):
            raise
        raise await runner.in_thread(path_guessing.with_advice, reach, path, refusal) from None


# Its Reach is all that decides what a Session can touch.
_for_all = partial(Tool, open_to=Access.GUEST)
_EVERYDAY = [
    _for_all(read_file, kind=ToolKind.READ, ordered=True),
    _for_all(grep, kind=ToolKind.SEARCH, ordered=True),
    _for_all(write_file, kind=ToolKind.EDIT, ordered=True, outside=True),
    _for_all(edit_file, kind=ToolKind.EDIT, ordered=True, outside=True),
]
_RARE = dict.fromkeys(
    ("line", "limit", "column", "replace_all", "glob", "ignore_case", "context", "files_only"),
    Toolset.FILES,
)
_GLOB = _for_all(glob, kind=ToolKind.SEARCH, ordered=True)

TOOLS = [
    *(replace(tool, rare=_RARE) for tool in _EVERYDAY),
    # Like a command, it may take a file away.
    Tool(move_file, kind=ToolKind.EXECUTE, ordered=True, outside=True, open_to=Access.MEMBER),
    _GLOB.in_toolset(Toolset.FILES),
]
WORKER_TOOLS = [*_EVERYDAY, _GLOB]
