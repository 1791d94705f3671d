from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

from gateway.cli.invocation import Invocation
from gateway.cli.registry import BotName, Commands, Yes
from gateway.cli.showing.names import Names
from gateway.cli.terminal.asking import read_text
from gateway.cli.terminal.output import Table
from gateway.cli.topics import Topic
from gateway.client import Client
from gateway.protocol import Done
from harness.errors import Refusal
from harness.machines.records import Machine, MachineGrant, MachineList, MachineRemoved, MachineTest

commands = Commands(
    "machine", "Let Assignments work on other computers.", lists_by_default=True, topic=Topic.WORK
)
adding = commands.nest("add", "Add a Machine, and test it.")

Name = Annotated[str, typer.Argument(metavar="NAME")]
Image = Annotated[str, typer.Argument(metavar="IMAGE", help="A worker's, from deploy/Dockerfile.")]
Purpose = Annotated[str | None, typer.Option(help="Tells the bot what it is for.")]
Limit = Annotated[int | None, typer.Option(help="How many Assignments run there at once.")]
Cpus = Annotated[float | None, typer.Option(help="Processors for each Assignment.")]
Memory = Annotated[int | None, typer.Option(help="Memory for each Assignment.")]
File = Annotated[Path | None, typer.Option(metavar="FILE", exists=True, dir_okay=False)]


@dataclass
class _Options:
    purpose: Purpose = None
    limit: Limit = None
    replace: Annotated[
        bool, typer.Option("--replace", help="Take the place of the Machine of this name.")
    ] = False
    test: Annotated[bool, typer.Option(help="Start a worker there once.")] = True


@adding.add("ssh")
async def add_ssh(
    cli: Invocation,
    client: Client,
    name: Name,
    destination: Annotated[str, typer.Argument(metavar="DESTINATION", help="As for `ssh`.")],
    options: _Options,
    program: Annotated[str | None, typer.Option(help="The path of `botharness` there.")] = None,
    root: Annotated[str | None, typer.Option(help="Holds the Assignments' folders there.")] = None,
    config: File = None,
) -> None:
    """An account that `ssh` signs in to without asking."""
    target = _given(destination=destination, program=program, root=root, config=_whole(config))
    await _add(cli, client, name, options, ssh=target)


@adding.add("container")
async def add_container(
    cli: Invocation,
    client: Client,
    name: Name,
    image: Image,
    options: _Options,
    engine: Annotated[str | None, typer.Option(help="`docker`, the default, or `podman`.")] = None,
    cpus: Cpus = None,
    memory_mb: Memory = None,
) -> None:
    """A container for each Assignment."""
    target = _given(image=image, engine=engine, cpus=cpus, memory_mb=memory_mb)
    await _add(cli, client, name, options, container=target)


@adding.add("kubernetes")
async def add_kubernetes(
    cli: Invocation,
    client: Client,
    name: Name,
    image: Image,
    options: _Options,
    namespace: str | None = None,
    context: str | None = None,
    kubeconfig: File = None,
    template: File = None,
    cpus: Cpus = None,
    memory_mb: Memory = None,
    deadline_seconds: Annotated[int | None, typer.Option(help="The longest life of a Pod.")] = None,
) -> None:
    """A Pod for each Assignment. --template is the YAML of a Pod, laid over the host's."""
    target = _given(
        image=image,
        namespace=namespace,
        context=context,
        kubeconfig=_whole(kubeconfig),
        template=template and read_text(template),
        cpus=cpus,
        memory_mb=memory_mb,
        deadline_seconds=deadline_seconds,
    )
    await _add(cli, client, name, options, kubernetes=target)


@adding.add("command")
async def add_command(
    cli: Invocation,
    client: Client,
    name: Name,
    command: Annotated[list[str], typer.Argument(metavar="-- COMMAND...")],
    options: _Options,
) -> None:
    """Any command line that ends up running `botharness worker`."""
    await _add(cli, client, name, options, command=command)


@commands.add("list")
async def list_(cli: Invocation, client: Client) -> None:
    """List the Machines, and the bots that have them."""
    found = await client.call("machine.list", MachineList)
    names = await Names.load(client, found)
    rows = [
        (
            each.name + " (closed since a restore)" * each.restored,
            str(each.limit),
            "; ".join(
                " ".join([names.bot(held.bot_id), *held.folders])
                for held in found.grants
                if held.machine_id == each.machine_id
            ),
            each.summary,
        )
        for each in found.machines
    ]
    cli.show(found, Table(rows, ["Name", "Limit", "Granted to", "Starts"], "There is no Machine."))


@commands.add("test")
async def test(
    cli: Invocation,
    client: Client,
    name: Name,
    confirm: Annotated[
        bool, typer.Option("--confirm", help="Open a Machine that a restore has closed.")
    ] = False,
) -> None:
    """Start a worker there, and say what it found."""
    found = await client.call("machine.test", MachineTest, name=name, confirm=confirm)
    cli.show(found, _verdict(name, found))


@commands.add("update")
async def update(
    cli: Invocation, client: Client, name: Name, purpose: Purpose = None, limit: Limit = None
) -> None:
    """Change a Machine's purpose or limit."""
    changed = await client.call("machine.update", Machine, name=name, purpose=purpose, limit=limit)
    cli.show(changed, "Saved.")


@commands.add("grant")
async def grant(
    cli: Invocation,
    client: Client,
    bot: BotName,
    name: Name,
    folder: Annotated[
        list[str] | None,
        typer.Option(help="A whole path there that it may work in. Name all of them each time."),
    ] = None,
) -> None:
    """Let a bot run Assignments on a Machine."""
    granted = await client.call(
        "machine.grant", MachineGrant, bot_id=bot, name=name, folders=folder or []
    )
    undo = cli.command("machine", "revoke", bot, name)
    browse = cli.command("browser", "on", bot, "--profile", f"default@{name}")
    cli.show(
        granted,
        f"{bot} can run Assignments on {name}. To end that, run `{undo}`.",
        f"For its browser to run there too, run `{browse}`.",
    )


@commands.add("revoke")
async def revoke(cli: Invocation, client: Client, bot: BotName, name: Name) -> None:
    """Take a Machine from a bot. Its Assignments there stop at once."""
    done = await client.call("machine.revoke", Done, bot_id=bot, name=name)
    cli.show(done, f"{bot} no longer has {name}.")


@commands.add("remove")
async def remove(cli: Invocation, client: Client, name: Name, yes: Yes = False) -> None:
    """Remove a Machine, with the scratch folders, volumes or Pods that the host made there."""
    warning = f"The Assignments on {name} stop, and their scratch folders are deleted."
    cli.require_consent(warning, "Remove it?", yes=yes)
    removed = await client.call("machine.remove", MachineRemoved, name=name)
    left = f" What the host made there may be left. {removed.not_cleared}"
    cli.show(removed, f"{name} is removed.{left if removed.not_cleared else ''}")


async def _add(
    cli: Invocation, client: Client, name: str, options: _Options, **target: object
) -> None:
    given = _given(purpose=options.purpose, limit=options.limit, replace=options.replace, **target)
    added, said = await client.call("machine.add", Machine, name=name, **given), f"{name} is added."
    if options.test:
        try:
            said = _verdict(name, await client.call("machine.test", MachineTest, name=name))
        except Refusal as refusal:
            again = f"Mend that and run `{cli.command('machine', 'test', name)}`, or use --replace."
            raise Refusal(refusal.code, f"It is stored. {refusal.message} {again}") from None
    cli.show(added, f"{said} To use it, run `{cli.command('machine', 'grant', 'BOT', name)}`.")


def _verdict(name: str, found: MachineTest) -> str:
    said = (
        f"{name} works: {found.system}. A worker starts in {found.start_ms / 1000:.1f} s, and "
        f"answers in {found.round_trip_ms:g} ms."
    )
    asks = f" Each command there will ask for approval, since it has no sandbox: {found.no_sandbox}"
    return said + asks * bool(found.no_sandbox)


def _given(**options: object) -> dict[str, object]:
    return {name: value for name, value in options.items() if value is not None}


def _whole(path: Path | None) -> str | None:
    return str(path.absolute()) if path else None
