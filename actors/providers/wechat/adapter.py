"""The adapter. WeChat gives a message again until a poll brings the cursor that came with it.

Each of the owner's messages also has a continuation token, which lets the bot send about ten.
Both are kept beside the credentials, and never enter the database.
"""

from collections.abc import AsyncGenerator, Iterator, Mapping
from math import inf

import httpx2
import trio
from msgspec import Struct

from actors.providers import markup
from actors.providers.adapter import (
    Adapter,
    Fault,
    NotNow,
    Paired,
    Port,
    Rejected,
    Unauthorized,
    Upload,
)
from actors.providers.loose import Unreadable, salvage
from actors.providers.transport import TIMING, decode
from actors.providers.wechat import api, messages, pairing
from actors.providers.wechat.api import Answer, Api, Failed
from actors.providers.wechat.files import Files
from actors.providers.wechat.formatting import DIALECT
from actors.providers.wechat.messages import Location, Message
from harness.providers.wire import (
    Capabilities,
    Credential,
    Identity,
    Pairing,
    Platform,
    RemoteFile,
    Route,
    Unplaced,
)

_CURSOR, _CONTINUATION = "cursor", "context_token"
_FINISHED = 2
_TYPING, _NOT_TYPING = 1, 2
_SHORTEST_IDLE_POLL_SECONDS = 0.1
_WAITS_FOR_OWNER = (
    "WeChat takes only about ten messages after each of yours, and none after a long silence. "
    "Write to the bot there, and this goes out."
)


class _Updates(Struct):
    msgs: list[object] | None = None
    get_updates_buf: str | None = None
    longpolling_timeout_ms: float | None = None


class _Config(Struct):
    typing_ticket: str = ""


class _Sent(Struct):
    message_id: int | str | None = None


class Wechat(Adapter):
    platform = Platform(
        name="wechat",
        title="WeChat",
        base_url="https://ilinkai.weixin.qq.com",
        credentials=(Credential("token", "Bot token"), Credential("owner", "Your iLink user id")),
        capabilities=Capabilities(
            threads=False,
            edit_events=True,  # A message cannot be edited, so none is missed.
            max_file_bytes=25 * 2**20,
            dm_has_senders_id=True,
            typing_seconds=5,
        ),
        steps=(
            "Scan the code with WeChat on your own phone. Whoever scans it is taken for you.",
            "Confirm there. If WeChat shows a number, enter it here.",
        ),
        pairs=True,
    )

    def __init__(
        self, credentials: Mapping[str, str], base_url: str, http: httpx2.AsyncClient
    ) -> None:
        super().__init__(credentials, base_url, http)
        self._api = Api(base_url, http, credentials["token"])
        self._files = Files(self._api, base_url, http)
        self._owner = credentials["owner"]
        self._hold_seconds: float = api.HOLD_SECONDS
        self._next_send_at = -inf
        self._may_have_waiting = True  # Also those that were refused before a restart.
        self._typing_ticket = ""

    @classmethod
    async def pair(
        cls, base_url: str, http: httpx2.AsyncClient, ticket: str | None, code: str | None
    ) -> Pairing | Paired:
        if ticket is None:
            return await pairing.begin(base_url, http)
        return await pairing.follow(base_url, http, ticket, code)

    async def identify(self) -> Identity:
        """Each pairing may give the bot another id, so an account is known by its owner."""
        await self._try("getconfig", self._context())
        return Identity(
            fingerprint=self._owner,
            user_id="bot",
            name=f"wechat-{self._owner.partition('@')[0][-6:]}",
        )

    async def listen(self, port: Port) -> None:
        await self._try("msg/notifystart", {})
        port.online(resumed=True)
        while True:
            earliest = trio.current_time() + _SHORTEST_IDLE_POLL_SECONDS
            updates = await self._poll()
            await self._accept(updates, port)
            if not updates.msgs:  # A server that does not hold polls is not asked without pause.
                await trio.sleep_until(earliest)

    def render(self, markdown: str) -> list[str]:
        return markup.render(markdown, DIALECT)

    async def send(self, route: Route, key: str, content: str | Upload) -> str:
        if route.conversation_id != self._owner:
            raise Rejected("On WeChat, a bot can write only to the person who paired it.")
        if (early := self._next_send_at - trio.current_time()) > 0:
            raise NotNow("WeChat blocks a bot that sends in bursts.", early)
        continuation = self.kept.get(_CONTINUATION)
        try:
            sent = await self._send(key, content, continuation)
        except Failed as failed:
            if failed.code == api.STALE and await self._is_signed_out():
                raise api.signed_out() from None
            if failed.code in (api.RESTRICTED, api.STALE):
                self._may_have_waiting = True
                is_renewed = continuation != self.kept.get(_CONTINUATION)
                raise NotNow(
                    _WAITS_FOR_OWNER, TIMING.between_sends if is_renewed else None
                ) from None
            if failed.code == api.INVALID:
                raise Rejected(f"WeChat refused it (code {failed.code}).") from None
            raise
        finally:
            self._next_send_at = trio.current_time() + TIMING.between_sends
        return str(sent.message_id or key)

    def download(self, file: RemoteFile) -> AsyncGenerator[bytes, None]:
        return self._files.download(decode(file.ref, Location))

    async def show_typing(self, route: Route) -> None:
        await self._type(route, _TYPING)

    async def hide_typing(self, route: Route) -> None:
        await self._type(route, _NOT_TYPING)

    async def _send(self, key: str, content: str | Upload, continuation: str | None) -> _Sent:
        item: dict[str, object] = {"type": messages.TEXT, "text_item": {"text": content}}
        if isinstance(content, Upload):
            item = await self._files.stage(content, self._owner)
        message = {
            "from_user_id": "",
            "to_user_id": self._owner,
            "client_id": key,
            "message_type": messages.FROM_BOT,
            "message_state": _FINISHED,
            "item_list": [item],
            **({_CONTINUATION: continuation} if continuation else {}),
        }
        return await self._api.post("sendmessage", {"msg": message}, _Sent)

    async def _type(self, route: Route, status: int) -> None:
        """A ticket that has failed is asked for anew."""
        if route.conversation_id == self._owner:
            ticket, self._typing_ticket = self._typing_ticket, ""
            if not ticket:
                ticket = (await self._api.post("getconfig", self._context(), _Config)).typing_ticket
            body = {"ilink_user_id": self._owner, "typing_ticket": ticket, "status": status}
            await self._api.post("sendtyping", body, Answer)
            self._typing_ticket = ticket

    def _context(self) -> dict[str, str]:
        known = {name: value for name, value in self.kept.items() if name == _CONTINUATION}
        return {"ilink_user_id": self._owner, **known}

    async def _is_signed_out(self) -> bool:
        """A stale continuation token gets the same code as the bot's own."""
        try:
            await self._try("getconfig", {"ilink_user_id": self._owner})
        except Fault as fault:
            return isinstance(fault, Unauthorized)
        return False

    async def _try(self, method: str, body: Mapping[str, object]) -> None:
        """Any answer shows that the token works, but for the one that says that it does not."""
        try:
            await self._api.post(method, body, Answer)
        except Failed as failed:
            if failed.code == api.STALE:
                raise api.signed_out() from None

    async def _poll(self) -> _Updates:
        """WeChat may leave an idle poll unanswered. The next one then has a new connection."""
        body = {"get_updates_buf": self.kept.get(_CURSOR, "")}
        try:
            with trio.move_on_after(self._hold_seconds + TIMING.pong_within):
                return await self._api.post("getupdates", body, _Updates, held=True)
        except Failed as failed:
            raise api.signed_out() if failed.code == api.STALE else failed from None
        return _Updates()

    async def _accept(self, updates: _Updates, port: Port) -> None:
        """The next poll is the acknowledgement, so the cursor moves only after the commit."""
        if hold := updates.longpolling_timeout_ms:
            self._hold_seconds = min(max(hold / 1000, 1), 300)
        before, given = dict(self.kept), list(_from_people(updates))
        heard = [each for each in given if isinstance(each, Message)]
        for each in heard:  # At once, since the answer need not wait for the disk.
            if each.from_user_id == self._owner and each.context_token and not each.group_id:
                self.kept[_CONTINUATION] = each.context_token
        await port.accept(
            *(messages.incoming(e, self._owner) if isinstance(e, Message) else e for e in given)
        )
        if updates.get_updates_buf:
            self.kept[_CURSOR] = updates.get_updates_buf
        if self.kept != before:
            await port.keep()
        if heard and self._may_have_waiting:
            self._may_have_waiting = False
            await port.retry_sends()


def _from_people(updates: _Updates) -> Iterator[Message | Unplaced]:
    for given in updates.msgs or ():
        try:
            if (message := salvage(given, Message)).message_type != messages.FROM_BOT:
                yield message
        except Unreadable:
            yield Unplaced()
