"""Gathers the tools of this package."""

import importlib
import pkgutil

from actors import tools
from actors.toolbox.tool import Tool
from actors.toolbox.toolbox import Source
from harness.sessions.records import Role

_OFFERS = {
    Role.ORCHESTRATOR: ("TOOLS",),
    Role.ASSIGNMENT: ("ASSIGNMENT_TOOLS", "WORKER_TOOLS"),
    Role.SUBAGENT: ("WORKER_TOOLS",),
    Role.STORY: ("STORY_TOOLS",),
}
# Small models favour the tools that they read first.
_FIRST = (
    "report_to_orchestrator", "read_file", "grep", "write_file", "edit_file", "move_file", "shell",
    "remember", "schedule_create",
)  # fmt: skip


def gather() -> tuple[dict[Role, list[Tool]], dict[str, Source]]:
    names = [each.name for each in pkgutil.iter_modules(tools.__path__)]
    modules = [importlib.import_module(f"{tools.__name__}.{name}") for name in names]
    by_role = {
        role: sorted(
            (tool for offer in offers for module in modules for tool in getattr(module, offer, ())),
            key=lambda tool: _FIRST.index(tool.name) if tool.name in _FIRST else len(_FIRST),
        )
        for role, offers in _OFFERS.items()
    }
    return by_role, {k: v for module in modules for k, v in getattr(module, "SOURCES", {}).items()}
