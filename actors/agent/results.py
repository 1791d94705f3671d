"""Whatever a tool does, its call gets exactly one result, as compact JSON."""

import logging
from collections.abc import Callable
from dataclasses import replace

import trio
from msgspec import Struct, structs

from actors.agent.call import Call, EndTurn, Finally, Spoke, Status, WithImages
from actors.toolbox.tool import Tool
from harness import disk
from harness.access import exposure
from harness.errors import Refusal
from harness.ids import mint
from harness.quoting import clip_bytes, quoted
from harness.sessions.events import Brings, Gives, ToolCall, ToolResult
from harness.store.faults import STORAGE_FAULTS, DatabaseUnavailable
from harness.store.transaction import Tx
from harness.workspace import web_pages

logger = logging.getLogger(__name__)

OUTCOME_UNKNOWN = Refusal(
    "outcome-unknown",
    "The Host restarted during this call, so its outcome is unknown. It was not run again. Check "
    "before you repeat it.",
)
CANCELLED = Refusal("cancelled", "This call was stopped before it finished.")
PURGED = Refusal(
    "outcome-unknown",
    "A purge ended this call and dropped its result. Check before you repeat it.",
)


class _Spilled(Struct):
    start: str
    characters: int
    whole_result_in: str | None  # None if the disk has no room for it.


def screened(tx: Tx, call: Call, tool: Tool | None, result: ToolResult) -> ToolResult:
    """Without secrets, and noted if it is outside text. All that a tool returns passes here."""
    brings = brought(call, tool, failed=result.is_error)
    is_yet_to_come = result.gives is Gives.PROMISE and call.brings is None
    if brings is not Brings.NOTHING and not is_yet_to_come:
        exposure.note(tx, call.session.session_id)
    return structs.replace(result, content=call.redactor().in_json(result.content), brings=brings)


def brought(call: Call, tool: Tool | None, *, failed: bool) -> Brings:
    return call.brings or (tool.brings if tool and not failed else Brings.NOTHING)


def result_of(call: ToolCall, returned: object) -> ToolResult:
    if isinstance(returned, Refusal):
        error = {"code": returned.code, "message": returned.message, **returned.details}
        return ToolResult(call.id, quoted(error), is_error=True, code=returned.code)
    value = returned.result if isinstance(returned, EndTurn | Spoke | WithImages) else returned
    spoke = returned if isinstance(returned, Spoke) else None
    is_pending = isinstance(value, Status) and value.status == "pending"
    return ToolResult(
        call.id,
        quoted(value),
        ends_turn=spoke.ends_turn if spoke else isinstance(returned, EndTurn),
        images=tuple(returned.images) if isinstance(returned, WithImages) else (),
        sent_to=spoke.place if spoke else None,
        gives=Gives.PROMISE if is_pending else Gives.NEWS,
    )


def attempt(tx: Tx, call: ToolCall, command: Callable[[Tx], object]) -> object:
    try:
        return tx.attempt(command)
    except Exception as error:
        return as_refusal(call, error)


def as_refusal(call: ToolCall, error: Exception) -> Refusal:
    """A bug in a tool fails its call and not its bot. A broken database is nobody's answer."""
    if isinstance(error, (DatabaseUnavailable, *STORAGE_FAULTS)):
        raise error
    if isinstance(error := disk.explained(error), Refusal):
        return error
    logger.error("the tool %s failed", call.name, exc_info=error)
    return Refusal("tool-failed", "The tool failed with an internal error, which was logged.")


async def fitted(call: Call, tool: Tool, returned: object) -> object:
    """A result far past the model's room goes to a file that the Session can read."""
    if isinstance(returned, WithImages):
        return replace(returned, result=await fitted(call, tool, returned.result))
    if isinstance(returned, Refusal | Finally | EndTurn):
        return returned
    content = quoted(returned)
    if len(content.encode()) <= 2 * call.room:
        return returned
    content = await trio.to_thread.run_sync(call.redactor().in_json, content)
    if disk.Space(call.runtime.home.root).spare < len(content.encode()):
        return _Spilled(clip_bytes(content, call.room), len(content), None)
    folder = trio.Path(call.runtime.home.output(call.session.root_id))
    await folder.mkdir(parents=True, exist_ok=True)
    is_page = brought(call, tool, failed=False) is Brings.ADDRESSES
    path = folder / f"{mint(web_pages.SAVED if is_page else 'result')}.json"
    await path.write_text(content, "utf-8")
    return _Spilled(clip_bytes(content, call.room), len(content), str(path))
