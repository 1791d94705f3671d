"""The headings under which `botharness --help` lists the commands."""

import inspect
from enum import StrEnum
from typing import Any

from typer.core import TyperGroup


class Topic(StrEnum):
    """In the order of the help."""

    FIRST = "The first five minutes"
    MESSAGES = "Messages, and what waits for you"
    BOTS = "Bots and teams"
    MODELS = "Models"
    WORK = "Folders and tools for bots"
    PLATFORMS = "Chat platforms"
    STORIES = "Stories"
    WATCHING = "Finding out what happened"
    HOST = "The host"
    DATA = "Your data"


class ByTopic(TyperGroup):
    """Typer groups commands only when it draws the help with Rich, which is slow to import."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, self.commands))
        for topic in Topic:
            rows = [
                (name.ljust(width), _first_paragraph(command.help))
                for name, command in self.commands.items()
                if getattr(command, "rich_help_panel", None) == topic
            ]
            if rows:
                with formatter.section(topic):
                    formatter.write_dl(rows)


def _first_paragraph(text: str | None) -> str:
    return inspect.cleandoc(text or "").partition("\n\n")[0]
