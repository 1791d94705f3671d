"""Where a turn's final plain text goes.

Where one place waits for the bot, the text is its reply. Anywhere else only a send tool speaks, and
an answer must not vanish unnoticed: the Host reminds the bot once, and after that shows the Human
the unsent text, in their DM alone.
"""

import re
from collections.abc import Collection, Sequence
from functools import partial
from itertools import pairwise

from harness.attention import inbox
from harness.attention.records import Cause
from harness.bots import registry as bots
from harness.errors import Refusal
from harness.ids import BotId, ChannelId
from harness.messaging import channels, posting, sources
from harness.messaging.records import Notice
from harness.orchestration import apologies, copies, owing
from harness.orchestration.owing import Owed, OwedAnswer
from harness.providers import outbox, places
from harness.quoting import from_host
from harness.sessions import inputs, log
from harness.sessions.events import (
    Entry,
    Gives,
    Input,
    InputCause,
    Replied,
    Response,
    Stop,
    ToolResult,
)
from harness.sessions.records import Session
from harness.sessions.transcript import Transcript
from harness.store.transaction import Db, Tx

STAY_SILENT = "stay_silent"

# Models that mean to call it often just write its name.
_SILENCE = re.compile(rf"\W*{STAY_SILENT}\W*", re.IGNORECASE)
_NOT_SENT = "Your reply was not sent. "


def preview_channel(
    db: Db, session: Session, transcript: Transcript, speech: Collection[str]
) -> ChannelId | None:
    """The Channel or place that the next response's text goes to, should it be the last."""
    answer = owing.of_turn(db, session.audience).sole
    if answer is None or _is_settled(answer, _open(transcript), speech):
        return None
    if answer.source_event_id:
        stored = places.message_of(db, answer.source_event_id)
        return stored.place_id if stored and answer.by_person else None
    if not session.audience.is_home:
        return None
    channel = db.recall(channels.find, channels.as_author(session.bot_id), answer.channel_id)
    return channel.channel_id if channel and channel.can_send else None


def conclude(
    tx: Tx, session: Session, transcript: Transcript, speech: Collection[str], *, may_remind: bool
) -> Input | None:
    """The model has finished. Send its text, or return the reminder that keeps the turn open.

    `speech` names the tools that send something.
    """
    entries = _before_idle_objection(_open(transcript))
    last = next((entry for entry in reversed(entries) if isinstance(entry, Response)), None)
    if last is None or is_silence(last):
        if held := _held_back(entries):
            _disclose(tx, session, held, "")
        return None
    owed = owing.of_turn(tx, session.audience)
    waiting = [answer for answer in owed.answers if not _was_answered(answer, entries)]
    text, why = _words(last), ""
    if answer := owed.sole:
        if answer.source_event_id or places.is_place(
            answer.place
        ):  # What stands beside a call may be an aside about the asker.
            text = "" if last.calls else text
        elif waiting and not text:  # Having said it all beside a call, models often fall silent.
            text = _said_before(entries)
        # Beside a last call, text was written before any result too.
        if not text or (not waiting if last.calls else _is_settled(answer, entries, speech)):
            text = ""
        elif refusal := _reply(tx, session, transcript, owed, text):
            waiting, why = [answer], refusal.message
        else:
            return None
    unsent = _unsent(entries, text)
    left = not last.calls and any(_is_left_waiting(answer, owed, entries) for answer in waiting)
    if not waiting or not (unsent or left):
        return None
    if may_remind and not _was_reminded(entries):
        return Input(from_host(_reminder(owed, waiting, why)), InputCause.REMINDER)
    _disclose(tx, session, unsent, why)
    apologies.send(tx, session.audience, waiting)
    return None


def _open(transcript: Transcript) -> Sequence[Entry]:
    """A turn that is tried again goes on from those that failed."""
    return transcript.entries[transcript.unsettled_from :]


def _before_idle_objection(entries: Sequence[Entry]) -> Sequence[Entry]:
    """A model that has nothing to add to the Host's objection stands by its answer."""
    for index in reversed(range(len(entries))):
        match entries[index]:
            case Input(cause=InputCause.OBJECTION):
                return entries[:index]
            case Response() as said if is_silence(said) or not (said.calls or _words(said)):
                pass
            case Input() | Response():
                break
    return entries


def _held_back(entries: Sequence[Entry]) -> str:
    """The answer that the Host objected to, if nothing went out since. Models think it was sent."""
    for before, entry in reversed(list(pairwise(entries))):
        match before, entry:
            case _, ToolResult() as result if result.sent_to or result.gives is Gives.PROMISE:
                break
            case Response() as said, Input(cause=InputCause.OBJECTION) if not is_silence(said):
                return _words(said)
    return ""


def _words(response: Response) -> str:
    """Some models imitate what they read: the Host's mark before a reply, or the time after it."""
    text = response.text.strip().removeprefix(from_host("").strip())
    return inputs.without_time_stamp(text).strip()


def is_silence(last: Response) -> bool:
    return any(call.name == STAY_SILENT for call in last.calls) or bool(
        _SILENCE.fullmatch(last.text)
    )


def _since_asked(answer: OwedAnswer, entries: Sequence[Entry]) -> Sequence[Entry]:
    for index in reversed(range(len(entries))):
        match entries[index]:
            case Input(sources=shown) | ToolResult(taken=shown) if not answer.asks.isdisjoint(
                shown
            ):
                return entries[index + 1 :]
    return entries


def _was_answered(answer: OwedAnswer, entries: Sequence[Entry]) -> bool:
    return any(
        isinstance(entry, ToolResult) and entry.sent_to == answer.place
        for entry in _since_asked(answer, entries)
    )


def _is_settled(answer: OwedAnswer, entries: Sequence[Entry], speech: Collection[str]) -> bool:
    """Whether the bot has sent there and learnt nothing since, so text can only be about that.

    What it sent was written before any result of the same step.
    """
    sends: set[str] = set()
    settled = learnt = False
    for entry in _since_asked(answer, entries):
        if isinstance(entry, Response):
            sends, learnt = {call.id for call in entry.calls if call.name in speech}, False
        elif isinstance(entry, ToolResult):
            is_send = entry.call_id in sends and not entry.is_error
            learnt |= not is_send and entry.gives is not Gives.PROMISE
            settled = is_send and not learnt and (settled or entry.sent_to == answer.place)
    return settled


def _said_before(entries: Sequence[Entry]) -> str:
    """The text beside the last step's calls, unless their results may have had more to tell."""
    for entry in reversed(entries[:-1]):
        if isinstance(entry, Response):
            return _words(entry)
        if not isinstance(entry, ToolResult) or entry.gives is Gives.NEWS:
            break
    return ""


def _reply(
    tx: Tx, session: Session, transcript: Transcript, owed: Owed, text: str
) -> Refusal | None:
    assert owed.sole
    cause = inbox.cause_of(owed.observed)
    try:
        replied = tx.attempt(partial(_send, session.bot_id, cause, owed.sole, text))
    except Refusal as refusal:
        return refusal
    log.append(tx, transcript, replied)
    if transcript.last_response.stop is Stop.LENGTH:
        bot = bots.get(tx, session.bot_id)
        posting.notify_about(
            tx,
            session.audience,
            Notice("output-limit", session.session_id),
            f"{bot.name}'s reply was cut off at its model's output limit. Ask it to go on, or "
            "raise that limit in the model's options.",
        )
    return None


def _send(bot_id: BotId, cause: Cause, answer: OwedAnswer, text: str, tx: Tx) -> Replied:
    if answer.source_event_id:
        intent = outbox.reply(tx, bot_id, cause, answer.source_event_id, text)
        return Replied(answer.channel_id, intent.message_id)
    if places.is_place(answer.channel_id):
        return Replied(answer.channel_id, outbox.follow_up(tx, bot_id, cause, text).message_id)
    author = channels.as_author(bot_id)
    sent = posting.send(tx, author, sources.by_bot(cause), answer.channel_id, text)
    copies.send(tx, bot_id, cause, answer.channel_id, sent.message_id, text)
    return Replied(answer.channel_id, sent.message_id)


def _unsent(entries: Sequence[Entry], last_text: str) -> str:
    texts = (_words(e) for e in entries if isinstance(e, Response) and not e.calls)
    return "\n\n".join(dict.fromkeys(filter(None, [*texts, last_text])))


def _is_left_waiting(answer: OwedAnswer, owed: Owed, entries: Sequence[Entry]) -> bool:
    """Whether a person has had no word, from a model that neither chose that nor will come back.

    A send elsewhere may be what they asked for, unless it answers somebody else.
    """
    if not answer.by_person:
        return False
    places = {None, *(each.place for each in owed.answers)}
    return not any(
        result.sent_to not in places or result.gives is Gives.PROMISE
        for result in _since_asked(answer, entries)
        if isinstance(result, ToolResult) and not result.is_error
    )


def _was_reminded(entries: Sequence[Entry]) -> bool:
    asking = (InputCause.HUMAN, InputCause.PERSON, InputCause.REMINDER)
    causes = [e.cause for e in entries if isinstance(e, Input) and e.cause in asking]
    return causes[-1:] == [InputCause.REMINDER]


def _reminder(owed: Owed, waiting: Sequence[OwedAnswer], refused: str) -> str:
    if refused:
        return _NOT_SENT + refused
    if owed.sole:
        return f"Your reply was empty. Write it now, or call {STAY_SILENT} if none is needed."
    ways = "; ".join(dict.fromkeys(answer.way for answer in waiting))
    return f"Your plain text was not sent to anyone. To answer, call {ways}."


def refusal_in(entry: Input) -> str | None:
    """Why a plain reply was not sent, if this is the reminder that says so."""
    lead = from_host(_NOT_SENT)
    is_that = entry.cause is InputCause.REMINDER and entry.text.startswith(lead)
    return entry.text.removeprefix(lead) if is_that else None


def _disclose(tx: Tx, session: Session, unsent: str, refused: str) -> None:
    bot = bots.get(tx, session.bot_id)
    if not unsent:
        code, text = "no-answer", f"{bot.name} read a message for it, but its model gave no answer."
    elif refused:
        code, text = "unsent-text", f"{bot.name} wrote this but could not send it:\n\n{unsent}"
    else:
        code, text = "unsent-text", f"{bot.name} wrote this but did not send it:\n\n{unsent}"
    posting.notify_about(tx, session.audience, Notice(code, session.session_id), text)
