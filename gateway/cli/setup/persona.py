"""The two ways to give a bot its persona."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

from gateway.cli.terminal.asking import read_text
from harness.errors import Refusal


@dataclass(frozen=True)
class PersonaOptions:
    persona: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Who the bot is, and how it behaves.")
    ] = None
    persona_file: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The same from a UTF-8 file, or - for stdin."),
    ] = None

    def read(self) -> str | None:
        if self.persona_file is None:
            return self.persona
        if self.persona is not None:
            raise Refusal("invalid-params", "Give either --persona or --persona-file, not both.")
        return read_text(self.persona_file).strip()
