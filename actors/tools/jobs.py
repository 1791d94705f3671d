"""Looking after calls that have moved to the background."""

from typing import Annotated

from msgspec import Meta

from actors.agent.call import Call
from actors.monitoring.records import ToolKind
from actors.toolbox.tool import Tool
from actors.toolbox.toolsets import Toolset
from harness.audiences.records import Access


async def job_poll(
    call: Call, *, job_id: str, wait_seconds: Annotated[float, Meta(ge=0, le=600)] = 0
) -> object:
    """Wait up to wait_seconds for a call that returned a job_id. You get its result as soon as it
    ends, or else its output so far."""
    return await call.collect(call, job_id, wait_seconds)


async def job_stop(call: Call, *, job_id: str) -> object:
    """Stop a background job."""
    return await call.collect(call, job_id, stop=True)


WORKER_TOOLS = [
    Tool(job_poll, kind=ToolKind.WAIT, open_to=Access.GUEST),
    Tool(job_stop, open_to=Access.GUEST),
]
TOOLS = [tool.in_toolset(Toolset.FILES) for tool in WORKER_TOOLS]
