"""Searching the web, with the service that the Human has picked."""

from functools import partial

from actors.agent.call import Call
from actors.monitoring.records import ToolKind
from actors.toolbox.tool import Tool
from actors.toolbox.toolsets import Toolset
from harness.audiences.records import Access
from harness.errors import Refusal
from harness.sessions.events import Brings
from harness.web_search import choice
from harness.web_search.records import WebHits


async def web_search(call: Call, *, query: str) -> WebHits:
    """Search the web. web_fetch opens a result."""
    from actors.net import searching
    from harness.web_search import wire

    runtime, query = call.runtime, wire.checked_query(query)
    service = call.database.peek(choice.current)
    if service is None or choice.lacks_key(runtime.home, service):
        raise await _not_set_up(call, query)
    key = choice.key_of(runtime.home, service)
    in_worker = partial(runtime.workers.run_for, call.audience)
    found = await searching.search(service, key, query, in_worker)
    return wire.fitted(query, found, call.room)


async def _not_set_up(call: Call, query: str) -> Refusal:
    ask = partial(choice.request, bot_id=call.session.bot_id, query=query)
    if call.audience.is_home and await call.database.write(ask):
        return Refusal(
            "not-set-up",
            "Web search is not set up yet. The Human has been asked, and the answer "
            "will come to the bot's DM. Until then, web_fetch opens addresses that you know.",
        )
    return Refusal("not-set-up", "There is no web search. web_fetch opens addresses that you know.")


WORKER_TOOLS = [
    Tool(web_search, kind=ToolKind.FETCH, slow=True, open_to=Access.GUEST, brings=Brings.ADDRESSES)
]
TOOLS = [tool.in_toolset(Toolset.WEB) for tool in WORKER_TOOLS]
