"""Who has read what is purged, and what came of it.

Only the order of ids and of rows counts. A time is never compared for order: it names a commit,
since all that one command writes has the same.

Between two purges, logs and Source Events only grow. So a Trace can be taken further, and each step
of a purge reads only what is newer than the step before.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from harness.audiences.records import Audience
from harness.ids import FileId, SessionId, SourceEventId
from harness.purge.passages import Passages
from harness.purge.prefilter import Prefilter
from harness.purge.renditions import Renditions
from harness.purge.scope import Scope
from harness.purge.scrubber import Scrubber
from harness.purge.targets import Target
from harness.purge.undoing import Written
from harness.sessions.records import Session


@dataclass
class ReadingSession:
    """A Session that has read it."""

    session: Session
    since: int  # The first event that its new context leaves out.
    hops: int | None = None  # While a turn that read it is open: of the nearest thing that it read.
    is_told: bool = False  # To start a new context.
    turns: set[int | None] = field(default_factory=set)  # Those that read it.


class Publication(NamedTuple):
    place: str
    whose: Audience
    excerpt: str
    at: float = 0  # For a row whose id a restored database may give to another.


class Edit(NamedTuple):
    """One event of a log, as it is to be."""

    row_id: int
    session_id: SessionId
    seq: int
    event: str


class Trace:
    def __init__(self, target: Target, scope: Scope, last_row: int, last_event: int) -> None:
        self.target = target
        self.scope = scope
        self.basis: object = None  # It can be taken further only while this is the same.
        self.is_carried_out = False  # From then on, the messages themselves give nothing away.
        self.last_row = last_row  # What has been read, or need not be.
        self.last_event = last_event
        self.last_publication: int = target.first_id
        self.prefilter = Prefilter(target.words.sought())
        self.renditions = Renditions(self.prefilter)
        for event in target.events:
            self.renditions.add(event, 0)
        for file_id in target.files:
            self.renditions.add_file(file_id, 0)

        self.audiences: set[Audience] = {a for each in target.writers.values() for a in each}
        self.readers: dict[SessionId, ReadingSession] = {}
        self.active: set[SessionId] = set()  # The roots of the Sessions that have gone on since.
        self.commits: set[tuple[Audience, float | str]] = set()  # Those of the reading turns.
        # What a reading turn has left for something later to match, with its hops.
        self.clues: dict[tuple[Audience, str], int] = {}
        self.handed: defaultdict[SessionId, dict[str, int]] = defaultdict(dict)
        self.open_calls: dict[tuple[SessionId, str], tuple[str, dict[str, object]]] = {}
        self.erased_inputs: set[str] = set()
        # The commits, and the strings in them, by which a later literal copy was made.
        self.copied: set[tuple[Audience, float | str]] = set()
        self.copying: set[SessionId] = set()  # Their last response has one, and its calls may wait.

        self.published: dict[str, Publication] = {}  # By key.
        self.notes: dict[str, str] = {}  # By key, like the next.
        self.written: dict[str, Written] = {}
        self.made_files: set[FileId] = set()
        self.spilled: set[tuple[SessionId, str]] = set()
        self.edits: list[Edit] = []
        self.doubtful: defaultdict[str, list[Edit]] = defaultdict(list)  # By the key of a match.
        self.doubts: dict[str, tuple[Audience, str]] = {}  # Whose each is, and an excerpt.
        self.holding: set[SourceEventId] = set()  # These may hold a copy,
        self.holding_output: set[tuple[SessionId, str]] = set()  # and so do these files.

    def passages(self, whose: Audience | None) -> Passages:
        """Ordinary words count only where the text was seen."""
        return self.target.words if whose in self.audiences else self.target.marks

    def scrubber(self, passages: Passages) -> Scrubber:
        return Scrubber(passages, self.renditions)

    def note_carried_out(self) -> None:
        self.is_carried_out = True
        self.edits.clear()
        self.doubtful.clear()
        self.written.clear()
        for reader in self.readers.values():
            reader.is_told = True


class Choices(NamedTuple):
    """The Human's, and on a replay what the ledger knows: a backup may have no logs to follow."""

    also: frozenset[str] = frozenset()
    kept: frozenset[str] | None = frozenset()  # None keeps all.
    published: frozenset[tuple[str, float]] = frozenset()

    def takes_whole(self, trace: Trace, key: str, at: float = 0) -> bool:
        is_ticked = self.kept is not None and key not in self.kept
        return (is_ticked and key in trace.published) or (key, at) in self.published
