"""Who is timed. A new peer is a new file and an entry here."""

from benchmarks.contestants.botharness import BOTHARNESS
from benchmarks.contestants.floor import FLOOR
from benchmarks.contestants.langgraph import LANGGRAPH

CONTESTANTS = {contestant.name.lower(): contestant for contestant in (BOTHARNESS, FLOOR, LANGGRAPH)}
