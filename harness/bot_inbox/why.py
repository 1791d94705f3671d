"""Why a bot did, or did not, answer a message. It is all read from what was stored at the time."""

from collections.abc import Callable
from datetime import datetime, tzinfo
from functools import partial

from msgspec import json, structs

from harness.attention import admitting, inbox
from harness.attention.records import (
    WAKING,
    AdmissionHistory,
    AdmissionState,
    Grounds,
    Lane,
    SourceClass,
)
from harness.audiences import registry as audiences
from harness.bot_inbox.records import Ending, Explanation, TurnAccount, Why
from harness.bots import registry as bots
from harness.bots.records import Bot
from harness.errors import Refusal
from harness.ids import ChannelId, SessionId
from harness.messaging import channels, sources, timeline
from harness.messaging.records import HOST, HUMAN, Placed
from harness.orchestration import failures, owing, speaking
from harness.quoting import clip
from harness.sessions import log
from harness.sessions.events import Input, Outcome, Replied, Response, ToolResult, TurnEnded
from harness.settings import values as settings
from harness.store.transaction import Db
from harness.usage.records import Spending

_WAITING = {
    Lane.RIDE: "It wakes nobody, and will come along with the next turn.",
    Lane.CONTEXT: "It wakes nobody, and will come along when something else here does.",
    Lane.SILENT: "It wakes nobody, and is seen only if the bot reads this Channel.",
}
_UNSETTLED = {
    AdmissionState.OBSERVED: "That turn is still running.",
    AdmissionState.RETRYABLE: "It is kept for another try.",
    AdmissionState.NEEDS_REPAIR: "An action was cut off by a restart, so it waits for you.",
}
_SENDS = {"channel_send", "bot_dm_send", "bridge_reply", "bridge_reply_file", "bridge_post"}
_ENDINGS = {
    Ending.SENT: "The bot sent a message.",
    Ending.SILENT: "The bot chose to send nothing.",
    Ending.REFUSED: "The bot could not answer. It tried to send, and was told: “{}”",
    Ending.UNSENT: "Its model wrote plain text where only a send tool speaks, so nothing was sent.",
    Ending.EMPTY: "The bot could not answer: its model returned nothing.",
}
_IGNORE = "inbox_ignore"
_REFUSED = "The model's server kept refusing it, so it was left out."

_Clock = Callable[[float], str]


def explain(db: Db, message_id: str, channel_id: ChannelId | None) -> Why:
    channel_id = channel_id or _only_channel(db, message_id)
    event = sources.get(db, timeline.require(db, channel_id, message_id)[1])
    placed = timeline.placed(db, structs.replace(event, channel_id=event.channel_id or channel_id))
    concerned = {
        *channels.bots_in(db, channel_id),
        *placed.message.mention_bot_ids,
        *inbox.all_recipients(db, placed.source_event_id),
    }
    explained = [_for_bot(db, bots.get(db, bot_id), placed) for bot_id in concerned]
    explained.sort(key=lambda each: each.name)
    return Why(channel_id, placed.message, explained, str(settings.zone(db)))


def _only_channel(db: Db, message_id: str) -> ChannelId:
    found = [
        each for each in timeline.channels_with(db, message_id) if channels.find(db, HUMAN, each)
    ]
    found = [each for each in found if not channels.is_external(each)] or found
    if not found:
        raise Refusal("not-found", f"There is no message {clip(message_id, 80)!r}. Check the id.")
    if len(found) > 1:
        raise Refusal(
            "ambiguous-channel",
            "Several Channels have a message with that id. Name one.",
            choices=found,
        )
    return found[0]


def _for_bot(db: Db, bot: Bot, placed: Placed) -> Explanation:
    admission = inbox.history(db, bot.bot_id, placed.source_event_id)
    if admission is None:
        verdict = f"Not admitted: {_why_not_admitted(bot, placed)}."
        return Explanation(bot_id=bot.bot_id, name=bot.name, admitted=False, verdict=verdict)
    turn = None
    if admission.session_id and admission.turn:
        turn = _account(db, admission.session_id, admission.turn)
    due_at = admission.deferred_until if admission.state is AdmissionState.DEFERRED else None
    if admission.lane is Lane.DIGEST:
        due_at = admitting.digest_due_at(db, admission.audience, placed.channel_id)
    clock = partial(_in_words, settings.zone(db), placed.message.sent_at)
    via = audiences.via(db, admission.audience)
    sentences = [
        *([f"Heard in the Session of that conversation, as a {via.access}'s."] if via else []),
        f"Admitted as {admission.source_class}, {_rule(admission.grounds)}.",
        *_wake(admission, bot, due_at, clock),
        *([_REFUSED] if inbox.was_refused(db, admission) else _outcome(admission, turn, clock)),
    ]
    waits = admission.lane in (*WAKING, Lane.DIGEST) or admission.state is AdmissionState.RETRYABLE
    if bot.paused and waits:
        sentences.append(f"The bot is paused: {bot.paused.reason}.")
    elif via and waits and (held_until := failures.RETRY.due_at(db, str(admission.audience))):
        sentences.append(
            f"That conversation gets its next turn at {clock(held_until)}: it is past its share "
            "of the tokens or its rate limit, or its last turn failed."
        )
    is_handled = admission.state is AdmissionState.HANDLED
    return Explanation(
        bot_id=bot.bot_id,
        name=bot.name,
        admitted=True,
        via=via,
        verdict=" ".join(sentences),
        paused=bot.paused,
        source_class=admission.source_class,
        grounds=admission.grounds,
        wake=admission.wake,
        state=admission.state,
        woke_at=admission.ready_at,
        due_at=due_at,
        observed_at=admission.observed_at,
        turn=turn,
        ending=_how_handled(admission, turn) if turn and is_handled else None,
    )


def _in_words(zone: tzinfo, sent_at: float, timestamp: float) -> str:
    """The date is left out on the day of the message."""
    sent, moment = (datetime.fromtimestamp(each, zone) for each in (sent_at, timestamp))
    day = "" if moment.date() == sent.date() else f" on {moment:%a %Y-%m-%d}"
    return f"{moment:%H:%M:%S %Z}{day}"


def _why_not_admitted(bot: Bot, placed: Placed) -> str:
    if placed.message.author.id == bot.bot_id:
        return "it wrote this message"
    if placed.message.via:
        return "it was said on account of another conversation, which it does not hear"
    if placed.message.author == HOST:
        return "this notice from the Host was not for it"
    return "it was not in this Channel then"


def _rule(grounds: Grounds) -> str:
    if grounds.scope == "default":
        rule = "the default rule"
    else:
        owner = "the source's" if grounds.scope in set(SourceClass) else "this group's"
        rule = f"revision {grounds.revision} of {owner} rule"
    mode = f"{grounds.mode}"
    if grounds.count:
        mode += f", {grounds.count} messages or {grounds.seconds:g} s"
    also = [f" and the trigger “{name}”" for name, _ in grounds.triggers]
    again = ", then reprocessed by you" if grounds.reprocessed_at else ""
    return f"under {rule} ({mode}){''.join(also)}{again}"


def _wake(admission: AdmissionHistory, bot: Bot, due_at: float | None, clock: _Clock) -> list[str]:
    sentences = []
    if admission.grounds.held_by:
        sentences.append(f"The loop guard held it, at the limit `{admission.grounds.held_by}`.")
    if admission.ready_at is not None:
        sentences.append(f"It asked for a turn at {clock(admission.ready_at)}.")
    if admission.lane in WAKING and not bot.paused:
        sentences.append("The bot has not got to it yet.")
    elif admission.lane is Lane.HELD:
        sentences.append("`botharness inbox` offers to go on.")
    elif admission.lane is Lane.DIGEST and due_at:
        sentences.append(f"It waits in a digest, until {clock(due_at)} at the latest.")
    elif admission.lane in _WAITING:
        sentences.append(_WAITING[admission.lane])
    return sentences


def _outcome(admission: AdmissionHistory, turn: TurnAccount | None, clock: _Clock) -> list[str]:
    state = admission.state
    if turn is None or admission.observed_at is None or state is AdmissionState.PENDING:
        return ["It was dropped unread."] if state is AdmissionState.IGNORED else []
    sentences = [
        f"Turn {turn.turn} saw it at {clock(admission.observed_at)}"
        + (", without being woken by it." if admission.ready_at is None else "."),
        _cost(turn.spending),
    ]
    if turn.failure:
        sentences.append(f"It failed: {turn.failure.detail}")
    return [*sentences, _ending(admission, turn, clock)]


def _cost(spent: Spending) -> str:
    made = f"That turn made {spent.calls} model call{'' if spent.calls == 1 else 's'}"
    if not spent.calls:
        return "No model call of that turn was answered."
    if spent.unreported_calls == spent.calls:
        return f"{made}; the server reported no token counts."
    return (
        f"{made}, for {spent.input_tokens:,} tokens in ({spent.cache_read_tokens:,} cached) and "
        f"{spent.output_tokens:,} out."
    )


def _ending(admission: AdmissionHistory, turn: TurnAccount, clock: _Clock) -> str:
    if admission.state in _UNSETTLED:
        return _UNSETTLED[admission.state]
    if admission.state is AdmissionState.IGNORED:
        if turn.outcome is Outcome.CANCELLED:
            return "You stopped that turn."
        return "The bot chose to ignore it." if _IGNORE in turn.tools else "It was then dropped."
    if admission.deferred_until:
        return f"The bot put it off until {clock(admission.deferred_until)}."
    return _ENDINGS[_how_handled(admission, turn)].format(turn.refused_send)


def _how_handled(admission: AdmissionHistory, turn: TurnAccount) -> Ending:
    """After some work, a blank is how models end a turn in which nobody waits for a word."""
    if admission.deferred_until:
        return Ending.DEFERRED
    if turn.replied or _SENDS.intersection(turn.tools):
        return Ending.SENT
    if turn.refused_send:
        return Ending.REFUSED
    if turn.plain_text:
        return Ending.UNSENT
    if turn.went_blank and (owing.is_by_person(admission) or not turn.tools):
        return Ending.EMPTY
    return Ending.SILENT


def _account(db: Db, session_id: SessionId, number: int) -> TurnAccount:
    events = [logged.event for logged in log.of_turn(db, session_id, number)]
    spending, failed, refused_send = Spending(), set(), None
    names: dict[str, str] = {}
    for event in events:
        if isinstance(event, Response):
            spending += Spending.of_call(event.usage)
            names.update((call.id, call.name) for call in event.calls)
        elif isinstance(event, ToolResult) and event.is_error:
            failed.add(event.call_id)
            if names.get(event.call_id) in _SENDS:
                refused_send = json.decode(event.content)["message"]
        elif isinstance(event, Input):
            refused_send = speaking.refusal_in(event) or refused_send
    responses = [event for event in events if isinstance(event, Response)]
    said = [each for each in responses if not (each.calls or speaking.is_silence(each))]
    ended = events[-1] if isinstance(events[-1], TurnEnded) else None
    return TurnAccount(
        session_id,
        number,
        outcome=ended.outcome if ended else None,
        failure=ended.failure if ended else None,
        tools=[name for call_id, name in names.items() if call_id not in failed],
        spending=spending,
        plain_text=any(each.text.strip() for each in said),
        went_blank=bool(said) and said[-1] is responses[-1] and not said[-1].text.strip(),
        refused_send=refused_send,
        replied=any(isinstance(event, Replied) for event in events),
    )
