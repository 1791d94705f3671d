"""Which tools a Session may call, and which of them its model is told about."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache

from msgspec import structs

from actors.lenient import arguments, names
from actors.lenient.reply import UNNAMED, UNREADABLE
from actors.tools.tool import Tool
from harness.errors import Refusal
from harness.quoting import clip
from harness.sessions import ownership
from harness.sessions.events import ToolCall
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

    def as_meant(self, db: Db, session: Session, call: ToolCall) -> ToolCall:
        """With the name of the tool that it stands for, and its arguments as a JSON object."""
        name = call.name
        if name not in self.fixed[session.role]:
            name = names.resolve(name, self._permitted(db, session)) or name
        return structs.replace(call, name=name, arguments=arguments.as_json(call.arguments))

    def find(self, db: Db, session: Session, name: str) -> Tool:
        if tool := self.fixed[session.role].get(name):
            return tool
        permitted = self._permitted(db, session)
        if name in permitted:
            return permitted[name]
        if name == UNNAMED:
            raise Refusal("invalid-arguments", f"{UNREADABLE} Nothing was done.")
        nearest = names.nearest(name, permitted)
        hint = f" Did you mean {nearest}?" if nearest else ""
        raise Refusal("unknown-tool", f"You have no tool named {clip(name, 80)!r}.{hint}")

    def _permitted(self, db: Db, session: Session) -> dict[str, Tool]:
        others = (tool for source in self._sources.values() for tool in source(db, session))
        return {tool.name: tool for tool in others} | self.fixed[session.role]

    def declared(self, db: Db, session: Session) -> tuple[Tool, ...]:
        loaded = tuple(ownership.toolsets(db, session.session_id))
        tools = self._declared(session.role, loaded)
        for toolset in loaded:
            if source := self._sources.get(toolset):
                tools += tuple(source(db, session))
        return tools[:MAX_DECLARED]

    def _fixed_in(self, role: Role, loaded: tuple[str, ...]) -> tuple[Tool, ...]:
        return tuple(tool for tool in self.fixed[role].values() if tool.toolset in (None, *loaded))
