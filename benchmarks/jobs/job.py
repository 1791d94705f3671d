"""What a job asks, and what must be true when it is over."""

import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, time
from pathlib import Path

import msgspec
from msgspec import Struct

_DAY = 24 * 3600
_LEEWAY_SECONDS = 90  # A prompt may give the time only to the minute.
_CALL_AS_TEXT = re.compile(r"""</?tool_call>|name["']:\s*\S+,\s*["'](arguments|parameters)["']""")


class WantedReminder(Struct, frozen=True, forbid_unknown_fields=True):
    about: str
    in_minutes: float | None = None
    daily_at: time | None = None  # Every contestant's zone is UTC.


class Job(Struct, frozen=True, forbid_unknown_fields=True):
    """Words to look for match whole, in any case, and `a|b` is either."""

    ask: list[str]  # The person's messages, each sent when the one before has been dealt with.
    earlier: list[str] = []  # Sent first, in a conversation that then ends.
    files: dict[str, str] = {}  # What the folder starts with. Unless named below, it must stay.
    says: list[str] = []  # In the answer to the last message.
    avoids: list[str] = []  # Not in that answer.
    writes: dict[str, str] = {}  # A file's whole text.
    holds: dict[str, list[str]] = {}  # Words in a file, each on a line after the one before.
    removes: list[str] = []
    reminder: WantedReminder | None = None


class Reminder(Struct, frozen=True):
    """One that a contestant has stored. Times are seconds since the epoch."""

    text: str
    next_at: float | None
    every_seconds: float | None = None
    cron: str | None = None


class Outcome(Struct, frozen=True):
    answer: str  # All that reached the person after the last message, without the host's notices.
    reminders: Sequence[Reminder]
    began_at: float
    ended_at: float


def _load(name: str) -> dict[str, Job]:
    return msgspec.toml.decode(Path(__file__).with_name(name).read_bytes(), type=dict[str, Job])


TUNING = _load("tuning.toml")
HELD_OUT = _load("held_out.toml")
JOBS = TUNING | HELD_OUT


def lay_out(files: dict[str, str], folder: Path) -> None:
    for name, text in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        if text.startswith("#!"):
            path.chmod(0o755)


def faults(job: Job, outcome: Outcome, folder: Path) -> list[str]:
    """Why the job is not done. It is done if there is no reason."""
    found = [*_answer_faults(job, outcome.answer), *_file_faults(job, folder)]
    if (wanted := job.reminder) and not any(_fits(wanted, it, outcome) for it in outcome.reminders):
        found.append(f"no reminder fits, of {list(outcome.reminders)}")
    return found


def _answer_faults(job: Job, answer: str) -> Iterator[str]:
    if not answer.strip():
        yield "no answer reached the person"
    elif _CALL_AS_TEXT.search(answer):
        yield "a tool call reached the person as text"
    else:
        yield from (f"the answer lacks {it}" for it in job.says if not _mentions(answer, it))
        yield from (f"the answer has {it}" for it in job.avoids if _mentions(answer, it))


def _file_faults(job: Job, folder: Path) -> Iterator[str]:
    for name in job.files | job.writes | job.holds:
        path = folder / name
        if name in job.removes:
            if path.exists():
                yield f"{name} is still there"
        elif path.is_symlink() or not path.is_file():
            yield f"{name} is missing"
        elif not _is_right(job, name, text := path.read_text("utf-8", errors="replace")):
            yield f"{name} holds {text[:200]!r}"


def _is_right(job: Job, name: str, text: str) -> bool:
    if name in job.holds:
        lines = iter(text.splitlines())
        return all(any(_mentions(line, words) for line in lines) for words in job.holds[name])
    return _plain(text) == _plain((job.files | job.writes)[name])


def _plain(text: str) -> list[str]:
    """Blank lines, spaces at a line's end and a last full stop make no file wrong."""
    return [line.rstrip() for line in text.strip().rstrip(".。").splitlines() if line.strip()]


def _mentions(text: str, words: str) -> bool:
    either = "|".join(map(re.escape, words.split("|")))
    return bool(re.search(f"(?<![a-z0-9])({either})(?![a-z0-9])", text, re.IGNORECASE))


def _fits(wanted: WantedReminder, reminder: Reminder, outcome: Outcome) -> bool:
    if reminder.next_at is None or not _mentions(reminder.text, wanted.about):
        return False
    if wanted.in_minutes is not None:
        set_at = reminder.next_at - wanted.in_minutes * 60
        on_time = outcome.began_at - _LEEWAY_SECONDS <= set_at <= outcome.ended_at + _LEEWAY_SECONDS
        return on_time and not reminder.every_seconds and not reminder.cron
    fields = (reminder.cron or "").split()
    daily = reminder.every_seconds == _DAY or (fields[2:] == ["*"] * 3 and fields[1].isdigit())
    due = datetime.fromtimestamp(reminder.next_at, UTC).time().replace(second=0, microsecond=0)
    return daily and due == wanted.daily_at and 0 < reminder.next_at - outcome.began_at < 2 * _DAY
