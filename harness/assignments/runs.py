"""How an Assignment's turns begin and end, and the Lifecycle Notices that tell its bot."""

from enum import StrEnum

from msgspec import Struct

from harness.access import approvals, reach
from harness.assignments import capacity, directory, reports
from harness.assignments.records import Activity, Assignment, ReportState
from harness.bots import registry as bots
from harness.ids import SessionId, SourceEventId
from harness.messaging import posting
from harness.messaging.records import Notice
from harness.quoting import clip
from harness.sessions import inputs
from harness.sessions.events import (
    Failure,
    FailureCode,
    Input,
    InputCause,
    Outcome,
    Response,
    Stop,
    ToolResult,
    TurnEnded,
)
from harness.sessions.transcript import Transcript
from harness.store.transaction import Tx

_REVOKED = "The Human revoked its granted folder."
_IDLE = "Its result is in that report."
_UNBACKED = "It called no tool, so it has read and changed nothing, whatever its report says."
_GOES_ON = "It has reported, and now works on your next request."


class Lifecycle(StrEnum):
    FINISHED = "finished"
    UNREPORTED = "ended-without-report"
    FAILED = "failed"
    INTERRUPTED = "interrupted"
    STOPPED = "stopped"


class LifecycleNotice(Struct, frozen=True, omit_defaults=True):
    """The `about` of a Lifecycle Notice's Source Event."""

    assignment_id: SessionId
    event: Lifecycle
    purpose: str | None = None
    report_id: SourceEventId | None = None
    full_characters: int | None = None


def begin(tx: Tx, assignment_id: SessionId) -> list[Input] | None:
    """The inputs of its next turn, or None if it is to have none."""
    assignment = directory.get(tx, assignment_id)
    if assignment.activity is not Activity.RUNNING:
        return None
    return inputs.take(tx, assignment_id, new_turn=True)


def end(tx: Tx, transcript: Transcript, ended: TurnEnded) -> None:
    assignment = directory.get(tx, transcript.session_id)
    if assignment.activity is Activity.STOPPING:
        directory.update(tx, assignment, last_run=Outcome.CANCELLED)
    elif ended.outcome is Outcome.COMPLETED:
        _settle(tx, assignment, transcript)
    elif ended.failure is None:
        _interrupt(tx, assignment, f"It was interrupted by a restart: {_last_step(transcript)}.")
    else:
        fail(tx, assignment, ended.failure)


def final_text(transcript: Transcript) -> str:
    """The whole answer in plain text that the history ends with, if it does: a completed report."""
    last = transcript.entries[-1]
    return last.text.strip() if isinstance(last, Response) and last.stop is Stop.COMPLETE else ""


def fail(tx: Tx, assignment: Assignment, failure: Failure) -> None:
    if failure.code is FailureCode.PAUSED:
        _interrupt(tx, assignment, "It was interrupted because you were paused.")
        return
    _break_off(tx, assignment, Outcome.FAILED, failure.detail)
    bot = bots.get(tx, assignment.bot_id)
    posting.notify_about(
        tx,
        assignment.audience,
        Notice(failure.code, assignment.assignment_id, failure.status),
        f"{bot.name}'s Assignment “{assignment.purpose}” failed. {failure.detail} "
        f"{bot.name} has been told and can resume it.",
    )


def rest(tx: Tx, assignment_id: SessionId, hindrance: Failure | None) -> None:
    """Nothing of it is executing, which completes a stop, or ends one that cannot run."""
    assignment = directory.get(tx, assignment_id)
    if assignment.activity is Activity.STOPPING:
        confirm_stop(tx, assignment, news=True)
    elif assignment.activity is Activity.RUNNING and hindrance is not None:
        fail(tx, assignment, hindrance)


def confirm_stop(tx: Tx, assignment: Assignment, *, news: bool) -> None:
    directory.update(tx, assignment, activity=Activity.STOPPED)
    notice = LifecycleNotice(assignment.assignment_id, Lifecycle.STOPPED, assignment.purpose)
    why = _REVOKED if reach.is_revoked(tx, assignment.assignment_id) else ""
    reports.tell(tx, assignment, notice, why, news=news)
    capacity.announce_free_slot(tx)


def _settle(tx: Tx, assignment: Assignment, transcript: Transcript) -> None:
    assignment_id, turn = assignment.assignment_id, transcript.open_turn.number
    goes_on = inputs.wants_turn(tx, assignment_id)
    # Text that follows a question of its own only says that it waits for the answer.
    if (text := final_text(transcript)) and not (
        reports.has_asked(tx, assignment, turn) or reports.closing(tx, assignment_id, turn)
    ):
        text = clip(text, reports.MAX_REPORT_CHARACTERS)
        reports.submit(tx, assignment_id, turn, ReportState.COMPLETED, text, expects_reply=False)
    match reports.closing(tx, assignment_id, turn):
        case (report_id, ReportState.COMPLETED | ReportState.FAILED):
            # The report has asked for the wake already; this shares it.
            notice = LifecycleNotice(assignment_id, Lifecycle.FINISHED, report_id=report_id)
            said = _UNBACKED if _ignored_objection(transcript) else _IDLE
            reports.tell(tx, assignment, notice, _GOES_ON if goes_on else said, news=False)
        case None:
            last_words = transcript.last_words
            notice = LifecycleNotice(
                assignment_id,
                Lifecycle.UNREPORTED,
                assignment.purpose,
                full_characters=reports.spilled_length(last_words),
            )
            reports.record(tx, assignment, notice, last_words, turn, None, news=True)
    activity = Activity.RUNNING if goes_on else Activity.IDLE
    directory.update(tx, assignment, activity=activity, last_run=Outcome.COMPLETED)
    capacity.announce_free_slot(tx)


def _ignored_objection(transcript: Transcript) -> bool:
    entries = transcript.turn_entries
    objected = any(isinstance(e, Input) and e.cause is InputCause.OBJECTION for e in entries)
    return objected and not any(isinstance(each, ToolResult) for each in entries)


def _last_step(transcript: Transcript) -> str:
    results = transcript.open_turn.results
    held = [each.is_error and approvals.NEVER_RAN.message in each.content for each in results]
    if held and all(held):
        return "the call for which it awaited approval never ran"
    return "what it last did is unconfirmed" + ", but what awaited approval never ran" * any(held)


def _interrupt(tx: Tx, assignment: Assignment, why: str) -> None:
    advice = "It stays idle unless you resume it with send_assignment_request."
    _break_off(tx, assignment, Outcome.INTERRUPTED, f"{why} {advice}")


def _break_off(tx: Tx, assignment: Assignment, outcome: Outcome, text: str) -> None:
    """Nothing resumes it but a request by id, so its Continuity Key is free for a successor."""
    directory.update(tx, assignment, activity=Activity.IDLE, last_run=outcome, continuity_key=None)
    notice = LifecycleNotice(assignment.assignment_id, Lifecycle(outcome), assignment.purpose)
    reports.tell(tx, assignment, notice, text, news=True)
    capacity.announce_free_slot(tx)
