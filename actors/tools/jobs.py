"""Looking after calls that have moved to the background."""

from typing import Annotated

from msgspec import Meta

from actors.records import ToolKind
from actors.tools.call import Call
from actors.tools.tool import Tool
from actors.tools.toolsets import Toolset


async def job_poll(
    call: Call, *, job_id: str, wait_seconds: Annotated[float, Meta(ge=0, le=600)] = 0
) -> object:
    """Get a background job's result, or how far it is. It returns as soon as the job ends."""
    return await call.jobs.collect(job_id, wait_seconds)


async def job_stop(call: Call, *, job_id: str) -> object:
    """Stop a background job."""
    return await call.jobs.collect(job_id, stop=True)


WORKER_TOOLS = [Tool(job_poll, kind=ToolKind.WAIT), Tool(job_stop)]
TOOLS = [tool.in_toolset(Toolset.FILES) for tool in WORKER_TOOLS]
