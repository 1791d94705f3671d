from pathlib import Path, PurePosixPath
from typing import Annotated

from msgspec import Struct, structs

from actors.agent.call import Call
from actors.monitoring.records import ToolKind
from actors.toolbox.tool import Tool
from actors.toolbox.toolsets import Toolset
from harness.audiences.records import Access
from harness.errors import Refusal
from harness.quoting import quoted
from harness.signatures import Natural, about
from harness.skills import carrying, library
from harness.skills.records import Skill, SkillPage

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
        skill, copy, note = library.named(found, name), None, None
        if call.reach().on_machine:
            try:
                copy = await _carry(call, skill)
            except Refusal as refusal:
                note = f"Its files did not reach your Machine, so no script runs. {refusal.message}"
        wanted = (file, offset, call.room * 3 // 4, copy)
        page = await runtime.workers.run_for(
            call.audience, library.read, runtime.home, skill, *wanted
        )
        return structs.replace(page, note=note)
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


async def _carry(call: Call, skill: Skill) -> str:
    """Returns the folder of its copy, which commands on the Machine can read."""
    runner, reach = await call.place_of("")
    package = await call.runtime.workers.run(carrying.pack, skill.folder)
    folder = Path(reach.output, "skills", package.name)
    await runner.in_thread(carrying.unpack, package.files, folder)
    return str(folder)


TOOLS = WORKER_TOOLS = [
    Tool(read_skill, toolset=Toolset.SKILLS, kind=ToolKind.READ, open_to=Access.GUEST)
]
