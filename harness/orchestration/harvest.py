"""A harvest: what is ready in an Inbox, as one message to the Orchestrator.

What the Human wrote in the DM stays as it is, since that is what a model is trained to answer. If
there is nothing else, only a stamp with the time follows it. Otherwise the Host's lines come first,
with all that is quoted.
"""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import datetime

from msgspec import structs

from harness import cursors
from harness.access import reach
from harness.attention import inbox, moves, selection
from harness.attention.inbox import Queue
from harness.attention.records import Admission, Lane, Origin, SourceClass
from harness.audiences.records import Audience
from harness.ids import ChannelId, SourceEventId
from harness.messaging import sources
from harness.messaging.records import ChannelKind
from harness.orchestration import evidence, owing
from harness.orchestration.items import Heading, Item, ItemWriter
from harness.orchestration.speaking import STAY_SILENT
from harness.providers import places
from harness.quoting import could_pass_for_host, from_host, is_from_host
from harness.sessions import inputs, log
from harness.sessions.events import Input, InputCause, Told
from harness.sessions.records import Session
from harness.sessions.transcript import Transcript
from harness.store.transaction import Db, Tx

_LEFT_OUT = " Where left_out shows, that many more follow later, or now with channel_read."
_UNHEARD = "Plain text reaches nobody in this turn."
_MOST_FOLDERS = 3
_SCRIPTS = {
    "Japanese": "[\u3041-\u30fa]",
    "Korean": "[\uac00-\ud7af]",
    "Chinese": "[\u4e00-\u9fff]",
}
_ENGLISH_LEAD = re.compile(r"[A-Z][a-z]|[ -~]+[:\n]|(?:[a-z']+ ){2}")


def harvest(
    tx: Tx,
    session: Session,
    transcript: Transcript,
    queues: Sequence[Queue],
    window: int,
    *,
    alone: bool,
) -> list[Input]:
    """`alone` says that the turn has observed nothing else."""
    turn = transcript.next_turn
    taken, left_out = selection.select(tx, session.audience, queues, turn, window)
    if not taken:
        return []
    reader = ItemWriter(tx, session.audience, tx.now)
    lines: list[Heading | Item] = []
    shown: list[SourceEventId] = []
    said: list[Input] = []
    for channel_id in {**taken, **left_out}:
        admissions = taken.get(channel_id, [])
        found = _take(tx, reader, session, turn, admissions)
        for event_id in _plain(admissions, found):
            said += _as_said(event_id, found.pop(event_id))
        if found or channel_id in left_out:
            lines += [_heading(tx, reader, transcript, channel_id, left_out), *found.values()]
            shown += found
    now = f"{datetime.fromtimestamp(tx.now, reader.zone):%a %Y-%m-%d %H:%M} {reader.zone}"
    if alone and not lines:
        first, *others = said
        last = said[-1].text
        folders = _folders(tx, session, said)
        tools = evidence.likely_tools(last) if folders else ""
        stamp = inputs.time_stamp(now, _language(last), folders, tools)
        return [structs.replace(first, joins=False), *others, stamp]
    has_files = any(isinstance(each, Item) and each.has_files for each in lines)
    if alone and not left_out and _is_visitors_dm(tx, session, taken):
        text = from_host(f"It is {now}. The user writes:", *lines[1:])
        return [Input(text, InputCause.PERSON, tuple(shown), has_files=has_files)]
    lead = f" New in your Inbox:{_LEFT_OUT * bool(left_out)}" if lines else ""
    how = from_host(_how_to_answer(tx, reader) + " The Human writes:" * bool(said))
    text = f"{from_host(f'It is {now}.{lead}', *lines)}\n{how}"
    cause = _cause([a for each in taken.values() for a in each])
    return [Input(text, cause, tuple(shown), has_files=has_files), *said]


def _is_visitors_dm(db: Db, session: Session, taken: dict[ChannelId, list[Admission]]) -> bool:
    """Such a Session has one conversation, so a heading tells nothing. Small models echo it."""
    if session.audience.is_home or len(taken) != 1 or not places.is_place(next(iter(taken))):
        return False
    (admissions,) = taken.values()
    return (
        all(a.source_class is SourceClass.EXTERNAL_DM and owing.is_by_person(a) for a in admissions)
        and owing.of_turn(db, session.audience).sole is not None
    )


def _plain(
    admissions: Sequence[Admission], items: dict[SourceEventId, Item]
) -> list[SourceEventId]:
    """The Human's DM messages, unless one could pass for the Host. They keep their order."""
    ids = [
        each.source_event_id
        for each in admissions
        if each.source_class is SourceClass.HUMAN_DM and each.origin is Origin.HUMAN
    ]
    return [] if any(could_pass_for_host(items[each].text) for each in ids) else ids


def _language(text: str) -> str | None:
    """After a prompt in English, small models answer these scripts in English."""
    start = text[:40]
    if start.isascii() or _ENGLISH_LEAD.match(start):
        return None
    return next((name for name, letter in _SCRIPTS.items() if re.search(letter, start)), None)


def _folders(db: Db, session: Session, said: Sequence[Input]) -> list[str]:
    """For a message about files. Far from the system prompt, models say that they have none.

    Only the words are judged: a wake must not wait for a granted folder's disk.
    """
    held = db.recall(reach.held, session)
    texts = (each.text for each in said if not is_from_host(each.text))
    is_told = 0 < len(held) <= _MOST_FOLDERS and any(map(evidence.is_about_files, texts))
    return [each.path for each in held] if is_told else []


def _as_said(event_id: SourceEventId, item: Item) -> list[Input]:
    said = Input(item.text or "(No text.)", InputCause.HUMAN, (event_id,), joins=True)
    if details := item.details():
        lead = from_host("The Human's next message comes with:", details)
        return [structs.replace(said, text=lead, has_files=item.has_files), said]
    return [said]


def _heading(
    tx: Tx,
    reader: ItemWriter,
    transcript: Transcript,
    channel_id: ChannelId,
    left_out: dict[ChannelId, int],
) -> Heading:
    """A group's members are named when the model has not seen them as they are now."""
    heading = reader.heading(channel_id, left_out.get(channel_id, 0))
    if heading.kind != ChannelKind.GROUP or heading.platform or not reader.audience.is_home:
        return heading
    members = reader.other_bots(channel_id)
    if transcript.told.get(channel_id) == (digest := cursors.digest(members)):
        return heading
    log.append(tx, transcript, Told({channel_id: digest}))
    return structs.replace(heading, other_bots=members[0], more_bots=members[1])


def how_to_answer_now(tx: Tx, audience: Audience) -> Input:
    """For a turn that has lost some of what it observed, and so may owe its answer elsewhere."""
    sentence = _how_to_answer(tx, ItemWriter(tx, audience, tx.now))
    return Input(from_host(sentence), InputCause.HOST, joins=True)


def _how_to_answer(db: Db, reader: ItemWriter) -> str:
    answers, sole, observed = owing.of_turn(db, reader.audience)
    if sole is None and answers:
        ways = "; ".join(dict.fromkeys(answer.way for answer in answers))
        return f"{_UNHEARD} To answer, call {ways}."
    if sole is None:
        causes = inbox.causes(observed)
        outside = any(places.message_of(db, each.source_event_id) for each in causes)
        tools = "channel_send, or bridge_reply on another platform" if outside else "channel_send"
        return f"{_UNHEARD} To speak, call {tools}; else call {STAY_SILENT}."
    if sole.source_event_id:
        return (
            f"Your reply goes to the sender of message {sole.source_event_id}, on their platform."
        )
    if places.is_place(sole.channel_id):
        return "Your reply goes to the people of this conversation."
    if reader.heading(sole.channel_id).kind == ChannelKind.DM:
        return "Your reply goes to the Human."
    return f"Your reply goes to the Channel {sole.channel_id}."


def _cause(admissions: Sequence[Admission]) -> InputCause:
    origins = {each.origin for each in admissions if owing.is_by_person(each)}
    if Origin.HUMAN in origins:
        return InputCause.HUMAN
    return InputCause.PERSON if origins else InputCause.INBOX


def take(
    tx: Tx, reader: ItemWriter, session: Session, turn: int, pending: Sequence[Admission]
) -> list[Item]:
    """Render Admissions, and mark them as observed."""
    return list(_take(tx, reader, session, turn, pending).values())


def _take(
    tx: Tx, reader: ItemWriter, session: Session, turn: int, pending: Sequence[Admission]
) -> dict[SourceEventId, Item]:
    shown, overtaken = _fold(pending)
    items = reader.items(sources.get_all(tx, shown))
    for item in items:
        item.earlier_updates = overtaken.get(item.id, 0)
    moves.observe(tx, pending, session.session_id, turn)
    return dict(zip(shown, items, strict=True))


def _fold(
    admissions: Sequence[Admission],
) -> tuple[list[SourceEventId], Counter[SourceEventId | None]]:
    """Routine reports share one Attention Unit with their Assignment's next report."""
    shown: list[SourceEventId] = []
    overtaken: Counter[SourceEventId | None] = Counter()
    later: dict[str | None, SourceEventId] = {}
    for admission in reversed(admissions):
        if admission.source_class is SourceClass.ASSIGNMENT_REPORT:
            if admission.lane is Lane.RIDE and admission.subject in later:
                overtaken[later[admission.subject]] += 1
                continue
            later[admission.subject] = admission.source_event_id
        shown.append(admission.source_event_id)
    return shown[::-1], overtaken
