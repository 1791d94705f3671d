"""What a turn that read the purged text has published.

Most of it was written in a commit that also extended the turn's log. The rest is known by the
turn's calls: notes, schedules and files, and what comes back later, such as a schedule's firings.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

import msgspec

from harness import cursors
from harness.access import cards
from harness.audiences.records import Audience
from harness.ids import BotId, FileId, SessionId, SourceEventId
from harness.messaging import sources, timeline
from harness.messaging.records import AuthorKind
from harness.messaging.sources import SourceEvent
from harness.purge import targets
from harness.purge.passages import DISTINCTIVE, MARK
from harness.purge.trace import Publication, Trace
from harness.purge.undoing import Replacement, Written
from harness.quoting import clip
from harness.schedules import calendar
from harness.sessions.events import Event, Response, ToolResult, TurnEnded
from harness.sessions.records import Role, Session
from harness.sessions.stored import Stored
from harness.store.tables import AMONG
from harness.store.transaction import Db, as_json

EXCERPT_CHARACTERS = 150

# Not the copy that `write_file` keeps of what it replaced, which is older.
_SPILLED = re.compile(r"/output/ses_[0-9a-f]{12}/(?!replaced_)((?:\w+/)?\w[\w.-]*)")


def sign_of(table: str, text: str) -> str:
    """Stands for the commit of a row that is known by its text, of which it may have the start."""
    return f"{table}:{text[:1000]}"


class Publications:
    """For one snapshot. It begins with what has come since of the turns that are known already."""

    def __init__(self, db: Db, trace: Trace) -> None:
        self._db = db
        self._trace = trace
        # A background call's outcome by its job, a firing and a question by their words, and all
        # else by its commit.
        self._later: defaultdict[float | str, set[SourceEventId]] = defaultdict(set)
        self._look_up(trace.scope.bots, trace.last_publication)
        trace.last_publication = sources.last_id(db)
        for (audience, clue), hops in list(trace.clues.items()):
            self._take_all(audience, clue, hops)

    def _look_up(self, bots: set[BotId], after: int) -> None:
        for event_id, sign, reply, answered in self._db.rows(
            f"""SELECT source_event_id, CASE
                    WHEN author_kind NOT IN (?2, ?3) THEN NULL
                    WHEN channel_id IS NOT NULL OR author_kind = ?2 THEN created_at
                    WHEN about ->> 'set_by' IS NOT NULL THEN text
                    WHEN about ->> 'assignment_id' IS NOT NULL THEN created_at
                    ELSE about ->> 'job_id' END,
                    about ->> 'message_id', about ->> '$.links.reply_to'
                FROM source_events WHERE source_event_id {AMONG}""",
            as_json(list(self._trace.scope.events(self._db, bots, after))),
            AuthorKind.BOT,
            AuthorKind.SYSTEM,
        ):
            self._later[sign].add(event_id)
            if answered:
                self._trace.renditions.answered.setdefault(reply, set()).add(answered)
        for card_id in self._db.column("SELECT card_id FROM cards WHERE card_id > ?", after):
            self._later[cards.wording(self._db, card_id)].add(card_id)

    def _widen(self, events: Sequence[SourceEvent], *audiences: Audience) -> None:
        scope = self._trace.scope
        if (bots := scope.widen(self._db, events, *audiences)) and not scope.has_all_events:
            self._look_up(bots, scope.first_id)

    def note_audience(self, audience: Audience) -> None:
        """It has seen the text."""
        self._trace.audiences.add(audience)
        self._widen((), audience)

    def note_copy(self, audience: Audience, at: float) -> None:
        """A commit of its Session has the same words, and may have sent them to others."""
        if audience in self._trace.audiences:
            self._trace.copied.add((audience, at))
        self._widen((), audience)
        if sent := self._later.get(at):
            self._widen(sources.get_all(self._db, sent))

    def note_reader(self, session: Session, row: Stored) -> None:
        if session.role is Role.ASSIGNMENT:
            self._trace.renditions.add_assignment(session.session_id)
            if row.turn == 1:  # All in its folder has come of that.
                scratch = Publication("scratch", session.audience, "")
                self._trace.published[f"scratch:{session.session_id}"] = scratch

    def note(self, session: Session, row: Stored, event: Event, hops: int) -> None:
        """For each event of a reading turn."""
        trace, audience = self._trace, session.audience
        # An input may share its commit with the step before it, which had not read it.
        if isinstance(event, Response | ToolResult | TurnEnded):
            trace.commits.add((audience, row.at))
            self._take_all(audience, row.at, hops)
        if isinstance(event, Response):
            if len(event.text) >= DISTINCTIVE and not event.calls:
                # A platform's history may show it again.
                trace.renditions.add_phrase(event.text.strip())
            for call in event.calls:
                arguments = fields_of(call.arguments)
                trace.open_calls[session.session_id, call.id] = (call.name, arguments)
                self._called(session, call.name, arguments, _key(row, call.id), hops)
        elif isinstance(event, ToolResult):
            name, arguments = trace.open_calls.pop((session.session_id, event.call_id), ("", {}))
            self._note_spilled(session.root_id, event.content)
            result = fields_of(event.content)
            if not event.is_error:
                self._returned(session, name, arguments, result, hops)
            if not event.is_error or result.get("code") not in ("cancelled", "outcome-unknown"):
                self._wrote(session, row, event, name, _texts(arguments), result)

    def _called(
        self, session: Session, tool: str, arguments: dict[str, object], key: str, hops: int
    ) -> None:
        """These may have taken effect with no result. What is not there is not listed."""
        trace, text = self._trace, _texts(arguments)
        for name, shortest in (("text", DISTINCTIVE), ("purpose", 1), ("continuity_key", 1)):
            if len(text[name]) >= shortest:
                trace.renditions.add_phrase(text[name])
        match tool:
            case "remember" if note := " ".join(text["text"].split()):
                trace.notes[f"notes:{key}"] = note
                trace.renditions.add_phrase(note)
                trace.published[f"notes:{key}"] = Publication("notes", session.audience, note)
            case "write_file" | "edit_file":
                self._file(session, text["path"], key).unanswered += 1
            case "shell":  # It asks for a host while it runs, in a commit of its own.
                trace.commits.add((session.audience, sign_of("approvals", text["command"])))
            case "ask_user_question":
                self._add_clue(session.audience, text["question"].strip(), hops)

    def _wrote(
        self,
        session: Session,
        row: Stored,
        event: ToolResult,
        tool: str,
        text: defaultdict[str, str],
        result: dict[str, object],
    ) -> None:
        """For a call whose outcome is known. After a refusal, the file is somebody else's."""
        key, gave = _key(row, event.call_id), _texts(result)
        if tool in ("write_file", "edit_file"):
            for each in self._written_to(session, text["path"])[:1]:
                each.unanswered = max(each.unanswered - 1, 0)
        if event.is_error or not text["path"]:
            return
        match tool:
            case "write_file":
                written = self._file(session, text["path"], key)
                written.note_write(text["content"], row.turn, created="created" in result)
            case "edit_file":
                written = self._file(session, gave["path"] or text["path"], key)
                times = int(str(result.get("replaced", 1)))
                written.note_edit(Replacement(text["old_text"], text["new_text"], times))
            case "bridge_attachment_save" | "channel_attachment_save" if (
                file_id := text["file_id"] or gave["file_id"]
            ) in self._trace.renditions.files:
                written = self._file(session, text["path"], key)
                written.copy_of = FileId(file_id)
            case _:
                return
        written.first_row = written.first_row or row.row_id

    def _returned(
        self,
        session: Session,
        tool: str,
        arguments: dict[str, object],
        result: dict[str, object],
        hops: int,
    ) -> None:
        trace, text, gave = self._trace, _texts(arguments), _texts(result)
        if gave["job_id"]:
            self._add_clue(session.audience, gave["job_id"], hops)
            if session.role is not Role.ORCHESTRATOR:
                trace.handed[session.session_id][gave["job_id"]] = hops
        match tool:
            case "create_assignment" | "send_assignment_request":
                request = (text["instructions"] or text["text"]).strip()
                trace.handed[SessionId(gave["assignment_id"])][request] = hops
            case "schedule_create":
                trace.renditions.add_phrase(gave["name"])
                self._add_clue(session.audience, text["text"], hops)
                schedule = calendar.find(self._db, session.audience, gave["name"])
                if schedule and schedule.text == text["text"]:
                    excerpt = clip(schedule.text, EXCERPT_CHARACTERS)
                    publication = Publication("schedules", session.audience, excerpt)
                    trace.published[f"schedules:{schedule.schedule_id}"] = publication
            case "remember" if known := " ".join(gave["already_in_your_notes"].split()):
                for key in [key for key, note in trace.notes.items() if note == known][-1:]:
                    del trace.notes[key], trace.published[key]  # This call did not make it.
            case "move_file":
                for each in self._written_to(session, text["path"]):
                    each.path = gave["moved_to"]
            case "channel_attachment_import" | "bridge_attachment_save":
                trace.made_files.add(FileId(gave["file_id"]))
                trace.renditions.add_file(gave["file_id"], hops)

    def _file(self, session: Session, path: str, key: str) -> Written:
        trace = self._trace
        if known := self._written_to(session, path):
            return known[0]
        trace.published[f"files:{key}"] = Publication("files", session.audience, path)
        return trace.written.setdefault(f"files:{key}", Written(session, path))

    def _written_to(self, session: Session, path: str) -> list[Written]:
        every = self._trace.written.values()
        return [e for e in every if (e.session.root_id, e.path) == (session.root_id, path)]

    def _note_spilled(self, root_id: SessionId, text: str) -> None:
        self._trace.spilled.update((root_id, name) for name in _SPILLED.findall(text))

    def _add_clue(self, audience: Audience, clue: str, hops: int) -> None:
        self._trace.clues[audience, clue] = hops
        self._take_all(audience, clue, hops)

    def _is_about_an_assignment(self, event: SourceEvent) -> bool:
        sql = "SELECT 1 FROM reports WHERE report_id = ?"
        is_report = self._db.value(sql, event.source_event_id)
        return "assignment_id" in fields_of(event.about) and not is_report

    def _take_all(self, audience: Audience, sign: float | str, hops: int) -> None:
        trace = self._trace
        new = sorted(e for e in self._later.get(sign, ()) if e not in trace.renditions.events)
        for event in sources.get_all(self._db, new) if new else ():
            files = timeline.decode_posted(event.about).attachments if event.channel_id else ()
            has_content = event.text not in ("", MARK) or files
            if has_content and audience in targets.writers_of(self._db, event):
                self._widen([event])
                trace.renditions.add(event, hops + (event.channel_id is not None))
                if self._is_about_an_assignment(event):
                    continue  # The turn that hears of it is followed. The words are the Host's.
                trace.published[f"source_events:{event.source_event_id}"] = Publication(
                    "messages" if event.channel_id else "reports",
                    audience,
                    clip(event.text or files[0].name, EXCERPT_CHARACTERS),
                    event.created_at,
                )
                for root_id in re.findall("/output/(ses_[0-9a-f]{12})/", event.text)[:1]:
                    self._note_spilled(root_id, event.text)


def _key(row: Stored, call_id: str) -> str:
    """It goes into the ledger, so it is made of no text."""
    return f"call_{cursors.digest((row.session_id, row.seq, call_id))[:12]}"


def fields_of(text: str) -> dict[str, object]:
    with suppress(msgspec.DecodeError, UnicodeError, RecursionError):
        return msgspec.json.decode(text, type=dict[str, object])
    return {}


def _texts(fields: dict[str, object]) -> defaultdict[str, str]:
    return defaultdict(str, {key: value for key, value in fields.items() if isinstance(value, str)})
