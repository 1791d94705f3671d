"""`python -m benchmarks.jobs`"""

import compileall
import shutil
import signal
from collections.abc import Awaitable, Callable
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from typing import Annotated

import httpx2
import trio
import typer
from typer import BadParameter, Option

from benchmarks.contestants.nanobot import ENVIRONMENT
from benchmarks.contestants.peer import running
from benchmarks.jobs import results
from benchmarks.jobs.contestants import Name, botharness
from benchmarks.jobs.job import HELD_OUT, JOBS, TUNING
from benchmarks.jobs.proxy import Sampling
from benchmarks.jobs.relay import relayed_client, run_isolated
from benchmarks.jobs.run import Attempt, attempt
from benchmarks.jobs.trace import write_trace
from benchmarks.kit.isolation import NO_NAMESPACE, can_isolate, is_isolated
from benchmarks.kit.options import DEFAULT_FOLDER

RESULTS = DEFAULT_FOLDER / "jobs"
app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


@app.command()
def main(
    url: Annotated[str, Option(help="An OpenAI-compatible server.")] = "http://127.0.0.1:8089/v1",
    model: Annotated[str, Option(help="The server's name for the model.")] = "default",
    only: Annotated[list[Name] | None, Option(help="Run this contestant. Repeatable.")] = None,
    job: Annotated[
        list[str] | None, Option(help="A name, or such as 'read-*'. Repeatable.")
    ] = None,
    held_out: Annotated[bool, Option("--held-out", help="Only the held-out jobs.")] = False,
    every: Annotated[bool, Option("--all", help="The held-out jobs too.")] = False,
    out: Annotated[Path, Option(file_okay=False, help="Where results gather.")] = RESULTS,
    table: Annotated[bool, Option("--table", help="Run nothing: compare what is there.")] = False,
    trace: Annotated[Path | None, Option(file_okay=False, help="Write each call here.")] = None,
    temperature: Annotated[float, Option(min=0)] = 0.3,
    seed: int = 1,
    max_tokens: Annotated[int, Option(min=1, help="The most that one call may write.")] = 512,
    calls: Annotated[int, Option(min=1, help="The most that one job may make.")] = 10,
    seconds: Annotated[float, Option(min=1, help="The longest that one job may take.")] = 1800,
) -> None:
    """Give everyday jobs to a real model through BotHarness, nanobot and a bare loop."""
    jobs = _chosen(list(JOBS if every else HELD_OUT if held_out else TUNING), job or ["*"])
    names = only or list(Name)
    conditions = results.Conditions(Sampling(model, temperature, seed, max_tokens), calls)

    async def run() -> None:
        async with relayed_client(url) as server:
            for name in names:
                for each in jobs:
                    tried = await attempt(name, each, server, conditions, seconds)
                    results.save(out, name, conditions, each, tried.result)
                    if trace:
                        stem = trace / name / ("held-out" if each in HELD_OUT else "") / each
                        write_trace(stem, tried.faults, tried.conversation, tried.calls)
                    typer.echo(_line(name, each, tried), err=True)

    if not table:
        for name, earlier in results.load(out).items():
            if earlier.conditions != conditions:
                raise BadParameter(
                    f"{out} has results of {name} under {earlier.conditions}. Name another --out."
                )
        if not is_isolated():
            _prepare(names)
            raise typer.Exit(trio.run(_unless_terminated, partial(run_isolated, url)))
        try:
            trio.run(_unless_terminated, run)
        except* httpx2.TransportError:
            raise SystemExit(
                f"The server at {url} failed. {out} has the jobs that ended."
            ) from None
    typer.echo(results.as_markdown(results.load(out), jobs))


async def _unless_terminated(work: Callable[[], Awaitable[int | None]]) -> int:
    """SIGTERM cancels `work`, so that no contestant outlives the run. Return an exit status."""

    async def watch() -> None:
        with trio.open_signal_receiver(signal.SIGTERM) as signals:
            await anext(signals)
            scope.cancel()

    async with running(watch):
        with trio.CancelScope() as scope:
            return await work() or 0
    raise SystemExit(128 + signal.SIGTERM)


def _chosen(jobs: list[str], patterns: list[str]) -> list[str]:
    for pattern in patterns:
        if not any(fnmatchcase(job, pattern) for job in jobs):
            raise BadParameter(f"No job is named {pattern}. There are {', '.join(jobs)}.")
    return [job for job in jobs if any(fnmatchcase(job, pattern) for pattern in patterns)]


def _prepare(names: list[Name]) -> None:
    """What needs the network, or leave to write, is done before the contestants lose both."""
    if not can_isolate():
        raise SystemExit(NO_NAMESPACE)
    if not shutil.which("bwrap"):
        raise SystemExit("The commands that the model writes must be confined. Install bubblewrap.")
    if Name.NANOBOT in names:
        ENVIRONMENT.ensure()
    if Name.BOTHARNESS in names:
        for package in botharness.SOURCE:
            compileall.compile_dir(package, quiet=1)


def _line(name: Name, job: str, tried: Attempt) -> str:
    result = tried.result
    return (
        f"{name:10} {job:18} {'done' if result.done else 'FAILED':6} {result.calls:2} calls "
        f"{result.input_tokens:7,} in ({result.uncached_tokens:,} uncached) "
        f"{result.output_tokens:,} out {result.seconds:.0f} s"
        + (f", workers: {result.workers}" if result.workers else "")
        + (f", approvals: {result.approvals}" if result.approvals else "")
        + ("" if result.done or job in HELD_OUT else f": {'; '.join(tried.faults)}")
    )


if __name__ == "__main__":
    app(prog_name="python -m benchmarks.jobs")
