"""The adapter. Slack repeats an event for some minutes, and the history covers longer gaps."""

import re
from collections.abc import AsyncGenerator, Mapping, Sequence
from contextlib import suppress
from functools import partial

import httpx2
import trio
from msgspec import structs

from actors.providers import markup
from actors.providers.adapter import Fault, Port, Rejected, Unauthorized, Upload
from actors.providers.slack import app, interactive, messages, mrkdwn, sockets
from actors.providers.slack.api import Api
from actors.providers.slack.files import Files
from actors.providers.slack.messages import Said, SlackMessages
from actors.providers.slack.names import Names
from actors.providers.slack.roots import Roots
from actors.providers.slack.shapes import (
    Auth,
    Callback,
    Frame,
    IdChange,
    Info,
    Kind,
    Opened,
    Page,
    Reacted,
)
from actors.providers.transport import decode
from harness.providers.wire import (
    Backlog,
    Capabilities,
    Credential,
    Event,
    Identity,
    Moved,
    Platform,
    Recall,
    RemoteFile,
    Route,
    Unplaced,
)

_LOOK_UPS_BEFORE_ACK_SECONDS = 1.5
_LOOK_UPS_FOR_HISTORY_SECONDS = 3
_PAGE = 200
_MOST_PAGES = 25
_APP_IN_TOKEN = re.compile(r"xapp-\d+-(A[A-Z0-9]+)-")
_TWO_APPS = "The two tokens belong to different apps, so this bot will hear nothing."


class Slack(interactive.SlackInteractive):
    has_lanes = True
    platform = Platform(
        name="slack",
        title="Slack",
        base_url="https://slack.com",
        credentials=(
            Credential("app_token", "App-level token (xapp-…)"),
            Credential("bot_token", "Bot token (xoxb-…)"),
        ),
        capabilities=Capabilities(
            history=True,
            edit_events=True,
            max_file_bytes=2**30,
            typing_seconds=86_400,
            edit_seconds=1.5,  # An app has 50 edits a minute.
            buttons=True,
        ),
        steps=app.STEPS,
        manifest=app.manifest(),
    )
    _reader: SlackMessages  # Set by `identify`.

    @classmethod
    def platform_for(cls, bot_name: str) -> Platform:
        return structs.replace(cls.platform, manifest=app.manifest(bot_name))

    def __init__(
        self, credentials: Mapping[str, str], base_url: str, http: httpx2.AsyncClient
    ) -> None:
        super().__init__(credentials, base_url, http)
        self._app = Api(credentials["app_token"], "app-level token", "xapp-", base_url, http)
        self._bot = Api(credentials["bot_token"], "bot token", "xoxb-", base_url, http)
        self._names = Names(self._bot)
        self._files = Files(self._bot, base_url, http)

    async def identify(self) -> Identity:
        me = await self._bot.call("auth.test", Auth)
        warnings = [] if self._bot.scopes is None else app.warnings(self._bot.scopes)
        await self._address()  # An address that is never used takes no events from a live socket.
        if await self._has_two_apps(me):
            warnings.append(_TWO_APPS)
        self._reader = SlackMessages(me, self._names, Roots(self._bot), self._files.keys)
        return Identity(
            fingerprint=f"{me.team_id}:{me.user_id}",
            user_id=me.user_id,
            name=me.user or me.user_id,
            realm=me.team_id,
            warnings=tuple(warnings),
        )

    async def listen(self, port: Port) -> None:
        await sockets.listen(self._address, partial(self._take, port), port)

    def render(self, markdown: str) -> list[str]:
        return markup.render(markdown, mrkdwn.DIALECT)

    async def send(self, route: Route, key: str, content: str | Upload) -> str:
        if isinstance(content, Upload):
            return await self._files.send(route, key, content)
        return await self._send_text(route, key, content)

    async def history(self, route: Route, since: float, until: float, limit: int) -> Backlog:
        """A thread is paged from its oldest end and always has its root, whatever the times."""
        found: dict[str, Said] = {}
        cursor, lost = None, []
        for _ in range(_MOST_PAGES):
            page = await self._bot.call(
                "conversations.replies" if route.thread_id else "conversations.history",
                Page,
                channel=route.conversation_id,
                ts=route.thread_id,
                oldest=f"{since:.6f}" if since > 0 else None,
                latest=f"{until:.6f}",
                inclusive=True,
                include_all_metadata=True,
                limit=_PAGE,
                cursor=cursor,
            )
            for raw in page.messages:
                try:
                    said = messages.said(route.conversation_id, messages.read(raw))
                except Fault:
                    lost.append(Unplaced())
                    continue
                if said and since <= float(said.message.ts) <= until:
                    found[said.message.ts] = said
            cursor = page.response_metadata.next_cursor if page.response_metadata else None
            if not cursor or (len(found) >= limit and not route.thread_id):
                break
        newest = [found[ts] for ts in sorted(found, key=float)[max(len(found) - limit, 0) :]]
        await self._reader.look_up(newest, trio.current_time() + _LOOK_UPS_FOR_HISTORY_SECONDS)
        return [*lost, *map(self._reader.incoming, newest)]

    def download(self, file: RemoteFile) -> AsyncGenerator[bytes, None]:
        return self._files.download(file.ref)

    async def _address(self) -> str:
        try:
            return (await self._app.call("apps.connections.open", Opened)).url
        except Rejected as refused:
            raise Unauthorized(str(refused)) from None

    async def _has_two_apps(self, me: Auth) -> bool:
        if named := _APP_IN_TOKEN.match(self._app.token):
            with suppress(Fault):
                bot = (await self._bot.call("bots.info", Info, bot=me.bot_id)).bot
                return bot is not None and bot.app_id not in (None, named[1])
        return False

    async def _take(self, port: Port, frames: Sequence[Frame], arrived_at: float) -> None:
        batch: list[Said | Reacted | Event] = []
        revocation = False
        for frame in frames:
            try:
                if frame.type != "events_api":
                    batch += filter(None, [interactive.event_of(frame.payload)])
                    continue
                callback = decode(bytes(frame.payload), Callback)
                kind = decode(bytes(callback.event), Kind).type
                revocation |= kind in app.REVOCATIONS
                if kind in ("message", "app_mention") and self._is_for_us(callback):
                    event = messages.of_event(messages.read(callback.event))
                    batch += [event] if event else []
                elif kind in app.REACTIONS and self._is_for_us(callback):
                    reacted = decode(bytes(callback.event), Reacted)
                    batch += [reacted] if reacted.item.ts else []  # Else it is on a file.
                elif kind == app.ID_CHANGE and self._is_for_us(callback):
                    change = decode(bytes(callback.event), IdChange)
                    batch.append(Moved(change.old_channel_id, change.new_channel_id))
            except Fault:
                batch.append(Unplaced())
        spoken = [each for each in batch if isinstance(each, Said | Recall | Reacted)]
        await self._reader.look_up(spoken, arrived_at + _LOOK_UPS_BEFORE_ACK_SECONDS)
        await port.accept(*map(self._reader.event, batch))
        if revocation:  # The token that it is about may be somebody else's.
            await self._bot.call("auth.test", Auth)

    def _is_for_us(self, callback: Callback) -> bool:
        """One socket carries the events of every workspace that has the app.

        Slack lists only one of the installations that can see an event, so in a channel that is
        shared with another organisation it may be theirs.
        """
        me = self.identity
        ours = [me.realm == a.team_id or me.user_id == a.user_id for a in callback.authorizations]
        return any(ours) or not ours or callback.is_ext_shared_channel
