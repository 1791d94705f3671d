from typing import Annotated

import typer

from gateway.cli.invocation import Invocation
from gateway.cli.registry import BotName, Commands, Cursor, Limit, OnlyBot, Yes
from gateway.cli.showing.names import Names
from gateway.cli.terminal.output import Table, excerpt, when
from gateway.cli.topics import Topic
from gateway.client import Client
from gateway.protocol import Done
from harness.access import prefixes
from harness.access.records import Approval, ApprovalPage, ApprovalRule, ApprovalRuleList
from harness.bots.records import Bot
from harness.quoting import visible

commands = Commands(
    "approval", "See what bots asked to do, and the rules you saved.", topic=Topic.WORK
)


@commands.add("audit")
async def audit(
    cli: Invocation, client: Client, bot: OnlyBot = None, limit: Limit = 20, cursor: Cursor = None
) -> None:
    """List every call that needed approval and who settled it, newest first."""
    page = await client.call("approval.audit", ApprovalPage, bot_id=bot, limit=limit, cursor=cursor)
    names = await Names.load(client, page)
    rows = [
        (
            a.approval_id,
            when(a.asked_at),
            names.bot(a.bot_id),
            a.state,
            a.decided_by,
            excerpt(prefixes.shown(a.input)),
        )
        for a in page.approvals
    ]
    headers = ["No.", "Asked", "Bot", "State", "By", "Input"]
    cli.show(page, Table(rows, headers, "No call has needed approval.", page.cursor))


@commands.add("show")
async def show(
    cli: Invocation, client: Client, number: Annotated[str, typer.Argument(metavar="NUMBER")]
) -> None:
    """Show one request with its whole input."""
    found = await client.call("approval.get", Approval, item_id=number)
    fields = [
        ("Bot", (await client.bot(found.bot_id)).name),
        ("Wants to", found.title),
        ("Under", found.scope),
        ("Asked", when(found.asked_at)),
        ("State", found.state),
        ("By", found.decided_by),
    ]
    cli.show(found, Table(fields), "", visible(prefixes.shown(found.input)))


@commands.add("rules")
async def rules(cli: Invocation, client: Client, bot: BotName) -> None:
    """List what a bot may do without asking again."""
    found = await client.call("approval_rule.list", ApprovalRuleList, bot_id=bot)
    rows = [(r.rule_id, r.tool, r.power, r.scope, _covered(r)) for r in found.rules]
    cli.show(
        found,
        Table(rows, ["Rule", "Tool", "Power", "Under", "Input"], f"{bot} has no saved rules."),
    )


@commands.add("forget")
async def forget(
    cli: Invocation, client: Client, rule: Annotated[str, typer.Argument(metavar="RULE")]
) -> None:
    """Remove a saved rule, and be asked again."""
    cli.show(await client.call("approval_rule.remove", Done, rule_id=rule), "The rule is gone.")


@commands.add("full-access")
async def full_access(
    cli: Invocation,
    client: Client,
    bot: BotName,
    off: Annotated[bool, typer.Option("--off", help="Go back to the sandbox.")] = False,
    yes: Yes = False,
) -> None:
    """Let a bot's new Assignments work with no sandbox and no approval."""
    warning = f"Any text that {bot}'s Assignments read could make them change or send your files."
    cli.require_consent(warning, "Give it full access?", yes=yes or off)
    changed = await client.call(
        "bot.set_full_access", Bot, bot_id=bot, enabled=not off, accept_risk=True
    )
    state = "are confined again" if off else "have full access"
    cli.show(changed, f"{changed.name}'s Assignments {state}.")


def _covered(rule: ApprovalRule) -> str:
    if rule.input is None:
        return "(any)"
    return excerpt(prefixes.shown(rule.input), 200) + " …" * rule.is_prefix
