"""What a bot has said to a request, and whether more is to come. It is all read from the database,
so a retry finds the same after a restart.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import msgspec

from harness.access import approvals, cards
from harness.access.records import CardKind
from harness.attention import inbox
from harness.attention.records import AdmissionHistory, AdmissionState
from harness.audiences.records import Audience
from harness.bot_inbox import items
from harness.bot_inbox.records import Progress
from harness.bots import registry as bots
from harness.chat_api import asking
from harness.chat_api.records import Answer, Asked
from harness.errors import Refusal
from harness.ids import BotId, MessageId
from harness.messaging import sources, timeline
from harness.messaging.records import Message
from harness.orchestration import failures, shares
from harness.providers import outbox, places
from harness.sessions import log, ownership
from harness.sessions.events import Replied, Response, ToolResult
from harness.store.transaction import Db

_LOOKS_BACK = 40  # Messages, for those that no response has carried.
_NO_ANSWER = ("no-answer", "unsent-text")


class Standing(NamedTuple):
    answer: Answer  # So far.
    is_over: bool
    failure: Refusal | None = None
    is_dropped: bool = False  # The failure is for good.
    writer: Audience | None = None  # Whose drafts are for it at this moment.
    bot_ids: frozenset[BotId] = frozenset()  # Those that it has reached.
    waits_for: str | None = None  # An approval, in words.
    is_handled: bool = False  # Its own turn is over, and what that started is not.


class _Sent(msgspec.Struct):
    message_id: MessageId | None = None
    intent_id: int | None = None


def standing(db: Db, asked: Asked, now: float) -> Standing:
    if answer := asking.answer_of(asked):
        return Standing(answer, is_over=True)
    if (own := inbox.history(db, asked.bot_id, asked.asked_id)) is None:
        return Standing(Answer(), True, _failed(db, asked), is_dropped=True)
    chain = [own, *inbox.caused_by(db, own)]
    answer = _answer(db, asked, chain)
    each_bots = items.progress_of(db, asked.asked_id, [asked.bot_id])
    if answer.question:
        return Standing(answer, is_over=True)
    if failure := _failure(db, asked, own, each_bots[asked.bot_id], now):
        return Standing(answer, True, failure, own.state is AdmissionState.IGNORED)
    if Progress.WORKING not in each_bots.values():
        is_lost = not answer.revisions and _was_left_waiting(db, asked)
        return Standing(answer, True, _failed(db, asked) if is_lost else None, is_lost)
    at_work = [each for each in chain if each.state is AdmissionState.OBSERVED]
    writer = at_work[0].audience if at_work else None
    return Standing(
        answer,
        is_over=False,
        writer=writer,
        bot_ids=frozenset(each_bots),
        waits_for=_wait(db, asked, own),
        is_handled=own.state is AdmissionState.HANDLED,
    )


def missed(db: Db, asked: Asked) -> tuple[int, ...]:
    """A token's client hears only responses, so the next one also carries a reminder, say."""
    if asked.answer or not places.is_place(asked.channel_id):
        return ()
    earlier = asking.latest(db, asked.channel_id, _LOOKS_BACK)
    carried = {r for each in filter(None, map(asking.answer_of, earlier)) for r in each.revisions}
    first = max(asked.revision - _LOOKS_BACK, min(each.revision for each in [asked, *earlier]))
    said = timeline.by_bots(db, asked.channel_id, first, asked.revision)
    return tuple(each for each in said if each not in carried)


def text_of(db: Db, asked: Asked, revision: int) -> str:
    (message,) = timeline.between(db, asked.channel_id, revision, revision)
    files = [f"[File: {each.name}]" for each in message.attachments]
    return "\n\n".join(filter(None, [message.text.strip(), *files]))


def _answer(db: Db, asked: Asked, chain: list[AdmissionHistory]) -> Answer:
    """From the logs of the turns that read it, or what came of it. Others speak there too."""
    turns = {(e.session_id, e.turn) for e in chain if e.session_id and e.turn is not None}
    events = [each.event for turn in turns for each in log.of_turn(db, *turn)]
    used = [each.usage for each in events if isinstance(each, Response) and each.usage]
    located = (timeline.locate(db, asked.channel_id, each) for each in _sent(db, events))
    revisions = {revision for revision, _ in filter(None, located) if revision > asked.revision}
    asks = _open_cards(db, asked) if turns else []
    questions = [m.message_id for m in asks if m.notice and m.notice.code == CardKind.QUESTION]
    return Answer(
        tuple(sorted(revisions.union(each.revision for each in asks))),
        sum(each.input_tokens or 0 for each in used),
        sum(each.output_tokens or 0 for each in used),
        questions[-1] if questions else None,
    )


def _sent(db: Db, events: Iterable[object]) -> Iterator[MessageId]:
    for event in events:
        if isinstance(event, Replied) and event.message_id:
            yield event.message_id
        elif isinstance(event, ToolResult) and event.sent_to:
            try:
                sent = msgspec.json.decode(event.content, type=_Sent)
            except msgspec.DecodeError:  # A purge has rewritten it.
                continue
            found = outbox.find(db, sent.intent_id) if sent.intent_id else sent
            if found and found.message_id:
                yield found.message_id


def _open_cards(db: Db, asked: Asked) -> list[Message]:
    if places.is_place(asked.channel_id):
        return []
    ids = [e.card_id for e in cards.open_cards(db, asked.bot_id) if e.card_id > asked.asked_id]
    return [timeline.placed(db, event).message for event in sources.get_all(db, ids)]


def _failure(
    db: Db, asked: Asked, own: AdmissionHistory, progress: Progress, now: float
) -> Refusal | None:
    if progress is Progress.DONE:
        return None
    bot = bots.get(db, asked.bot_id)
    if progress is Progress.PAUSED:
        return asking.paused(bot, to_human=not places.is_place(asked.channel_id))
    is_waiting = own.state in (AdmissionState.PENDING, AdmissionState.RETRYABLE)
    if is_waiting and shares.why_spent(db, bot, own.audience, now):
        return asking.spent()
    if progress is Progress.FAILED:
        return _failed(db, asked)
    return None


def held_up(db: Db, asked: Asked, audience: Audience, now: float) -> Refusal | None:
    """Once its audience has come to rest: whether that was at its limit of turns."""
    own = inbox.history(db, asked.bot_id, asked.asked_id)
    due_at = failures.RETRY.due_at(db, str(audience))
    if own and own.audience == audience and own.state is AdmissionState.PENDING and due_at:
        message = "The bot cannot take another turn yet. The message is kept."
        return Refusal("rate-limited", message, retry_after=max(due_at - now, 1))
    return None


def _failed(db: Db, asked: Asked) -> Refusal:
    """Only the Human learns why, which may name their models and servers."""
    notices = [each for each in _notices(db, asked) if not (each.notice and each.notice.item_id)]
    name = bots.get(db, asked.bot_id).name
    return Refusal("turn-failed", notices[-1].text if notices else f"{name} could not answer.")


def _was_left_waiting(db: Db, asked: Asked) -> bool:
    """As opposed to a silence that the bot chose."""
    if not places.is_place(asked.channel_id):
        return any(m.notice and m.notice.code in _NO_ANSWER for m in _notices(db, asked))
    (own,) = inbox.among(db, asked.bot_id, [asked.asked_id])
    message_id = timeline.decode_posted(sources.get(db, asked.asked_id).about).message_id
    return outbox.has_line_about(db, own.audience, message_id)


def _notices(db: Db, asked: Asked) -> list[Message]:
    if places.is_place(asked.channel_id):
        return []
    found = timeline.notices(db, asked.channel_id, asked.revision, asked.revision + _LOOKS_BACK)
    return [each for each in found if not each.via]


def _wait(db: Db, asked: Asked, own: AdmissionHistory) -> str | None:
    for each in approvals.pending(db, asked.bot_id):
        if ownership.get(db, each.session_id).audience != own.audience:
            continue
        if places.is_place(asked.channel_id):
            return "The bot waits for its owner's approval."
        return (
            f"The bot waits for your approval to {each.title}. Answer in the web client, or with "
            f"`botharness allow {each.approval_id}` or `botharness deny {each.approval_id}`."
        )
    return None
