from functools import partial
from pathlib import Path
from typing import Annotated

from msgspec import Meta, structs

from gateway.rpc.peer import Peer
from gateway.rpc.registry import BotRef, Cursor, Methods
from harness.bots import registry as bots
from harness.errors import require
from harness.ids import SessionId
from harness.marketplace.records import (
    ListingOrder,
    Listings,
    PreparedRepository,
    RepositoryOffer,
    Ware,
)
from harness.memory import publications
from harness.memory.records import CommitId
from harness.signatures import about

methods = Methods()


@methods.add("marketplace.search", background=True)
async def marketplace_search(
    peer: Peer,
    *,
    kind: Ware,
    text: Annotated[str, Meta(max_length=200), about("Without it, all are listed.")] = "",
    order: ListingOrder = ListingOrder.BEST,
    cursor: Cursor = None,
) -> Listings:
    """Ask GitHub, or the index in the setting `marketplace_index`, for bots or skills.

    With no earlier answer at hand, it may fail with `index-unreachable` or `rate-limited`.
    """
    from harness.marketplace.indexes import Query

    return await peer.runtime.marketplace.search(Query(kind, " ".join(text.split()), order), cursor)


@methods.add("marketplace.show", background=True)
async def marketplace_show(
    peer: Peer,
    *,
    kind: Ware,
    url: Annotated[str, about("A listing's, or any repository's over HTTPS or HTTP.")],
    commit: Annotated[CommitId | None, about("By default, the newest.")] = None,
) -> RepositoryOffer:
    """Fetch one commit of a third party's repository, and say what it holds. Nothing in it is run.

    To install what was shown, give its `commit` to `bot.clone` or `skill.install`.
    """
    from harness.marketplace import showing

    async with peer.runtime.marketplace.vetted(url := url.strip()) as environment:
        return await peer.runtime.skills.run(showing.show, kind, url, commit, environment)


@methods.add("marketplace.prepare", background=True)
async def marketplace_prepare(
    peer: Peer,
    *,
    bot_id: BotRef,
    path: Annotated[str, about("On the host's machine: a new folder, or last time's.")],
    add: Annotated[tuple[str, ...], about("More files and folders of its Memory.")] = (),
    without: Annotated[tuple[str, ...], about("Files and folders to leave out.")] = (),
) -> PreparedRepository:
    """Commit a bot's persona and skills to a repository with none of its notes or its history."""
    from harness.marketplace import preparing

    runtime = peer.runtime
    bot = runtime.database.peek(partial(bots.get, id_or_name=bot_id))
    require(path.startswith("/") and path.isprintable(), "Give the folder's whole path.")
    await runtime.memories.create_if_missing(bot.bot_id)
    await runtime.memories.publisher.review(bot.bot_id)
    held = runtime.database.peek(partial(publications.held, bot_id=bot.bot_id))
    bot = structs.replace(
        bot, persona=runtime.database.peek(partial(publications.persona, bot=bot))
    )
    chosen = preparing.Selection(add, without, frozenset(held))
    secrets = runtime.secrets.redactor(SessionId(""))
    return await runtime.memories.run(
        bot.bot_id, preparing.prepare, runtime.home, bot, Path(path), chosen, secrets
    )
