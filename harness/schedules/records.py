from msgspec import Struct

from harness.attention.records import Editor
from harness.audiences.records import HOME, Audience
from harness.ids import AudienceId, BotId, ChannelId, SourceEventId

LONGEST_SECONDS = 10 * 366 * 86_400


class Timing(Struct, frozen=True, kw_only=True):
    """Once `at` a time; `every_seconds` from `at` on; or by `cron`, read in `time_zone`."""

    at: float | None = None
    every_seconds: float | None = None
    cron: str | None = None
    time_zone: str


class Schedule(Timing, frozen=True, kw_only=True):
    schedule_id: str
    bot_id: BotId
    name: str
    text: str
    channel_id: ChannelId  # Where the bot answers a firing.
    editor: Editor
    paused: bool
    next_at: float | None  # Null while it is paused, and when it has run out.
    fired: int
    missed: int  # Slots that another firing stood for, or a one-off's that passed in a pause.
    last_fired_at: float | None
    audience_id: AudienceId = HOME
    asked_in: SourceEventId | None = None  # The message on a platform that a firing answers.

    @property
    def has_run(self) -> bool:
        """A run before a one-off was given a new time does not count."""
        return self.last_fired_at is not None and self.last_fired_at >= (self.at or 0)

    @property
    def audience(self) -> Audience:
        return Audience(self.bot_id, self.audience_id)


class ScheduleList(Struct, frozen=True):
    schedules: list[Schedule]
    cursor: str | None = None
