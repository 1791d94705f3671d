"""The results as Markdown, ready for `docs/benchmarks.md`."""

from collections.abc import Iterable, Sequence

from benchmarks.peers.measures import MEMORY, figure, judge, timings
from benchmarks.peers.run import Results, Score
from benchmarks.report import setting


def as_markdown(results: Results) -> str:
    columns = [_cells(results, score) for score in results.scores.values()]
    rows = ([label, *(column[label] for column in columns)] for label in columns[0])
    parts = [_table(["", *results.scores], rows)]
    if verdicts := judge(results):
        rows = (
            [
                v.measure,
                figure(v.value),
                f"{v.bound} {v.target:g}",
                "met" if v.met else "**missed**",
            ]
            for v in verdicts
        )
        parts.append(_table(["Measure", "Measured", "Target", ""], rows))
    lines = setting(results.machine, isolated=results.isolated)
    return "\n\n".join([*parts, "\n".join(f"- {line}" for line in lines)])


def _cells(results: Results, score: Score) -> dict[str, str]:
    plan, crashes = results.plan, score.crashes
    timed = (score.wake.latency, score.harvest.latency, score.crowd, score.launch)
    return {
        **{f"{m.title} ({m.unit})": figure(m.of(score)) for m in (*timings(results), MEMORY)},
        "Memory with one conversation (MiB)": figure(score.one_conversation_mib),
        "Model calls for a harvest": figure(score.harvest.calls_per_burst),
        "First request (bytes)": figure(score.wake.first_request_bytes),
        f"Of {plan.crash.waiting} waiting at `kill -9`, delivered unprompted": _range(
            [crash.unprompted for crash in crashes]
        ),
        "The same, after one more message": _range([crash.prompted for crash in crashes]),
        "Wakes, harvests, crowds, launches timed": ", ".join(str(each.samples) for each in timed),
    }


def _range(counts: Sequence[int]) -> str:
    return " to ".join(map(str, sorted({min(counts), max(counts)})))


def _table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    rule = ["---", *["--:"] * (len(head) - 1)]
    return "\n".join(f"| {' | '.join(row)} |" for row in (head, rule, *rows))
