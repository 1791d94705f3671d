"""Whatever a tool does, its call gets exactly one result, as compact JSON."""

import logging

from actors.tools.tool import EndTurn
from harness.errors import Refusal
from harness.quoting import quoted
from harness.sessions.events import ToolCall, ToolResult
from harness.store.faults import STORAGE_FAULTS, DatabaseUnavailable

logger = logging.getLogger(__name__)

OUTCOME_UNKNOWN = Refusal(
    "outcome-unknown",
    "The Host restarted during this call, so its outcome is unknown. It was not run again. Check "
    "before you repeat it.",
)
CANCELLED = Refusal("cancelled", "The turn was stopped before this call finished.")


def result_of(call: ToolCall, returned: object) -> ToolResult:
    match returned:
        case Refusal():
            error = {"code": returned.code, "message": returned.message, **returned.details}
            return ToolResult(call.id, quoted(error), is_error=True)
        case EndTurn():
            return ToolResult(call.id, quoted(returned.result), ends_turn=True)
        case _:
            return ToolResult(call.id, quoted(returned))


def as_refusal(call: ToolCall, error: Exception) -> Refusal:
    """A bug in a tool fails its call and not its bot. A broken database is nobody's answer."""
    if isinstance(error, (DatabaseUnavailable, *STORAGE_FAULTS)):
        raise error
    if isinstance(error, Refusal):
        return error
    logger.error("the tool %s failed", call.name, exc_info=error)
    return Refusal("tool-failed", "The tool failed with an internal error, which was logged.")
