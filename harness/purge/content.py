"""A Content Purge: its report, and the steps that carry it out.

The steps take away their own evidence, so they go from what came last to what came first: files,
rows, the logs from their ends, and then the messages. Whatever is left can always be found again.
"""

import pickle
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path

from harness.attachments import catalog
from harness.attachments import content as attachments
from harness.bots import registry as bots
from harness.home import Home
from harness.ids import BotId, SessionId
from harness.messaging import sources
from harness.orchestration import new_context
from harness.providers import outbox
from harness.purge import copies, forgetting, ledger, logs, rows, steps, targets
from harness.purge.records import Published, PurgeReport, Selection
from harness.purge.rows import Survey
from harness.purge.scope import Scope
from harness.purge.steps import Command, PurgePlan, Saved, Step
from harness.purge.targets import Target
from harness.purge.trace import Choices, Edit, Trace
from harness.search import index
from harness.sessions import log, ownership, stored
from harness.sessions.events import Forgot
from harness.store.tables import AMONG
from harness.store.transaction import Db, Tx, as_json
from harness.workspace.paths import printable

# These are in no list: they are the Host's records of a turn, and go with its log.
_UNLISTED = ("assignments", "approvals")
_ON_DISK = ("files", "scratch")  # However many there are, each is listed.


def report(db: Db, home: Home, selection: Selection) -> tuple[PurgeReport, Saved]:
    target = targets.selected(db, home, selection)
    trace = _traced(db, home, target, selection.thorough, None)
    survey = Survey(db, trace, Choices())
    list(copies.spilled(db, home, trace, Choices(), survey))
    left = list(copies.published(db, home, trace))
    on_disk = {each.key: each for each in left if each.chore or not each.path}
    published = [
        Published(
            key,
            each.place,
            each.whose.bot_id,
            printable(str((key in on_disk and on_disk[key].path) or each.excerpt)),
        )
        for key, each in trace.published.items()
        if each.place not in _UNLISTED and not target.takes_all_of(each.whose)
        if key in on_disk or each.place not in ("notes", *_ON_DISK)
    ]
    listed = [e for n, e in enumerate(published) if n < rows.MOST_LISTED or e.place in _ON_DISK]
    going = {each.path: each.remains for each in on_disk.values() if each.path}
    files, searched_all = copies.search(db, home, trace, going)
    # It says how far the logs were read, if that decides which files of a Workspace may change.
    row = f".{trace.last_row}" * any(not each.is_relative_to(home.real_root) for each in going)
    matches = list(survey.matches.values())
    named = {each.bot_id for each in matches if each.bot_id}
    named.update((each.bot_id for each in files), (each.bot_id for each in published))
    shown = PurgeReport(
        confirmation=target.confirmation + row,
        messages=len(target.events),
        attachments=len(target.files),
        shared_attachments=target.shared_files,
        sessions=list(dict.fromkeys([*trace.readers, *(each.session_id for each in trace.edits)])),
        published=listed,
        more_published=len(published) - len(listed),
        not_undone=[
            printable(str(each.path))
            for each in left
            if each.path and each.stays and not target.takes_all_of(trace.published[each.key].whose)
        ],
        records=survey.records,
        repeats=survey.repeats,
        matches=matches,
        files=files,
        searched_all_files=searched_all,
        searched_all_logs=trace.scope.has_all_logs and trace.scope.has_all_events,
        exports=_exports(db, target),
        bot_names=bots.names(db, named),
        forgotten=forgetting.describe(db, target.conversation) if target.conversation else None,
    )
    return shown, Saved(pickle.dumps(trace))


def scrub_file(db: Db, home: Home, selection: Selection, path: str, saved: Saved | None) -> None:
    target = targets.selected(db, home, selection)
    copies.scrub_one(db, home, _traced(db, home, target, selection.thorough, saved), path)


def plan(db: Db, home: Home, entry: ledger.Entry, saved: Saved | None) -> PurgePlan:
    """A file of a Workspace changes only if the report has shown it, and a Grant still opens it."""
    if not (target := targets.stamped(db, home, entry.events, entry.conversation)).events:
        return PurgePlan()
    trace = _traced(db, home, target, entry.thorough, saved, entry.purge_id)
    kept = None if entry.kept is None else frozenset(entry.kept)
    choices = Choices(frozenset(entry.also), kept, frozenset(entry.published))
    survey = Survey(db, trace, choices)
    chores = [
        *copies.spilled(db, home, trace, choices, survey),
        *copies.of_notes(home, trace, choices),
        *steps.removals(copies.unlogged_scratches(db, home, trace, choices)),
    ]
    unlisted, unreached, gone = [], [], set()
    for each in reversed(list(copies.published(db, home, trace))):
        if not (each.path and choices.takes_whole(trace, each.key)):
            continue
        is_own = each.path.is_relative_to(home.real_root)
        if each.stays and not is_own:
            unreached.append(each.path)
        if each.chore:
            if is_own or each.first_row <= entry.listed_through:
                chores.append((each.path, each.chore))
                gone.add(each.key)
            else:
                unlisted.append(each.path)
    before = Saved(pickle.dumps(trace))
    edits = _edits(db, trace, choices)
    sessions = {*trace.readers, *(each.session_id for each in edits)}
    planned = [
        *steps.chores(chores),
        *steps.commands([*survey.commands, *rows.revise(db, survey.revised)]),
        *steps.commands(_of_logs(db, trace, edits)),
        *_of_messages(db, home, trace, survey),
    ]
    trace.note_carried_out()
    published = [
        (key, each.at)
        for key, each in trace.published.items()
        if choices.takes_whole(trace, key) and each.place not in ("notes", "files")
        if each.place != "scratch" or key in gone
    ]
    after = Saved(pickle.dumps(trace))
    return PurgePlan(
        planned, sessions, before, after, [*survey.copies], published, unlisted, unreached
    )


def _traced(
    db: Db, home: Home, target: Target, thorough: bool, saved: Saved | None, purge_id: str = ""
) -> Trace:
    """Up to the newest event, and from where `saved` ended if that still holds."""

    def basis(last_row: int) -> object:
        """Logs change by another purge and by a Restore, and a deleted last row gives up its id."""
        others = [each.purge_id for each in ledger.entries(home) if each.purge_id != purge_id]
        rows = islice(stored.everywhere(db, last_row - 1), 1)
        last = [each[2:] for each in rows if each.row_id == last_row]
        return target.stamps, thorough, others, last, home.database.stat().st_ino

    trace: Trace | None = pickle.loads(saved.pickled) if saved else None
    # Once the messages are blank, only the Trace knows their text.
    if not (trace and (trace.is_carried_out or trace.basis == basis(trace.last_row))):
        last_event = min(target.first_id - 1, index.indexed_through(db))
        scope = Scope(db, target.events, thorough=thorough)
        trace = Trace(target, scope, logs.last_row_before(db, target), last_event)
    logs.follow(db, trace)
    trace.basis = basis(trace.last_row)
    return trace


def _edits(db: Db, trace: Trace, choices: Choices) -> list[Edit]:
    """The newest first."""
    personas = (BotId(key[5:]) for key in choices.also if key.startswith("bots:"))
    every = [
        *(edit for bot_id in personas for edit in logs.prompts_of(db, trace, bot_id)),
        *trace.edits,
        *(edit for key in choices.also for edit in trace.doubtful.get(key, ())),
    ]
    return sorted({each.row_id: each for each in every}.values(), reverse=True)


def _of_logs(db: Db, trace: Trace, edits: list[Edit]) -> Iterator[Command]:
    for session_id, reader in trace.readers.items():
        if not reader.is_told:
            forgot = new_context.what_remains(db, reader.session, reader.since)
            yield partial(_forget, session_id, forgot)
    yield from (partial(log.rewrite, session_id=s, seq=seq, event=new) for _, s, seq, new in edits)
    for session_id in sorted({each.session_id for each in edits} - trace.readers.keys()):
        yield partial(log.end_epoch, session_id=session_id)


def _of_messages(db: Db, home: Home, trace: Trace, survey: Survey) -> list[Step]:
    selected = [event.source_event_id for event in trace.target.events]
    ids = [
        *sorted(targets.with_imports(db, {*survey.whole_events, *selected}) - {*selected}),
        *selected,
    ]
    events = rows.not_blank(trace, sources.get_all(db, ids))
    carried = {*trace.made_files, *targets.files_in(events)}
    sent = [each.intent_id for each in outbox.carrying(db, events)]
    files = catalog.only_in(db, carried, ids, [*survey.whole_intents, *sent])
    paths: list[Path] = [attachments.path_of(home, each) for each in files]
    return [
        *steps.chores(steps.removals(paths)),
        *steps.commands([*rows.drop_files(events, files), *rows.blank(db, trace, events)]),
    ]


def _forget(session_id: SessionId, forgot: Forgot, tx: Tx) -> None:
    if ownership.exists(tx, session_id):
        log.append_apart(tx, session_id, forgot)


def _exports(db: Db, target: Target) -> list[str]:
    channel_ids = {event.channel_id for event in target.events}
    return db.column(
        f"""SELECT DISTINCT exports.path FROM exports, json_each(channel_ids) AS channel
            WHERE channel.value {AMONG} AND exported_at >= ?2""",
        as_json(channel_ids),
        min(event.created_at for event in target.events),
    )
