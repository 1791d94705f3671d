"""What a backup, an export and a purge do with each table. A test fails if one has no rule."""

from enum import Enum, auto
from typing import NamedTuple


class Backup(Enum):
    COPIED = auto()
    WITH_SESSIONS = auto()  # Unless Sessions are deselected.


class Export(Enum):
    NEVER = auto()  # Authority, pending work, the profile's own, or derived.
    IDENTITY = auto()
    FACET = auto()  # Only if the Human chooses it.


class Purge(Enum):
    KEPT = auto()  # It holds no copy of a message.
    BLANKED = auto()  # `harness.purge` has code for it.
    SCRUBBED = auto()  # Passages are taken out of the columns in `quoting`.


class Rule(NamedTuple):
    backup: Backup = Backup.COPIED
    export: Export = Export.NEVER
    purge: Purge = Purge.KEPT
    quoting: tuple[str, ...] = ()
    of_bot: str | None = None  # Selects the rows that go when the bot `?1` is purged.


_OWN = "bot_id = ?1"
_SESSIONS = "IN (SELECT session_id FROM sessions WHERE bot_id = ?1)"


def _scrubbed(*columns: str, export: Export = Export.NEVER, of_bot: str | None = None) -> Rule:
    return Rule(export=export, purge=Purge.SCRUBBED, quoting=columns, of_bot=of_bot)


RULES = {
    "admissions": Rule(export=Export.FACET, of_bot=_OWN),
    "applied_purges": Rule(),
    "approval_rules": _scrubbed("input", of_bot=_OWN),
    "approvals": _scrubbed("title", "input", of_bot=_OWN),
    "assignment_access": Rule(of_bot=f"session_id {_SESSIONS}"),
    "assignments": _scrubbed("purpose", of_bot=_OWN),
    "attachment_loans": Rule(of_bot=f"assignment_id {_SESSIONS}"),
    "attachment_uses": Rule(export=Export.FACET, purge=Purge.BLANKED),
    "attachments": Rule(export=Export.FACET, purge=Purge.BLANKED),
    "attention_rules": Rule(export=Export.FACET, of_bot=_OWN),
    "avatars": Rule(export=Export.IDENTITY, of_bot=_OWN),
    "background_calls": Rule(of_bot=_OWN),
    "bots": Rule(export=Export.IDENTITY),
    "capacity_waiters": Rule(of_bot=_OWN),
    "cards": _scrubbed("options"),
    "channel_rates": Rule(),
    "channels": Rule(export=Export.FACET),
    "collection_rules": Rule(of_bot=_OWN),
    "conversation_grants": Rule(),
    "daily_usage": Rule(of_bot=_OWN),
    "deadlines": Rule(),
    "deliveries": Rule(purge=Purge.BLANKED, of_bot=_OWN),
    "exports": Rule(),  # A purged bot's files are still out there.
    "external_messages": Rule(purge=Purge.BLANKED),
    "external_placements": Rule(),
    "grant_routes": Rule(),
    "group_mutes": Rule(of_bot=_OWN),
    "group_requests": Rule(),
    "human_decisions": Rule(of_bot=_OWN),
    "imports": Rule(of_bot=_OWN),
    "inbox_triggers": Rule(export=Export.FACET, of_bot=_OWN),
    "index_progress": Rule(),
    "information_seen": Rule(),
    "library_assets": Rule(),
    "library_entries": Rule(),
    "library_pieces": Rule(),
    "library_scraps": Rule(),
    "mcp_servers": Rule(of_bot=_OWN),
    "members": Rule(),
    "memory_scans": Rule(of_bot=_OWN),
    "memory_work": Rule(of_bot=_OWN),
    "message_index": Rule(purge=Purge.BLANKED),
    "model_presets": Rule(),
    "models": Rule(),
    "outbox_intents": _scrubbed("text", "detail"),
    "outbox_parts": _scrubbed("text"),
    "outsider_events": Rule(),
    "placements": Rule(export=Export.FACET),
    "places": Rule(),
    "platform_defaults": Rule(),
    "provider_accounts": Rule(),
    "reports": _scrubbed("spilled", of_bot=f"assignment_id {_SESSIONS}"),
    "root_wakes": Rule(of_bot=_OWN),
    "roster_entries": Rule(),
    "roster_sections": Rule(),
    "schedules": _scrubbed("text", export=Export.FACET, of_bot=_OWN),
    "session_events": Rule(
        Backup.WITH_SESSIONS, purge=Purge.BLANKED, of_bot=f"session_id {_SESSIONS}"
    ),
    "session_inputs": _scrubbed("text", of_bot=f"session_id {_SESSIONS}")._replace(
        backup=Backup.WITH_SESSIONS
    ),
    "sessions": Rule(of_bot=_OWN),
    "settings": Rule(),
    "sightings": Rule(),
    "shared_roots": Rule(of_bot=_OWN),
    "source_events": Rule(export=Export.FACET, purge=Purge.BLANKED),
    "source_revisions": Rule(),
    "tombstones": Rule(),
    "trusted_senders": Rule(),
    "workspace_grants": Rule(of_bot=_OWN),
}
