from gateway.cli.autostart import installing, systems
from gateway.cli.hosting import Listening
from gateway.cli.invocation import Invocation
from gateway.cli.registry import Commands, Yes
from gateway.cli.terminal.output import listed
from gateway.cli.topics import Topic
from gateway.client.addresses import Local

commands = Commands("service", "Have systemd or launchd keep the host running.", topic=Topic.HOST)


@commands.add("install")
async def install(cli: Invocation, listening: Listening, yes: Yes = False) -> None:
    """Run the host as a service of your user, now and after each restart.

    Run it again to change the options, or to restart the host after an upgrade.
    """
    system = systems.of_this_machine(cli.home)
    status = await installing.install(cli, system, listening, yes=yes)
    url = Local(cli.home).locate().url
    lines = [f"The host is running at {url}, as {system.file}.", await system.outlast_login()]
    missing = [] if status.problem else await installing.missing_variables(cli)
    if status.problem:
        lines.append(f"It is in recovery mode. {status.problem}")
    if missing:
        lines.append(
            f"Your models need {listed(missing)}, which a service does not get from your shell. "
            f"Put NAME='value' for each in {systems.variables_file()}, and run this again."
        )
    data = {"file": str(system.file), "url": url, "pid": status.pid, "missing_variables": missing}
    cli.show(data, *lines)


@commands.add("uninstall")
async def uninstall(cli: Invocation, yes: Yes = False) -> None:
    """Stop the service and remove it. The profile stays."""
    removed = await installing.uninstall(cli, systems.of_this_machine(cli.home), yes=yes)
    done = f"The service is stopped and removed. The profile is still in {cli.home.root}."
    cli.show({"removed": removed}, done if removed else "This profile has no service.")
