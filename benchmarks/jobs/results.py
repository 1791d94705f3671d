"""Each contestant's results, in a file of its own, and the table that compares them."""

from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

import msgspec
from msgspec import Struct

from benchmarks.jobs.contestants import TITLES, Name
from benchmarks.jobs.job import HELD_OUT, JOBS, TUNING
from benchmarks.jobs.proxy import Sampling
from benchmarks.targets import Verdict, verdict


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


def as_markdown(results: Mapping[Name, Results], jobs: Collection[str]) -> str:
    """Compare on those of `jobs` that every contestant has had."""
    shared = [job for job in jobs if all(job in each.jobs for each in results.values())]
    if not results or not shared:
        return "There is no job that every contestant has a result for."
    parts = {
        "Tuned on": [job for job in shared if job in TUNING],
        "Held out": [job for job in shared if job in HELD_OUT],
    }
    parts = {"All": shared} | parts if all(parts.values()) else parts
    lines = [
        "| Jobs | Host | Done | Calls | Tokens in | Of those, uncached | Tokens out |",
        "|---|---|--:|--:|--:|--:|--:|",
        *(row for title, part in parts.items() if part for row in _rows(title, part, results)),
    ]
    if verdicts := list(_verdicts(results, shared)):
        lines += ["", f"| BotHarness, on {len(shared)} of {len(JOBS)} jobs | Measured | Target |"]
        lines += ["|---|--:|---|", *map(_verdict_row, verdicts)]
    return "\n".join(lines)


def _rows(title: str, jobs: list[str], results: Mapping[Name, Results]) -> Iterator[str]:
    for place, (name, each) in enumerate(results.items()):
        fields = ("calls", "input_tokens", "uncached_tokens", "output_tokens")
        counts = " | ".join(f"{each.total(field, jobs):,}" for field in fields)
        done = f"{each.total('done', jobs)} of {len(jobs)}"
        yield f"| {'' if place else title} | {TITLES[name]} | {done} | {counts} |"


def _verdicts(results: Mapping[Name, Results], jobs: list[str]) -> Iterator[Verdict]:
    if not (ours := results.get(Name.BOTHARNESS)):
        return
    done = ours.total("done", jobs)
    yield verdict("Done (%)", 100 * done / len(jobs), "at least", 80)
    if bare := results.get(Name.BARE):
        yield verdict("Done, against the bare loop", done, "at least", bare.total("done", jobs))
    if peer := results.get(Name.NANOBOT):
        failed = len(jobs) - peer.total("done", jobs)
        yield verdict("Failed, against half of nanobot's", len(jobs) - done, "at most", failed / 2)
        tokens, theirs = (each.total("input_tokens", jobs) for each in (ours, peer))
        yield verdict("Tokens in, against half of nanobot's", tokens, "at most", theirs // 2)


def _verdict_row(judged: Verdict) -> str:
    measured = _number(judged.value) if judged.met else f"**{_number(judged.value)}, missed**"
    return f"| {judged.measure} | {measured} | {judged.bound} {_number(judged.target)} |"


def _number(value: float) -> str:
    return f"{value:,.1f}".removesuffix(".0")
