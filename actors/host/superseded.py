"""Removing the database that an upgrade replaced, once the new one has served."""

import trio

from actors.kernel.actor import Context
from actors.runtime import Runtime
from harness.messaging.posting import MessagePosted
from harness.messaging.records import AuthorKind
from harness.store import schema

SERVED_SECONDS = 3600


async def remove_once_served(runtime: Runtime, context: Context[None]) -> None:
    """It has served when a bot has spoken, or when it has been open for long without a fault."""

    def on_posted(posted: MessagePosted) -> None:
        if posted.message.author.kind is AuthorKind.BOT:
            waiting.cancel()

    with (
        runtime.facts.listen(MessagePosted, on_posted),
        trio.move_on_after(SERVED_SECONDS) as waiting,
    ):
        await context.rest()
    await trio.to_thread.run_sync(schema.discard_superseded, runtime.home.database)
