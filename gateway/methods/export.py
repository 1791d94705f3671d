from typing import Annotated

from gateway.rpc.peer import Peer
from gateway.rpc.registry import BotRef, Methods
from harness.portability.export.records import (
    Choice,
    Exported,
    ExportPreview,
    ImportReceipt,
    Redaction,
)
from harness.signatures import about

methods = Methods()

_File = Annotated[str, about("A full path on the host's machine.")]


@methods.add("export.create", background=True)
async def export_create(
    peer: Peer,
    *,
    bot_id: BotRef,
    path: Annotated[str | None, about("On the host's machine. Without it, download `url`.")] = None,
    memory: Annotated[tuple[str, ...], about("Files and folders of its Memory; `.` is all.")] = (),
    channel_ids: Annotated[tuple[str, ...], about("Its Channels, for their messages.")] = (),
    attention: Annotated[bool, about("What became of each item in its Inbox.")] = False,
    policies: Annotated[bool, about("Its attention rules, triggers and schedules.")] = False,
    outbox: Annotated[bool, about("What it sent to other platforms, or tried to.")] = False,
    access: Annotated[
        bool, about("Descriptions of its accounts, Grants and granted folders.")
    ] = False,
    redact: tuple[Redaction, ...] = (),
    redact_message_ids: tuple[str, ...] = (),
) -> Exported:
    """Write a bot's name, description, avatar and persona to a new file, with what is chosen."""
    from actors.admin import exports

    choice = Choice(
        memory=memory,
        channels=channel_ids,
        attention=attention,
        policies=policies,
        outbox=outbox,
        access=access,
        redact=redact,
        redact_message_ids=redact_message_ids,
    )
    return await exports.export(peer.runtime, bot_id, path, choice)


@methods.add("export.inspect", background=True)
async def export_inspect(peer: Peer, *, path: _File) -> ExportPreview:
    """Verify an export, and give its persona, skills and policies for the Human to read."""
    from actors.admin import exports

    return await exports.inspect(peer.runtime, path)


@methods.add("export.import", background=True)
async def export_import(
    peer: Peer,
    *,
    path: _File,
    digest: Annotated[str, about("From `export.inspect`: only what was shown is imported.")],
    model: str,
    name: Annotated[str | None, about("By default, the name in the export.")] = None,
    another: Annotated[bool, about("Make a further bot from a file imported before.")] = False,
) -> ImportReceipt:
    """Make a new bot from an export. A repeat returns the first result. Makes no model call."""
    from actors.admin import exports

    return await exports.import_bot(peer.runtime, path, digest, model, name, another=another)
