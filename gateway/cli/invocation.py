"""What every command is told: which profile to use, and who reads its output."""

import re
import shlex
import shutil
import sysconfig
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from gateway.cli.terminal.asking import confirm, on_terminal
from gateway.cli.terminal.output import Table, print_json, remark, say
from harness.errors import Refusal
from harness.home import Home

_SUGGESTION = re.compile(r"`botharness ((?:(?!--home )[^`])+)`")


@dataclass(frozen=True)
class Invocation:
    home: Home
    json: bool = False

    @property
    def interactive(self) -> bool:
        return on_terminal() and not self.json

    def show(self, data: object, *views: str | Table) -> None:
        """Print a command's result: `data` for a program, or `views` for a person."""
        if self.json:
            print_json(data)
            return
        for view in views:
            if isinstance(view, Table):
                view.print()
            else:
                say(view)

    def tell(self, text: str) -> None:
        """Print a step on the way to the result, where it cannot spoil JSON."""
        (remark if self.json else say)(text)

    @contextmanager
    def progress_bar(self, title: str) -> Iterator[Callable[[int, int], object] | None]:
        """On standard error, for a person at a terminal."""
        if not self.interactive:
            yield None
            return
        from rich.console import Console
        from rich.progress import Progress

        with Progress(console=Console(stderr=True), transient=True) as bar:
            task = bar.add_task(title, total=None)
            yield lambda done, total: bar.update(task, completed=done, total=total)

    def require_consent(self, warning: str, question: str, *, yes: bool) -> None:
        if not yes and not self.interactive:
            raise Refusal("confirmation-required", f"{warning} To go ahead, add --yes.")
        if not yes and not confirm(f"{warning} {question}", default=False):
            raise Refusal("cancelled", "Nothing was changed.")

    def command(self, *words: str) -> str:
        """A command line that works as it stands, from this shell and on this profile."""
        return self._around(shlex.join(words))

    def adapt(self, text: str) -> str:
        """Does the same for the commands that the Host suggests, which knows of neither."""
        return _SUGGESTION.sub(lambda found: f"`{self._around(found[1])}`", text)

    def _around(self, words: str) -> str:
        home = "" if self.home == Home.locate() else f" --home {shlex.quote(str(self.home.root))}"
        return f"{shlex.quote(program())} {words}{home}"


def program() -> str:
    """The path of this very command, or just its name if the shell finds it by that."""
    script = Path(sysconfig.get_path("scripts"), "botharness")
    found = shutil.which(script.name)
    if not script.exists() or (found and script.samefile(found)):
        return script.name
    nearby = script.parent.is_relative_to(Path.cwd()) and script.parent != Path.cwd()
    return str(script.relative_to(Path.cwd()) if nearby else script)
