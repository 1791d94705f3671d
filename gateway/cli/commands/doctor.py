from typing import Annotated

import typer

from actors.monitoring.records import Checkup, Finding
from gateway.cli import hosting
from gateway.cli.invocation import Invocation
from gateway.cli.registry import Commands
from gateway.cli.terminal.output import counted
from gateway.cli.topics import Topic
from gateway.client import connect
from gateway.client.addresses import Local
from harness.errors import Refusal
from harness.quoting import in_bytes
from harness.space.records import StorageCleared

commands = Commands(topic=Topic.WATCHING)


@commands.add("doctor")
async def doctor(
    cli: Invocation,
    clear: Annotated[
        bool, typer.Option("--clear", help="First remove what can be made again.")
    ] = False,
) -> None:
    """Check the database, the disk, Git, the sandbox and each model, and say how to fix faults.

    The host does the checking, since its environment is the one that counts. Each model gets one
    tiny call.
    """
    if await hosting.probe(cli.home) is None:
        hosting.require_no_silent_host(cli)
        raise Local(cli.home).not_running()
    async with connect(cli.home) as client:
        if clear:
            cleared = await client.call("storage.clear", StorageCleared)
            cli.tell(f"Freed {in_bytes(cleared.bytes)}.")
        checkup = await client.call("host.check", Checkup)
    faults = sum(not finding.ok for finding in checkup.findings)
    if not (faults and cli.json):
        cli.show(checkup, *(_line(cli, finding) for finding in checkup.findings))
    if faults:
        summary = f"Found {counted(faults, 'problem')}."
        raise Refusal("unhealthy", summary, findings=checkup.findings)


def _line(cli: Invocation, finding: Finding) -> str:
    verdict = "note" if finding.caution else "ok  " if finding.ok else "FAIL"
    line = f"{verdict}  {finding.subject}: {finding.detail}"
    label = "Tip" if finding.ok and not finding.caution else "Fix"
    lines = [line, finding.fix and f"{label}: {finding.fix}", finding.on_host]
    return cli.adapt("\n      ".join(filter(None, lines)))
