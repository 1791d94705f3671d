from collections.abc import Iterator
from pathlib import Path
from shlex import quote
from typing import Annotated

import typer

from gateway.cli.commands.bot import only_model
from gateway.cli.invocation import Invocation
from gateway.cli.registry import BotName, Commands, Cursor, Yes
from gateway.cli.showing import skill_offers
from gateway.cli.terminal.output import Table, counted, excerpt, when
from gateway.cli.topics import Topic
from gateway.client import Client
from harness.bots.records import CreatedBot
from harness.errors import require
from harness.marketplace.records import (
    ListingOrder,
    Listings,
    PreparedRepository,
    RepositoryOffer,
    Ware,
)
from harness.skills.records import Installed

commands = Commands(
    "marketplace", "Find bots and skills that others made, and publish yours.", topic=Topic.BOTS
)

Option = typer.Option
Url = Annotated[str, typer.Argument(metavar="URL", help="A listed repository, or any other.")]
Skills = Annotated[bool, Option("--skills", help="Skills, and not bots.")]
Commit = Annotated[str | None, Option(metavar="ID", help="In full. By default, the newest.")]

_WARNING = "This is a third party's work, which nobody has checked."
_BOT_WARNING = (
    "The bot will follow its instructions and run its scripts with all that you grant it."
)


@commands.add("search")
async def search(
    cli: Invocation,
    client: Client,
    words: Annotated[list[str] | None, typer.Argument(help="Without any, all are listed.")] = None,
    skills: Skills = False,
    order: Annotated[ListingOrder, Option(help="What comes first.")] = ListingOrder.BEST,
    cursor: Cursor = None,
) -> None:
    """Ask GitHub, or the index in the setting marketplace_index."""
    text, kind = " ".join(words or ()), _kind(skills)
    found = await client.call(
        "marketplace.search", Listings, kind=kind, text=text, order=order, cursor=cursor
    )
    rows = [(e.name, e.stars, e.url, excerpt(e.description, 100)) for e in found.listings]
    none = f"{found.index} lists no {kind}s{' with those words' if text else ''}."
    lines = []
    if old := found.outdated:
        lines.append(f"This is the list of {when(old.fetched_at)}. {old.message}")
    if found.incomplete:
        lines.append("The search ran out of time, so there may be more.")
    if rows:
        show = cli.command("marketplace", "show", "URL", *["--skills"] * skills)
        lines.append(f"{counted(found.total, 'result')} on {found.index}. To read one: {show}")
    cli.show(
        found, Table(rows, ["Name", "Stars", "URL", "Description"], none, found.cursor), *lines
    )


@commands.add("show")
async def show(
    cli: Invocation, client: Client, url: Url, skills: Skills = False, commit: Commit = None
) -> None:
    """Show a repository's README, its commit, and what it would tell a bot."""
    offer = await _offer(client, url, skills, commit)
    words = "marketplace", "install", offer.url, "--commit", offer.commit, *["--skills"] * skills
    how = f"{_WARNING} To install it: {cli.command(*words)}"
    cli.show(offer, *_described(offer, texts=True), how)


@commands.add("install")
async def install(
    cli: Invocation,
    client: Client,
    url: Url,
    skills: Skills = False,
    commit: Commit = None,
    name: Annotated[str | None, Option(help="By default, after the repository.")] = None,
    model: Annotated[str | None, Option(metavar="NAME", help="The bot's model.")] = None,
    only: Annotated[
        list[str] | None, Option(metavar="SKILL", help="Just this skill. Repeatable.")
    ] = None,
    yes: Yes = False,
) -> None:
    """Show a repository, ask, and then install exactly the commit that was shown."""
    require(not (model if skills else only), "--only goes with --skills, and --model without it.")
    model = None if skills else model or await only_model(cli, client)
    offer = await _offer(client, url, skills, commit)
    cli.tell("\n".join(_described(offer, texts=False)))
    if offer.skills or offer.scripts:
        words = "marketplace", "show", offer.url, "--commit", offer.commit, *["--skills"] * skills
        cli.tell(f"To read its skills and scripts: {cli.command(*words)}")
    risk = skill_offers.WARNING if skills else _BOT_WARNING
    cli.tell(f"{_WARNING} {risk}")
    cli.require_consent("It is not installed yet.", "Install this commit?", yes=yes)
    if skills:
        wanted = {"source": offer.url, "commit": offer.commit, "only": only or []}
        done = await client.call("skill.install", Installed, name=name, **wanted)
        cli.show(done, f"Installed {counted(len(done.skills), 'skill')} as {done.name}.")
        return
    name = name or offer.name
    created = await client.call(
        "bot.clone", CreatedBot, name=name, model=model, memory_url=offer.url, commit=offer.commit
    )
    cli.show(created, f"Created {name}. To talk to it, run: {cli.command('chat', name)}")


@commands.add("prepare")
async def prepare(
    cli: Invocation,
    client: Client,
    bot: BotName,
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new folder, or last time's.")],
    add: Annotated[
        list[str] | None, Option(metavar="PATH", help="Also this part of its Memory. Repeatable.")
    ] = None,
    without: Annotated[
        list[str] | None, Option(metavar="PATH", help="Leave this out. Repeatable.")
    ] = None,
) -> None:
    """Make a repository to publish: a bot's persona and skills, without its notes or history."""
    done = await client.call(
        "marketplace.prepare",
        PreparedRepository,
        bot_id=bot,
        path=str(folder.expanduser().absolute()),
        add=add or [],
        without=without or [],
    )
    git = f"git -C {quote(done.path)}"
    cli.show(
        done,
        f"{'Committed' if done.changed else 'Nothing has changed'} in {done.path}:",
        *(f"  {path}" for path in done.files),
        *(f"Removed {path}. Earlier commits there still hold it." for path in done.removed),
        *(f"Left out {cli.adapt(each)}" for each in done.left_out),
        "Nothing has been sent anywhere. Read those files and README.md, then push them to a "
        f"public repository, and give that the topic {Ware.BOT.topic}:",
        f"  {git} push URL HEAD",
    )


def _kind(skills: bool) -> Ware:
    return Ware.SKILL if skills else Ware.BOT


async def _offer(client: Client, url: str, skills: bool, commit: str | None) -> RepositoryOffer:
    require(commit is None or len(commit) == 40, "Give --commit all 40 characters of its id.")
    return await client.call(
        "marketplace.show", RepositoryOffer, kind=_kind(skills), url=url, commit=commit
    )


def _described(offer: RepositoryOffer, *, texts: bool) -> Iterator[str]:
    """The author's words follow a bar, so that they cannot pass for this command's."""
    parts = {"README": offer.readme, "Persona": offer.persona, "Notes": offer.notes}
    for title, text in parts.items():
        if text:
            yield f"{title}:"
            yield from (f"  | {line}" for line in text.splitlines())
    if offer.skills:
        yield from skill_offers.described(offer.skills, texts=texts)
    if offer.scripts:
        yield "Outside its skills:"
        yield from skill_offers.scripts_described(offer.scripts, offer.script_count, texts=texts)
    made = f", made {when(offer.committed_at)}" if offer.committed_at else ""
    yield f"Commit {offer.commit} of {offer.url}{made}:"
    yield f"  | {offer.subject} ({offer.author})"
