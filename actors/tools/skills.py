from pathlib import PurePosixPath
from typing import Annotated

from msgspec import Struct

from actors.agent.call import Call
from actors.monitoring.records import ToolKind
from actors.toolbox.tool import Tool
from actors.toolbox.toolsets import Toolset
from harness.audiences.records import Access
from harness.errors import Refusal
from harness.quoting import quoted
from harness.signatures import Natural, about
from harness.skills import library
from harness.skills.records import SkillPage

_PROBLEMS = 5


class _Listed(Struct, omit_defaults=True):
    skills: dict[str, str]
    next_offset: int | None = None
    unusable: dict[str, str] | None = None


async def read_skill(
    call: Call,
    *,
    name: str = "",
    file: Annotated[str, about("Read this file of the skill instead.")] = "",
    offset: Annotated[Natural, about("A result's next_offset, for the rest.")] = 0,
) -> SkillPage | _Listed:
    """Read a skill, whose scripts run from its folder. With no name, list your skills."""
    runtime = call.runtime
    is_hidden = any(part.startswith(".") for part in PurePosixPath(file).parts)
    if is_hidden and not call.audience.is_home:  # Such as the `.env` of its scripts.
        raise Refusal("not-found", "That is none of the skill's files.")
    found = await runtime.skills.find(call.audience)
    if name:
        return await runtime.workers.run_for(
            call.audience,
            library.read,
            runtime.home,
            library.named(found, name),
            file,
            offset,
            call.room * 3 // 4,
        )
    problems = {each.folder: each.problem for each in found.problems[:_PROBLEMS]}
    listed = _Listed({}, unusable=problems if problems and not offset else None)
    size = len(quoted(listed).encode())
    for index, skill in enumerate(found.skills[offset:], offset):
        size += len(quoted([skill.name, skill.description]).encode())
        if size > call.room and listed.skills:
            listed.next_offset = index
            break
        listed.skills[skill.name] = skill.description
    return listed


TOOLS = WORKER_TOOLS = [
    Tool(read_skill, toolset=Toolset.SKILLS, kind=ToolKind.READ, open_to=Access.GUEST)
]
