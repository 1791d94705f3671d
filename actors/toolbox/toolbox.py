"""Which tools a Session may call, and which of them its model is told about."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from msgspec import structs

from actors.lenient import arguments, names
from actors.lenient.reply import UNNAMED, UNREADABLE
from actors.toolbox.tool import Tool
from actors.toolbox.toolsets import SPEAKING, TERMS, VISITED, Check, Toolset, guidance, summary
from harness.audiences.records import Access
from harness.errors import Refusal
from harness.quoting import clip
from harness.sessions import ownership
from harness.sessions.events import ToolCall
from harness.sessions.records import Role, Session
from harness.store.transaction import Db

MAX_DECLARED = 128  # Chat completions refuse more. Those left out can still be called by name.
LOADER = "load_toolset"


class Source(NamedTuple):
    """The tools of a toolset that differs from bot to bot. Unchanged ones are the same objects."""

    permitted: Callable[[Db, Session], Sequence[Tool]]
    declared: Callable[[Db, Session, int], Sequence[Tool]]  # To a model with this window.
    # If it has several toolsets, which it names itself: the summaries of those that a Session has.
    toolsets: Callable[[Db, Session], Mapping[str, str]] | None = None
    own: Sequence[Tool] = ()  # Those among its tools that are the Host's.


class Declared(NamedTuple):
    tools: tuple[Tool, ...]
    guidance: tuple[str, ...]  # On using them, for a system prompt.


class Toolbox:
    def __init__(self, fixed: Mapping[Role, Sequence[Tool]], sources: Mapping[str, Source]) -> None:
        self.speech = {t.name for tools in fixed.values() for t in tools if t.speaks}
        every = [tool for tools in fixed.values() for tool in tools]
        every += [tool for source in sources.values() for tool in source.own]
        self.own_names = {tool.name for tool in every}
        self.own_toolsets = {*Toolset, VISITED, SPEAKING, *sources, *(t.toolset for t in every)}
        self._fixed = {
            (role, access): _open_to(access, fixed.get(role, ()))
            for role in Role
            for access in Access
        }
        self._sources = sources
        self._declared = cache(self._fixed_in)
        self._toolsets = cache(self._toolsets_of)

    def fixed(self, session: Session) -> Mapping[str, Tool]:
        """By name. For a Session, no other of the Host's own tools exists."""
        return self._fixed[session.role, session.access]

    def fixed_for(self, session: Session, call: ToolCall) -> Tool | None:
        """The one that a call stands for, however the model bent its name."""
        tools = self.fixed(session)
        return tools.get(names.resolve(call.name, tools) or "")

    def toolsets(self, session: Session) -> Sequence[Toolset]:
        """Those that it can ask for."""
        return self._toolsets(session.role, session.access)

    def added_toolsets(self, db: Db, session: Session) -> dict[str, tuple[str, Source]]:
        """Those that are not the Host's own, each with its summary."""
        return {
            name: (said, source)
            for source in self._sources.values()
            if source.toolsets and self.toolsets(session)
            for name, said in source.toolsets(db, session).items()
        }

    def as_meant(self, db: Db, session: Session, call: ToolCall) -> ToolCall:
        """With the name of the tool that it stands for, and its arguments as a JSON object."""
        name = call.name
        if name not in self.fixed(session):
            name = names.resolve(name, self._permitted(db, session)) or name
        return structs.replace(call, name=name, arguments=arguments.as_json(call.arguments))

    def find(self, db: Db, session: Session, name: str) -> Tool:
        if tool := self.fixed(session).get(name):
            return tool
        permitted = self._permitted(db, session)
        if name in permitted:
            return permitted[name]
        if name == UNNAMED:
            raise Refusal("invalid-arguments", f"{UNREADABLE} Nothing was done.")
        raise _unknown(name, permitted)

    def bind(self, db: Db, session: Session, call: ToolCall) -> tuple[Tool, dict[str, Any]]:
        """The tool that a call runs, and its function's keyword arguments."""
        tool = self.find(db, session, call.name)
        if not tool.forwards:
            return tool, tool.parse(call.arguments)
        name, rest = tool.forwarded(call.arguments)
        tool = _forwarded_to(name, self._permitted(db, session))
        return tool, tool.parse_forwarded(rest)

    def _permitted(self, db: Db, session: Session) -> dict[str, Tool]:
        others = (
            tool for source in self._sources.values() for tool in source.permitted(db, session)
        )
        return {**_open_to(session.access, others), **self.fixed(session)}

    def declared(self, db: Db, session: Session, window: int) -> Declared:
        asked_for = tuple(ownership.toolsets(db, session.session_id))
        declared, sources = db.recall(self._chosen, session, asked_for)
        for source in sources:
            theirs = _open_to(session.access, source.declared(db, session, window))
            tools = (*declared.tools, *theirs.values())
            declared = declared._replace(tools=tools[:MAX_DECLARED])
        return declared

    def _chosen(
        self, db: Db, session: Session, asked_for: tuple[str, ...]
    ) -> tuple[Declared, list[Source]]:
        """The Host's own tools, and where the others come from."""
        loaded = list(asked_for)
        if not session.audience.is_home:
            loaded.append(VISITED)
        offered: list[str] = []
        answers: dict[Check, object] = {}

        def holds(check: Check) -> object:
            """Several toolsets may turn on the same question."""
            if check not in answers:
                answers[check] = check(db, session.audience)
            return answers[check]

        for name in self.toolsets(session):
            terms = TERMS[name]
            if name in loaded or (terms.is_on and not holds(terms.is_on)):
                continue
            must_ask = terms.visitors_ask and not session.audience.is_home
            if not must_ask and any(map(holds, terms.needed_if)):
                loaded.append(name)
            else:
                offered.append(f"{name} ({summary(name, session.access)})")
        sources = [self._sources[name] for name in loaded if name in self._sources]
        for added, (said, source) in self.added_toolsets(db, session).items():
            if added not in loaded:
                offered.append(f"{added} ({said})")
            elif source not in sources:
                sources.insert(0, source)  # Its tools cannot be searched for, should room run out.
        declared = self._declared(
            session.role, session.access, tuple(sorted(loaded)), tuple(offered)
        )
        return declared, sources

    def _toolsets_of(self, role: Role, access: Access) -> list[Toolset]:
        if LOADER not in self._fixed[role, access]:
            return []
        return [
            name
            for name, terms in TERMS.items()
            if access.covers(terms.open_to) and (role is Role.ORCHESTRATOR or terms.for_workers)
        ]

    def _fixed_in(
        self, role: Role, access: Access, loaded: tuple[str, ...], offered: tuple[str, ...]
    ) -> Declared:
        """What every Session has comes first, so that they share as long a prefix as they can."""
        fixed = self._fixed[role, access]
        tools = [
            tool.declared_with(loaded, access)
            for toolset in dict.fromkeys((None, *[SPEAKING] * bool(loaded), *loaded))
            for tool in fixed.values()
            if tool.toolset == toolset and tool.name != LOADER
        ]
        if offered:
            tools.append(fixed[LOADER].offering("name", ", ".join(offered) + "."))
        return Declared(tuple(tools), guidance(loaded, access))


def _forwarded_to(name: str, permitted: Mapping[str, Tool]) -> Tool:
    tool = permitted.get(names.resolve(name, permitted) or "")
    if tool and tool.foreign:
        return tool
    meant = names.of_servers(name, permitted)
    if tool:
        others = f", or give the whole name of {_either(meant)}" if meant else ""
        raise Refusal("invalid-arguments", f"Call {tool.name} itself{others}. Nothing was done.")
    if len(meant) != 1:
        raise _unknown(name, permitted)
    return permitted[meant[0]]


def _unknown(name: str, permitted: Mapping[str, Tool]) -> Refusal:
    nearest = _either(names.of_servers(name, permitted)) or names.nearest(name, permitted)
    hint = f" Did you mean {nearest}?" if nearest else ""
    return Refusal("unknown-tool", f"You have no tool named {clip(name, 80)!r}.{hint}")


def _either(choices: Sequence[str]) -> str:
    return " or ".join(choices[:5])


def _open_to(access: Access, tools: Iterable[Tool]) -> dict[str, Tool]:
    """Of two with one name, the one that takes more access stands."""
    found: dict[str, Tool] = {}
    for tool in tools:
        rival = found.get(tool.name)
        if access.covers(tool.open_to) and (rival is None or tool.open_to.covers(rival.open_to)):
            found[tool.name] = tool
    return found
