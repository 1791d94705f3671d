"""The answers to queries about how things are set up, kept until any of that changes.

A turn asks some twenty such questions, and they seldom get a new answer. SQLite's triggers report
each change, in whichever statement or cascade, so no command has to know of this.
"""

import re
from collections.abc import Hashable
from typing import Any

import apsw

# The columns that such a query may read, where that is not all of them. Any change drops every
# answer, so nothing belongs here that a stranger's message changes, such as `sessions`.
_WATCHED = {
    "assignments": "bot_id, audience_id",
    "attention_rules": "",
    "bot_plugins": "",
    "bots": "",
    "browser_access": "",
    "browser_shares": "",
    "channels": "",
    "computer_access": "",
    "conversation_grants": "",
    "grant_routes": "",
    "inbox_triggers": "",
    "linked_identities": "account_id, sender_id, name, conversation_id",
    "mcp_servers": "",
    "member_browsers": "",
    "members": "channel_id, kind, id, can_send, nickname",
    "models": "",
    "outages": "",
    "provider_accounts": "account_id, bot_id, realm",
    "schedules": "bot_id, audience_id",
    "settings": "",
    "trusted_senders": "",
    "web_search": "",
    "workspace_grants": "",
}
# Of these, only the rows that the other table refers to: its name, and the column that they share.
# A stranger's conversation is a Channel with no members.
_WATCHED_THROUGH = {"channels": ("members", "channel_id")}
_MOST_ANSWERS = 2048


class Memo:
    """For the only connection that writes. Whoever writes through another must `forget`."""

    def __init__(self, connection: apsw.Connection) -> None:
        self.answers: dict[Hashable, Any] = {}
        self._verdicts: dict[str, bool] = {}
        self._unwatched: dict[str, set[str]] = {}  # The words that may not go with each table.
        connection.create_scalar_function("forget", self.forget, 0)
        connection.set_rollback_hook(self.forget)
        for (table,) in list(connection.execute("SELECT DISTINCT tbl_name FROM sqlite_schema")):
            if table in _WATCHED:
                self._watch(connection, table, _WATCHED[table])
            else:
                self._unwatched[table] = {table}

    def forget(self, *_: object) -> None:
        self.answers.clear()

    def keep(self, question: Hashable, answer: object) -> None:
        if len(self.answers) >= _MOST_ANSWERS:
            self.forget()
        self.answers[question] = answer

    def watches(self, sql: str) -> bool:
        """Whether the statement names nothing whose change would go unnoticed."""
        if sql not in self._verdicts:
            words = set(re.findall(r"\w+|\*", sql))
            is_joined = all(_WATCHED_THROUGH[w][0] in words for w in words & {*_WATCHED_THROUGH})
            self._verdicts[sql] = is_joined and all(
                words.isdisjoint(self._unwatched.get(word, ())) for word in words
            )
        return self._verdicts[sql]

    def _watch(self, connection: apsw.Connection, table: str, columns: str) -> None:
        only = f" OF {columns}" if columns else ""
        if columns:
            every = {row[1] for row in connection.execute(f"PRAGMA table_info({table})")}
            self._unwatched[table] = {*every, "*"} - {*columns.split(", ")}
        changes = [("INSERT", "NEW"), ("DELETE", "OLD"), ("UPDATE" + only, "OLD")]
        for number, (change, row) in enumerate(changes):
            when = ""
            if table in _WATCHED_THROUGH:
                other, key = _WATCHED_THROUGH[table]
                when = f"WHEN EXISTS (SELECT 1 FROM {other} WHERE {key} = {row}.{key})"
            connection.execute(
                f"""CREATE TEMP TRIGGER forget_{table}_{number} AFTER {change} ON {table} {when}
                    BEGIN SELECT forget(); END"""
            )
