"""Which tools a Session may call, and which of them its model is told about."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from msgspec import structs

from actors.lenient import arguments, names
from actors.lenient.reply import UNNAMED, UNREADABLE
from actors.toolbox.tool import Tool
from actors.toolbox.toolsets import GUIDANCE, TERMS, Check, Toolset
from harness.errors import Refusal
from harness.quoting import clip
from harness.sessions import ownership
from harness.sessions.events import ToolCall
from harness.sessions.records import Role, Session
from harness.store.transaction import Db

Source = Callable[[Db, Session], Sequence[Tool]]
"""The tools of a toolset that differs from bot to bot. Unchanged ones must be the same objects."""

MAX_DECLARED = 128  # Chat completions refuse more. Those left out can still be called by name.
LOADER = "load_toolset"


class Declared(NamedTuple):
    tools: tuple[Tool, ...]
    guidance: tuple[str, ...]  # On using them, for a system prompt.


class Toolbox:
    def __init__(self, fixed: Mapping[Role, Sequence[Tool]], sources: Mapping[str, Source]) -> None:
        self.fixed = {role: {tool.name: tool for tool in fixed.get(role, ())} for role in Role}
        self.speech = {t.name for tools in fixed.values() for t in tools if t.speaks}
        self._sources = sources
        self._declared = cache(self._fixed_in)
        self.toolsets = {role: self._toolsets_of(role) for role in Role}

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

    def declared(self, db: Db, session: Session) -> Declared:
        loaded = ownership.toolsets(db, session.session_id)
        offered: list[Toolset] = []
        answers: dict[Check, object] = {}

        def holds(check: Check) -> object:
            """Several toolsets may turn on the same question."""
            if check not in answers:
                answers[check] = check(db, session.bot_id)
            return answers[check]

        for name in self.toolsets[session.role]:
            terms = TERMS[name]
            if name in loaded or (terms.is_on and not holds(terms.is_on)):
                continue
            if any(map(holds, terms.needed_if)):
                loaded.append(name)
            else:
                offered.append(name)
        declared = self._declared(session.role, tuple(sorted(loaded)), tuple(offered))
        for source in filter(None, map(self._sources.get, loaded)):
            tools = (*declared.tools, *source(db, session))
            declared = declared._replace(tools=tools[:MAX_DECLARED])
        return declared

    def _toolsets_of(self, role: Role) -> list[Toolset]:
        """Those that a Session of this role can ask for."""
        if LOADER not in self.fixed[role]:
            return []
        return [name for name in TERMS if role is Role.ORCHESTRATOR or TERMS[name].for_workers]

    def _fixed_in(
        self, role: Role, loaded: tuple[str, ...], offered: tuple[Toolset, ...]
    ) -> Declared:
        """What every Session has comes first, so that they share as long a prefix as they can."""
        fixed = self.fixed[role]
        tools = [
            tool.declared_with(loaded)
            for toolset in (None, *loaded)
            for tool in fixed.values()
            if tool.toolset == toolset and tool.name != LOADER
        ]
        if offered:
            summaries = ", ".join(f"{name} ({TERMS[name].summary})" for name in offered) + "."
            tools.append(fixed[LOADER].choosing("name", offered, summaries))
        return Declared(tuple(tools), tuple(GUIDANCE[name] for name in loaded if name in GUIDANCE))
