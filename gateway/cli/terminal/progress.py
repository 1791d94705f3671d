"""A progress bar on standard error, for a person at a terminal."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from gateway.cli.invocation import Invocation


@contextmanager
def progress_bar(cli: Invocation, title: str) -> Iterator[Callable[[int, int], object] | None]:
    if not cli.interactive:
        yield None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(title, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
