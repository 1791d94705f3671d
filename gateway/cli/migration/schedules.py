"""Scheduled jobs. OpenClaw and nanobot write them alike, and Hermes with other names."""

import time
from datetime import UTC, datetime

from gateway.cli.migration.records import Found, FoundSchedule
from gateway.cli.migration.workspace import has_tasks
from gateway.cli.terminal.output import excerpt
from harness.loose import Settings

_LAST_MOMENT = 10**11


def take(found: Found, job: Settings, text: str, zone: str, *, seconds_at: int = -1) -> None:
    name = "".join(filter(str.isprintable, " ".join(job["name"].text.split())))
    name = excerpt(name.lstrip("- ") or job["id"].text or "job")
    if not text:
        found.leave(f"Schedule {name}", "It runs a script or a task of the program, not a prompt.")
    elif when := _when(job["schedule"], zone, seconds_at):
        _add(found, name, text, when)
        if job.is_off:
            found.leave(f"That {name} was switched off", "All arrive paused. Leave this one so.")
    else:
        found.leave(f"Schedule {name}", "Its time has passed, or is not a date, interval or cron.")


def take_heartbeat(found: Found, seconds: float) -> None:
    if seconds and has_tasks(found.files.get("HEARTBEAT.md", "")):
        text = "Do what HEARTBEAT.md in your Memory lists. With no news, call `stay_silent`."
        _add(found, "heartbeat", text, {"every_seconds": seconds})


def _add(found: Found, name: str, text: str, when: dict[str, str | float]) -> None:
    taken = {each.name.casefold() for each in found.schedules}
    names = (name, *(f"{name} {number}" for number in range(2, len(taken) + 2)))
    free = next(each for each in names if each.casefold() not in taken)
    found.schedules.append(FoundSchedule(free, text, when))


def _when(schedule: Settings, zone: str, seconds_at: int) -> dict[str, str | float] | None:
    zone = schedule["tz"].text or zone
    zoned: dict[str, str | float] = {"time_zone": zone} if zone else {}
    match schedule["kind"].text:
        case "cron":
            fields = schedule["expr"].text.split()
            # Of six fields, the seconds are the first to OpenClaw and the last to the others.
            if len(fields) == 6 and fields[seconds_at].isdigit():
                del fields[seconds_at]
            return {"cron": " ".join(fields), **zoned}
        case "every" | "interval":
            seconds = schedule["everyMs"].number / 1000 or schedule["minutes"].number * 60
            return {"every_seconds": seconds, **zoned} if seconds else None
        case "at" | "once":
            moment = schedule["atMs"].number / 1000 or _moment(schedule["at"] or schedule["runAt"])
            if time.time() < moment < _LAST_MOMENT:
                return {"at": datetime.fromtimestamp(int(moment), UTC).isoformat(), **zoned}
    return None


def _moment(setting: Settings) -> float:
    try:
        return datetime.fromisoformat(setting.text).timestamp()
    except ValueError:
        return 0
