"""Only a send tool speaks, so an answer written as plain text must not vanish unnoticed.

The Host reminds the bot once. After that it shows the Human the unsent text, in their DM alone.
"""

from collections.abc import Collection, Sequence

from harness.bots import registry as bots
from harness.messaging import posting
from harness.messaging.records import Notice
from harness.quoting import from_host
from harness.sessions.events import Entry, Input, InputCause, Response, ToolResult
from harness.sessions.records import Session
from harness.sessions.transcript import Transcript
from harness.store.transaction import Tx

_REMINDERS = {
    InputCause.HUMAN: ("The Human", "channel_send"),
    InputCause.PERSON: ("The sender", "bridge_reply"),
}


def reminder(transcript: Transcript, speech: Collection[str]) -> Input | None:
    owed = _unanswered(transcript, speech)
    causes = [entry.cause for entry in owed if isinstance(entry, Input)]
    asks = [cause for cause in causes if cause in (*_REMINDERS, InputCause.REMINDER)]
    if not _is_lost(owed) or asks[-1] is InputCause.REMINDER:
        return None
    who, tool = _REMINDERS[asks[-1]]
    return Input(
        from_host(
            f"{who} has seen no answer: your plain text is not delivered. Answer by calling "
            f"the function {tool}."
        ),
        InputCause.REMINDER,
    )


def disclose(tx: Tx, session: Session, transcript: Transcript, speech: Collection[str]) -> None:
    owed = _unanswered(transcript, speech)
    if not _is_lost(owed):
        return
    bot = bots.get(tx, session.bot_id)
    if unsent := _unsent(owed):
        code, text = "unsent-text", f"{bot.name} wrote this but did not send it:\n\n{unsent}"
    else:
        code, text = "no-answer", f"{bot.name} read a message for it, but its model gave no answer."
    posting.notify(tx, bot.dm_channel_id, Notice(code, session.session_id), text)


def _unanswered(transcript: Transcript, speech: Collection[str]) -> Sequence[Entry]:
    """The entries from the Human's first message since the bot last spoke."""
    entries = transcript.entries[transcript.unsettled_from :]
    sends: set[str] = set()
    first = None
    for index, entry in enumerate(entries):
        match entry:
            case Input(cause=InputCause.HUMAN | InputCause.PERSON) if first is None:
                first = index
            case Response():
                sends.update(call.id for call in entry.calls if call.name in speech)
            case ToolResult(is_error=False) if entry.call_id in sends:
                first = None
    return [] if first is None else entries[first:]


def _is_lost(owed: Sequence[Entry]) -> bool:
    """A bot may act and stay silent on purpose. Unsent text, or doing nothing at all, is a slip."""
    acted = any(isinstance(entry, ToolResult) and not entry.is_error for entry in owed)
    return bool(owed) and (bool(_unsent(owed)) or not acted)


def _unsent(owed: Sequence[Entry]) -> str:
    texts = (e.text.strip() for e in owed if isinstance(e, Response) and not e.calls)
    return "\n\n".join(dict.fromkeys(filter(None, texts)))
