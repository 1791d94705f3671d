from pathlib import Path
from typing import Annotated

import typer

from gateway.cli.invocation import Invocation
from gateway.cli.registry import Commands
from gateway.cli.showing.skill_offers import WARNING, described, digests
from gateway.cli.terminal.output import Table, counted, excerpt
from gateway.cli.topics import Topic
from gateway.client import Client
from gateway.protocol import Done
from harness.skills.records import Installed, InstalledList, SkillList, SkillOffer

commands = Commands("skill", "Install skills for all bots.", topic=Topic.WORK)

Option = typer.Option
Source = Annotated[str, typer.Argument(metavar="URL | FOLDER", help="A Git URL or a folder.")]
Name = Annotated[str, typer.Argument(metavar="NAME", help="What it is installed as.")]
Ref = Annotated[str | None, Option(help="A branch, a tag or a commit.")]
Only = Annotated[list[str] | None, Option(metavar="SKILL", help="Just this one. Repeatable.")]
Yes = Annotated[bool, Option("--yes", help="Do not ask.")]


@commands.add("show")
async def show(
    cli: Invocation, client: Client, source: Source, ref: Ref = None, only: Only = None
) -> None:
    """Show what a source holds, with the text of each SKILL.md. Nothing is installed."""
    offer = await client.call("skill.inspect", SkillOffer, **_wanted(source, ref, only))
    cli.show(offer, *described(offer, texts=True))


@commands.add("install")
async def install(
    cli: Invocation,
    client: Client,
    source: Source,
    ref: Ref = None,
    only: Only = None,
    name: Annotated[str | None, Option(help="What to install it as.")] = None,
    yes: Yes = False,
) -> None:
    """Show what a source holds, then copy its skills into the profile. They stay at that commit."""
    wanted = _wanted(source, ref, only)
    offer = await client.call("skill.inspect", SkillOffer, **wanted)
    cli.tell("\n".join(described(offer, texts=False)))
    cli.require_consent(WARNING, "Install them?", yes=yes)
    done = await client.call(
        "skill.install", Installed, name=name, digests=digests(offer), **wanted
    )
    skills = counted(len(done.skills), "skill")
    folder = cli.home.skills.resolve() / done.name
    problems = (await client.call("skill.list", SkillList)).problems
    cli.show(
        done,
        f"Installed {skills} as {done.name}. Bots know from their next turn on.",
        *(
            f"Not in use: {each.folder}: {each.problem}"
            for each in problems
            if Path(each.folder).is_relative_to(folder)
        ),
    )


@commands.add("list")
async def list_(
    cli: Invocation,
    client: Client,
    bot: Annotated[str | None, Option(metavar="NAME", help="Also this bot's own.")] = None,
) -> None:
    """List the skills, what is wrong with any that cannot be used, and what was installed."""
    installed = (await client.call("skill.installed", InstalledList)).installed
    found = await client.call("skill.list", SkillList, bot_id=bot)
    rows = [(each.name, each.shelf, excerpt(each.description, 100)) for each in found.skills]
    empty = f"There are none. See `{cli.command('skill', 'install', '--help')}`."
    sources = [(e.name, len(e.skills), (e.commit or "")[:12], e.source) for e in installed]
    cli.show(
        {"skills": found.skills, "problems": found.problems, "installed": installed},
        Table(rows, ["Skill", "From", "Description"], empty),
        *(f"{each.folder}: {each.problem}" for each in found.problems),
        "",
        Table(sources, ["Installed as", "Skills", "Commit", "Source"], "Nothing was installed."),
    )


@commands.add("update")
async def update(
    cli: Invocation, client: Client, name: Name, ref: Ref = None, yes: Yes = False
) -> None:
    """Show what has changed at the source, then take that over. Your own edits there are lost."""
    offer = await client.call("skill.check", SkillOffer, name=name, ref=ref)
    changes = offer.changes
    assert changes
    lists = {"New": changes.added, "Changed": changes.changed, "Gone": changes.removed}
    if any(lists.values()):
        cli.tell("\n".join(described(offer, texts=False)))
        cli.tell("\n".join(f"{how}: {', '.join(names)}" for how, names in lists.items() if names))
        cli.require_consent(f"This replaces all files of {offer.name}.", "Update it?", yes=yes)
    elif not ref:
        cli.show(offer, f"{offer.name} is up to date.")
        return
    done = await client.call("skill.update", Installed, name=name, ref=ref, digests=digests(offer))
    cli.show(done, f"Updated {done.name}.")


@commands.add("remove")
async def remove(cli: Invocation, client: Client, name: Name) -> None:
    """Delete what one `skill install` brought."""
    cli.show(await client.call("skill.remove", Done, name=name), f"Removed {name}.")


def _wanted(source: str, ref: str | None, only: list[str] | None) -> dict[str, object]:
    """The host has another working folder than this shell."""
    path = Path(source).expanduser()
    is_folder = ":" not in source or ("://" not in source and path.exists())
    return {"source": str(path.absolute()) if is_folder else source, "ref": ref, "only": only or []}
