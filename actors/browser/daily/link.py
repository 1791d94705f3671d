"""One connected extension, and what it shares.

Both sides speak the DevTools Protocol, in which a share is a session that looks like a browser.

| The host says | The extension says |
|---|---|
| `Link.welcome` with the gateway's addresses, or `Link.outdated` | `Link.hello`, with its version |
| `Link.bots`: those that can be shared with | `Share.offered` |
| `Share.start`, `Share.end` | `Share.ended`, also if it has none when it connects |
| `Link.unpair` | `Link.unpair` |

A share needs both the extension's offer and its row in the database, and ends with either.
"""

import logging
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import msgspec
import trio

from actors.browser.browsers import Browsers
from actors.browser.chromium.cdp import CdpConnection, CdpError, CdpSession, Json
from actors.browser.daily.shared import SharedBrowser
from actors.kernel.pulse import Pulse
from actors.kernel.reply import ActorGone
from actors.net import network
from actors.store.database import Database
from actors.store.facts import Facts
from harness.bots.registry import BotChanged
from harness.browser import access, extensions
from harness.browser.access import BrowserChanged, ExtensionsChanged
from harness.browser.records import BrowserShare, ShareEnding, ShareMode
from harness.errors import Refusal
from harness.home import Home
from harness.ids import BotId

logger = logging.getLogger(__name__)

_ANSWER_SECONDS = 15
_ENDINGS: dict[ShareEnding, str] = {
    "navigated": "the tab has left its page",
    "closed": "the tab was closed",
    "returned": "the Human has taken it back",
    "withdrawn": "the Human has taken it back",
    "disconnected": "their browser is no longer connected",
    "failed": "their browser does not allow it",
}


class _Offer(msgspec.Struct, rename="camel"):
    session_id: str
    bot_id: BotId
    mode: ShareMode
    resumed: bool


@dataclass(frozen=True)
class _Live:
    bot_id: BotId
    share: BrowserShare
    session: CdpSession
    driver: SharedBrowser


class Link:
    def __init__(
        self, database: Database, facts: Facts, browsers: Browsers, extension_id: str
    ) -> None:
        self._database = database
        self._facts = facts
        self._browsers = browsers
        self._id = extension_id
        self._live: _Live | None = None
        self._heard: list[tuple[str, Json]] = []
        self._stale = False
        self._changed = Pulse()

    async def run(self, stream: trio.abc.Stream, home: Home, version: str) -> None:
        """Until either side leaves, or the same extension connects again."""
        connection, links, listen = CdpConnection(stream), self._browsers.links, self._facts.listen
        connection.root.on_event = self._on_event
        if earlier := links.get(self._id):
            earlier.cancel()
        scope = links[self._id] = trio.CancelScope()
        self._facts.publish(ExtensionsChanged())
        try:
            with (
                scope,
                listen(BrowserChanged, self._look_again),
                listen(BotChanged, self._look_again),
                listen(ExtensionsChanged, self._look_again),
            ):
                async with trio.open_nursery() as nursery:
                    nursery.start_soon(self._serve, connection.root, home, version, nursery)
                    await connection.run()
                    nursery.cancel_scope.cancel()
        except* (Refusal, ActorGone):
            pass
        except* (LookupError, TypeError, ValueError):
            logger.warning("a browser's extension said what the host does not understand")
        finally:
            if links.get(self._id) is scope:
                del links[self._id]
            self._facts.publish(ExtensionsChanged())
            live = self._live
            self._drop("disconnected")
            if live and live.share.mode != "profile":
                with trio.CancelScope(shield=True), suppress(Refusal, ActorGone):
                    await self._end("disconnected")

    def _on_event(self, method: str, params: Json) -> None:
        if method == "Share.ended":
            self._drop(msgspec.convert(params["why"], ShareEnding))
        if method != "Link.ping":
            self._heard.append((method, params))
            self._look_again()

    def _look_again(self, *_: object) -> None:
        self._stale = True
        self._changed.fire()

    async def _serve(
        self, root: CdpSession, home: Home, version: str, nursery: trio.Nursery
    ) -> None:
        await self._changed.until(lambda: self._heard)
        is_current = self._heard.pop(0)[1]["version"] == version
        rules = await network.rules(home, frozenset())
        port = rules.gateway.port if rules.gateway else 0
        root.post(
            "Link.welcome" if is_current else "Link.outdated", names=rules.gateway_names, port=port
        )
        told = None
        while self._database.peek(partial(extensions.is_paired, extension_id=self._id)):
            self._stale = bool(self._heard)
            bots = self._database.peek(extensions.sharable_with)
            if bots != told:
                root.post("Link.bots", bots=[{"botId": b, "name": n} for b, n in bots.items()])
                told = bots
            if (live := self._live) and not self._is_stored(live):
                live.session.post("Share.end", why="withdrawn")
                self._drop("withdrawn")
            match self._heard.pop(0) if self._heard else None:
                case "Share.offered", params if is_current:
                    await self._begin(root, msgspec.convert(params, _Offer), nursery)
                case "Share.ended", params:
                    self._drop(params["why"])
                    await self._end(params["why"])
                case "Link.unpair", _:
                    await self._database.write(partial(extensions.unpair, extension_id=self._id))
            await self._changed.until(lambda: self._stale)
        self._drop("withdrawn")
        with trio.move_on_after(_ANSWER_SECONDS), suppress(CdpError):
            await root.send("Link.unpair")
        nursery.cancel_scope.cancel()

    def _is_stored(self, live: _Live) -> bool:
        return self._database.peek(partial(access.get, bot_id=live.bot_id)).shared == live.share

    async def _begin(self, root: CdpSession, offer: _Offer, nursery: trio.Nursery) -> None:
        self._drop("returned")
        session, bot_id = root.connection.attach(offer.session_id), offer.bot_id
        driver = SharedBrowser(session, self._browsers.home_user(bot_id), offer.mode, nursery)
        live = _Live(bot_id, BrowserShare(self._id, offer.mode), session, driver)
        try:
            with trio.fail_after(_ANSWER_SECONDS):
                await session.send("Share.start")
            self._live = live
            if not offer.resumed:  # Else its row is there, or it ends at the next look.
                await self._database.commit(
                    partial(extensions.share, bot_id=bot_id, new=live.share)
                )
        except (CdpError, Refusal, trio.TooSlowError) as error:
            session.post("Share.end", why="withdrawn" if isinstance(error, Refusal) else "failed")
            self._drop("failed")
            driver.close()
        else:
            if self._live is live and self._is_stored(live):
                self._browsers.begin_share(bot_id, driver)

    def _drop(self, why: ShareEnding) -> None:
        """At once, so that a call in flight returns nothing more."""
        if live := self._live:
            self._live = None
            self._browsers.end_share(live.bot_id, live.driver, _ENDINGS[why])
            live.driver.close()

    async def _end(self, why: ShareEnding) -> None:
        await self._database.commit(partial(extensions.end_share, extension_id=self._id, why=why))
