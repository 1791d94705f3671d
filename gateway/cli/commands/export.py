from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from gateway.cli.commands.bot import ModelName, only_model
from gateway.cli.invocation import Invocation
from gateway.cli.registry import BotName, Commands, Yes
from gateway.cli.topics import Topic
from gateway.client import Client
from harness.portability.export.records import (
    AccessNotes,
    Exported,
    ExportPreview,
    ImportReceipt,
    Redaction,
)

commands = Commands("export", "Give a bot to somebody else, or take in theirs.", topic=Topic.BOTS)

File = Annotated[Path, typer.Argument(metavar="FILE", help="A .botharness-export file.")]


@commands.add("create")
async def create(
    cli: Invocation,
    client: Client,
    bot: BotName,
    file: File,
    memory: Annotated[
        list[str] | None,
        typer.Option(metavar="PATH", help="A file or folder of its Memory, or . for all."),
    ] = None,
    channel: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="The messages of a group, or of its DM by its name."),
    ] = None,
    attention: Annotated[
        bool, typer.Option("--attention", help="What became of each item in its Inbox.")
    ] = False,
    policies: Annotated[
        bool, typer.Option("--policies", help="Its attention rules, triggers and schedules.")
    ] = False,
    outbox: Annotated[
        bool, typer.Option("--outbox", help="What it sent to other platforms, or tried to.")
    ] = False,
    access: Annotated[
        bool,
        typer.Option("--access", help="Names of accounts, granted chats and folders. No keys."),
    ] = False,
    redact: Annotated[
        list[Redaction] | None,
        typer.Option(help="Hold back your messages, those of others, or attachments."),
    ] = None,
    redact_message: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Hold back one message.")
    ] = None,
) -> None:
    """Write a bot's persona to a new file, with only what you add to it."""
    done = await client.call(
        "export.create",
        Exported,
        bot_id=bot,
        path=str(file.absolute()),
        memory=memory or (),
        channel_ids=channel or (),
        attention=attention,
        policies=policies,
        outbox=outbox,
        access=access,
        redact=redact or (),
        redact_message_ids=redact_message or (),
    )
    left_out = (f"Left out: {each}" for each in done.left_out)
    cli.show(done, *_described(done.preview), *left_out, f"Wrote {done.path}.")


@commands.add("inspect")
async def inspect(cli: Invocation, client: Client, file: File) -> None:
    """Verify an export, and show what it holds."""
    preview = await client.call("export.inspect", ExportPreview, path=str(file.absolute()))
    cli.show(preview, *_described(preview))


@commands.add("import")
async def import_(
    cli: Invocation,
    client: Client,
    file: File,
    name: Annotated[str | None, typer.Option(help="Instead of the name in the file.")] = None,
    model: ModelName = None,
    another: Annotated[
        bool, typer.Option("--another", help="Make a further bot from a file imported before.")
    ] = False,
    yes: Yes = False,
) -> None:
    """Show what an export holds, then make a new bot from it."""
    path, model = str(file.absolute()), model or await only_model(cli, client)
    preview = await client.call("export.inspect", ExportPreview, path=path)
    cli.tell("\n".join(_described(preview)))
    cli.require_consent("The bot will follow what is shown above.", "Import it?", yes=yes)
    receipt = await client.call(
        "export.import",
        ImportReceipt,
        path=path,
        digest=preview.digest,
        model=model,
        name=name,
        another=another,
    )
    if receipt.repeated:
        cli.show(receipt, f"This is {receipt.name} already. For one more, add --another --name.")
        return
    archive = [f"Its old records are in {receipt.archive}/ in its Memory."] * bool(receipt.archive)
    hello = cli.command("chat", receipt.name)
    cli.show(receipt, f"Imported {receipt.name}. Say hello with `{hello}`.", *archive)


def _described(preview: ExportPreview) -> Iterator[str]:
    facts = preview.facts
    yield f"Bot: {facts.name} ({preview.size:,} bytes of files)"
    yield from _quoted("Description", facts.description)
    yield from _quoted("Persona", facts.persona)
    yield from _quoted("Memory", "\n".join(preview.memory))
    for skill in preview.skills:
        yield from _quoted(skill.path, skill.text)
    yield from _quoted(
        "Attention rules", "\n".join(f"{r.source_class}: {r.mode}" for r in facts.policies.rules)
    )
    for trigger in facts.policies.triggers:
        conditions = [*filter(None, [trigger.source_class]), *trigger.keywords]
        yield from _quoted(f"Trigger {trigger.name!r}", ", ".join(conditions))
    for schedule in facts.policies.schedules:
        yield from _quoted(f"Schedule {schedule.name!r}, paused on import", schedule.text)
    for each in facts.channels:
        yield f"Messages in {each.name!r}: {each.messages:,}, of which {each.redacted:,} redacted"
    if facts.admissions:
        yield f"Inbox items: {facts.admissions:,}"
    if facts.outbox:
        yield f"Outbox messages, which no import sends: {facts.outbox:,}"
    yield from _quoted("It used these, which no import grants", "\n".join(_used(facts.access)))


def _used(access: AccessNotes) -> Iterator[str]:
    for account in access.accounts:
        yield f"{account.platform} account {account.name}"
        for each in access.conversations:
            if each.account_id == account.account_id and not each.revoked:
                terms = [each.name or "a conversation", each.access, "may post" * each.can_post]
                yield f"  {', '.join(filter(None, terms))}"
    yield from (f"folder {each.name}{', may write' * each.writes}" for each in access.folders)


def _quoted(heading: str, text: str) -> Iterator[str]:
    """Each line has a bar, so that the file's words cannot pass for this command's."""
    if text:
        yield f"{heading}:"
        yield from (f"  | {line}" for line in text.splitlines())
