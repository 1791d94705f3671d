from pathlib import Path
from typing import Annotated

import typer

from gateway.cli.invocation import Invocation
from gateway.cli.registry import BotName, Commands, Cursor, Limit, Yes
from gateway.cli.terminal.asking import read_text
from gateway.cli.terminal.output import Table, counted, excerpt, when
from gateway.cli.topics import Topic
from gateway.client import Client
from gateway.protocol import Done
from harness.bots.records import Bot, CreatedBot
from harness.errors import Refusal
from harness.memory import records
from harness.memory.records import EntryKind, FileContent, MemoryStatus, MergeOutcome, Occasion
from harness.search.records import Recollection
from harness.skills.records import SkillList

commands = Commands(
    "memory", "Read, edit, sync and restore what a bot remembers.", topic=Topic.BOTS
)

_File = Annotated[str, typer.Argument(metavar="PATH", help="Within the Memory.")]
_Within = Annotated[str, typer.Argument(metavar="[PATH]", help="Only this part of the Memory.")]
_At = Annotated[
    str | None, typer.Option(metavar="REVISION", help="A commit, a branch or checkpoint:N.")
]
_Message = typer.Option("--message", "-m", metavar="TEXT", help="The commit's message.")
_OUTCOMES = {
    MergeOutcome.UP_TO_DATE: "The remote had nothing new.",
    MergeOutcome.FAST_FORWARD: "Took the remote's commits.",
    MergeOutcome.MERGED: "Merged the remote's commits.",
    MergeOutcome.CONFLICTS: "The remote's commits conflict with these files:",
}


@commands.add("status")
async def status(cli: Invocation, client: Client, bot: BotName) -> None:
    """Show the Memory's folder, branch and remote, and what is uncommitted."""
    found = await client.call("memory.status", MemoryStatus, bot_id=bot)
    fields = [
        ("Folder", found.folder),
        ("Branch", found.branch or "none"),
        ("Commit", found.head),
        ("Remote", found.remote and f"{found.remote} ({found.ahead} ahead, {found.behind} behind)"),
        (
            "Bot can sync",
            "not until you set that remote again" if found.remote_unconfirmed else None,
        ),
        ("Merging", (", ".join(found.conflicts) or "yes") if found.merging else None),
        ("Left out", ", ".join(found.left_out) or None),
        ("Uncommitted", counted(found.change_count, "file")),
    ]
    cli.show(found, Table(fields), *(f"  {each.change:9}{each.path}" for each in found.changes))


@commands.add("recall")
async def recall(
    cli: Invocation,
    client: Client,
    bot: BotName,
    words: Annotated[list[str], typer.Argument(metavar="WORD...", help="Not all have to match.")],
    limit: Limit = 10,
) -> None:
    """Search a bot's notes and conversations as it does, the best first."""
    query = " ".join(words)
    recalled = await client.call(
        "memory.recall", Recollection, bot_id=bot, query=query, limit=limit
    )
    rows = [
        (each.sender or f"{each.file}:{each.line}", each.at, each.text) for each in recalled.found
    ]
    cli.show(recalled, Table(rows, ["From", "Time", "Text"], "Nothing has any of those words."))


@commands.add("ls")
async def ls(
    cli: Invocation,
    client: Client,
    bot: BotName,
    path: _Within = "",
    at: _At = None,
    cursor: Cursor = None,
) -> None:
    """List a folder."""
    tree = await client.call(
        "memory.tree", records.MemoryTree, bot_id=bot, path=path, revision=at, cursor=cursor
    )
    rows = [(e.size, e.name + "/" * (e.kind is EntryKind.FOLDER)) for e in tree.entries]
    cli.show(tree, Table(rows, ["Bytes", "Name"], "The folder is empty.", tree.cursor))


@commands.add("show")
async def show(cli: Invocation, client: Client, bot: BotName, path: _File, at: _At = None) -> None:
    """Print a file."""
    file = await client.call("memory.file", records.MemoryFile, bot_id=bot, path=path, revision=at)
    views = {
        FileContent.TEXT: (file.text or "").removesuffix("\n"),
        FileContent.LINK: f"{path} is a link to {file.text}.",
        FileContent.BINARY: f"{path} is a binary file of {file.size:,} bytes.",
        FileContent.TOO_LARGE: f"{path} has {file.size:,} bytes, too many to show.",
    }
    cli.show(file, views[file.content])


@commands.add("log")
async def log(
    cli: Invocation,
    client: Client,
    bot: BotName,
    path: _Within = "",
    all_branches: Annotated[bool, typer.Option("--all", help="Of every branch.")] = False,
    limit: Limit = 20,
    cursor: Cursor = None,
) -> None:
    """List commits, newest first."""
    params = {"path": path, "all_branches": all_branches, "limit": limit, "cursor": cursor}
    page = await client.call("memory.history", records.MemoryHistory, bot_id=bot, **params)
    rows = [(c.commit[:10], when(c.at), c.author, excerpt(c.message)) for c in page.commits]
    cli.show(page, Table(rows, ["Commit", "When", "By", "Message"], "There are none.", page.cursor))


@commands.add("diff")
async def diff(
    cli: Invocation, client: Client, bot: BotName, path: _Within = "", at: _At = None
) -> None:
    """Show what is uncommitted, what a commit changed, or what changed since a checkpoint."""
    found = await client.call("memory.diff", records.MemoryDiff, bot_id=bot, path=path, revision=at)
    rest = ["This is cut short. Give a PATH to see the rest."] if found.truncated else []
    cli.show(found, found.patch.removesuffix("\n") or "There are no changes.", *rest)


@commands.add("branches")
async def branches(cli: Invocation, client: Client, bot: BotName) -> None:
    """List branches."""
    found = await client.call("memory.branches", records.MemoryBranches, bot_id=bot)
    rows = [(b.commit[:10], b.name + " (current)" * b.current) for b in found.branches]
    cli.show(found, Table(rows, ["Commit", "Branch"], "There are none."))


@commands.add("save")
async def save(
    cli: Invocation,
    client: Client,
    bot: BotName,
    path: _File,
    source: Annotated[Path, typer.Argument(metavar="FILE", help="UTF-8 text, or - for stdin.")],
    message: Annotated[str | None, _Message] = None,
    head: Annotated[str | None, typer.Option(help="Save only if this is still HEAD.")] = None,
    version: Annotated[
        str | None, typer.Option(help="From `show --json`, to replace an uncommitted change.")
    ] = None,
) -> None:
    """Write one file into the Memory and commit it."""
    text = read_text(source)
    head = head or (await client.call("memory.status", MemoryStatus, bot_id=bot)).head
    params = {"path": path, "text": text, "head": head, "version": version, "message": message}
    _committed(cli, await client.call("memory.save", records.Committed, bot_id=bot, **params))


@commands.add("commit")
async def commit(
    cli: Invocation, client: Client, bot: BotName, message: Annotated[str, _Message]
) -> None:
    """Commit every change. This also finishes a merge."""
    done = await client.call("memory.commit", records.Committed, bot_id=bot, message=message)
    _committed(cli, done)


@commands.add("remote")
async def remote(
    cli: Invocation,
    client: Client,
    bot: BotName,
    url: Annotated[str | None, typer.Argument(metavar="[URL]", help="A Git URL.")] = None,
    remove: Annotated[bool, typer.Option("--remove", help="Have no remote.")] = False,
) -> None:
    """Show or set the remote that the Memory syncs with."""
    if url and remove:
        raise Refusal("invalid-params", "Give either a URL or --remove, not both.")
    if url or remove:
        found = await client.call("memory.set_remote", MemoryStatus, bot_id=bot, url=url)
    else:
        found = await client.call("memory.status", MemoryStatus, bot_id=bot)
    cli.show(found, found.remote or "There is no remote.")


@commands.add("sync")
async def sync(cli: Invocation, client: Client, bot: BotName, yes: Yes = False) -> None:
    """Fetch, merge and push."""
    if cli.interactive:
        found = await client.call("memory.status", MemoryStatus, bot_id=bot)
        if found.remote_unconfirmed:
            warning = f"This sends the bot's notes to {found.remote}, which it was cloned from."
            cli.require_consent(warning, "Is that repository yours?", yes=yes)
    synced = await client.call("memory.sync", records.Synced, bot_id=bot)
    lines = [_OUTCOMES[synced.outcome], *(f"  {path}" for path in synced.conflicts)]
    finish = cli.command("memory", "commit", bot, "-m", "MESSAGE")
    if synced.pushed:
        lines.append("Pushed.")
    if synced.conflicts:
        lines.append(f"Ask the bot to resolve them, or edit them and run: {finish}")
    elif synced.uncommitted:
        lines.append(f"Not sent: {counted(synced.uncommitted, 'uncommitted file')}. Run: {finish}")
    cli.show(synced, *lines)
    if synced.conflicts:
        raise typer.Exit(1)


@commands.add("checkpoints")
async def checkpoints(cli: Invocation, client: Client, bot: BotName) -> None:
    """Take a checkpoint if anything has changed, and list them all."""
    found = await client.call("memory.scan", records.CheckpointList, bot_id=bot)
    rows = [
        (
            c.checkpoint_id,
            when(c.at),
            c.branch,
            c.head and c.head[:10],
            _why(c.occasion),
            _changed(c),
        )
        for c in found.checkpoints
    ]
    cli.show(found, Table(rows, ["Checkpoint", "When", "Branch", "Commit", "Taken", "Changed"]))


def _changed(checkpoint: records.Checkpoint) -> str:
    more = checkpoint.change_count - len(checkpoint.changed)
    return ", ".join(checkpoint.changed) + (f" and {more} more" if more else "")


@commands.add("restore")
async def restore(
    cli: Invocation,
    client: Client,
    bot: BotName,
    to: Annotated[str, typer.Argument(metavar="TO", help="A checkpoint's number, or a commit.")],
) -> None:
    """Put the Memory back as it was at a checkpoint or a commit. This can be undone."""
    is_number = to.isdecimal() and len(to) < 7  # A commit is shown with seven characters.
    done = await client.call(
        "memory.restore",
        records.Restored,
        bot_id=bot,
        checkpoint_id=int(to) if is_number else None,
        commit=None if is_number else to,
    )
    kept = [f"Later commits are on the branch {done.kept_branch}."] if done.kept_branch else []
    undo = cli.command("memory", "restore", bot, str(done.undo_checkpoint_id))
    cli.show(done, f"Restored. To undo this, run: {undo}", *kept)


@commands.add("new-history")
async def new_history(cli: Invocation, client: Client, bot: BotName, yes: Yes = False) -> None:
    """Start a damaged Memory's history again. The files stay, and the old one is set aside."""
    warning = "The files stay. The commits, branches, checkpoints and remote are set aside."
    cli.require_consent(warning, "Start a new history?", yes=yes)
    done = await client.call("memory.new_history", records.NewHistory, bot_id=bot)
    cli.show(done, f"Started a new history. The old one is in {done.set_aside_at}.")


@commands.add("clone")
async def clone(
    cli: Invocation,
    client: Client,
    url: Annotated[str, typer.Argument(metavar="URL", help="A Git URL.")],
    name: Annotated[str, typer.Argument(metavar="NAME", help="The new bot's name.")],
    model: Annotated[str, typer.Option(metavar="NAME", help="Its model.")],
) -> None:
    """Create a bot whose Memory is a clone of a repository."""
    created = await client.call("bot.clone", CreatedBot, name=name, model=model, memory_url=url)
    confirm = cli.command("memory", "remote", name, url)
    cli.show(
        created,
        f"If that repository is yours and the bot may push its notes there, run: {confirm}",
        f"Created {name}. To talk to it, run: {cli.command('chat', name)}",
    )


@commands.add("refresh")
async def refresh(cli: Invocation, client: Client, bot: BotName) -> None:
    """Have the bot take up PERSONA.md as it is now."""
    found = await client.call("bot.refresh_persona", Bot, bot_id=bot)
    cli.show(found, f"{found.name} uses them from its next step on.")


@commands.add("publish")
async def publish(
    cli: Invocation,
    client: Client,
    bot: BotName,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False,
) -> None:
    """Show what the bot wrote for its guests after outside text, and let them have it."""
    found = await client.call("memory.unpublished", records.Unpublished, bot_id=bot)
    if not found.files:
        return cli.show(found, "Nothing is held back from its guests and members.")
    for each in found.files:
        lines = [f"> {line}" for line in (each.change or "").split("\n")]
        unshown = (
            f"It is binary or too long to show: {cli.command('memory', 'show', bot, each.path)}"
        )
        cli.tell("\n  ".join([each.path, *([unshown] if each.change is None else lines)]))
    cli.require_consent("Every guest will be able to read this.", "Publish it?", yes=yes)
    digests = {each.path: each.digest for each in found.files}
    await client.call("memory.publish", Done, bot_id=bot, digests=digests)
    more = [f"Run this again for {found.more:,} more."] if found.more else []
    return cli.show(found, f"Published {counted(len(digests), 'file')}.", *more)


@commands.add("skills")
async def skills(cli: Invocation, client: Client, bot: BotName) -> None:
    """List the bot's skills, and what is wrong with any that cannot be used."""
    found = await client.call("skill.list", SkillList, bot_id=bot)
    rows = [(each.name, each.shelf, excerpt(each.description, 100)) for each in found.skills]
    problems = [f"{each.folder}: {each.problem}" for each in found.problems]
    cli.show(found, Table(rows, ["Skill", "From", "Description"], "There are none."), *problems)


def _why(occasion: Occasion) -> str:
    return "after a change" if occasion is Occasion.CHANGE else f"before {occasion}"


def _committed(cli: Invocation, done: records.Committed) -> None:
    left_out = [f"Left out: {', '.join(done.left_out)}"] if done.left_out else []
    changed = f"{counted(done.files, 'file')} changed. HEAD is {(done.head or '')[:10]}."
    cli.show(done, changed, *left_out)
