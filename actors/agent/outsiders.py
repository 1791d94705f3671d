"""What must be approved when work goes back to an outsider. Being heard is not being obeyed.

This only decides when to ask. What a call that was not approved can touch is limited by its Reach.
"""

import os
from collections.abc import Mapping

import msgspec

from actors.agent.call import Call
from actors.monitoring.records import ToolKind
from actors.toolbox.tool import Tool
from harness.access import outsiders
from harness.access.records import Need
from harness.orchestration import turns
from harness.sessions.records import Role
from harness.store.transaction import Db, as_json

_FILE_KINDS = (ToolKind.READ, ToolKind.SEARCH, ToolKind.EDIT)


def screen(
    db: Db, call: Call, tool: Tool, arguments: Mapping[str, object], own: Need | None
) -> Need | None:
    """`own` is what the call would need anyway. No rule saved for that covers an outsider."""
    if not (tool.waits or tool.privileged) or not outsiders.behind(db, call.session):
        return own
    call.for_outsider = True
    if tool.privileged:
        call.cause = turns.cause(db, call.session.bot_id)
    shown = own.input if own else msgspec.json.format(as_json(arguments))
    if own:
        return Need(f"outsider {own.power}", f"{own.title}, for an outsider", shown)
    if tool.privileged or tool.foreign or tool.kind is ToolKind.FETCH:
        return Need("outsider", f"call `{tool.name}` for an outsider", shown)
    path = arguments.get("path") if tool.kind in _FILE_KINDS else None
    if tool.kind is not ToolKind.EXECUTE and not isinstance(path, str):
        return None
    if call.session.role is not Role.ORCHESTRATOR:
        if folder := outsiders.folder_to_ask_for(db, call.session):
            title = f"work in {folder} for an outsider, starting with this `{tool.name}`"
            return Need(outsiders.FOLDER_POWER, title, shown)
        return None
    if isinstance(path, str) and _is_open(db, call, path, writes=tool.kind is ToolKind.EDIT):
        return None
    return Need("outsider", f"call `{tool.name}` for an outsider", shown)


def _is_open(db: Db, call: Call, path: str, *, writes: bool) -> bool:
    reach = call.reach(db)
    whole = os.path.normpath(os.path.join(reach.folder, path))  # noqa: PTH118 (text, not the disk)
    holding = [root for root in reach.roots if f"{whole}/".startswith(f"{root.path}/")]
    deepest = max(holding, key=lambda root: len(root.path), default=None)
    return deepest is not None and not path.startswith("~") and (deepest.writable or not writes)
