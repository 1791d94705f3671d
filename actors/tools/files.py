"""Reading, changing and searching the files that a Session may reach."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, TypeVar, TypeVarTuple

import trio
from msgspec import Meta

from actors.kernel.threads import in_thread
from actors.records import ToolKind
from actors.tools.call import Call, WithImages
from actors.tools.tool import Tool
from actors.tools.toolsets import Toolset
from harness.access.records import Reach
from harness.errors import Refusal
from harness.signatures import about
from harness.workspace import images, reading, searching, walking, writing
from harness.workspace.effort import Effort, Heavy
from harness.workspace.pages import Position

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

# A walk stops by itself and keeps what it found. This ends whatever else takes too long.
MAX_SECONDS = walking.MAX_SECONDS + 10

_Count = Annotated[int, Meta(ge=0, le=2**53)]


async def read_file(
    call: Call, *, path: str, line: _Count = 0, limit: _Count = 0, column: _Count = 0
) -> object:
    """Read text (`limit` lines from `line`), an image or a folder. Pass `next` back to go on."""
    return await read(call, await _reach(call), path, Position(line or 1, column), limit or None)


async def read(call: Call, reach: Reach, path: str, start: Position, lines: int | None) -> object:
    found = await _lightly(call, reading.read, reach, path, start, lines, call.room)
    if not isinstance(found, reading.Picture):
        return found
    if not call.model.images:
        raise Refusal("no-vision", "The file is an image, and your model does not take images.")
    if image := await _in_worker(call, images.load_file, reach, path):
        return WithImages("The image is attached.", [image])
    raise Refusal("conflict", "The file changed while it was read. Try again.")


async def write_file(call: Call, *, path: str, content: str) -> writing.Written:
    """Create or replace a file, and its folders."""
    return await in_thread(partial(writing.write, await _reach(call), path, content))


async def edit_file(
    call: Call, *, path: str, old_text: str, new_text: str, replace_all: bool = False
) -> writing.Edited:
    """Replace exact text in a file. It must occur once, unless you set replace_all."""
    return await _lightly(
        call, writing.edit, await _reach(call), path, old_text, new_text, replace_all
    )


async def glob(call: Call, *, pattern: str, path: str = "") -> searching.Files:
    """Find files, as in `*.py` (at any depth) or `src/**/*.{js,ts}`. Skips what Git ignores."""
    return await _in_worker(call, searching.glob, await _reach(call), path, pattern, call.room)


async def grep(
    call: Call,
    *,
    pattern: str,
    path: str = "",
    glob: str | None = None,
    ignore_case: bool = False,
    context: Annotated[int, Meta(ge=0, le=50), about("Lines around each match.")] = 0,
    files_only: bool = False,
) -> searching.Files | searching.Matches:
    """Find lines by regex (RE2) in a file or folder. Skips what Git ignores."""
    query = searching.Query(pattern, glob, ignore_case, context, files_only)
    return await _in_worker(call, searching.grep, await _reach(call), path, query, call.room)


async def _reach(call: Call) -> Reach:
    await call.ready()
    return call.reach()


async def _lightly(
    call: Call, function: Callable[[Effort, *Arguments], T], *arguments: *Arguments
) -> T:
    try:
        return await in_thread(lambda: function(Effort.LIGHT, *arguments))
    except Heavy:
        return await _in_worker(call, function, Effort.FULL, *arguments)


async def _in_worker(call: Call, function: Callable[[*Arguments], T], *arguments: *Arguments) -> T:
    with trio.move_on_after(MAX_SECONDS):
        return await call.runtime.workers.run(function, *arguments)
    raise Refusal("timeout", f"This was stopped after {MAX_SECONDS} seconds. Ask for less.")


_EVERYDAY = [
    Tool(read_file, kind=ToolKind.READ, ordered=True),
    Tool(write_file, kind=ToolKind.EDIT, ordered=True, outside=True),
    Tool(edit_file, kind=ToolKind.EDIT, ordered=True, outside=True),
]
_SEARCHING = [
    Tool(glob, kind=ToolKind.SEARCH, ordered=True),
    Tool(grep, kind=ToolKind.SEARCH, ordered=True),
]

TOOLS = [*_EVERYDAY, *(tool.in_toolset(Toolset.FILES) for tool in _SEARCHING)]
WORKER_TOOLS = [*_EVERYDAY, *_SEARCHING]
