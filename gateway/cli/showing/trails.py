"""The audit trail of a browser or a computer."""

from gateway.cli.invocation import Invocation
from gateway.cli.terminal.output import Table, excerpt, when
from harness.devices.records import DeviceAuditPage


def show_trail(cli: Invocation, bot: str, page: DeviceAuditPage) -> None:
    rows = [
        (
            when(each.at),
            bot if each.session_id else "you",
            each.action,
            f"{excerpt(each.detail)} {each.url}".strip(),
            each.outcome or "unknown",
        )
        for each in page.entries
    ]
    headers = ["When", "Who", "Action", "Detail", "Outcome"]
    cli.show(page, Table(rows, headers, "Nothing yet.", page.cursor))
