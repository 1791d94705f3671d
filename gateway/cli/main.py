import sys
from pathlib import Path

import typer

from gateway.protocol import DEFAULT_PORT
from harness.errors import Refusal
from harness.home import Home

app = typer.Typer()


@app.callback()
def root() -> None:
    pass


@app.command()
def serve(home: Path | None = None, host: str = "127.0.0.1", port: int = DEFAULT_PORT) -> None:
    from gateway import daemon

    daemon.run(Home.locate(home), host, port, [], lambda: None)


def main() -> None:
    try:
        app()
    except Refusal as refusal:
        sys.exit(f"{refusal.message} ({refusal.code})")
