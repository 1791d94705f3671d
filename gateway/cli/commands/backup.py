from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from gateway.cli.invocation import Invocation
from gateway.cli.registry import BotName, Commands, Cursor, Limit, Yes
from gateway.cli.terminal.output import Table, counted, listed, when
from gateway.cli.terminal.signals import tidy_on_sigterm
from gateway.cli.topics import Topic
from gateway.client import Client
from gateway.protocol import Done
from harness.errors import Refusal
from harness.portability.backup.records import (
    SUFFIX,
    BackupSize,
    Checklist,
    ColdBot,
    Dependency,
    Obstacle,
    Summary,
)

commands = Commands("backup", "Back up the whole profile, and restore it.", topic=Topic.DATA)

File = Annotated[Path, typer.Argument(metavar="FILE", help=f"By custom, NAME{SUFFIX}.")]
Sessions = Annotated[bool, typer.Option(help="Include the Sessions' logs and files.")]

_PAGE = 20
_WHY = {
    Obstacle.TOO_LONG: "its path is too long",
    Obstacle.UNREADABLE: "it cannot be read",
    Obstacle.HOLLOW: "it is large, and mostly a hole",
    Obstacle.HARD_LINK: "it is one of many names for a large file",
    Obstacle.CROWDED: "it holds too many files",
    Obstacle.CHANGED: "its size changed while it was read",
    Obstacle.MISSING: "it is not on disk",
    Obstacle.FOREIGN: "it is not BotHarness's",
    Obstacle.LINK: "a link or a file does not belong there",
    Obstacle.SPECIAL: "it is a pipe, a socket or a device",
    Obstacle.GIT: "it can make Git run or read something",
}


@commands.add("size")
def size(cli: Invocation, sessions: Sessions = True) -> None:
    """Show how large a backup would be, and the room that it needs."""
    from rich.filesize import decimal

    from harness.portability.backup import saving

    found = saving.measure(cli.home, sessions)
    rows = [(part, decimal(count)) for part, count in found.parts.items() if count]
    cli.show(found, Table(rows, ["Part", "Size"]), _size_line(found))


@commands.add("export")
def export(
    cli: Invocation,
    file: File,
    sessions: Sessions = True,
    replace: Annotated[bool, typer.Option("--replace", help="Replace a backup at FILE.")] = False,
) -> None:
    """Write the profile to one file, with no key or token. The host may be running."""
    from harness.portability.backup import saving

    with tidy_on_sigterm(), cli.progress_bar("Backing up") as progress:
        summary = saving.save(
            cli.home,
            file.absolute(),
            sessions,
            progress,
            replace=replace,
            announce=lambda found: cli.tell(_size_line(found)),
        )
    cli.show(summary, f"Wrote and verified {file}.", *_first_page(cli, summary))


@commands.add("inspect")
def inspect(cli: Invocation, file: File, limit: Limit = _PAGE, cursor: Cursor = None) -> None:
    """Check every hash of a backup, and show what it holds and relies on."""
    from harness.portability.backup import paging, saving

    with cli.progress_bar("Checking") as progress:
        whole = (saving.glance if cursor else saving.inspect)(file.absolute(), progress)
    page = paging.page(whole, limit, cursor)
    backup = page.backup
    cli.show(
        page if cursor else whole,
        *([] if cursor else [f"{file} is whole.", *_facts(whole)]),
        *(f"{backup.bots[each.bot_id]} relies on {_named(each)}" for each in backup.dependencies),
        *_omissions(page),
        *([f"For more, add --cursor={page.cursor}"] if page.cursor else []),
    )


@commands.add("import")
def import_(
    cli: Invocation,
    file: File,
    replace: Annotated[bool, typer.Option("--replace", help="Replace a stopped profile.")] = False,
    yes: Yes = False,
) -> None:
    """Restore a backup into a new --home. Its bots stay cold until you activate them."""
    from harness.portability.backup import readiness, restoring

    if replace and cli.home.database.exists():
        warning = f"This deletes the bots, messages, Memory and files in {cli.home.root}."
        cli.require_consent(warning, "Replace them?", yes=yes)
    with tidy_on_sigterm(), cli.progress_bar("Restoring") as progress:
        summary = restoring.restore(cli.home, file.absolute(), replace, progress)
    cli.show(
        summary,
        f"Restored into {cli.home.root}.",
        *_first_page(cli, summary),
        *([] if summary.backup.transfer else [readiness.SPLIT_BRAIN]),
        f"Next, run `{cli.command('start')}` and `{cli.command('backup', 'checklist')}`.",
    )


@commands.add("checklist")
async def checklist(
    cli: Invocation, client: Client, limit: Limit = _PAGE, cursor: Cursor = None
) -> None:
    """Show what each restored bot relies on, and what is missing here."""
    found = await client.call("backup.checklist", Checklist, limit=limit, cursor=cursor)
    lines = [line for bot in found.bots for line in _lines(cli, bot)]
    then = f"When a bot is ready, run `{cli.command('backup', 'activate', 'BOT')}`."
    is_cold = found.cursor or cursor or any(bot.cold for bot in found.bots)
    ending = [found.warning, then] if is_cold else ["No bot is waiting to be activated."]
    more = found.cursor and f"For more, add --cursor={found.cursor}"
    cli.show(found, *lines, *filter(None, [more, *ending]))


@commands.add("map")
async def map_(
    cli: Invocation,
    client: Client,
    grant: Annotated[str, typer.Argument(metavar="GRANT", help="Its id, from the checklist.")],
    folder: Annotated[Path, typer.Argument(metavar="FOLDER")],
) -> None:
    """Say where a granted folder is on this machine, which opens it to the bot again."""
    path = str(folder.absolute())
    done = await client.call("backup.map_workspace", Done, grant_id=grant, path=path)
    cli.show(done, f"The granted folder is now {path}.")


@commands.add("activate")
async def activate(cli: Invocation, client: Client, bot: BotName, yes: Yes = False) -> None:
    """Let a restored bot run, with all that its checklist shows."""
    found = await client.call("backup.checklist", Checklist, bot_id=bot)
    cold = [each for each in found.bots if each.cold]
    if not cold:
        raise Refusal("not-found", f"No restored bot named {bot!r} is waiting to be activated.")
    for line in _lines(cli, cold[0]):
        cli.tell(line)
    if found.warning:
        cli.require_consent(found.warning, f"Activate {cold[0].name}?", yes=yes)
    done = await client.call("backup.activate", Done, bot_id=cold[0].bot_id)
    is_lacking = any(each.fix for each in cold[0].dependencies)
    note = " What is MISSING above stays closed to it until you fix that." * is_lacking
    cli.show(done, f"{cold[0].name} is active.{note}")


def _size_line(size: BackupSize) -> str:
    from rich.filesize import decimal

    omitted = f" It leaves out {counted(size.omission_count, 'thing')}." * bool(size.omission_count)
    return (
        f"The backup holds up to {decimal(size.bytes)} before compression, and needs "
        f"{decimal(size.needed_bytes)} of free space.{omitted}"
    )


def _first_page(cli: Invocation, whole: Summary) -> Iterator[str]:
    from harness.portability.backup import paging

    yield from _facts(whole)
    yield from _omissions(page := paging.page(whole, _PAGE))
    if more := whole.omission_count - len(page.backup.omissions):
        yield f"And {more:,} more: see `{cli.command('backup', 'inspect', whole.path)}`."


def _omissions(page: Summary) -> Iterator[str]:
    for each in page.backup.omissions:
        yield f"Left out {_shortened(each.path)}: {_WHY[each.why]}."


def _facts(summary: Summary) -> Iterator[str]:
    from rich.filesize import decimal

    backup = summary.backup
    yield f"Made: {when(backup.created_at)}, by BotHarness {backup.version}"
    yield f"Bots: {listed(backup.bots.values()) if backup.bots else 'none'}"
    yield f"Size: {decimal(summary.file_bytes)}, and {decimal(summary.unpacked_bytes)} unpacked"
    if not backup.sessions:
        yield "Sessions are left out."
    if summary.kept:
        yield f"Kept in place, of what a backup cannot hold: {counted(summary.kept, 'thing')}."
    if summary.unpurged:
        yield "A purge was repeated, but not in granted folders. If you put those back too, check:"
        yield from (f"  {_shortened(path)}" for path in summary.unpurged)


def _shortened(path: str) -> str:
    path = path.replace("\n", "\\n")
    return path if len(path) <= 200 else f"{path[:150]}…{path[-49:]}"


def _lines(cli: Invocation, bot: ColdBot) -> Iterator[str]:
    yield bot.name if bot.cold else f"{bot.name} (active)"
    for each in bot.dependencies:
        yield f"  {'MISSING' if each.fix else 'ok     '}  {_named(each)}"
        if each.fix:
            yield f"           {cli.adapt(each.fix)}"


def _named(dependency: Dependency) -> str:
    return f"{dependency.kind} {dependency.name} ({dependency.detail})"
