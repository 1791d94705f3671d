"""No hot statement gets slower as the profile grows. SQLite's plans and step counts say so."""

import re
from collections import defaultdict
from contextlib import closing
from math import inf

import apsw
import apsw.ext
import pytest

from actors.host import upkeep
from benchmarks.kit.corpus import shared_corpus
from benchmarks.large.profile import SMALL, prepare
from benchmarks.large.reads import reads
from benchmarks.sweep import puppet, script
from benchmarks.sweep.meter import Meter
from benchmarks.sweep.scene import open_scene
from harness.home import Home
from harness.store.connection import connect
from tests.kit.fake_model import call
from tests.kit.world import Puppet, open_world, reply, report

# What a plan may read whole: values made on the spot, and tables and indexes that stay small.
ON_THE_SPOT = r"CONSTANT ROW|\(subquery-\d+\)|json_each VIRTUAL TABLE.*|leaps|granted|some|by_place"
FEW_ROWS = "settings|index_progress|information_seen|capacity_waiters|roster_sections|models"
FEW_ROWS += r"|backdated_events|machines\b.*"
LIVE_ROWS = (
    r"\w+ USING (COVERING )?INDEX "
    "(active_assignments|held_admissions|doubtful_admissions|open_approvals|open_cards|undismissed_files|channels_behind)"
)
BOUNDED = f"{ON_THE_SPOT}|{FEW_ROWS}|{LIVE_ROWS}"
# A view of the whole profile may also read a row for each thing that waits for the Human.
OPEN_ITEMS = (
    r"\w+ USING (COVERING )?INDEX "
    "(open_requests|asking_assignments|live_accounts|requested_sightings|troubled_intents"
    "|open_intents|open_outages)|background_calls"
)
SETUP = "bot_plugins|model_presets|platform_defaults|provider_accounts"
# What these read whole, for what they show or because they are rare.
READ_WHOLE = {
    "assignment.list": "a USING INDEX assignments_by_time",  # Only until its page is full.
    "machine.list": "machine_grants",
    "schedule.list": "schedules",
    "export.import": "imports",
    **dict.fromkeys(["message.why", "model.remove", "overview.trends"], r"bots\b.*"),
    **dict.fromkeys(
        ["workspace.list", "sandbox.get", "shell", "backup.checklist", "mcp.add", "mcp.refresh"],
        r"\w+ USING INDEX active_grants",
    ),
    **dict.fromkeys(["browser.profiles", "browser.reset"], "browser_access"),
    "browser.paired": "browser_extensions",
    **dict.fromkeys(
        [f"provider.{each}" for each in ("grant", "revoke", "trust", "bind", "unbind", "remove")]
        + ["audience.set_access", "bot.delete", "human_inbox.act"],
        r"admissions USING (COVERING )?INDEX live_admissions|places\b.*",
    ),
}
FULL_TEXT_MATCH = r"message_index VIRTUAL TABLE INDEX \d+:(M.*|=)"  # By words, or by its rowid.


class Trace:
    """Every statement that the host runs, on any connection."""

    def __init__(self):
        self.ran = []

    def attach(self, connection):
        connection.trace_v2(apsw.SQLITE_TRACE_PROFILE, self._record)

    def _record(self, event):
        # The statements that FTS5 runs for itself name their schema.
        if not event["sql"].startswith(("PRAGMA", "EXPLAIN")) and "'main'." not in event["sql"]:
            self.ran.append((event["sql"], event["stmt_status"]["SQLITE_STMTSTATUS_VM_STEP"]))

    def scans(self, database, allowed):
        with closing(connect(database, read_only=True)) as connection:
            return {
                (step, " ".join(sql.split()))
                for sql in {sql for sql, _ in self.ran}
                for step in plan_of(connection, sql)
                if "AUTOMATIC" in step
                or (step.startswith("SCAN ") and not re.fullmatch(f"SCAN ({allowed})", step))
            }


def plan_of(connection, sql):
    """A plan does not depend on the arguments, so nulls will do."""
    nulls = [None] * apsw.ext.query_info(connection, sql).bindings_count
    return [step for *_, step in connection.execute(f"EXPLAIN QUERY PLAN {sql}", nulls)]


@pytest.fixture
def trace(monkeypatch):
    monkeypatch.setattr(upkeep, "SOON_SECONDS", inf)  # Its hourly round reads every Session.
    trace = Trace()
    monkeypatch.setattr(apsw, "connection_hooks", [trace.attach])
    return trace


@pytest.fixture
def folder(tmp_path, tmp_path_factory):
    """Holds a profile with a few days of a team's traffic."""
    prepare(SMALL, tmp_path_factory.getbasetemp(), Home(tmp_path / "home"))
    return tmp_path / "home"


async def test_no_send_wake_harvest_or_reply_scans_a_growing_table(folder, trace):
    async with open_world(folder, model := Puppet()) as world:
        await world.add_bot("Bo")
        await world.call("group.create", name="team", bot_ids=["Ada", "Bo"])
        await world.call("attention.set", bot_id="Bo", channel_id="team", mode="mentions")
        await world.call("trigger.set", bot_id="Ada", name="fire", keywords=["fire"])
        await world.call("channel.subscribe", channel_id="team", receipts=True)
        await world.settle()
        trace.ran.clear()

        first = await world.send("Look into this.")
        busy = await model.next()
        for number in range(7):
            await world.send(f"Chatter {number}", to="team")
        last = await world.send("And this.", to="team", mention_bot_ids=["Ada"])
        busy.answer(call("create_assignment", purpose="Look", instructions="Look into it."))
        (await model.next()).answer(
            call(
                "channel_send",
                channel_id="team",
                text="On it.",
                mention_human_ids=["local"],
                reply_to=last,
                end_turn=True,
            )
        )
        await world.wait(last, to="team")
        (await model.next_assignment()).answer(report("completed", "Found it."))
        await model.step(reply("Done."))
        assert await world.wait(first) == "done"

    assert len({sql for sql, _ in trace.ran}) > 40
    assert trace.scans(world.home.database, BOUNDED) == set()


async def test_no_read_that_the_benchmark_times_scans_a_growing_table(folder, trace):
    async with open_world(folder) as world:
        await world.settle()
        trace.ran.clear()
        for read in await reads(world.rpc, SMALL, shared_corpus()):
            await world.call(read.method, **read.params)

    assert len({sql for sql, _ in trace.ran}) > 30
    allowed = "|".join([BOUNDED, OPEN_ITEMS, FULL_TEXT_MATCH, READ_WHOLE["message.why"]])
    assert trace.scans(world.home.database, allowed) == set()


@pytest.mark.parametrize("part", [script.Part.METHODS, script.Part.TOOLS])
async def test_no_method_or_tool_of_the_sweep_scans_a_growing_table(folder, trace, part):
    """Its cases hold an intake, a send to another platform, a story's turn and every list."""
    ran = defaultdict(list)
    async with (
        open_world(folder, puppet.Puppet()) as world,
        open_scene(world, folder.with_name("files")) as scene,
    ):
        await scene.begin_round()
        for case in script.cases(part):
            trace.ran = ran[READ_WHOLE.get(case.name, "")]
            await scene.play(case, Meter(world.endpoint.pid))

    assert len({sql for sql, _ in ran[""]}) > 150
    for whole, trace.ran in ran.items():
        allowed = "|".join([BOUNDED, OPEN_ITEMS, FULL_TEXT_MATCH, SETUP, whole])
        assert trace.scans(world.home.database, allowed) == set()


async def test_a_turn_takes_no_more_steps_after_a_history_and_with_a_backlog(tmp_path, trace):
    """A plan that searches by bot alone still walks that bot's whole history. This would show."""

    async def steps_of_a_turn():
        await world.settle()
        trace.ran.clear()
        await world.ask("Hello.")
        await world.settle()
        most = {}
        for sql, steps in trace.ran:
            most[sql] = max(steps, most.get(sql, 0))
        return most

    async with open_world(tmp_path) as world:
        await world.call("group.create", name="team", bot_ids=["Ada"])
        await world.call("attention.set", bot_id="Ada", channel_id="team", mode="silent")
        await world.ask("Hello.")
        young = await steps_of_a_turn()
        for _ in range(100):
            await world.send("Chatter.", to="team")
            await world.ask("Hello.")
        old = await steps_of_a_turn()

    grown = {sql: (young[sql], old[sql]) for sql in young.keys() & old.keys()}
    assert len(grown) > 25
    assert {sql for sql, (few, many) in grown.items() if many > few + 200} - indexing(
        grown
    ) == set()


def indexing(statements):
    """The Indexer reads whatever has gathered, whenever it finds a lull."""
    return {sql for sql in statements if "source_event_id > ? AND source_event_id < ?" in sql}
