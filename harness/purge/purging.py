"""A purge is accepted by writing it into the ledger, and carried out by replaying the ledger.

    ledger ─► files ─► rows ─► rebuilt file, which alone says that the entry was applied

Each stage can be repeated, and the database serves nobody until the last is done. So after a crash
or a full disk, either nothing was accepted or the purge is finished before anything is read.
"""

import shutil

from harness.errors import Refusal
from harness.home import Home
from harness.purge import closing, copies, ledger, logs, rows, targets
from harness.purge.records import PurgeReport, Selection
from harness.store import rewriting
from harness.store.transaction import Db, Tx, as_json


def report(db: Db, home: Home, selection: Selection) -> PurgeReport:
    target = targets.selected(db, selection)
    records, repeats = rows.survey(db, target)
    if spilled := copies.count_own(home, target.passages):
        records["spilled_output"] = spilled
    return PurgeReport(
        *(target.confirmation, len(target.events), len(target.files), target.shared_files),
        logs.quoting(db, target.passages),
        *(records, repeats),
        *copies.search(db, home, target.passages),
        _exports(db, target),
    )


def require_room(home: Home) -> None:
    """An accepted purge that cannot finish would keep the host in recovery mode."""
    needed = 2 * sum(each.stat().st_size for each in home.root.glob(f"{home.database.name}*"))
    if shutil.disk_usage(home.root).free < needed:
        raise Refusal(
            "disk-full",
            f"A purge rebuilds the database, which takes {needed // 2**20 + 1:,} MB of free space. "
            "Nothing was purged.",
        )


def replay(home: Home, now: float) -> None:
    """Bring a closed database level with the ledger."""
    with rewriting.transaction(home.database, now) as tx:
        applied = set(tx.column("SELECT purge_id FROM applied_purges"))
        due = [entry for entry in ledger.entries(home) if entry.purge_id not in applied]
        target = targets.stamped(tx, (stamp for entry in due for stamp in entry.events))
        if target.events:
            # Files first: once the rows are blank, nothing says what to look for.
            copies.remove_own(home, target)
            logs.scrub(tx, target.passages)
            rows.scrub(tx, target)
        for bot_id in filter(None, (entry.bot_id for entry in due)):
            closing.erase(tx, home, bot_id)

    def note_applied(tx: Tx) -> None:
        for entry in due:
            tx.run("INSERT INTO applied_purges VALUES (?)", entry.purge_id)

    if due:
        rewriting.rebuild(home.database, now, note_applied)


def _exports(db: Db, target: targets.Target) -> list[str]:
    channel_ids = {event.channel_id for event in target.events}
    return db.column(
        f"""SELECT DISTINCT exports.path FROM exports, json_each(channel_ids) AS channel
            WHERE channel.value {targets.AMONG} AND exported_at >= ?2""",
        *(as_json(channel_ids), min(event.created_at for event in target.events)),
    )
