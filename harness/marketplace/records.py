from enum import StrEnum

from msgspec import Struct

from harness.skills.records import Script, SkillOffer


class Ware(StrEnum):
    BOT = "bot"
    SKILL = "skill"

    @property
    def topic(self) -> str:
        """An author gives a repository on GitHub this topic to have it listed."""
        return f"botharness-{self}"


class ListingOrder(StrEnum):
    BEST = "best"
    STARS = "stars"
    UPDATED = "updated"


class Listing(Struct, frozen=True):
    """A repository, in its author's words."""

    name: str
    url: str
    description: str
    stars: int | None
    updated_at: float | None


class Outdated(Struct, frozen=True):
    """Why a page is an earlier answer of the index."""

    code: str
    message: str
    fetched_at: float
    retry_at: float | None


class Listings(Struct, frozen=True):
    listings: list[Listing]
    total: int  # Of the matches. GitHub's pages reach the first 1,000.
    incomplete: bool  # The search ran out of time, so there may be more.
    index: str  # The name of the server that was asked.
    cursor: str | None
    outdated: Outdated | None = None


class RepositoryOffer(Struct, frozen=True):
    """What one commit of a third party's repository holds."""

    url: str
    name: str  # A suggestion for the bot's.
    commit: str
    subject: str
    author: str  # As the commit claims.
    committed_at: float | None
    readme: str | None
    persona: str | None  # This and the notes would be in each request of a bot.
    notes: str | None
    skills: SkillOffer | None
    scripts: list[Script]  # The first 50 of a bot's that are in none of those skills.
    script_count: int


class PreparedRepository(Struct, frozen=True):
    path: str
    commit: str
    changed: bool
    files: list[str]  # The first 1,000 that were taken from the bot.
    removed: list[str]  # Since the last time. Earlier commits still hold them.
    left_out: list[str]  # Each with its reason.
