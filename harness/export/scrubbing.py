"""An export made before a purge does not bring the purged text back into the profile."""

from pathlib import Path

import msgspec

from harness.errors import Refusal
from harness.export.records import ArchivedEvent, Omission, Purged


def scrub(archive: Path, purged: Purged) -> None:
    """Leave tombstones for purged messages, and remove the files that no other message has."""
    decoder, kept = msgspec.json.Decoder(ArchivedEvent), set[str]()
    for part in archive.glob("channels/*/*.ndjson"):
        try:
            lines = decoder.decode_lines(part.read_bytes())
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            raise Refusal(
                "file-altered", "The export's Messaging Archive cannot be read. Use another copy."
            ) from None
        scrubbed = [_tombstone(line) if (line.event, line.at) in purged else line for line in lines]
        kept.update(file.file_id for line in scrubbed for file in line.files)
        if scrubbed != lines:
            part.write_bytes(msgspec.json.Encoder().encode_lines(scrubbed))
    for file in list(archive.glob("files/*")):
        if file.name not in kept:
            file.unlink()


def _tombstone(line: ArchivedEvent) -> ArchivedEvent:
    return msgspec.structs.replace(
        line,
        author=None,
        text=None,
        files=(),
        redacted=Omission.PURGED,
        redacted_files=line.redacted_files + len(line.files),
    )
