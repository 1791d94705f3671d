from pathlib import Path
from typing import Annotated

import typer

from gateway.cli.invocation import Invocation
from gateway.cli.registry import Commands, Yes
from gateway.cli.terminal.output import counted
from gateway.cli.topics import Topic
from gateway.client import Client
from harness.errors import Refusal, require, require_name
from harness.redaction import Redactor

commands = Commands(topic=Topic.FIRST)


@commands.add("migrate")
async def migrate(
    cli: Invocation,
    client: Client,
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="Such as ~/.openclaw, ~/.hermes or ~/.nanobot.")
    ],
    keys: Annotated[bool, typer.Option("--keys", help="Take its keys and tokens too.")] = False,
    bot: Annotated[str | None, typer.Option(metavar="NAME", help="Its name here.")] = None,
    model: Annotated[
        str | None, typer.Option(metavar="NAME", help="One of your models, in place of its own.")
    ] = None,
    agent: Annotated[str | None, typer.Option(metavar="ID", help="Which of OpenClaw's.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show the plan.")] = False,
    yes: Yes = False,
) -> None:
    """Move a bot in from OpenClaw, Hermes or nanobot.

    It shows a plan first, and changes nothing in DIR. Schedules and accounts start paused. Run
    again, it adds only what is missing.
    """
    from gateway.cli.migration import homes, steps

    found = homes.read(folder := folder.expanduser().resolve(), agent)
    require(not cli.home.real_root.is_relative_to(folder), "That folder holds this profile.")
    found.name = bot or found.name
    require_name(found.name, "The bot's name, which --bot can give,")
    plan = await steps.Planner(client, found, keys=keys).plan(model)
    clean = Redactor(found.secrets)

    def left(start: int) -> list[str]:
        lines = [cli.adapt(clean(f"  {each.what}: {each.why}")) for each in found.left[start:]]
        return ["", "Not carried over:", *lines] if lines else []

    shown = [f"From {found.program} at {folder}:"]
    shown += [clean(f"  {each.what}: {each.detail}") for each in plan] or ["  Nothing new."]
    cli.tell("\n".join([*shown, *left(0)]))
    known, done = len(found.left), []
    if plan and not dry_run:
        cli.require_consent("Nothing has been changed yet.", "Go ahead?", yes=yes)
        for step in plan:
            try:
                await step.take()
            except Refusal as refusal:
                if step.is_vital:
                    raise
                found.leave(step.what, steps.reason(refusal))
            else:
                done.append(step.what)
    data = {
        "bot": found.name,
        "program": found.program,
        "plan": [{"what": clean(each.what), "detail": clean(each.detail)} for each in plan],
        "done": list(map(clean, done)),
        "left": [{"what": clean(each.what), "why": clean(each.why)} for each in found.left],
    }
    ending = [
        f"\nTook {len(done)} of {counted(len(plan), 'step')}.",
        *left(known),
        f"\nTalk to it: {cli.command('chat', found.name)}",
    ]
    if found.schedules or (found.accounts and keys):
        ending.append(
            f"Once {found.program} is stopped, resume what is paused: see "
            f"`{cli.command('schedule', 'list')}` and `{cli.command('provider', 'list')}`."
        )
    cli.show(data, *(ending if plan and not dry_run else []))
