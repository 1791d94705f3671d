"""A story in the terminal: each line is a turn, or a command that starts with a slash."""

import sys

import msgspec

from gateway.cli.invocation import Invocation
from gateway.cli.roleplay import watching
from gateway.cli.terminal.output import Table, printable, remark, say
from gateway.client import Client
from harness.errors import Refusal, require
from harness.ids import mint
from harness.roleplay.stories.records import (
    Story,
    StoryContext,
    StoryDetail,
    StoryPage,
    StoryState,
    StoryStatus,
)

HELP = """\
/again [TEXT]  Have the last reply written again; with TEXT, to that in place of your message.
/edit TEXT     Replace the last message.
/undo          Delete your last message and its reply.
/fork          Go on in a copy of this story.
/state, /lore  Show the state, or the lore of the last turn.
/quit          Leave. Ctrl-C stops a reply."""


def state_table(state: StoryState) -> Table:
    rows = [
        (name, each.revision, msgspec.json.encode(each.value).decode())
        for name, each in state.namespaces.items()
    ]
    return Table(rows, ["Namespace", "Revision", "Value"], "This story keeps no state.")


def lore_table(context: StoryContext) -> Table:
    rows = [
        *((f.title or f.entry_id, "fired", f"{f.cause} {f.key}".strip()) for f in context.fired),
        *((m.title or m.entry_id, "held back", m.obstacle) for m in context.missed),
    ]
    return Table(rows, ["Lore", "Outcome", "Why"], "No lore fired.")


async def run(cli: Invocation, client: Client, detail: StoryDetail) -> None:
    story_id: str = detail.story.story_id
    page = await client.call("story.timeline", StoryPage, story_id=story_id, limit=6)
    if cli.interactive:
        import readline  # noqa: F401 (It gives `input` editing and a history.)

        remark(f"{detail.story.title}. Type /help for the commands.\n")
        for message in page.messages:
            say(f"{detail.user}> {message.text}" if message.role == "user" else f"{message.text}\n")
    line: str | None = "/again" if page.story.status is StoryStatus.WRITING else ""
    while line is not None and line != "/quit":
        try:
            story_id = await _run_command(cli, client, story_id, line) if line else story_id
        except Refusal as refusal:
            if not cli.interactive:
                raise
            remark(refusal.message.replace(f"`botharness story retry {story_id}`", "/again"))
        line = _read(f"{detail.user}> " * cli.interactive)


def _read(prompt: str) -> str | None:
    """Blocking is what lets Ctrl-C interrupt it. Nothing else is under way."""
    try:
        return input(printable(prompt)).strip()
    except EOFError:
        return None
    except UnicodeDecodeError:
        raise Refusal("invalid-params", f"That is not {sys.stdin.encoding} text.") from None


async def _run_command(cli: Invocation, client: Client, story_id: str, line: str) -> str:
    """Returns the story to go on in."""
    page = await client.call("story.timeline", StoryPage, story_id=story_id, limit=2)
    story, (command, _, text) = page.story, line.partition(" ")
    last = page.messages[-1].message_id if page.messages else ""
    own = next((m.message_id for m in reversed(page.messages) if m.role == "user"), "")
    match command:
        case "/again" if story.status is StoryStatus.WRITING:
            await watching.reply(cli, client, story, "story.retry")
        case "/again":
            require(own, "You have not said anything yet.")
            asked = {"message_id": own, "text": text or None}
            await watching.reply(cli, client, story, "story.regenerate", **asked)
        case "/edit":
            await client.call(
                "story.edit_message", Story, story_id=story_id, message_id=last, text=text
            )
        case "/undo":
            require(own, "You have not said anything yet.")
            await client.call("story.delete_message", Story, story_id=story_id, message_id=own)
            remark("Deleted.")
        case "/fork":
            story = await client.call("story.fork", Story, story_id=story_id, message_id=last)
            remark(f"Now in {story.title} ({story.story_id}).")
        case "/state":
            state_table(await client.call("story_state.get", StoryState, story_id=story_id)).print()
        case "/lore":
            lore_table(await client.call("story.context", StoryContext, story_id=story_id)).print()
        case _ if command.startswith("/") and command[1:].isalpha():
            remark(HELP)
        case _:
            await watching.reply(
                cli, client, story, "story.send", message_id=mint("msg"), text=line
            )
    return story.story_id
