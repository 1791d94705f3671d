"""Asking for a reply, and printing its prose as it is written."""

import signal
import sys
from collections.abc import Iterator

import msgspec
import trio

from gateway.cli.invocation import Invocation
from gateway.cli.terminal.output import printable, remark, say
from gateway.client import Client
from gateway.client.background import open_background
from harness.errors import Refusal
from harness.roleplay.stories.records import Story, StoryDraft, StoryMessage, StoryPage, StoryStatus
from harness.roleplay.stories.state.records import StateUpdated

_WARNINGS = {
    "state-not-updated": "The model did not say what this does to the state.",
    "cut-off": "The reply reached the model's output limit.",
    "skipped-rule": "The model skipped the rule",
}


class _Page:
    """What is printed cannot be taken back, so prose that is replaced starts again below."""

    def __init__(self) -> None:
        self._printed = ""

    def add(self, text: str) -> None:
        print(printable(text), end="", flush=True)
        self._printed += text

    def show(self, text: str) -> None:
        printed = self._printed.strip()
        if text.strip().startswith(printed):
            return self.add(text.strip()[len(self._printed.lstrip()) :] if printed else text)
        say("\n(Starting again.)")
        self._printed = ""
        return self.add(text)


async def reply(
    cli: Invocation, client: Client, story: Story, method: str, **params: object
) -> None:
    """`method` makes a reply owed. Ctrl-C stops it. A pipe gets no draft, only what commits."""
    story_id, page = story.story_id, _Page()
    await client.call(method, object, story_id=story_id, **params)

    async def stop_on_interrupt() -> None:
        with trio.open_signal_receiver(signal.SIGINT) as interrupts:
            async for _ in interrupts:
                await client.call("story.stop", Story, story_id=story_id)

    async with open_background() as nursery, client.story(story_id, story.revision) as events:
        if cli.interactive:
            nursery.start_soon(stop_on_interrupt)
        now = await client.call("story.wait", Story, story_id=story_id, timeout_seconds=0)
        while now.status is StoryStatus.WRITING:
            event = await anext(events)
            if not isinstance(event, StoryDraft):
                now = await client.call("story.wait", Story, story_id=story_id, timeout_seconds=0)
            elif sys.stdout.isatty() and not cli.json:
                (page.show if event.fresh else page.add)(event.text)
    if now.status is not StoryStatus.IDLE:
        page.add("\n" * cli.interactive)
        why = now.failure.detail if now.failure else "The reply was stopped."
        kept = "The earlier reply" if now.replacing else "Your message"
        again = f"{kept} is kept: `botharness story retry {story_id}`."
        raise Refusal(now.failure.code if now.failure else "cancelled", f"{why} {again}")
    newest = await client.call("story.timeline", StoryPage, story_id=story_id, limit=1)
    for message in newest.messages:
        if not cli.json:
            page.show(message.text)
        cli.show(message, "")
        for line in asides(message):
            remark(line)


def asides(message: StoryMessage) -> Iterator[str]:
    for step in message.steps:
        if not isinstance(step, StateUpdated):
            yield f"({step.namespace}: {step.__struct_config__.tag})"
            continue
        for change in step.changes:
            value = change.by if change.op == "increment" else change.value
            shown = "" if change.op == "remove" else f" {msgspec.json.encode(value).decode()}"
            yield f"({step.namespace}: {change.op} {change.path}{shown}. {change.reason})"
    for warning in message.warnings:
        kind, _, more = warning.partition(" ")
        yield f"({_WARNINGS.get(kind, kind)}{more and f' {more}.'})"
