import re
from dataclasses import dataclass
from typing import Annotated

import trio
import typer

from gateway.cli.invocation import Invocation
from gateway.cli.registry import Commands, Cursor, Limit, OnlyBot
from gateway.cli.showing import session_log
from gateway.cli.showing.names import Names
from gateway.cli.terminal.output import Table, excerpt, when
from gateway.cli.topics import Topic
from gateway.client import Client
from gateway.protocol import AssignmentDetail
from harness.assignments.records import Accepted, Activity, Assignment, Scope
from harness.sessions.events import Outcome

commands = Commands("assignment", "Follow and stop the work that bots hand off.", topic=Topic.BOTS)


@dataclass(frozen=True)
class WhichAssignment:
    assignment_id: Annotated[
        str, typer.Argument(metavar="ASSIGNMENT", help="Its id or, with --bot, its key.")
    ]
    bot_id: Annotated[str | None, typer.Option("--bot", metavar="BOT", help="Its bot.")] = None


@commands.add("list")
async def list_(
    cli: Invocation,
    client: Client,
    bot: OnlyBot = None,
    current: Annotated[
        bool, typer.Option("--current", help="Only those at work, asking, or with unseen news.")
    ] = False,
    search: Annotated[str | None, typer.Option(help="Look in purposes and keys.")] = None,
    folder: Annotated[
        str | None,
        typer.Option(metavar="PATH", help="Only those in this granted folder, or MACHINE:FOLDER."),
    ] = None,
    limit: Limit = 20,
    cursor: Cursor = None,
) -> None:
    """List Assignments, the last changed first."""
    scope = Scope.CURRENT if current else Scope.ALL
    if folder and not re.match(r"[a-z0-9-]+:", folder):
        folder = str(await (await trio.Path(folder).expanduser()).resolve())
    page = await client.assignments(
        bot, scope=scope, search=search, folder=folder, limit=limit, cursor=cursor
    )
    names = await Names.load(client, page)
    rows = [
        (
            a.assignment_id,
            names.bot_for(a.bot_id, a.audience_id),
            _state(a),
            when(a.updated_at),
            excerpt(a.purpose),
        )
        for a in page.assignments
    ]
    headers = ["Id", "Bot", "State", "Changed", "Purpose"]
    cli.show(page, Table(rows, headers, "There are no such Assignments.", page.cursor))


@commands.add("show")
async def show(cli: Invocation, client: Client, which: WhichAssignment) -> None:
    """Show one Assignment and its latest report."""
    detail = await client.call("assignment.inspect", AssignmentDetail, **vars(which))
    assignment = detail.assignment
    names = await Names.load(client, assignment)
    fields = [
        ("Id", assignment.assignment_id),
        ("Bot", names.bot_for(assignment.bot_id, assignment.audience_id)),
        ("Purpose", assignment.purpose),
        ("Key", assignment.continuity_key),
        ("State", _state(assignment)),
        ("Started", when(assignment.created_at)),
        ("Changed", when(assignment.updated_at)),
        ("Folder", detail.folder),
        ("Report", detail.full_report),
    ]
    cli.show(detail, Table(fields))


@commands.add("log")
async def log(
    cli: Invocation,
    client: Client,
    which: WhichAssignment,
    limit: Limit = 50,
    cursor: Cursor = None,
) -> None:
    """Show an Assignment's steps."""
    detail = await client.call("assignment.inspect", AssignmentDetail, **vars(which))
    await session_log.show(cli, client, detail.assignment.assignment_id, limit, cursor)


@commands.add("stop")
async def stop(cli: Invocation, client: Client, which: WhichAssignment) -> None:
    """Stop an Assignment for good. Its bot is told."""
    accepted = await client.call("assignment.stop", Accepted, **vars(which))
    cli.show(accepted, f"{accepted.assignment_id} is {accepted.activity}. Its history is kept.")


def _state(assignment: Assignment) -> str:
    """What the Host knows comes before what the Assignment says of itself."""
    if assignment.activity is not Activity.IDLE:
        return assignment.activity
    if assignment.last_run not in (None, Outcome.COMPLETED):
        return str(assignment.last_run)
    return assignment.latest_report.state if assignment.latest_report else assignment.activity
