"""Handing a profile's host to the system, and taking it back."""

import os
import re
from contextlib import suppress

import trio

from gateway.cli import hosting
from gateway.cli.autostart.systems import MARK, System, variables_file
from gateway.cli.hosting import Listening
from gateway.cli.invocation import Invocation
from gateway.client import connect
from gateway.protocol import HostStatus, ModelList
from harness import decoding
from harness.errors import Refusal
from harness.files import write_private

_POLL_SECONDS = 0.2


async def install(
    cli: Invocation, system: System, listening: Listening, *, yes: bool
) -> HostStatus:
    """If the host does not come up, the service is left as it was before."""
    folders = filter(os.path.isabs, os.get_exec_path())
    definition = system.definition(hosting.command_line(cli.home, listening), ":".join(folders))
    await system.require_reachable()
    before = _existing(cli, system, yes=yes)
    if before is not None:
        await system.disable()
    stopped = None
    try:
        if stopped := await hosting.stop(cli):
            cli.tell("Stopped the host that was running.")
        await _enable(system, definition)
        return await _answer(cli, system)
    except BaseException:
        with trio.CancelScope(shield=True), suppress(Refusal):
            if system.file.exists():
                await system.disable()
            if before is not None:
                await _enable(system, before)
        if stopped and before is None:
            cli.tell(f"Your bots are offline. `{cli.command('start')}` runs them with no service.")
        raise


async def uninstall(cli: Invocation, system: System, *, yes: bool) -> bool:
    """Returns whether there was a service."""
    if _existing(cli, system, yes=yes) is None:
        return False
    await system.require_reachable()
    await system.disable()
    return True


async def missing_variables(cli: Invocation) -> list[str]:
    """Those that models take their keys from, and that the service is not given."""
    async with connect(cli.home) as client:
        models = (await client.call("model.list", ModelList)).models
    given = []
    with suppress(OSError):
        given = re.findall(r"(?m)^\s*(\w+)=", decoding.as_text(variables_file().read_bytes()))
    return sorted({each.api_key_env for each in models if each.api_key_env} - {*given})


def _existing(cli: Invocation, system: System, *, yes: bool) -> bytes | None:
    try:
        content = system.file.read_bytes()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise Refusal("service-failed", f"Cannot read {system.file}: {error.strerror}.") from None
    if MARK.encode() not in content:
        warning = f"{system.file} was written by hand, and would be lost."
        cli.require_consent(warning, "Go ahead?", yes=yes)
    return content


async def _enable(system: System, definition: bytes) -> None:
    try:
        hosting.clear_printed(system.home)
        system.file.parent.mkdir(parents=True, exist_ok=True)
        write_private(system.file, definition)
    except OSError as error:
        raise Refusal("service-failed", f"Cannot write the service's files: {error}.") from None
    await system.enable()


async def _answer(cli: Invocation, system: System) -> HostStatus:
    with trio.move_on_after(hosting.START_SECONDS):
        while not (status := await hosting.probe(cli.home)):
            if not await system.is_running():
                raise hosting.cause_of_exit(cli)
            await trio.sleep(_POLL_SECONDS)
        return status
    raise Refusal(
        "timed-out",
        f"The host was not ready after {hosting.START_SECONDS} s. See `{cli.command('logs')}`.",
    )
