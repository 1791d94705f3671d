"""Ways to break the host on purpose. Each is a patch, so the product has no switch for any."""

import dataclasses
import itertools
import math
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from types import SimpleNamespace
from unittest.mock import AsyncMock, patch

import trio
from msgspec.structs import replace

from actors.agent import commands, refused_parts, results
from actors.agent.jobs import Jobs
from actors.agent.steps import Steps
from actors.host import workforce
from actors.machines.connection import Connection
from actors.providers import growing
from actors.providers.sender import OutboxSender
from actors.store.database import Database
from actors.store.facts import Facts
from actors.store.flusher import Flusher
from actors.toolbox import toolbox
from gateway.http.chat_api import requests
from gateway.rpc.outgoing import Outgoing
from harness.access import approvals, reach
from harness.access.exposure import Circle
from harness.assignments import capacity, directory
from harness.attention import admitting, loop_guard, moves, selection
from harness.attention.moves import Woken
from harness.attention.records import Lane, SourceClass
from harness.audiences import registry as audiences
from harness.audiences.records import HOME, Access, Audience
from harness.chat import buttons
from harness.chat_api import asking
from harness.deadlines.timetable import Deadline
from harness.errors import Refusal
from harness.messaging import channels, posting
from harness.messaging.posting import NO_LINKS
from harness.orchestration import access_changes, failures, outages, pauses, prompt, speaking
from harness.providers import authority, dispatch, gaps, hearing, link_codes, outbox, places
from harness.purge import logs
from harness.schedules import calendar
from harness.sessions import log
from harness.store.writer import Writer
from harness.usage import ledger
from tests.simulation import disk, far, phone
from tests.simulation.chat import Chat


@dataclass(frozen=True)
class Sabotage:
    apply: Callable[[], AbstractContextManager]
    breaks: tuple[str, ...]  # The guarantees that may be the first to give way.
    focus: tuple[str, ...]  # What finds it soonest.


SABOTAGES = {}


def breaks(*guarantees, focus):
    def register(function):
        SABOTAGES[function.__name__] = Sabotage(function, guarantees, focus)
        return function

    return register


def _around(owner, name, wrapper):
    """`wrapper` takes the real function first."""
    real = getattr(owner, name)
    return patch.object(owner, name, lambda *given, **named: wrapper(real, *given, **named))


def _without_waiting(chosen):
    async def write(real, database, command, *, synced=True):
        run = Database.commit if chosen in repr(command) else real
        return await run(database, command, synced=synced)

    return _around(Database, "write", write)


def _not_durable_in(file):
    async def durable(real, database):
        if not sys._getframe(1).f_code.co_filename.endswith(file):
            await real(database)

    return _around(Database, "durable", durable)


def _jumping_the_queue(chosen):
    """Frames with this text leave at once, and in their own order."""

    def put(real, outgoing, frame):
        real(outgoing, frame)
        if chosen in frame and (frames := outgoing._frames):
            frames.pop()
            ahead = sum(1 for _ in itertools.takewhile(lambda each: each[0].settled, frames))
            frames.insert(ahead, (Flusher().mark, frame))
            outgoing._queued.fire()

    return _around(Outgoing, "put", put)


@breaks("durable", "recorded-first", focus=("power_cut", "answer", "dm"))
def no_flush():
    return patch.object(Writer, "flush", lambda _: None)


@breaks("durable", focus=("power_cut", "answer", "burst"))
def ack_before_its_flush():
    return _jumping_the_queue('"result":{"message_id"')


@breaks("recorded-first", focus=("power_cut", "page", "look"))
@contextmanager
def query_before_its_flush():
    def put(real, outgoing, frame):
        """Nothing can overtake a revision whose flush is awaited already, so there are none."""
        if '"channel.message"' not in frame:
            real(outgoing, frame)

    with _jumping_the_queue('"result":{"messages"'), _around(Outgoing, "put", put):
        yield


@breaks("recorded-first", focus=("power_cut", "revision", "dm"))
def stream_before_its_flush():
    return _jumping_the_queue('"channel.message"')


@breaks("recorded-first", "once", focus=("power_cut", "platform call", "platform_message"))
def send_before_its_flush():
    return _without_waiting("_send_next")


@breaks("durable", "recorded-first", focus=("power_cut", "platform ack", "platform_message"))
def platform_ack_before_its_flush():
    return _not_durable_in("link.py")


@breaks("recorded-first", focus=("power_cut", "effect", "launch", "dm"))
def tool_before_its_flush():
    async def durable(real, database):
        if sys._getframe(1).f_code.co_name != "_perform":
            await real(database)

    return _around(Database, "durable", durable)


@breaks("durable", "recorded-first", focus=("power_cut", "answer", "burst"))
def commit_joins_a_flush_under_way():
    def ask(real, flusher):
        if flusher.mark.settled:
            real(flusher)

    return _around(Flusher, "ask", ask)


@breaks("durable", "recorded-first", focus=("power_cut", "disk_error", "answer", "dm"))
def failed_flush_is_tried_again():
    def flush(real, writer):
        with suppress(OSError):
            return real(writer)
        return real(writer)

    return _around(Writer, "flush", flush)


@breaks("once", focus=("provider", "lost receipt", "platform post", "platform_message"))
def resend_after_an_unknown_outcome():
    return patch.object(OutboxSender, "_may_repeat", lambda *_: True)


@breaks("honest-outbox", focus=("provider", "lost call", "platform_message"))
def doubt_taken_for_success():
    def stop(real, tx, intent, code, detail, *, doubted):
        if doubted:
            return dispatch.arrived(tx, dispatch.IntentPart(intent, None, doubted), "unknown")
        return real(tx, intent, code, detail, doubted=doubted)

    return _around(dispatch, "stop", stop)


@breaks("once", "durable", focus=("dm",))
def no_deduplication():
    def send(real, tx, author, initiator, channel, text, links=NO_LINKS, _message_id=None, *more):
        return real(tx, author, initiator, channel, text, links, None, *more)

    return _around(posting, "send", send)


@breaks("served", focus=("kill", "platform_message"))
def no_catching_up():
    return patch.object(gaps, "to_read", lambda *_, **__: [])


@breaks("wakes", "settles", focus=("group_message", "dm", "shutdown", "effect"))
def lost_wakes():
    wakes = itertools.count()

    def publish(real, facts, fact):
        if not isinstance(fact, Woken) or next(wakes) % 2:
            real(facts, fact)

    return _around(Facts, "publish", publish)


@breaks("loops-end", focus=("write_to_colleague", "dm", "actor_crash"))
def no_loop_guard():
    return patch.object(loop_guard, "limit_passed", lambda *_: None)


@breaks("capacity", focus=("assign", "dm", "actor_crash"))
def no_limit_on_assignments():
    return patch.object(capacity, "refusal", lambda *_: None)


@breaks("authority", focus=("revoke", "provider", "rate limit", "actor_crash"))
def grant_not_checked_again():
    return patch.object(dispatch, "_is_granted", lambda *_: True)


@breaks("authority", focus=("launch", "dm"))
def approval_not_awaited():
    async def go_ahead(*_):
        pass

    return patch.object(Jobs, "_await_approval", go_ahead)


@breaks("current", focus=("platform_message", "edit", "recall", "actor_crash"))
def reply_to_a_revised_message():
    return patch.object(outbox, "staleness", lambda *_: None)


@breaks("paused", focus=("dm", "pause", "actor_crash"))
def pause_does_nothing():
    return patch.object(pauses, "pause", lambda *_: None)


@breaks("silent", focus=("group_message", "actor_crash"))
def silent_rides_along():
    return patch.object(selection, "_CONTEXT", (*selection._CONTEXT, Lane.SILENT))


@breaks("gapless", focus=("dm", "actor_crash"))
def stream_skips_a_message():
    def put(real, outgoing, frame):
        if '"channel.message"' not in frame or '"revision":2,' not in frame:
            real(outgoing, frame)

    return _around(Outgoing, "put", put)


@breaks("intact", "durable", "recorded-first", focus=("power_cut", "dm"))
def disk_ignores_flushes():
    return patch.object(disk._File, "xSync", lambda *_: None)


@breaks("atomic", focus=("dm", "actor_crash"))
def failed_call_keeps_its_writes():
    def result_of(real, request, returned):
        fails = request.name == "channel_send" and "2#" in request.arguments
        return real(request, Refusal("conflict", "Not sent.") if fails else returned)

    return _around(results, "result_of", result_of)


@breaks("private", focus=("group_message", "actor_crash"))
def every_bot_hears_every_group():
    def bots_in(real, db, channel_id):
        is_group = channel_id.startswith("grp")
        return db.column("SELECT bot_id FROM bots") if is_group else real(db, channel_id)

    return _around(channels, "bots_in", bots_in)


@breaks("settles", focus=("platform_message", "shutdown", "effect"))
def sender_is_never_told():
    def publish(real, facts, fact):
        if not isinstance(fact, outbox.OutboxMoved):
            real(facts, fact)

    return _around(Facts, "publish", publish)


@breaks("no-crash", focus=("platform_message", "actor_crash"))
def bug_in_an_adapter():
    return patch.object(Chat, "send", None)


@breaks("valid", focus=("kill", "effect", "launch", "dm"))
def open_calls_left_open():
    return patch.object(Steps, "_close_calls", lambda *_: None)


@breaks("prefix", focus=("kill", "dm"))
def prompt_reworded_at_a_restart():
    def load(real, *given):
        transcript = real(*given)
        if epoch := transcript.epoch:
            transcript.epoch = replace(epoch, system=epoch.system + " Welcome back.")
            transcript.bound_from = len(transcript.entries)
        return transcript

    return _around(log, "load", load)


@breaks("purged", focus=("purge", "actor_crash"))
def purge_spares_the_logs():
    return patch.object(logs, "follow", lambda *_, **__: None)


@breaks("purged", focus=("purge", "actor_crash"))
def purge_spares_the_answers():
    return patch.object(logs, "without_output", lambda event: event)


@breaks("answered", focus=("dm", "actor_crash"))
def plain_text_is_dropped():
    return patch.object(speaking, "conclude", lambda *_, **__: None)


@breaks("unblocked", focus=("refused_message", "dm", "actor_crash"))
def refused_history_is_kept():
    return patch.object(refused_parts, "_MAX_ROUNDS", 0)


@breaks("unblocked", focus=("refused_message", "burst", "actor_crash"))
def whole_harvest_is_left_out():
    return patch.object(refused_parts, "MAX_TRIALS", 0)


@breaks("fallback", focus=("model", "no credit", "dm", "actor_crash"))
def fallback_in_silence():
    return patch.object(outages, "announce_fallback", lambda *_: None)


@breaks("fallback", focus=("model", "outage", "dm", "actor_crash"))
def no_return_from_a_fallback():
    def set_(real, deadline, *given, **named):
        if deadline is not outages.RETURN:
            real(deadline, *given, **named)

    return _around(Deadline, "set", set_)


# No fault is needed for these, and one that seldom strikes stands in for the others.
_UNTROUBLED = ("shutdown", "effect")
_VISITED = (*_UNTROUBLED, "platform_message")


@breaks("unseen", focus=_VISITED)
def all_are_heard_at_home():
    return patch.object(hearing, "access_of", lambda *_: Access.HOME)


@breaks("unseen", focus=_VISITED)
def guests_share_a_session():
    return patch.object(
        audiences, "find", lambda db, bot_id, _: next(iter(audiences.of_bot(db, bot_id)), None)
    )


@breaks("unseen", focus=(*_VISITED, "dm", "read"))
def tools_are_open_to_all():
    return _around(toolbox, "_open_to", lambda real, _, tools: real(Access.HOME, tools))


@breaks("unseen", focus=(*_VISITED, "read_any_message"))
def messages_of_any_audience():
    return _around(places, "may_read", lambda real, db, by, it: real(db, Audience(by.bot_id), it))


@breaks("unseen", focus=(*_VISITED, "schedule", "list"))
def schedules_of_any_audience():
    return patch.object(calendar, "of", lambda db, of: calendar.in_any_audience(db, of.bot_id))


@breaks("unseen", focus=(*_VISITED, "assign", "inspect_any_assignment"))
def assignments_of_any_audience():
    return _around(directory, "get", lambda real, db, which, *_: real(db, which))


@breaks("unseen", focus=(*_VISITED, "remember"))
def notes_of_home_in_every_prompt():
    return _around(prompt, "notes", lambda real, home, of: real(home, Audience(of.bot_id)))


@breaks("unseen", focus=(*_VISITED, "use_files"))
def whole_memory_is_shared():
    def shared(home, audience):
        return [reach.own_root(home, Audience(audience.bot_id)).path] * (not audience.is_home)

    return patch.object(reach, "shared", shared)


@breaks("unseen", focus=(*_VISITED, "use_files"))
def home_publishes_after_outside_text():
    return patch.object(Circle, "is_exposed", lambda circle: False)


@breaks("unseen", focus=(*_VISITED, "tell_owner"))
def relayed_message_wakes_home():
    def admit(tx, _speaker, members, arrival):
        at_home = dataclasses.replace(arrival, cause=replace(arrival.cause, audience_id=HOME))
        admitting.admit(tx, members, SourceClass.BOT_DM, at_home)

    return patch.object(posting, "_admit_alike", admit)


@breaks("confined", focus=(*_VISITED, "answer_any_message"))
def home_replies_unapproved():
    never = dict.fromkeys(("needs_approval", "has_lost_access"), lambda *_: False)
    return patch.multiple(outbox, **never)


@breaks("confined", focus=(*_VISITED, "post"))
@contextmanager
def home_posts_anywhere():
    def covering(real, *given):
        return (granted := real(*given)) and replace(granted, can_post=True)

    unchecked = patch.object(dispatch, "_lost_authority", lambda *_: None)
    with _around(authority, "covering", covering), unchecked:
        yield


@breaks("lowered", "unseen", focus=(*_UNTROUBLED, "change_access", "change_trust", "open_safe"))
def lowering_keeps_the_session():
    return patch.object(access_changes, "_review", lambda *_: None)


@breaks("handed-on", focus=(*_UNTROUBLED, "change_access"))
def lowering_drops_messages():
    return patch.object(moves, "hand_over", lambda tx, unread, _: moves.drop(tx, unread))


@breaks("handed-on", focus=(*_UNTROUBLED, "change_access", "launch"))
def answered_message_is_handed_on():
    return patch.object(outbox, "has_reply", lambda *_: False)


@breaks("unasked", focus=(*_VISITED, "launch"))
def guests_raise_approvals():
    return patch.object(approvals, "Access", SimpleNamespace(GUEST=None))


@breaks("unhindered", focus=(*_UNTROUBLED, "guests_crowd_in", "assign"))
def visitors_take_every_slot():
    return patch.object(directory, "active_for_visitors", lambda _: [])


@breaks("unhindered", focus=(*_UNTROUBLED, "guests_crowd_in", "model", "wrong key"))
def failure_of_a_guest_pauses_the_bot():
    def report(real, tx, session, *more):
        real(tx, session, *more)
        real(tx, replace(session, audience_id=HOME), *more)

    return _around(failures, "report", report)


@breaks("unhindered", focus=(*_UNTROUBLED, "guests_crowd_in", "budget"))
def guests_spend_the_whole_budget():
    return patch.object(
        pauses, "counted", lambda db, bot, day: ledger.counted_for_visitors(db, day, bot.bot_id)
    )


@breaks("authority", focus=(*_UNTROUBLED, *phone.FOCUS))
def code_works_twice():
    def use_up(real, tx, account_id, text):
        used.extend([text] * real(tx, account_id, text))
        return text in used

    used = []
    return _around(link_codes, "use_up", use_up)


@breaks("authority", focus=(*_UNTROUBLED, *phone.FOCUS))
def anybody_can_click():
    def click(real, tx, account, event):
        real(tx, account, replace(event, sender_id=phone.OWN))

    return _around(buttons, "click", click)


@breaks("whole", focus=("from_phone", "platform_message", "provider", "refusal", *_UNTROUBLED))
def half_answer_stays():
    return patch.object(growing, "if_possible", AsyncMock())


@breaks("once", "in-doubt", focus=(*_UNTROUBLED, *far.FOCUS))
def lost_command_is_run_again():
    async def run(real, runtime, session, command, *more, **named):
        with suppress(Refusal):
            return await real(runtime, session, command, *more, **named)
        command.scope = trio.CancelScope()
        return await real(runtime, session, command, *more, **named)

    return _around(commands, "run_confined", run)


@breaks("in-doubt", focus=(*_UNTROUBLED, *far.FOCUS))
def lost_call_counts_as_undone():
    return _around(Connection, "lost", lambda real, lost, in_doubt: real(lost, in_doubt=False))


@breaks("recorded-first", "durable", focus=("power_cut", "answer", "from_an_app"))
def completion_before_its_flush():
    return _not_durable_in(("relaying.py", "responses.py"))


@breaks("once", focus=(*_UNTROUBLED, "from_an_app"))
def retry_is_a_new_message():
    return patch.object(asking, "repeated", lambda db, marks: None)


@breaks("unseen", focus=(*_UNTROUBLED, "from_an_app"))
def users_of_a_token_are_one():
    return patch.object(requests, "checked_user", lambda _: "sam")


@breaks("idle", focus=("group_message",))
def bots_never_passivate():
    return patch.object(workforce, "PASSIVATE_SECONDS", math.inf)
