"""A busy team's life, played through the harness's own commands with no host and no model."""

from collections.abc import Callable
from functools import cache, partial
from random import Random

from msgspec import Struct

from benchmarks.contestants.botharness import MODEL
from benchmarks.kit.corpus import shared_corpus, zipf
from harness.assignments import reports, requests, runs
from harness.assignments.records import Accepted, ReportState
from harness.attention import inbox, rules
from harness.attention.admitting import DIGEST
from harness.attention.records import Cause, Editor, Mode
from harness.audiences.records import Audience
from harness.bots import registry as bots
from harness.deadlines import timetable
from harness.groups import membership
from harness.human_inbox import items
from harness.ids import BotId, ChannelId, SourceEventId
from harness.messaging import channels, posting, sources
from harness.messaging.posting import NO_LINKS
from harness.messaging.records import HUMAN, Links
from harness.models.records import Api, Model
from harness.orchestration import decisions, lifecycle, pauses, turns
from harness.search import index
from harness.sessions import log, ownership
from harness.sessions.events import Input, Outcome, Response, Text, TurnEnded, TurnStarted, Usage
from harness.sessions.transcript import Transcript
from harness.store.transaction import Db, Tx
from harness.usage.records import Spending

HUGE_GROUP = "everything"
LURKERS = {"silent-lurker": Mode.SILENT, "mentions-lurker": Mode.MENTIONS}

# Shares of all messages. The rest go to the other groups.
_IN_HUGE_GROUP = 0.3
_IN_DMS = 0.2
_BY_HUMAN = 0.3
_DELEGATED = 0.02
# Shares of the bots' messages in groups, of Assignments, and of their questions and reports.
_MENTIONING_HUMAN = 0.1
_ASKING = 0.1
_LEFT_OPEN = 0.02
_DISMISSED_REPORTS = 0.2

BOTS_IN_A_GROUP = 3
_NO_SERVER = "http://model.invalid/v1"  # A run gives the model its address.
MODEL_RECORD = Model(name=MODEL, api=Api.OPENAI, base_url=_NO_SERVER, model=MODEL)
_NOTED = Response(MODEL, (Text("Noted."),), usage=Usage(2000, 1800, output_tokens=20))


class Team(Struct, frozen=True):
    bots: int = 10_000
    groups: int = 2000

    @property
    def busy(self) -> "Team":
        """Those with traffic every day. Each of the others has had one exchange."""
        return Team(min(self.bots, 300), min(self.groups, 200))


def bot_name(rank: int) -> str:
    return f"colleague{rank}"


def group_name(rank: int) -> str:
    return f"project{rank}"


def cause_in(db: Db, channel_id: ChannelId) -> Cause:
    return Cause(channel_id, SourceEventId(sources.last_id(db)))


def say(tx: Tx, bot_id: BotId, channel_id: ChannelId, text: str, links: Links = NO_LINKS) -> None:
    initiator = sources.by_bot(cause_in(tx, channel_id))
    posting.send(tx, channels.as_author(bot_id), initiator, channel_id, text, links)


def found(team: Team, tx: Tx) -> None:
    """The lurkers are in the huge group alone and are never woken, so their backlogs only grow."""
    random = Random(0)
    lifecycle.put_model(tx, MODEL_RECORD)
    names = [bot_name(rank) for rank in range(team.bots)]
    created = {name: lifecycle.create(tx, name, MODEL).bot_id for name in [*names, *LURKERS]}
    for rank in range(team.groups):
        membership.create(tx, HUMAN, group_name(rank), random.sample(names, BOTS_IN_A_GROUP))
    huge = membership.create(tx, HUMAN, HUGE_GROUP, [names[0], *LURKERS]).channel_id
    for name, mode in LURKERS.items():
        rules.edit(tx, created[name], rules.of_group(huge), Editor.HUMAN, mode)


class Traffic:
    """Goes on from wherever the profile is. A few Channels get most of the messages."""

    def __init__(self, db: Db, team: Team) -> None:
        self._random = Random(sources.last_id(db))
        self._corpus = shared_corpus()
        self._transcript = cache(partial(log.load, db))
        lurkers = {bots.get(db, name).bot_id for name in LURKERS}

        def place(name: str) -> tuple[ChannelId, list[BotId]]:
            channel_id = channels.get(db, HUMAN, name).channel_id
            return channel_id, [b for b in channels.bots_in(db, channel_id) if b not in lurkers]

        self._huge = place(HUGE_GROUP)
        self._dms = [place(bot_name(rank)) for rank in range(team.bots)]
        self._groups = [place(group_name(rank)) for rank in range(team.groups)]
        self._dm_weights, self._group_weights = zipf(team.bots), zipf(team.groups)

    def commands(self, messages: int, start: float, end: float) -> list[Callable[[Tx], None]]:
        """Send messages evenly over that time. The bots then catch up, and so does the index."""
        moments = (start + (end - start) * number / messages for number in range(messages))
        return [
            *(partial(self._send, moment) for moment in moments),
            self.catch_up,
        ]

    def catch_up(self, tx: Tx) -> None:
        DIGEST.bring_all_forward(tx)
        while timetable.next_due(tx) == tx.now:
            timetable.fire_due(tx)
        for audience in inbox.with_work(tx):
            self._work_off(audience, tx)
        while index.catch_up(tx):
            pass

    def _send(self, moment: float, tx: Tx) -> None:
        tx.now = moment
        random, where = self._random, self._random.random()
        if where < _IN_DMS:
            ((channel_id, speakers),) = random.choices(self._dms, cum_weights=self._dm_weights)
        elif where < _IN_DMS + _IN_HUGE_GROUP:
            channel_id, speakers = self._huge
        else:
            ((channel_id, speakers),) = random.choices(
                self._groups, cum_weights=self._group_weights
            )
        text, bot_id = self._corpus.text(random), random.choice(speakers)
        # The Human never writes in the huge group, so all of it stays unread.
        if channel_id != self._huge[0] and random.random() < _BY_HUMAN:
            posting.send(tx, HUMAN, sources.BY_HUMAN, channel_id, text)
        else:
            mentions = where >= _IN_DMS and random.random() < _MENTIONING_HUMAN
            links = Links(mention_human_ids=(HUMAN.id,) * mentions)
            say(tx, bot_id, channel_id, text, links)
        if random.random() < _DELEGATED:
            self._delegate(tx, bot_id, cause_in(tx, channel_id))

    def _delegate(self, tx: Tx, bot_id: BotId, cause: Cause) -> None:
        random = self._random
        purpose, instructions, summary = (self._corpus.text(random) for _ in range(3))
        asker = ownership.orchestrator(tx, Audience(bot_id))
        accepted = requests.create(tx, asker, cause, purpose[:60], instructions, requests.Terms())
        assert isinstance(accepted, Accepted)
        transcript = Transcript(accepted.assignment_id)
        ended = _think(tx, transcript, runs.begin(tx, accepted.assignment_id) or [])
        asks = random.random() < _ASKING
        state = ReportState.WAITING_HUMAN if asks else ReportState.COMPLETED
        report_id = reports.submit(tx, accepted.assignment_id, ended.turn, state, summary, False)
        runs.end(tx, transcript, ended)
        log.append(tx, transcript, ended)
        if random.random() < (1 - _LEFT_OPEN if asks else _DISMISSED_REPORTS):
            kind = "assignment-question" if asks else "report"
            items.act(tx, f"{kind}:{report_id}", "dismiss", None)

    def _work_off(self, audience: Audience, tx: Tx) -> None:
        session = ownership.orchestrator(tx, audience)
        transcript = self._transcript(session.session_id)
        while (inputs := turns.begin(tx, session, transcript, MODEL_RECORD.window)) is not None:
            ended = _think(tx, transcript, inputs)
            pauses.spend(tx, session, MODEL_RECORD, Spending.of_call(_NOTED.usage))
            decisions.complete_turn(tx, audience)
            log.append(tx, transcript, ended)


def _think(tx: Tx, transcript: Transcript, inputs: list[Input]) -> TurnEnded:
    """Log a turn up to its end, which is returned."""
    turn = transcript.next_turn
    log.append(tx, transcript, TurnStarted(turn), *inputs, _NOTED)
    return TurnEnded(turn, Outcome.COMPLETED)
