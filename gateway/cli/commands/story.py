from typing import Annotated

from typer import Argument, Option

from gateway.cli.invocation import Invocation
from gateway.cli.registry import Commands, Cursor, Limit, Yes
from gateway.cli.roleplay import assets, choosing, playing, state, watching
from gateway.cli.roleplay.choosing import MessageName, StoryName, StorySetup
from gateway.cli.terminal.output import Table, excerpt, listed, when
from gateway.cli.topics import Topic
from gateway.client import Client
from harness.ids import mint
from harness.purge.records import Purged, StoryPurgeReport
from harness.roleplay.stories.profile import StoryProfile
from harness.roleplay.stories.records import Story, StoryContext, StoryDetail, StoryList, StoryPage

commands = Commands(
    "story", "Play interactive stories.", lists_by_default=True, topic=Topic.STORIES
)
commands.typer.add_typer(state.commands.typer)

_Text = Annotated[str, Argument(metavar="TEXT")]


@commands.add("new")
async def new(
    cli: Invocation,
    client: Client,
    setup: StorySetup,
    card: Annotated[str | None, Argument(metavar="[CARD]", help="From `roleplay list`.")] = None,
) -> None:
    """Start a story. No model is called."""
    profile = await setup.applied(client, StoryProfile(), card)
    made = await client.call("story.create", StoryDetail, profile=profile)
    play = cli.command("story", "play", made.story.story_id)
    cli.show(made, f"Started {made.story.title}. Play it with `{play}`.")


@commands.add("set")
async def set_(
    cli: Invocation,
    client: Client,
    story: StoryName,
    setup: StorySetup,
    card: Annotated[str | None, Option(help="`none` unbinds.")] = None,
) -> None:
    """Change how a story is set up."""
    found = await choosing.find(client, story)
    changed = await client.call(
        "story.configure",
        StoryDetail,
        story_id=found.story.story_id,
        expected_revision=found.story.profile_revision,
        profile=await setup.applied(client, found.profile, card),
    )
    cli.show(changed, f"Changed {changed.story.title}.")


@commands.add("list")
async def list_(
    cli: Invocation,
    client: Client,
    deleted: Annotated[bool, Option("--deleted", help="The deleted ones instead.")] = False,
    using: Annotated[
        str | None, Option(metavar="ASSET", help="Only those with this card, book or other asset.")
    ] = None,
    limit: Limit = 50,
    cursor: Cursor = None,
) -> None:
    """List the stories, the most recent first."""
    asset_id = (await assets.find(client, using, None)).asset_id if using else None
    page = await client.call(
        "story.list", StoryList, asset_id=asset_id, deleted=deleted, limit=limit, cursor=cursor
    )
    rows = [
        (s.story_id, when(s.updated_at), s.message_count, s.status, excerpt(s.title))
        for s in page.stories
    ]
    empty = f"There are none. Start one with `{cli.command('story', 'new', 'CARD')}`."
    cli.show(
        page, Table(rows, ["Id", "Changed", "Messages", "Status", "Title"], empty, page.cursor)
    )


@commands.add("show")
async def show(
    cli: Invocation, client: Client, story: StoryName, limit: Limit = 20, cursor: Cursor = None
) -> None:
    """Show the newest messages with their ids."""
    found = await choosing.find(client, story)
    query = {"story_id": found.story.story_id, "limit": limit, "cursor": cursor}
    page = await client.call("story.timeline", StoryPage, **query)
    names = {"user": found.user, "assistant": found.char or "Storyteller"}
    rows = [
        (m.message_id, names[m.role], "\n".join([m.text, *watching.asides(m)]))
        for m in page.messages
    ]
    cli.show(page, Table(rows, ["Id", "Who", "Text"], "Nothing is said yet.", page.older_cursor))


@commands.add("play", json=False)
async def play(cli: Invocation, client: Client, story: StoryName) -> None:
    """Play in the terminal. Each line is a turn; /help lists the commands."""
    await playing.run(cli, client, await choosing.find(client, story))


@commands.add("send")
async def send(cli: Invocation, client: Client, story: StoryName, text: _Text) -> None:
    """Play one turn, and print the reply."""
    found = (await choosing.find(client, story)).story
    await watching.reply(cli, client, found, "story.send", message_id=mint("msg"), text=text)


@commands.add("retry")
async def retry(cli: Invocation, client: Client, story: StoryName) -> None:
    """Ask again after a reply failed or was stopped."""
    await watching.reply(cli, client, (await choosing.find(client, story)).story, "story.retry")


@commands.add("regenerate")
async def regenerate(cli: Invocation, client: Client, story: StoryName) -> None:
    """Have the last reply written again."""
    found = (await choosing.find(client, story)).story
    last = await _last(client, found)
    await watching.reply(cli, client, found, "story.regenerate", message_id=last)


@commands.add("stop")
async def stop(cli: Invocation, client: Client, story: StoryName) -> None:
    """Drop the reply that is being written."""
    cli.show(await _do(client, story, "stop"), "No reply is being written now.")


@commands.add("edit")
async def edit(
    cli: Invocation, client: Client, story: StoryName, message: MessageName, text: _Text
) -> None:
    """Replace a message's text."""
    cli.show(await _do(client, story, "edit_message", message_id=message, text=text), "Edited.")


@commands.add("cut")
async def cut(
    cli: Invocation, client: Client, story: StoryName, message: MessageName, yes: Yes = False
) -> None:
    """Delete a message and all later ones, with their effects on the state."""
    cli.require_consent("All later messages go too.", "Delete?", yes=yes)
    cli.show(await _do(client, story, "delete_message", message_id=message), "Deleted.")


@commands.add("fork")
async def fork(
    cli: Invocation,
    client: Client,
    story: StoryName,
    message: Annotated[str | None, Argument(metavar="[MESSAGE]", help="The last to keep.")] = None,
    title: str | None = None,
) -> None:
    """Start another story that is the same up to a message."""
    found = (await choosing.find(client, story)).story
    message = message or await _last(client, found)
    made = await _do(client, found.story_id, "fork", message_id=message, title=title)
    cli.show(made, f"Started {made.title} ({made.story_id}).")


@commands.add("context")
async def context(
    cli: Invocation,
    client: Client,
    story: StoryName,
    message: Annotated[str | None, Argument(metavar="[MESSAGE]", help="A reply.")] = None,
    prompt: Annotated[bool, Option("--prompt", help="All that the model was given.")] = False,
) -> None:
    """Show which lore fired for a turn, and why."""
    which = {"story_id": (await choosing.find(client, story)).story.story_id, "message_id": message}
    page = shown = await client.call(
        "story.context", StoryContext, **which, offset=0 if prompt else None
    )
    while page.next_offset:
        page = await client.call("story.context", StoryContext, **which, offset=page.next_offset)
        shown.prompt.extend(page.prompt)
    texts = [f"--- {each.role}\n{each.text}" for each in shown.prompt]
    size = f"About {shown.tokens:,} tokens went to {shown.model}."
    cli.show(shown, *texts, playing.lore_table(shown), size)


@commands.add("delete")
async def delete(cli: Invocation, client: Client, story: StoryName) -> None:
    """Take a story off the list. It can be restored until it is purged."""
    cli.show(await _do(client, story, "delete"), "Deleted. `story restore` brings it back.")


@commands.add("restore")
async def restore(cli: Invocation, client: Client, story: StoryName) -> None:
    """Bring a deleted story back."""
    found = (await choosing.find(client, story, deleted=True)).story
    cli.show(await _do(client, found.story_id, "restore"), f"Restored {found.title}.")


@commands.add("purge")
async def purge(
    cli: Invocation,
    client: Client,
    story: StoryName,
    message: Annotated[str | None, Argument(metavar="[MESSAGE]", help="Only this one.")] = None,
    forks: Annotated[bool, Option("--forks", help="The story's forks go too.")] = False,
    yes: Yes = False,
) -> None:
    """Remove a story for good, or one message from it and from every fork."""
    story_id = (await choosing.find(client, story)).story.story_id
    which = {"story_id": story_id, "message_id": message, "keep_forks": not forks}
    report = await client.call("story.purge_report", StoryPurgeReport, **which)
    titles = listed(each.title for each in report.stories)
    what = f"the message from {titles}" if message else titles
    staying = listed(each.title for each in report.relatives) if report.relatives else ""
    copies = staying and f" Copies of some of its messages stay in {staying}."
    cli.require_consent(f"This removes {what} for good.{copies}", "Purge?", yes=yes)
    purged = await client.call("story.purge", Purged, **which, confirmation=report.confirmation)
    cli.show(purged, f"Purged.{copies}")


async def _do(client: Client, story: str, verb: str, **params: object) -> Story:
    story_id = (await choosing.find(client, story)).story.story_id
    return await client.call(f"story.{verb}", Story, story_id=story_id, **params)


async def _last(client: Client, story: Story) -> str:
    page = await client.call("story.timeline", StoryPage, story_id=story.story_id, limit=1)
    return "".join(message.message_id for message in page.messages)
