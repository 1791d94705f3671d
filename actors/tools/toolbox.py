"""Which tools a Session may call, and which of them its model is told about."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache

from actors.tools.tool import Tool
from harness.sessions import ownership
from harness.sessions.records import Role, Session
from harness.store.transaction import Db

Source = Callable[[Db, Session], Sequence[Tool]]
"""The tools of a toolset that differs from bot to bot. Unchanged ones must be the same objects."""

MAX_DECLARED = 128  # Chat completions refuse more. Those left out can still be called by name.


class Toolbox:
    def __init__(self, fixed: Mapping[Role, Sequence[Tool]], sources: Mapping[str, Source]) -> None:
        self.fixed = {role: {tool.name: tool for tool in fixed.get(role, ())} for role in Role}
        self._sources = sources
        self._declared = cache(self._fixed_in)

    def find(self, db: Db, session: Session, name: str) -> Tool | None:
        if tool := self.fixed[session.role].get(name):
            return tool
        others = (tool for source in self._sources.values() for tool in source(db, session))
        return next((tool for tool in others if tool.name == name), None)

    def declared(self, db: Db, session: Session) -> tuple[Tool, ...]:
        loaded = tuple(ownership.toolsets(db, session.session_id))
        tools = self._declared(session.role, loaded)
        for toolset in loaded:
            if source := self._sources.get(toolset):
                tools += tuple(source(db, session))
        return tools[:MAX_DECLARED]

    def _fixed_in(self, role: Role, loaded: tuple[str, ...]) -> tuple[Tool, ...]:
        return tuple(tool for tool in self.fixed[role].values() if tool.toolset in (None, *loaded))
