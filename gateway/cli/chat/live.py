"""A chat on a terminal: what the host tells goes to the screen, and what is typed to the host."""

from collections import deque
from typing import NoReturn

import trio

from actors.kernel.pulse import Pulse
from actors.records import BotActivity, Phase
from gateway.cli.chat import slash, status
from gateway.cli.chat.screen import Screen
from gateway.cli.output import excerpt, remark
from gateway.cli.transcript import aside_block, draft_block, message_block
from gateway.client import Client, Offline
from gateway.client.background import open_background
from gateway.protocol import (
    ActivityBaseline,
    ActivityChanged,
    ChannelDraft,
    ChannelDraftEnded,
    ChannelMessage,
)
from harness.bots.records import Bot
from harness.errors import Refusal
from harness.messaging.records import AuthorKind, Message

_RECENT_MESSAGES = 20
_LAST_SEND_SECONDS = 2
_DRAFT_CHARACTERS = 8_000  # More than a screen holds; laying out all of a long one would be slow.


class LiveChat:
    def __init__(self, client: Client, bot: Bot) -> None:
        self._client = client
        self._bot = bot
        self._screen = Screen(self._on_line)
        self._activity: BotActivity | None = BotActivity(bot.bot_id, Phase.IDLE, bot.paused, [])
        self._drafts: dict[str, str] = {}
        self._typed: deque[str] = deque()  # A line stays until the host has answered it.
        self._typed_changed = Pulse()
        self._leaving = trio.CancelScope()

    async def run(self) -> None:
        bot = self._bot
        recent = await self._client.history(bot.dm_channel_id, _RECENT_MESSAGES)
        greeting = f"Chatting with {bot.name} (model: {bot.model}). /help lists the commands."
        self._screen.append(aside_block(greeting))
        for message in recent:
            self._on_message(message)
        async with open_background() as nursery:
            nursery.start_soon(self._follow_channel, recent[-1].revision if recent else 0)
            nursery.start_soon(self._follow_activity)
            nursery.start_soon(self._deliver)
            with self._leaving:
                await self._screen.run()
            with trio.move_on_after(_LAST_SEND_SECONDS):
                await self._typed_changed.until(lambda: not self._typed)
        for line in self._typed:
            remark(f"The host has not confirmed this, so it may be lost: {excerpt(line)}")

    def _on_line(self, line: str) -> None:
        if line.strip() in slash.QUIT:
            self._leaving.cancel()
            return
        self._typed.append(line)
        self._typed_changed.fire()
        self._refresh()

    async def _deliver(self) -> NoReturn:
        """One at a time, so that a /stop cannot overtake the message before it."""
        while True:
            await self._typed_changed.until(lambda: self._typed)
            line = self._typed[0]
            try:
                if slash.is_command(line):
                    answer = await slash.obey(self._client, self._bot, line)
                    self._screen.append(aside_block(answer))
                else:
                    await self._client.send(self._bot.dm_channel_id, line)
            except Refusal as refusal:
                sorry = f"Not sent. {refusal.message} The Up key brings it back."
                self._screen.append(aside_block(sorry, "red"))
            self._typed.popleft()
            self._typed_changed.fire()
            self._refresh()

    async def _follow_channel(self, after: int) -> None:
        async with self._client.subscribe(self._bot.dm_channel_id, after_revision=after) as events:
            async for event in events:
                match event:
                    case ChannelMessage(message=message):
                        self._on_message(message)
                    case ChannelDraft(draft_id=draft_id, delta=delta):
                        self._drafts[draft_id] = self._drafts.get(draft_id, "") + delta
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
                        self._on_activity(*bots)
                    case ActivityChanged(bot=bot):
                        self._on_activity(bot)
                self._refresh()

    def _on_activity(self, *bots: BotActivity) -> None:
        self._activity = next((b for b in bots if b.bot_id == self._bot.bot_id), self._activity)

    def _on_message(self, message: Message) -> None:
        if message.author.kind is AuthorKind.BOT:
            # A draft's end is announced after its message. Going by the text, both never show.
            drafts = self._drafts.items()
            self._drafts = {key: text for key, text in drafts if not message.text.startswith(text)}
            self._refresh()
        self._screen.append(message_block(message, {self._bot.bot_id: self._bot.name}))

    def _refresh(self) -> None:
        name, text = self._bot.name, "\n\n".join(self._drafts.values())
        self._screen.show(
            draft_block(name, text[-_DRAFT_CHARACTERS:]) if text else None,
            status.describe(name, self._activity, len(self._typed)),
        )
