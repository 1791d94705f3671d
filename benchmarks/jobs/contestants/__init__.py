"""Who does the jobs."""

from enum import StrEnum

from benchmarks.jobs.assistant import Start
from benchmarks.jobs.contestants import bare, botharness, nanobot


class Name(StrEnum):
    BOTHARNESS = "botharness"
    NANOBOT = "nanobot"
    BARE = "bare"


STARTS: dict[Name, Start] = {
    Name.BOTHARNESS: botharness.start,
    Name.NANOBOT: nanobot.start,
    Name.BARE: bare.start,
}
TITLES = {Name.BOTHARNESS: "BotHarness", Name.NANOBOT: "nanobot", Name.BARE: "Bare loop"}
