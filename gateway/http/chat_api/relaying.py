"""One response. A stream begins with its first text, so an early failure still has a status."""

from functools import partial
from math import inf

import trio
from msgspec import structs

from actors.runtime import Runtime
from gateway.http.chat_api.appending import GAP, Appender
from gateway.http.chat_api.following import follow
from gateway.http.chat_api.lines import Entry
from gateway.http.chat_api.requests import Request
from gateway.http.chat_api.responses import Completion, Responder
from harness.chat_api import answers, asking
from harness.chat_api.records import Answer, Asked
from harness.errors import Refusal

WAIT_SECONDS = 240  # For a response that is not streamed.
KEEP_ALIVE_SECONDS = 15


class Relay:
    def __init__(
        self,
        runtime: Runtime,
        request: Request,
        asked: Asked,
        completion: Completion,
        responder: Responder,
    ) -> None:
        self._runtime = runtime
        self._stream, self._include_usage = request.stream, request.include_usage
        self._asked = asked
        self._completion = completion
        self._responder = responder
        self._appender = Appender()
        self._carried: dict[int, str] = {}  # The messages' texts, by revision.
        self._has_begun = False
        self._told_wait: str | None = None

    async def run(self, entry: Entry) -> None:
        asked, database = self._asked, self._runtime.database
        give_up_at = inf if self._stream else trio.current_time() + WAIT_SECONDS
        with follow(self._runtime, asked, drafts=self._stream) as following:
            await database.durable()  # Nothing could leave sooner, and so the wake goes first.
            missed = database.peek(partial(answers.missed, asked=asked)) if entry.is_alone else ()
            while True:
                standing = following.standing()
                await self._show((*missed, *standing.answer.revisions), following.draft)
                if standing.is_over or trio.current_time() >= give_up_at:
                    break
                if standing.is_handled or standing.waits_for:
                    entry.let_next_in()
                if self._stream and standing.waits_for not in (None, self._told_wait):
                    await self._delta(reasoning_content=f"{standing.waits_for}\n")
                self._told_wait = standing.waits_for
                until = trio.current_time() + KEEP_ALIVE_SECONDS if self._stream else give_up_at
                with trio.move_on_at(until) as quiet:
                    await following.news()
                if quiet.cancelled_caught and self._stream:
                    await self._responder.keep_alive()
        if standing.failure:
            if standing.is_dropped:
                await database.commit(
                    lambda tx: asking.note_answered(tx, asked, None), synced=False
                )
            raise standing.failure
        if not (standing.is_over or standing.answer.revisions):
            why = standing.waits_for or "The bot is still at work."
            raise Refusal("still-working", f"{why} Send the same request again to go on waiting.")
        await self._finish(standing.answer)

    async def _show(self, revisions: tuple[int, ...], draft: str) -> None:
        """It takes no checkpoint before the delta is fixed, so the draft is not yet a message."""
        delta = ""
        for revision in revisions:
            if revision not in self._carried:
                read = partial(answers.text_of, asked=self._asked, revision=revision)
                self._carried[revision] = self._runtime.database.peek(read)
                delta += self._appender.message(self._carried[revision])
        if self._stream and (delta := delta + self._appender.draft(draft)):
            await self._delta(content=delta)

    async def _delta(self, **delta: str) -> None:
        if not self._has_begun:
            self._has_begun = True
            await self._responder.event(
                self._completion.chunk({"role": "assistant", "content": ""})
            )
        if delta:
            await self._responder.event(self._completion.chunk(delta))

    async def _finish(self, answer: Answer) -> None:
        """It is noted first, since the client's next request may come before this one has ended."""
        database, responder = self._runtime.database, self._responder
        text = GAP.join(filter(None, self._carried.values()))
        asks = any(mark in text.rpartition(GAP)[2] for mark in "?\N{FULLWIDTH QUESTION MARK}")
        answer = structs.replace(answer, revisions=tuple(self._carried), asks=asks)
        await database.durable()
        await database.commit(
            lambda tx: asking.note_answered(tx, self._asked, answer), synced=False
        )
        if not self._stream:
            await responder.whole(self._completion.whole(text, answer))
            return
        await self._delta()
        await responder.event(self._completion.chunk({}, "stop"))
        if self._include_usage:
            await responder.event(self._completion.usage_chunk(answer))
        await responder.end_stream()
