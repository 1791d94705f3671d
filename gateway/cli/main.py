"""Gathers the commands, and turns each failure into a sentence and a status."""

import io
import sys
from typing import Annotated

import typer

from gateway.cli import commands
from gateway.cli.terminal.output import print_json, remark, say
from gateway.cli.topics import ByTopic
from harness.errors import Refusal

_INTERRUPTED = 130


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        say(f"botharness {version('botharness')}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Host persistent AI colleagues, and talk to them.

    New here? `botharness run` sets up a bot and opens a chat with it.
    `botharness COMMAND --help` explains any command.
    """


def create_app(only: str | None = None) -> typer.Typer:
    """Typer is slow to build commands, so any group but `only` is given just its name and help."""
    # Plain help, since drawing it with Rich would take longer than all the rest of the command.
    app = typer.Typer(
        cls=ByTopic,
        callback=_root,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    wanted = commands.holding(only) if only else None
    for group in [wanted] if wanted else commands.every():
        needed = only is None or group.name in (None, only)
        inner = group.typer if needed else typer.Typer(name=group.name, help=group.about)
        app.add_typer(inner, rich_help_panel=group.topic)
    return app


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # JSON is UTF-8 in any locale.
        sys.stdout.reconfigure(encoding="utf-8" if "--json" in sys.argv else None, errors="replace")
    words = sys.argv[1:] or ["--help"]
    try:
        status = create_app(only=words[0])(words, "botharness", standalone_mode=False)
    except Refusal as refusal:
        status = 1
        _report(refusal)
    except typer.TyperException as error:
        status = error.exit_code
        _report_usage(error)
    except typer.Abort:
        status = _INTERRUPTED
        remark("")
    sys.exit(status)


def _report(refusal: Refusal) -> None:
    remark(f"Error: {refusal} ({refusal.code})")
    if "--json" in sys.argv:
        print_json({"error": {"code": refusal.code, "message": refusal.message, **refusal.details}})


def _report_usage(error: typer.TyperException) -> None:
    message, context = error.format_message(), getattr(error, "ctx", None)
    if message.startswith("Usage:"):  # A group was named without a command: this is its help.
        remark(message)
        return
    words = context.command_path if context else "botharness"
    sentence = message if message.endswith((".", "?")) else f"{message}."
    _report(Refusal("invalid-usage", f"{sentence} See `{words} --help`."))
