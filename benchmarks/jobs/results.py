"""Each contestant's results, in a file of its own, and the table that compares them."""

from collections.abc import Collection, Mapping
from itertools import product
from pathlib import Path

import msgspec
from msgspec import Struct

from benchmarks.jobs.contestants import TITLES, Name
from benchmarks.jobs.job import HELD_OUT, JOBS, TUNING
from benchmarks.jobs.proxy import Sampling
from benchmarks.kit import result as shown

_COLUMNS = {
    "Calls": "calls",
    "Tokens in": "input_tokens",
    "Of those, uncached": "uncached_tokens",
    "Tokens out": "output_tokens",
}


class Result(Struct, frozen=True):
    """It says nothing of what the job was, so it gives no held-out job away."""

    done: bool
    calls: int
    input_tokens: int  # The cached ones too.
    uncached_tokens: int
    output_tokens: int
    approvals: int
    workers: int
    seconds: float


class Conditions(Struct, frozen=True):
    sampling: Sampling
    most_calls: int


class Results(Struct, frozen=True):
    conditions: Conditions
    jobs: dict[str, Result]

    def total(self, field: str, jobs: Collection[str]) -> int:
        return sum(getattr(self.jobs[name], field) for name in jobs)


def load(folder: Path) -> dict[Name, Results]:
    paths = {name: folder / f"{name}.json" for name in Name}
    return {
        name: msgspec.json.decode(path.read_bytes(), type=Results)
        for name, path in paths.items()
        if path.exists()
    }


def save(folder: Path, name: Name, conditions: Conditions, job: str, result: Result) -> None:
    """Add a result to those that are there, in place of any earlier one for that job."""
    before = load(folder).get(name)
    results = Results(conditions, (before.jobs if before else {}) | {job: result})
    folder.mkdir(parents=True, exist_ok=True)
    unfinished = folder / f"{name}.tmp"
    unfinished.write_bytes(msgspec.json.format(msgspec.json.encode(results)) + b"\n")
    unfinished.replace(folder / f"{name}.json")


def compare(results: Mapping[Name, Results], jobs: Collection[str]) -> shown.Result:
    """Compare on those of `jobs` that every contestant has had."""
    shared = [job for job in jobs if all(job in each.jobs for each in results.values())]
    if not results or not shared:
        return shown.Result(notes=["There is no job that every contestant has a result for."])
    found = shown.Result(notes=[f"This covers {len(shared)} of the {len(JOBS)} jobs."])
    parts = {
        "Tuned on": [job for job in shared if job in TUNING],
        "Held out": [job for job in shared if job in HELD_OUT],
    }
    parts = {"All": shared} | parts if all(parts.values()) else parts
    for (title, part), (name, each) in product(parts.items(), results.items()):
        if part:
            row = found.row("Jobs", f"{title}: {TITLES[name]}")
            row["Done"] = f"{each.total('done', part)} of {len(part)}"
            row.update({column: each.total(field, part) for column, field in _COLUMNS.items()})
    if Name.BOTHARNESS in results:
        _judge(results, shared, found)
    return found


def _judge(results: Mapping[Name, Results], jobs: list[str], found: shown.Result) -> None:
    ours = results[Name.BOTHARNESS]
    done = ours.total("done", jobs)
    found.target("Done (%)", 100 * done / len(jobs), "at least", 80)
    if bare := results.get(Name.BARE):
        found.target("Done, against the bare loop", done, "at least", bare.total("done", jobs))
    if peer := results.get(Name.NANOBOT):
        failed = len(jobs) - peer.total("done", jobs)
        found.target("Failed, against half of nanobot's", len(jobs) - done, "at most", failed / 2)
        tokens, theirs = (each.total("input_tokens", jobs) for each in (ours, peer))
        found.target("Tokens in, against half of nanobot's", tokens, "at most", theirs // 2)
