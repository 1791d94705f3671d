"""A chat on a terminal: what the host tells goes to the screen, and what is typed to the host."""

from collections import deque
from contextlib import suppress
from typing import NamedTuple, NoReturn

import trio

from actors.kernel.pulse import Pulse
from actors.monitoring.records import BotActivity
from gateway.cli.chat import cards, pointers, slash, status
from gateway.cli.chat.conversation import OpenChat
from gateway.cli.chat.screen import Screen
from gateway.cli.showing import wakes
from gateway.cli.showing.channel_view import ChannelView
from gateway.cli.showing.transcript import aside_block, draft_block, message_block
from gateway.cli.terminal.output import excerpt, listed, remark
from gateway.client import Offline
from gateway.client.background import open_background
from gateway.protocol import (
    ActivityBaseline,
    ActivityChanged,
    ChannelDraft,
    ChannelDraftEnded,
    ChannelMessage,
    ChannelRevised,
    View,
)
from harness.errors import Refusal
from harness.human_inbox.records import HumanItem
from harness.ids import BotId
from harness.messaging.records import AuthorKind, ChannelKind, Links, Message

_RECENT_MESSAGES = 20
_MOST_UNREAD_MESSAGES = 200
_LAST_SEND_SECONDS = 2
_DRAFT_CHARACTERS = 8_000  # More than a screen holds; laying out all of a long one would be slow.
_HOW_TO_MENTION = "type @ and pick a bot with Tab"


class _Draft(NamedTuple):
    bot_id: BotId
    text: str


class LiveChat:
    def __init__(self, chat: OpenChat) -> None:
        self._chat = chat
        self._client = chat.client
        self._channel_id = chat.view.channel_id
        self._screen = Screen(self._on_line, self._preview)
        self._activity: dict[BotId, BotActivity] | None = {}  # None while the host is away.
        self._needs: list[HumanItem] = []
        self._drafts: dict[str, _Draft] = {}
        self._shown = 0  # The last revision on the screen.
        self._marked = chat.view.detail.read_revision
        self._shown_changed = Pulse()
        self._typed: deque[tuple[str, Links]] = deque()  # Until the host has answered.
        self._typed_changed = Pulse()
        self._leaving = trio.CancelScope()

    async def run(self) -> None:
        view = self._chat.view
        count = max(_RECENT_MESSAGES, min(view.unread, _MOST_UNREAD_MESSAGES))
        recent = await self._client.history(self._channel_id, count)
        self._screen.offer(pointers.on_offer(view))
        self._screen.append(aside_block(_greeting(view)))
        self._needs = (await self._client.human_inbox(channel=self._channel_id)).items
        waiting = {item.item_id for item in self._needs}
        for message in recent:
            self._show(message, is_open=bool(message.notice and message.notice.item_id in waiting))
        async with open_background() as nursery:
            nursery.start_soon(self._follow_channel)
            nursery.start_soon(self._follow_activity)
            nursery.start_soon(self._follow_views)
            nursery.start_soon(self._mark_read)
            nursery.start_soon(self._deliver)
            with self._leaving:
                await self._screen.run()
            with trio.move_on_after(_LAST_SEND_SECONDS):
                await self._typed_changed.until(lambda: not self._typed)
        for line, _ in self._typed:
            remark(f"The host has not confirmed this, so it may be lost: {excerpt(line)}")

    def _on_line(self, line: str, picked: Links) -> None:
        if line.strip() in slash.QUIT:
            self._leaving.cancel()
            return
        self._typed.append((line, picked))
        self._typed_changed.fire()
        self._refresh()

    def _preview(self, picked: Links) -> str:
        return pointers.preview(self._chat.view, pointers.merge([self._chat.attached, picked]))

    async def _deliver(self) -> NoReturn:
        """One at a time, so that a /stop cannot overtake the message before it."""
        while True:
            await self._typed_changed.until(lambda: self._typed)
            try:
                if answer := await self._carry_out(*self._typed[0]):
                    self._screen.append(aside_block(answer))
            except Refusal as refusal:
                reason = self._chat.cli.adapt(refusal.message)
                sorry = f"Not sent. {reason} The Up key brings it back."
                self._screen.append(aside_block(sorry, "red"))
            self._typed.popleft()
            self._typed_changed.fire()
            self._refresh()

    async def _carry_out(self, line: str, picked: Links) -> str | None:
        """Returns what to tell the user."""
        if slash.is_command(line):
            return await slash.run_command(self._chat, line)
        self._chat.attach(picked)
        sent = await self._chat.send(line)
        unheard = await wakes.why_none(self._client, self._chat.view, sent, _HOW_TO_MENTION)
        if unheard:
            await self._shown_changed.until(lambda: self._shown >= sent.revision)
        return unheard

    async def _follow_channel(self) -> None:
        async with self._client.subscribe(self._channel_id, after_revision=self._shown) as events:
            async for event in events:
                match event:
                    case ChannelMessage(message=message):
                        if self._outdates_names(message):
                            await self._reload()
                        self._show(message)
                    case ChannelRevised(message=message):  # A terminal cannot take a line back.
                        self._screen.append(message_block(self._chat.cli, self._chat.view, message))
                    case ChannelDraft(draft_id=draft_id, delta=delta, bot_id=bot_id):
                        so_far = self._drafts.get(draft_id, _Draft(bot_id, ""))
                        self._drafts[draft_id] = _Draft(bot_id, so_far.text + delta)
                    case ChannelDraftEnded(draft_id=draft_id):
                        self._drafts.pop(draft_id, None)
                self._refresh()

    async def _follow_activity(self) -> None:
        async with self._client.activity() as events:
            async for event in events:
                match event:
                    case Offline():
                        self._activity = None
                    case ActivityBaseline(bots=bots):
                        self._activity = {bot.bot_id: bot for bot in bots}
                    case ActivityChanged(bot=bot) if self._activity is not None:
                        self._activity[bot.bot_id] = bot
                self._refresh()

    async def _follow_views(self) -> None:
        async with self._client.views() as events:
            async for event in events:
                if View.BOTS in event.views:
                    await self._reload()
                if View.HUMAN_INBOX in event.views:
                    with suppress(Refusal):
                        page = await self._client.human_inbox(channel=self._channel_id)
                        self._needs = page.items
                self._refresh()

    async def _mark_read(self) -> NoReturn:
        while True:
            await self._shown_changed.until(lambda: self._shown > self._marked)
            self._marked = self._shown
            with suppress(Refusal):
                await self._client.mark_read(self._channel_id, self._marked)

    async def _reload(self) -> None:
        """A deleted group, or a host in recovery mode, leaves the chat with what it knew."""
        with suppress(Refusal):
            await self._chat.reload()
        self._screen.offer(pointers.on_offer(self._chat.view))

    def _outdates_names(self, message: Message) -> bool:
        """Each change of a group's members or name comes with a notice."""
        unknown = set(message.reference_channel_ids) - self._chat.view.names.channels.keys()
        return message.author.kind is AuthorKind.SYSTEM or bool(unknown)

    def _show(self, message: Message, *, is_open: bool = True) -> None:
        # A draft's end is announced after its message. Going by the text, both never show.
        self._drafts = {
            draft_id: draft
            for draft_id, draft in self._drafts.items()
            if message.via
            or draft.bot_id != message.author.id
            or not message.text.startswith(draft.text)
        }
        self._refresh()
        self._screen.append(message_block(self._chat.cli, self._chat.view, message))
        if is_open and (hint := cards.hint(self._chat, message)):
            self._screen.append(aside_block(hint))
        self._shown = message.revision
        self._shown_changed.fire()

    def _refresh(self) -> None:
        names = self._chat.view.names
        drafts = [
            draft_block(names.bot(draft.bot_id), draft.text[-_DRAFT_CHARACTERS:])
            for draft in self._drafts.values()
            if draft.text
        ]
        if self._activity is None:
            self._screen.show(drafts, status.away(len(self._typed)))
        else:
            self._screen.show(drafts, status.describe(self._chat, self._activity, self._needs))


def _greeting(view: ChannelView) -> str:
    if view.kind is ChannelKind.DM:
        opening = f"Chatting with {view.title} (model: {view.bots[0].model})."
    elif view.kind is ChannelKind.GROUP:
        bots = listed(bot.name for bot in view.bots) or "no bots"
        opening = f"Chatting in {view.title} with {bots}. To mention one, {_HOW_TO_MENTION}."
    else:
        opening = f"Reading the DM of {view.title}, where only they can write."
    return f"{opening} /help lists the commands."
