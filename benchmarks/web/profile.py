"""A profile with many bots and one very long group. It is built once and kept."""

import os
import shutil
import time
from contextlib import closing
from functools import partial
from pathlib import Path
from random import Random

from msgspec import Struct
from rich.console import Console
from rich.progress import track

from benchmarks.kit.corpus import shared_corpus
from benchmarks.large.profile import commit
from benchmarks.large.traffic import MODEL_RECORD, bot_name
from harness import cursors
from harness.attention import rules
from harness.attention.records import Cause, Editor, Mode
from harness.groups import membership
from harness.home import Home
from harness.ids import BotId, ChannelId, SourceEventId
from harness.messaging import channels, posting, reading, sources
from harness.messaging.records import HUMAN
from harness.orchestration import lifecycle
from harness.search import index
from harness.store import steps
from harness.store.transaction import Tx
from harness.store.writer import Writer

GROUP = "everything"
LAST_WORDS = "This is the newest message."

_SPEAKERS = 3
_BY_HUMAN = 0.3
_SECONDS_APART = 120
_BATCH = 2500
# What a bot writes. Each `{}` is a sentence.
_SHAPES = (
    *["{}"] * 4,
    "{} Run `make check` **first**. {}",
    "{}\n\n- {}\n- {}\n- {}",
    "{}\n\n```python\nasync with open_host(home) as host:\n    await host.ready()\n```",
    "{}\n\n| Job | Before | After |\n|---|--:|--:|\n| unit | 41 s | 12 s |\n| lint | 9 s | 2 s |",
)


class ProfilePlan(Struct, frozen=True):
    bots: int
    messages: int


def prepare(plan: ProfilePlan, cache: Path, home: Home) -> None:
    """Make the profile in `home`, from a copy that is kept in `cache`."""
    kept = cache / f"web-{cursors.digest((plan, steps.sources(steps.generations())))}.db"
    home.create()
    if not kept.exists():
        _build(plan, home.database)
        for stale in cache.glob("web-*.db"):
            stale.unlink()
        home.database.rename(kept)
    shutil.copyfile(kept, home.database)
    os.sync()  # Or the copy would be flushed while something is being timed.


def _build(plan: ProfilePlan, database: Path) -> None:
    now = time.time()
    start = now - plan.messages * _SECONDS_APART
    with closing(Writer.open(database)) as writer:
        (team,) = commit(writer, [partial(_Team, bots=plan.bots)], start)
        batches = range(1, plan.messages, _BATCH)
        for first in track(batches, "Building the profile, once", console=Console(stderr=True)):
            numbers = range(first, min(first + _BATCH, plan.messages))
            commit(writer, [partial(team.talk, start + n * _SECONDS_APART) for n in numbers], now)
        commit(writer, [team.finish], now)


class _Team:
    """Every bot has said something in its DM. Nobody is mentioned, so no bot is ever woken."""

    def __init__(self, tx: Tx, bots: int) -> None:
        self._random, self._corpus = Random(0), shared_corpus()
        lifecycle.put_model(tx, MODEL_RECORD)
        made = [lifecycle.create(tx, bot_name(rank), MODEL_RECORD.name) for rank in range(bots)]
        for bot in made:
            _say(tx, bot.bot_id, bot.dm_channel_id, self._sentence())
        self._speakers = [bot.bot_id for bot in made[:_SPEAKERS]]
        self._group = membership.create(tx, HUMAN, GROUP, self._speakers).channel_id
        for bot_id in self._speakers:
            rules.edit(tx, bot_id, rules.of_group(self._group), Editor.HUMAN, Mode.MENTIONS)

    def talk(self, moment: float, tx: Tx) -> None:
        tx.now = moment
        if self._random.random() < _BY_HUMAN:
            posting.send(tx, HUMAN, sources.BY_HUMAN, self._group, self._sentence())
        else:
            shape = self._random.choice(_SHAPES)
            text = shape.format(*(self._sentence() for _ in range(shape.count("{}"))))
            _say(tx, self._random.choice(self._speakers), self._group, text)

    def finish(self, tx: Tx) -> None:
        _say(tx, self._speakers[0], self._group, f"**{LAST_WORDS}**")
        reading.mark_read(tx, self._group)
        while index.catch_up(tx):
            pass

    def _sentence(self) -> str:
        return self._corpus.text(self._random)


def _say(tx: Tx, bot_id: BotId, channel_id: ChannelId, text: str) -> None:
    initiator = sources.by_bot(Cause(channel_id, SourceEventId(sources.last_id(tx))))
    posting.send(tx, channels.as_author(bot_id), initiator, channel_id, text)
