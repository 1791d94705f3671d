"""The tools of a bot's plugins. Each plugin is a toolset of its own."""

from functools import lru_cache, partial

from actors.agent.call import Call
from actors.toolbox.tool import Tool
from actors.toolbox.toolbox import Source
from harness.plugins import registry
from harness.plugins.records import PluginOffer
from harness.sessions import ownership
from harness.sessions.events import Brings
from harness.sessions.records import Role, Session
from harness.store.transaction import Db


async def _use(
    name: str, offer: PluginOffer, tool: str, call: Call, *, arguments: dict[str, object]
) -> object:
    call.brings = Brings.TEXT  # Its errors too.
    return await call.runtime.plugins.call(name, offer, tool, arguments, call.session)


@lru_cache(maxsize=256)
def _tools(name: str, offer: PluginOffer) -> list[Tool]:
    return [
        Tool(
            partial(_use, name, offer, spec.name),
            foreign=spec,
            toolset=name,
            open_to=offer.open_to,
            outside=True,
            slow=True,
            brings=Brings.TEXT,
        )
        for spec in offer.tools
    ]


def _offers(db: Db, session: Session) -> dict[str, PluginOffer]:
    enabled = [] if session.role is Role.STORY else db.recall(registry.of_bot, session.bot_id)
    return {p.name: p.offer for p in enabled if p.offer and session.access.covers(p.offer.open_to)}


def _permitted(db: Db, session: Session) -> list[Tool]:
    return [tool for each in _offers(db, session).items() for tool in _tools(*each)]


def _declared(db: Db, session: Session, _window: int) -> list[Tool]:
    loaded = ownership.toolsets(db, session.session_id)
    return [tool for tool in _permitted(db, session) if tool.toolset in loaded]


def _summaries(db: Db, session: Session) -> dict[str, str]:
    return {name: offer.summary for name, offer in _offers(db, session).items()}


SOURCES = {"plugins": Source(_permitted, _declared, _summaries)}
