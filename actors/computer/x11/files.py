"""Files on their way into and out of the desktop. The host never follows a path in there."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from actors.computer.messages import MAX_FILE_BYTES
from harness.errors import Refusal
from harness.quoting import clip


def put(name: str, data: bytes) -> str:
    with _located(name) as path:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as file:
            file.write(data)
    return f"It is {clip(str(Path('~', name.removeprefix('~/'))), 500)} on the desktop."


def get(name: str) -> bytes:
    with _located(name) as path:
        if not path.is_file():
            raise Refusal("not-found", f"The desktop has no file {clip(name, 200)!r}.")
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
        if len(data) > MAX_FILE_BYTES:
            raise Refusal("too-large", f"A file that is copied can have {MAX_FILE_BYTES:,} bytes.")
        return data


@contextmanager
def _located(name: str) -> Iterator[Path]:
    try:
        yield Path.home() / name.removeprefix("~/")
    except FileExistsError:
        raise Refusal("file-exists", "That name is taken on the desktop. Choose another.") from None
    except (OSError, ValueError) as error:
        raise Refusal("file-error", f"On the desktop: {clip(str(error), 300)}.") from None
