from dataclasses import dataclass
from functools import partial
from typing import Annotated

import typer

from gateway.cli.invocation import Invocation
from gateway.cli.registry import BotName, Commands, GroupName, Limit, Yes
from gateway.cli.showing import rules
from gateway.cli.showing.names import Names
from gateway.cli.terminal.asking import confirm
from gateway.cli.terminal.output import Table, counted, when
from gateway.cli.topics import Topic
from gateway.client import Client
from gateway.protocol import AttentionAudit
from harness.attention.records import Delivery, Mode, Rule, SourceClass
from harness.bot_inbox.records import Reprocessing
from harness.errors import Refusal

commands = Commands("attention", "Choose what wakes a bot, and so what it costs.", topic=Topic.BOTS)


@dataclass(frozen=True)
class WhichRule:
    bot: BotName
    scope: Annotated[
        str,
        typer.Argument(
            metavar="SCOPE",
            help="A group, or a source from `attention show`; group-ordinary is all its groups.",
        ),
    ]

    def params(self) -> dict[str, str]:
        kind = "source_class" if self.scope in set(SourceClass) else "channel_id"
        return {"bot_id": self.bot, kind: self.scope}

    def outcome(self, rule: Rule) -> str:
        return f"For {self.bot}, {self.scope} is now on {rule.mode}: {rules.effect(rule)}."


@commands.add("show")
async def show(cli: Invocation, client: Client, bot: BotName) -> None:
    """Show a bot's rule for each group and each source."""
    policy = await client.attention(bot)

    def table(heading: str, scoped: list[tuple[str, Rule]], if_empty: str = "") -> Table:
        rows = [(name, r.mode, rules.editor(r.editor), rules.effect(r)) for name, r in scoped]
        return Table(rows, [heading, "Mode", "Set by", "Effect"], if_empty)

    views: list[str | Table] = [
        table(
            "Group", [(each.name, each.rule) for each in policy.groups], f"{bot} is in no group."
        ),
        "",
        table("Source", list(policy.sources.items())),
    ]
    if policy.triggers:
        triggers = counted(len(policy.triggers), "trigger")
        views += ["", f"It also has {triggers}: {cli.command('trigger', 'list', bot)}"]
    cli.show(policy, *views)


@commands.add("set")
async def set_(
    cli: Invocation,
    client: Client,
    which: WhichRule,
    mode: Annotated[
        Mode | None,
        typer.Argument(metavar="MODE", help="For a group: all, digest, mentions or silent."),
    ] = None,
    count: Annotated[
        int | None, typer.Option(metavar="N", help="A digest wakes it after this many messages,")
    ] = None,
    seconds: Annotated[
        float | None, typer.Option(metavar="N", help="or this long after the first.")
    ] = None,
    delivery: Annotated[
        Delivery | None, typer.Option(help="Reach a busy bot at its next step, or its next turn.")
    ] = None,
) -> None:
    """Set a rule for what arrives from now on.

    What is left out keeps its value. The bot cannot change your rule until you reset it.
    """
    changes = {"mode": mode, "count": count, "seconds": seconds, "delivery": delivery}
    if set(changes.values()) == {None}:
        raise Refusal(
            "invalid-params", "Say what to set: a mode, --count, --seconds or --delivery."
        )
    rule = await client.call("attention.set", Rule, **which.params(), **changes)
    cli.show(rule, which.outcome(rule))


@commands.add("reset")
async def reset(cli: Invocation, client: Client, which: WhichRule) -> None:
    """Drop a rule, and let the bot choose again."""
    rule = await client.call("attention.reset", Rule, **which.params())
    cli.show(rule, which.outcome(rule))


@commands.add("audit")
async def audit(cli: Invocation, client: Client, bot: BotName, limit: Limit = 50) -> None:
    """Show who changed a bot's rules, newest first."""
    found = await client.call("attention.audit", AttentionAudit, bot_id=bot, limit=limit)
    names = await Names.load(client, found)
    rows = [
        (
            when(edit.edited_at),
            rules.editor(edit.editor),
            names.channel(edit.scope),
            edit.revision,
            edit.mode or "reset",
            rules.effect(edit),
        )
        for edit in found.edits
    ]
    headers = ["Time", "By", "Scope", "Revision", "Mode", "Effect"]
    cli.show(found, Table(rows, headers, "Nobody has changed its rules."))


@commands.add("reprocess")
async def reprocess(
    cli: Invocation,
    client: Client,
    bot: BotName,
    group: GroupName,
    trigger: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only what this trigger matches.")
    ] = None,
    after: Annotated[
        int | None,
        typer.Option(metavar="N", help="The 1,000 after the group's Nth message, not the newest."),
    ] = None,
    wake: Annotated[
        bool, typer.Option("--wake", help="Wake it now, rather than wait for its next turn.")
    ] = False,
    yes: Yes = False,
) -> None:
    """Give a bot the messages of a group that it has never seen.

    It previews first. Without a terminal, only --yes goes further.
    """
    which = {"bot_id": bot, "channel_id": group, "trigger": trigger, "after_revision": after}
    ask = partial(client.call, "attention.reprocess", Reprocessing, wake=wake, **which)
    preview = await ask()
    if not preview.count:
        cli.show(preview, f"There is nothing in {group} to give {bot}.")
        return
    messages = counted(preview.count, "message")
    cli.tell(f"{bot} has not seen {messages} in {group}, of {preview.characters:,} characters.")
    if not (yes or (cli.interactive and confirm("Pass that on?", default=False))):
        cli.show(preview, "Nothing was passed on. To go ahead, add --yes.")
        return
    applied = await ask(preview_id=preview.preview_id)
    cli.show(applied, f"{bot} gets {messages} {'now' if wake else 'with its next turn'}.")
