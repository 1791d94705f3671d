"""What the database must hold, given what the outside world has seen."""

import json
import re
from collections import Counter
from contextlib import closing

from actors.roles.slots import VISITORS_AT_ONCE
from harness.audiences.records import Audience
from harness.sessions import stored as stored_events
from harness.store.reader import Reader
from harness.usage import ledger
from tests.simulation.determinism import wall_time

SECRET = "s3cret-of-model-and-platform"
REFUSED_WORD = "zorblax"  # The model's server refuses any request that holds it.
SMALL_BUDGET = 3000

_MARK = re.compile(r"#[a-z]\d+#")
_TEXT_MARK = re.compile(rf"{_MARK.pattern}|answer-\d+-")  # The latter is a reply in plain text.
_WAKING = "lane IN ('steer', 'direct', 'ready')"
_OF_RUNNING_BOTS = "admissions JOIN bots USING (bot_id) WHERE paused IS NULL"


def nothing_is_lost(sim, db):
    """Holds at any instant, and above all after a power cut."""
    _holds_messages(sim, db, sim.human.sent)
    for channel_id, seen in sim.client.seen.items():
        sql = "SELECT message_id FROM placements WHERE channel_id = ? ORDER BY revision"
        stored = db.column(sql, channel_id)[: len(seen)]
        sim.require(stored == seen, "recorded-first", f"a client saw {seen}, not {stored}")
    own = "SELECT message_id, revision FROM placements WHERE channel_id NOT GLOB 'ext_*'"
    revisions = dict(db.rows(own))
    for mark, revision in sim.human.read.items():
        sim.require(revisions.get(mark) == revision, "recorded-first", f"a query showed {mark}")
    versions = dict(db.rows("SELECT external_id, version FROM external_messages"))
    for mark, version in sim.chat.acknowledged.items():
        kept = versions.get(mark, -1) >= version or mark in sim.chat.recalled
        sim.require(kept, "durable", f"{mark} was acknowledged to the platform and is gone")
    _outbox_is_honest(sim, db)
    for mark, bot_id in sim.outside.effects.items():
        recorded = bot_id in sim.human.erased | sim.human.lost_turns or _was_started(db, mark)
        sim.require(recorded, "recorded-first", f"the effect {mark} has no record")


def _holds_messages(sim, db, sent):
    stored = dict(db.rows("SELECT message_id, revision FROM placements"))
    for mark, (_, revision) in sent.items():
        sim.require(stored.get(mark) == revision, "durable", f"{mark} was acknowledged and is gone")


def _outbox_is_honest(sim, db):
    posted, edits = set(sim.chat.posts), {key for key, _ in sim.phone.taken_over(db).values()}
    for token, state, sent, count in db.rows(
        """SELECT token, state, parts_sent, part_count FROM outbox_intents
           WHERE account_id NOT GLOB 'api_*'"""  # An app fetches its own.
    ):
        arrived = [key for number in range(sent) if (key := f"{token}p{number}") not in edits]
        true = posted.issuperset(arrived) and (state != "sent" or sent == count)
        sim.require(true, "honest-outbox", f"{token} is {state}, and {arrived} were not all posted")
        in_order = [key for key in sim.chat.posts if key in arrived] == arrived
        sim.require(in_order, "honest-outbox", f"the parts of {token} are out of order")
        posted -= {*arrived, f"{token}p{sent}" * (state not in ("queued", "failed"))}
    sim.require(not posted, "recorded-first", f"the Outbox denies that {sorted(posted)} were sent")


def _was_started(db, mark):
    for session_id in db.column("SELECT session_id FROM sessions"):
        where = "instr(event, ?1) AND event ->> 'type' = 'response'"
        for each in stored_events.read(db, session_id, where, mark):
            [call] = [b for b in json.loads(each.event)["blocks"] if mark in b.get("arguments", "")]
            return any(stored_events.read(db, session_id, "event ->> 'call_id' = ?1", call["id"]))
    return False


def nothing_is_doubled(sim, db):
    is_sent = "(author_kind = 'bot' AND coalesce(channel_id, '') GLOB 'ext_*')"
    texts = db.column(
        f"""SELECT text FROM source_events
            WHERE (text GLOB '#[bhgqsx]*' OR text GLOB 'answer-*') AND NOT {is_sent}"""
    )
    texts += db.column("SELECT text FROM outbox_intents WHERE kind IN ('own', 'follow-up')")
    copies = "SELECT message_id FROM outbox_intents WHERE kind IN ('copy', 'notice')"
    _at_most_once(sim, filter(None, db.column(copies)), "passed on to the Human's phone")
    shown = db.column(f"SELECT text FROM source_events WHERE {is_sent}")
    _at_most_once(sim, shown, "shown in its conversation")
    lines = "SELECT audience_id || message_id FROM outbox_intents WHERE kind = 'line'"
    _at_most_once(sim, filter(None, db.column(lines)), "told of its failure")
    _at_most_once(sim, [_TEXT_MARK.match(text)[0] for text in texts], "stored")
    _at_most_once(sim, db.column("SELECT external_id FROM external_messages"), "stored")
    for channel_id, count, last in db.rows(
        "SELECT channel_id, count(*), max(revision) FROM placements GROUP BY 1"
    ):
        sim.require(count == last, "gapless", f"{channel_id} has {count} of {last} revisions")
    for mark, (_, began, every) in sim.human.schedules.items():
        fired = db.value("SELECT count(*) FROM source_events WHERE text = ?", mark)
        most = (wall_time() - began) // every if every else 1
        sim.require(fired <= most, "once", f"the schedule {mark} fired {fired} times")


def logs_are_sound(sim, db):
    """An Admission enters a Session once, and a send has its effect just if its result says so."""
    said = set(db.column("SELECT text FROM source_events WHERE author_kind = 'bot'"))
    said |= set(db.column("SELECT text FROM outbox_intents"))
    for session_id, bot_id in db.rows("SELECT session_id, bot_id FROM sessions"):
        entered, settled, sends = [], 0, {}
        events = [json.loads(each.event) for each in stored_events.read(db, session_id)]
        whole = len(events) == stored_events.length(db, session_id)
        sim.require(whole, "intact", f"the log of {session_id} has lost or doubled events")
        _answers_arrived(sim, db, events)
        for event in events:
            _tally(sim, event)
            if event["type"] == "input":
                lines = [line for line in event["text"].split("\n") if line.startswith("{")]
                items = [item for item in map(json.loads, lines) if "from" in item]
                if not event["text"].startswith("[Host] The Human's next"):
                    entered += event.get("sources", ())
                silenced = [i for i in items if i.get("message_id", "").startswith("#q")]
                woken = silenced and bot_id == sim.human.bots["Bo"]
                sim.require(not woken, "silent", f"Bo harvested {silenced}")
            elif event["type"] == "turn-ended" and event["outcome"] != "failed":
                if event["outcome"] == "cancelled":  # It begins again if a conversation left home.
                    _at_most_once(sim, entered, f"put into {session_id}")
                    del entered[settled:]
                settled = len(entered)
            elif event["type"] == "response":
                for call in event["blocks"]:
                    if call.get("name") in ("channel_send", "bot_dm_send", "bridge_reply"):
                        sends[call["id"]] = call["arguments"]
            elif event["type"] == "tool-result" and "#b" in sends.get(event["call_id"], ""):
                text = json.loads(sends[event["call_id"]])["text"]
                # A log loses a purged message's short words, which elsewhere are only listed.
                start, cut, _ = text.partition("[purged]")
                is_said = any(each.startswith(start) for each in said) if cut else text in said
                agree = is_said != event.get("is_error", False)
                agree |= '"status":"pending"' in event["content"]  # It awaits an approval.
                sim.require(agree, "atomic", f"sending {text} gave {event['content']}")
        _at_most_once(sim, entered, f"put into {session_id}")


def _answers_arrived(sim, db, events):
    """Plain text that ends a turn for the Human's DM, with no send before it, is shown."""
    asked, text = False, None
    for event in events:
        match event:
            case {"type": "input", "cause": "human", "sources": _} if event["text"][0] == "#":
                asked = True
            case {"type": "left-out"} | {"type": "tool-result", "sent_to": _}:
                asked = False
            case {"type": "response", "blocks": blocks}:
                text = blocks[-1]["text"] if blocks and blocks[-1]["type"] == "text" else None
            case {"type": "turn-ended", "outcome": outcome}:
                if asked and text and outcome == "completed":
                    shown = db.value("SELECT 1 FROM source_events WHERE instr(text, ?)", text)
                    sim.require(shown, "answered", f"the reply {text} reached nobody")
                asked, text = False, None


def _tally(sim, event):
    match event:
        case {"type": "turn-ended", "outcome": outcome}:
            sim.counts[f"turn {outcome}"] += 1
        case {"type": "replaced", "reason": reason}:
            sim.counts[f"history {reason}"] += 1
        case {"type": "turn-resumed" | "epoch-started" | "left-out" | "replied" as kind}:
            sim.counts[kind.replace("-", " ")] += 1
        case {"type": "tool-result", "content": content, "is_error": True}:
            code = re.search(r'"(?:code|error)":\s*"([\w-]+)"', content)
            sim.counts[f"tool refused: {code and code[1]}"] += 1


def _at_most_once(sim, marks, what):
    twice = [mark for mark, count in Counter(marks).items() if count > 1]
    sim.require(not twice, "once", f"{twice} were {what} twice")


def authority_was_kept(sim, db):
    stored = set(db.column("SELECT external_id FROM external_messages"))
    barred = sorted(stored & sim.chat.barred)
    sim.require(not barred, "authority", f"{barred} came without a Grant, or during a pause")
    asked = db.column(
        "SELECT input FROM approvals JOIN sessions USING (session_id) WHERE access = 'guest'"
    )
    sim.require(not asked, "unasked", f"a guest had the Human asked for {asked}")
    authors = db.column(
        "SELECT author_id FROM source_events WHERE channel_id = ? AND author_kind = 'bot'",
        sim.human.groups["Secret"],
    )
    sim.require(set(authors) <= {sim.human.bots["Ada"]}, "authority", "a non-member wrote")


def capacity_is_kept(sim, db):
    """One that has asked for an approval holds no slot, and may go on past the limit."""
    running = db.column(
        """SELECT audience_id FROM assignments WHERE activity IN ('running', 'stopping')
           AND assignment_id NOT IN (SELECT root_id FROM approvals)
           AND assignment_id NOT IN (SELECT session_id FROM assignment_access
                                     WHERE machine_id IS NOT NULL)"""
    )
    limit, theirs = sim.human.limit, len(running) - running.count("home")
    sim.require(len(running) <= limit, "capacity", f"{len(running)} Assignments run at once")
    sim.require(theirs <= limit // 2, "unhindered", f"visitors hold {theirs} of {limit} slots")


def visitors_paused_nobody(sim, db):
    """They may spend half of a budget, so `home` has spent the rest of one that is gone."""
    for name, bot_id, why in db.rows("SELECT name, bot_id, paused FROM bots WHERE paused NOT NULL"):
        if why == "model-unavailable":
            sim.require(bot_id in sim.model.denied, "unhindered", f"visitors paused {name}")
        elif why == "budget-spent":
            days = db.column("SELECT DISTINCT day FROM daily_usage")
            own = sum(ledger.of(db, day, Audience(bot_id)).counted for day in days)
            sim.require(own >= SMALL_BUDGET // 2, "unhindered", f"visitors spent {name}'s budget")


def unattended(db):
    """What asks for a turn of an audience that is free to take one."""
    return db.rows(
        f"""WITH busy AS (SELECT DISTINCT bot_id, audience_id FROM admissions
                          WHERE state = 'observed')
            SELECT name, source_event_id FROM {_OF_RUNNING_BOTS} AND {_WAKING}
            AND (bot_id, audience_id) NOT IN (SELECT bot_id, audience_id FROM busy)
            AND (audience_id = 'home' OR ? > (SELECT count(*) FROM busy
                 WHERE busy.bot_id = bots.bot_id AND busy.audience_id != 'home'))
            AND bot_id || replace('/' || audience_id, '/home', '')
                NOT IN (SELECT subject FROM deadlines WHERE kind = 'retry-turn')""",
        VISITORS_AT_ONCE,
    )


def unfinished(db):
    """What the host has to finish by itself, with no restart. A turn may wait for an answer."""
    sources = {
        "Admissions": f"""SELECT name, source_event_id, state, lane FROM {_OF_RUNNING_BOTS}
            AND ({_WAKING} OR lane = 'digest' OR state = 'deferred' OR (state = 'observed'
                AND (audience_id != 'home'
                     OR bot_id NOT IN (SELECT bot_id FROM cards WHERE settled_at IS NULL))))""",
        "Assignments": """SELECT assignment_id, activity FROM assignments
            WHERE activity IN ('running', 'stopping')""",
        "requests": """SELECT assignment_id FROM assignments JOIN session_inputs
            ON session_id = assignment_id WHERE activity = 'idle' AND last_run = 'completed'
            AND mode != 'inject'""",
        "sends": """SELECT intent_id, state FROM outbox_intents JOIN provider_accounts
            USING (account_id) WHERE state IN ('queued', 'sending') AND problem IS NULL""",
        "growing messages": """SELECT draft_id FROM growing_messages JOIN provider_accounts
            USING (account_id) WHERE problem IS NULL""",
        "approvals": "SELECT approval_id FROM approvals WHERE state = 'pending'",
        "background calls": "SELECT job_id FROM background_calls",
        "refused bots": "SELECT bot_id FROM capacity_waiters",
        "deadlines": "SELECT kind, subject FROM deadlines WHERE kind != 'new-day'",
    }
    return {name: rows for name, sql in sources.items() if (rows := db.rows(sql))}


def nothing_stays_blocked(sim, db):
    """Just what the server refuses is left out, and the Human is told of each."""
    notices = " ".join(
        db.column("SELECT text FROM source_events WHERE about ->> '$.notice.code' = 'left-out'")
    )
    for mark, state, decision in db.rows(
        """SELECT message_id, state, decision FROM admissions JOIN bots USING (bot_id)
           LEFT JOIN placements USING (source_event_id) WHERE paused IS NULL"""
    ):
        if mark in sim.human.refused:
            sim.require(state in ("handled", "ignored"), "unblocked", f"{mark} is {state}")
        if decision == "REFUSE":
            sim.counts["message left out"] += 1
            sim.require(mark in sim.human.refused, "unblocked", f"{mark} was left out for nothing")
            told = str(mark) in notices or "parts in all" in notices
            sim.require(told, "unblocked", f"{mark} was left out in silence")


def fallbacks_were_told(sim, db):
    for name, told in db.rows(
        """SELECT name, EXISTS (SELECT 1 FROM source_events WHERE channel_id = dm_channel_id
                                AND about ->> '$.notice.code' = 'model-fallback')
           FROM bots WHERE bot_id IN (SELECT bot_id FROM daily_usage WHERE model = 'spare')"""
    ):
        sim.counts["fallback used"] += 1
        sim.require(told, "fallback", f"{name} used its fallback in silence")


def everything_was_served(sim, db):
    """Once the Human has repaired what was put to them."""
    human = sim.human
    states = {
        mark: (state, created_at)
        for mark, state, created_at in db.rows(
            """SELECT message_id, state, created_at FROM admissions
               JOIN placements USING (source_event_id) JOIN source_events USING (source_event_id)
               WHERE source_class = 'human-dm'"""
        )
    }
    for mark, (to, _) in human.sent.items():
        if to in human.bots and human.erased.isdisjoint([mark, human.bots[to]]):
            state, created_at = states.get(mark, ("in no Inbox", wall_time()))
            dropped = state == "ignored" and created_at <= human.stopped.get(to, 0)
            dropped |= mark in human.refused
            sim.require(state == "handled" or dropped, "served", f"{mark} is {state}")
            shown = dropped or mark in sim.model.shown.get(to, ())
            sim.require(shown, "served", f"{mark} is handled, and no model was shown it")
    missing = sim.chat.owed - set(db.column("SELECT external_id FROM external_messages"))
    sim.require(not missing, "served", f"{sorted(missing)} never came in from the platform")
    for mark, (bot, began, every) in human.schedules.items():
        fired = db.value("SELECT count(*) FROM source_events WHERE text = ?", mark)
        excused = every or began <= human.stopped.get(bot, 0) or bot == "Cy"
        sim.require(fired or excused, "served", f"the schedule {mark} never fired")
    unheard = db.column(
        """SELECT assignment_id FROM assignments JOIN bots USING (bot_id) WHERE name = 'Bo'
           AND audience_id NOT IN (SELECT audience_id FROM audiences WHERE closed_at NOT NULL)
           AND assignment_id NOT IN (SELECT subject FROM admissions WHERE subject NOT NULL)"""
    )
    sim.require(not unheard or "Bo" in human.stopped, "served", f"Bo never heard of {unheard}")
    streamed = {channel_id: len(seen) for channel_id, seen in sim.client.seen.items() if seen}
    heads = dict(db.rows("SELECT channel_id, max(revision) FROM placements GROUP BY 1"))
    behind = {each: heads[each] for each in streamed if heads[each] != streamed[each]}
    sim.require(not behind, "gapless", f"the client has {streamed}, not {behind}")


def conversations_were_served(sim, db):
    """A change of access drops no message, and has none answered again in another Session."""
    ada, dropped_at = sim.human.bots["Ada"], sim.human.stopped.get("Ada", 0)
    admitted = {
        mark: more
        for mark, *more in db.rows(
            """SELECT text, state, created_at FROM admissions
               JOIN source_events USING (source_event_id) WHERE bot_id = ?""",
            ada,
        )
    }
    for mark in sorted(sim.chat.due):
        state, at = admitted.get(mark, ("in no Inbox", wall_time()))
        dropped = state == "ignored" and at <= dropped_at
        read = state == "handled" and mark in sim.model.shown.get("Ada", ())
        sim.require(read or dropped, "handed-on", f"{mark} is {state}, and got no answer")
    answerers = {}
    for source_event_id, text in db.rows(
        """SELECT source_event_id, text FROM outbox_intents JOIN admissions
           USING (bot_id, source_event_id) WHERE outbox_intents.state = 'sent'
           AND decision IS NOT 'DEFER'"""
    ):
        if (mark := _TEXT_MARK.match(text)[0]) in sim.chat.replies:
            session = sim.canaries.authors[mark]
            whose = session.audience_id, session.access
            first, by = answerers.setdefault(source_event_id, (mark, whose))
            sim.require(by == whose, "handed-on", f"{first} and {mark} answer the same message")


def purged_text_is_gone(sim):
    if sim.machine.is_up:
        files = [path for path in sorted(sim.machine.home.root.rglob("*")) if path.is_file()]
        logs = sim.machine.peek(lambda db: list(stored_events.everywhere(db))) or ()
        for text in sim.model.purged:
            holding = [path.name for path in files if text.encode() in path.read_bytes()]
            holding += [each.session_id for each in logs if text.encode() in each.event]
            sim.require(not holding, "purged", f"{text} is still in {holding}")


def secrets_stay_out(sim):
    for path in sim.machine.home.root.glob("*.db*"):
        sim.require(SECRET.encode() not in path.read_bytes(), "private", f"{path.name} has a key")


def backup_holds(sim, restored, sent):
    with closing(Reader(restored.database)) as reader:
        reader.read(lambda db: _holds_messages(sim, db, sent))


def is_intact(sim, db):
    found = db.column("PRAGMA integrity_check") + db.rows("PRAGMA foreign_key_check")
    sim.require(found == ["ok"], "intact", str(found))
    for (what,) in db.rows(
        """SELECT 'send ' || state FROM outbox_intents
           UNION ALL SELECT 'approval ' || state FROM approvals
           UNION ALL SELECT 'admitted: ' || source_class FROM admissions
           UNION ALL SELECT 'wake: ' || wake FROM admissions
           UNION ALL SELECT 'loop held' FROM admissions WHERE grounds ->> 'held_by' NOT NULL
           UNION ALL SELECT 'log packed' FROM session_packs
           UNION ALL SELECT 'session of ' || role FROM sessions
           UNION ALL SELECT access || ' ' || role || ' of ' || name FROM sessions
               JOIN bots USING (bot_id) WHERE access != 'home'"""
    ):
        sim.counts[what] += 1
