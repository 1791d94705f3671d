"""The tool with which a model asks for a toolset."""

from msgspec import Struct

from actors.agent.call import Call
from actors.lenient import names
from actors.toolbox.tool import Tool
from actors.toolbox.toolbox import MAX_DECLARED
from actors.toolbox.toolsets import TERMS, Toolset
from harness.audiences.records import Access
from harness.errors import Refusal
from harness.quoting import clip
from harness.sessions import ownership, tokens
from harness.store.transaction import Tx

_GREATEST_SHARE = 0.6  # Of the model's window.


class _Loaded(Struct):
    loaded: str


def load_toolset(tx: Tx, call: Call, *, name: str) -> _Loaded:
    """Get more tools:"""
    session, toolbox = call.session, call.runtime.tools
    known = [*toolbox.toolsets(session), *toolbox.added_toolsets(tx, session)]
    if (name := names.resolve(name, known) or name) not in known:
        raise Refusal("not-found", f"You have no toolset {clip(name, 80)}. Use a listed name.")
    is_on = TERMS[Toolset(name)].is_on if name in TERMS else None
    if is_on and not is_on(tx, session.audience):
        raise Refusal("switched-off", f"The Human has not set up {name} for you. Tell them so.")
    ownership.load_toolset(tx, session.session_id, name)
    # No compaction makes tools smaller, so too many would end the Session.
    declared = toolbox.declared(tx, session, call.model.window).tools
    size = tokens.of_tools(tuple(tool.spec for tool in declared))
    if size > call.model.window * _GREATEST_SHARE or len(declared) == MAX_DECLARED:
        raise Refusal(
            "too-large",
            "Those tools do not fit your context. The Human can give you a larger model.",
        )
    return _Loaded(name)


TOOLS = WORKER_TOOLS = [Tool(load_toolset, open_to=Access.GUEST)]
