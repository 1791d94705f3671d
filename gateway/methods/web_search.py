from functools import partial
from typing import Annotated

import trio

from gateway.rpc.peer import Peer
from gateway.rpc.registry import Methods
from harness.models import keys
from harness.signatures import about
from harness.web_search import choice
from harness.web_search.records import OPTIONS, SearchProvider, SearchService, SearchSetup

methods = Methods()

_TRIAL = "wikipedia"


@methods.add("web_search.get")
async def web_search_get(peer: Peer) -> SearchSetup:
    """The service that all bots search the web with, and those on offer. Never its key."""
    service, options = peer.runtime.database.peek(choice.current), list(OPTIONS.values())
    if service is None:
        return SearchSetup(None, "", False, options)
    key_missing = choice.lacks_key(peer.runtime.home, service)
    return SearchSetup(service.provider, service.base_url, key_missing, options)


@methods.add("web_search.set", background="test")
async def web_search_set(
    peer: Peer,
    *,
    provider: SearchProvider,
    base_url: Annotated[str | None, about("SearXNG needs it. The others have their own.")] = None,
    api_key: Annotated[str | None, about("Kept in a private file, and never returned.")] = None,
    test: Annotated[bool, about("Make one search first. A failure saves nothing.")] = False,
) -> SearchSetup:
    """Pick the service that all bots search the web with. Each bot that asked for one is told."""
    runtime = peer.runtime
    service = choice.checked(provider, base_url, has_key=bool(api_key))
    key = keys.checked(api_key) if api_key else None
    runtime.database.peek(choice.current)  # In recovery mode, store no key.
    if test:
        from actors.net import searching

        await searching.search(service, key, _TRIAL, runtime.workers.run)
    with trio.CancelScope(shield=True):
        if key:
            service = await trio.to_thread.run_sync(choice.store_key, runtime.home, service, key)
        await _put(peer, service)
    return await web_search_get(peer)


@methods.add("web_search.clear")
async def web_search_clear(peer: Peer) -> SearchSetup:
    """Turn web search off, and delete its key."""
    with trio.CancelScope(shield=True):
        await _put(peer, None)
    return await web_search_get(peer)


async def _put(peer: Peer, service: SearchService | None) -> None:
    """A key's file goes only when no row refers to it."""
    replaced = await peer.runtime.database.write(partial(choice.put, service=service))
    choice.discard_key(peer.runtime.home, replaced)
