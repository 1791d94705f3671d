"""Workspace Grants. Only the Human makes or revokes one."""

from pathlib import Path

from harness.access.records import Grant
from harness.errors import Refusal
from harness.home import Home
from harness.ids import BotId, mint
from harness.quoting import clip
from harness.store.transaction import Db, Fact, Tx


class GrantsChanged(Fact, frozen=True):
    bot_id: BotId


def real_folder(home: Home, given: str) -> str:
    """Looks at the disk, so call it outside a transaction."""
    try:
        path = Path(given).expanduser()
        if not path.is_absolute():
            raise Refusal("invalid-params", "Give the folder's whole path, from /.")
        path = path.resolve(strict=True)
        str(path).encode()
        if not path.is_dir():
            raise NotADirectoryError
    except (OSError, RuntimeError, ValueError):
        raise Refusal(
            "not-found", f"The host has no folder {clip(given, 200)!r}. Check the path."
        ) from None
    if path.is_relative_to(home.real_root):
        raise Refusal("forbidden", "That folder is part of the profile, which no bot may be given.")
    if path.is_relative_to("/proc"):
        raise Refusal(
            "forbidden", "That folder shows the host's memory, so no bot may be given it."
        )
    return str(path)


def grant(tx: Tx, bot_id: BotId, path: str, orchestrator_writes: bool | None) -> Grant:
    """A new Grant lets the Orchestrator write, unless told otherwise: its Assignments can anyway.

    Granting a folder again keeps its id, and with None its setting.
    """
    (granted,) = tx.all(
        Grant,
        """INSERT INTO workspace_grants
               (grant_id, bot_id, path, orchestrator_writes, granted_at, revoked_at, unmapped)
           VALUES (?1, ?2, ?3, coalesce(?4, 1), ?5, NULL, 0)
           ON CONFLICT (bot_id, path) WHERE revoked_at IS NULL
           DO UPDATE SET orchestrator_writes = coalesce(?4, orchestrator_writes), unmapped = 0
           RETURNING *""",
        mint("grant"),
        bot_id,
        path,
        orchestrator_writes,
        tx.now,
    )
    tx.publish(GrantsChanged(bot_id))
    return granted


def set_writes(tx: Tx, changed: Grant, orchestrator_writes: bool) -> Grant:
    """Nothing else changes, so one that a restore closed stays closed."""
    sql = "UPDATE workspace_grants SET orchestrator_writes = ? WHERE grant_id = ?"
    tx.run(sql, orchestrator_writes, changed.grant_id)
    tx.publish(GrantsChanged(changed.bot_id))
    return get(tx, changed.grant_id)


def move(tx: Tx, moved: Grant, path: str) -> None:
    """For a folder that is elsewhere now. Its Assignments keep their Grant."""
    if any(each.path == path and each != moved for each in active(tx, moved.bot_id)):
        raise Refusal("conflict", "The bot has that folder already. Revoke one of the two.")
    sql = "UPDATE workspace_grants SET path = ?, unmapped = 0 WHERE grant_id = ?"
    tx.run(sql, path, moved.grant_id)
    tx.publish(GrantsChanged(moved.bot_id))


def unmap_all(tx: Tx) -> None:
    """In a restored profile, the same path may be another folder."""
    tx.run("UPDATE workspace_grants SET unmapped = 1")


def revoke(tx: Tx, revoked: Grant) -> None:
    tx.run(
        "UPDATE workspace_grants SET revoked_at = ? WHERE grant_id = ?", tx.now, revoked.grant_id
    )
    tx.publish(GrantsChanged(revoked.bot_id))


def active(db: Db, bot_id: BotId | None) -> list[Grant]:
    return db.all(
        Grant,
        f"""SELECT * FROM workspace_grants INDEXED BY active_grants
            WHERE revoked_at IS NULL AND {"bot_id = ?" if bot_id else "? IS NULL"}""",
        bot_id,
    )


def usable(db: Db, bot_id: BotId | None) -> list[Grant]:
    return [each for each in active(db, bot_id) if not each.unmapped]


def require_usable(db: Db, id_or_path: str, bot_id: BotId | None = None) -> Grant:
    if (found := get(db, id_or_path, bot_id)).unmapped:
        raise Refusal(
            "not-ready",
            "That folder is closed since the profile was restored. Ask the Human to confirm it.",
        )
    return found


def get(db: Db, id_or_path: str, bot_id: BotId | None = None) -> Grant:
    """An active Grant. With `bot_id`, only that bot's exist, and a path works as an id."""
    sql = "SELECT * FROM workspace_grants WHERE revoked_at IS NULL AND "
    found = db.one(
        Grant, f"{sql}grant_id = ? AND bot_id = coalesce(?, bot_id)", id_or_path, bot_id
    ) or db.one(Grant, f"{sql}bot_id = ? AND path = ?", bot_id, id_or_path)
    if found is None:
        raise Refusal(
            "not-found", f"{clip(id_or_path, 80)!r} is not the path or id of a granted folder."
        )
    return found


def ever_at(db: Db, path: str) -> list[tuple[BotId, str]]:
    """The bot and the id of each Grant of a folder, revoked or not."""
    return db.rows("SELECT bot_id, grant_id FROM workspace_grants WHERE path = ?", path)


def first_given(db: Db, real: str) -> float:
    """Since when any bot may have been able to write at this path."""
    sql = """SELECT min(granted_at) FROM workspace_grants
             WHERE instr(? || '/', rtrim(path, '/') || '/') = 1"""
    return db.value(sql, real) or 0
