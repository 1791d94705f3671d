"""What a backup, an export and a purge do with each table, and a backup with each file.

A test fails if one has no rule.
"""

from enum import Enum, auto
from typing import Any, NamedTuple


class Backup(Enum):
    COPIED = auto()
    WITH_SESSIONS = auto()  # Unless Sessions are deselected.


class Kept(Enum):
    """For what is in the profile's folder. A replacement leaves the last two as they are."""

    FOLDER = auto()  # Copied, and replaced as a whole.
    SESSION_FOLDER = auto()  # The same, unless Sessions are deselected.
    BY_CODE = auto()  # `harness.portability.backup` has code for it.
    SECRET = auto()  # Never in a backup.
    LOCAL = auto()  # Of this host alone.


# By pattern. A backup leaves out whatever has no rule, and says so.
FILES = {
    "memory": Kept.FOLDER,
    "skills": Kept.FOLDER,
    "attachments": Kept.FOLDER,
    "output": Kept.SESSION_FOLDER,
    "scratch": Kept.SESSION_FOLDER,
    "botharness.db*": Kept.BY_CODE,
    "purge-ledger.json": Kept.BY_CODE,
    "keys": Kept.SECRET,
    "browser": Kept.SECRET,
    "gateway.token": Kept.SECRET,
    "gateway.json": Kept.SECRET,
    "before-upgrade-*.db*": Kept.LOCAL,  # A purge or a replacement removes it.
    "gateway.signed-out": Kept.LOCAL,
    "host.log*": Kept.LOCAL,
    "host.out": Kept.LOCAL,
    "writer.lock": Kept.LOCAL,
    "transferred-*": Kept.LOCAL,
    ".*": Kept.LOCAL,  # On its way to one of the others.
}


class Export(Enum):
    NEVER = auto()  # Authority, pending work, the profile's own, or derived.
    IDENTITY = auto()
    FACET = auto()  # Only if the Human chooses it.


class Purge(Enum):
    KEPT = auto()  # It holds no copy of a message.
    BLANKED = auto()  # `harness.purge` has code for it.
    SCRUBBED = auto()  # Passages are taken out of the columns in `quoting`.


class TableRule(NamedTuple):
    backup: Backup = Backup.COPIED
    export: Export = Export.NEVER
    purge: Purge = Purge.KEPT
    quoting: tuple[str, ...] = ()
    of_bot: str | None = None  # Selects the rows that go when the bot `?1` is purged.
    # As SQL, for `quoting`. What no bot made after seeing the text is only reported.
    made_by: str = "NULL"
    made_at: str = "NULL"  # Null: when the call that holds the same text was made.
    in_use: bool = False  # It still acts, so losing an ordinary word to a coincidence does harm.
    part_of: str | None = None  # The table whose row it is confirmed with.


_OWN = "bot_id = ?1"
_SESSIONS = "IN (SELECT session_id FROM sessions WHERE bot_id = ?1)"
_INTENT = "FROM outbox_intents WHERE intent_id = outbox_parts.intent_id"
_EVENT_TIME = "(SELECT created_at FROM source_events WHERE source_event_id = {})"


def _scrubbed(*columns: str, made_by: str = "bot_id", **more: Any) -> TableRule:
    return TableRule(purge=Purge.SCRUBBED, quoting=columns, made_by=made_by, **more)


RULES = {
    "admissions": TableRule(export=Export.FACET, of_bot=_OWN),
    "applied_purges": TableRule(),
    "approval_rules": _scrubbed("input", of_bot=_OWN, made_at="created_at", in_use=True),
    "approvals": _scrubbed("title", "input", of_bot=_OWN, made_at="asked_at"),
    "assignment_access": TableRule(of_bot=f"session_id {_SESSIONS}"),
    "assignments": _scrubbed("purpose", "continuity_key", of_bot=_OWN, made_at="created_at"),
    "attachment_loans": TableRule(of_bot=f"assignment_id {_SESSIONS}"),
    "attachment_uses": TableRule(export=Export.FACET, purge=Purge.BLANKED),
    "attachments": TableRule(export=Export.FACET, purge=Purge.BLANKED),
    "attention_rules": TableRule(export=Export.FACET, of_bot=_OWN),
    "avatars": TableRule(export=Export.IDENTITY, of_bot=_OWN),
    "background_calls": TableRule(of_bot=_OWN),
    "bots": _scrubbed("persona", "description", "notes", export=Export.IDENTITY, in_use=True),
    "browser_access": TableRule(of_bot=_OWN),
    "browser_audit": _scrubbed("detail", "url", of_bot=_OWN),
    "browser_sessions": TableRule(of_bot=_OWN),
    "browser_waiters": _scrubbed("sign_in", of_bot=_OWN),
    "capacity_waiters": TableRule(of_bot=_OWN),
    "cards": _scrubbed("options", made_at=_EVENT_TIME.format("card_id")),
    "channel_rates": TableRule(),
    "channels": TableRule(export=Export.FACET),
    "collection_rules": TableRule(of_bot=_OWN),
    "conversation_grants": TableRule(export=Export.FACET),
    "daily_usage": TableRule(of_bot=_OWN),
    "deadlines": TableRule(),
    "deliveries": TableRule(purge=Purge.BLANKED, of_bot=_OWN),
    "exports": TableRule(),  # A purged bot's files are still out there.
    "external_messages": TableRule(purge=Purge.BLANKED),
    "external_placements": TableRule(),
    "grant_routes": TableRule(),
    "group_mutes": TableRule(of_bot=_OWN),
    "group_requests": TableRule(),
    "human_decisions": TableRule(of_bot=_OWN),
    "imports": TableRule(of_bot=_OWN),
    "inbox_triggers": TableRule(export=Export.FACET, of_bot=_OWN),
    "index_progress": TableRule(),
    "information_seen": TableRule(),
    "library_assets": TableRule(),
    "library_entries": TableRule(),
    "library_pieces": TableRule(),
    "mcp_servers": TableRule(of_bot=_OWN),
    "members": TableRule(),
    "memory_scans": TableRule(of_bot=_OWN),
    "memory_work": TableRule(of_bot=_OWN),
    "message_index": TableRule(purge=Purge.BLANKED),
    "model_presets": TableRule(),
    "models": TableRule(),
    "omission_notices": TableRule(of_bot=_OWN),
    "outages": TableRule(of_bot=_OWN),
    "outbox_intents": _scrubbed(
        "text", "detail", export=Export.FACET, made_at="created_at", in_use=True
    ),
    "outbox_parts": _scrubbed(
        "text",
        made_by=f"(SELECT bot_id {_INTENT})",
        made_at=f"(SELECT created_at {_INTENT})",
        in_use=True,
        part_of="outbox_intents",
    ),
    "outsider_events": TableRule(),
    "placements": TableRule(export=Export.FACET),
    "places": TableRule(export=Export.FACET),
    "platform_defaults": TableRule(),
    "provider_accounts": TableRule(export=Export.FACET),
    "reports": _scrubbed(
        "spilled",
        made_by="(SELECT bot_id FROM sessions WHERE session_id = assignment_id)",
        made_at=_EVENT_TIME.format("report_id"),
        part_of="source_events",
        of_bot=f"assignment_id {_SESSIONS}",
    ),
    "root_wakes": TableRule(of_bot=_OWN),
    "roster_entries": TableRule(),
    "roster_sections": TableRule(),
    "schedules": _scrubbed(
        "name",
        "text",
        made_at="iif(editor = 'bot', NULL, 0)",
        in_use=True,
        export=Export.FACET,
        of_bot=_OWN,
    ),
    "schema_digest": TableRule(),
    "session_events": TableRule(
        Backup.WITH_SESSIONS, purge=Purge.BLANKED, of_bot=f"session_id {_SESSIONS}"
    ),
    "session_inputs": _scrubbed(
        "text",
        backup=Backup.WITH_SESSIONS,
        of_bot=f"session_id {_SESSIONS}",
        made_by="(SELECT bot_id FROM sessions WHERE session_id = session_inputs.session_id)",
        made_at="9e999",  # It still waits, so it is later than anything in a log.
    ),
    "sessions": TableRule(of_bot=_OWN),
    "settings": TableRule(),
    "sightings": TableRule(),
    "shared_roots": TableRule(of_bot=_OWN),
    "source_events": TableRule(export=Export.FACET, purge=Purge.BLANKED),
    "source_revisions": TableRule(),
    **dict.fromkeys(
        [
            "stories",
            "story_messages",
            "story_passages",
            "story_states",
            "story_steps",
            "story_summaries",
        ],
        TableRule(Backup.WITH_SESSIONS, purge=Purge.BLANKED),
    ),
    "tombstones": TableRule(),
    "trusted_senders": TableRule(),
    "unadmitted_events": TableRule(of_bot=_OWN),
    "workspace_grants": TableRule(export=Export.FACET, of_bot=_OWN),
}
