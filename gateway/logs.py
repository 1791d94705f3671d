"""The host's log: JSON lines in `host.log`, and the same as text on standard error.

A purge cannot reach a log, and people share logs. So a record holds our own words and ids, and
never the words of an error or of another library, which may quote a message or a key.
"""

import logging
import os
import sys
import threading
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from itertools import pairwise
from pathlib import Path

import msgspec

from actors.monitoring import tracebacks
from gateway import log_files
from gateway.log_files import LogLevel, Record
from harness.home import Home
from harness.quoting import clip

logger = logging.getLogger(__name__)

_OURS = ("harness", "actors", "gateway", "botharness")  # The last is Quart's name for the app.
_MAX_CHARACTERS = 16_000
_STANDARD = {*vars(logging.makeLogRecord({})), "message", "asctime"}


def configure(home: Home, *, echo: bool) -> None:
    """Nothing is opened before the first record, so a host that is refused touches no log."""
    handlers: list[logging.Handler] = [RotatingLog(home)]
    if echo:
        handlers.append(logging.StreamHandler())
        handlers[-1].setFormatter(_AsText())
    logging.basicConfig(level=logging.WARNING, handlers=handlers)
    for package in _OURS:
        logging.getLogger(package).setLevel(logging.INFO)
    logging.raiseExceptions = False  # Its report of a failed write would print the arguments.
    logging.captureWarnings(True)
    sys.unraisablehook = threading.excepthook = _log_lost_error


def _log_lost_error(lost: "sys.UnraisableHookArgs | threading.ExceptHookArgs") -> None:
    logger.error("an error had nowhere to go", exc_info=lost.exc_value)


class RotatingLog(logging.Handler):
    """A line is written whole or not at all, which the standard handler leaves to chance.

    Records are few, so each opens the file anew. A log that was deleted thus comes back.
    """

    def __init__(self, home: Home) -> None:
        super().__init__()
        self._files = log_files.paths(home)

    def emit(self, record: logging.LogRecord) -> None:
        try:
            line = msgspec.json.encode(_structured(record)) + b"\n"
            with suppress(FileNotFoundError):
                if self._files[-1].stat().st_size + len(line) > log_files.MAX_BYTES:
                    self._rotate()
            _append(self._files[-1], line)
        except Exception:  # Not even a full disk may hurt whoever logged.
            self.handleError(record)

    def _rotate(self) -> None:
        for older, newer in pairwise(self._files):
            with suppress(FileNotFoundError):
                newer.replace(older)


def _append(path: Path, line: bytes) -> None:
    with open(path, "ab", buffering=0, opener=partial(os.open, mode=0o600)) as file:
        end = file.tell()
        if file.write(line) < len(line):
            file.truncate(end)


class _AsText(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return _structured(record).as_text()


def _structured(record: logging.LogRecord) -> Record:
    error = record.exc_info[1] if record.exc_info else None
    ours = record.name.partition(".")[0] in _OURS
    fields = {key: str(value) for key, value in vars(record).items() if key not in _STANDARD}
    return Record(
        time=datetime.fromtimestamp(record.created, UTC),
        level=LogLevel.of(record.levelno),
        logger=record.name,
        message=_storable(_message(record) if ours else f"at {record.filename}:{record.lineno}"),
        pid=os.getpid(),
        fields=fields if ours else {},
        error=tracebacks.summary(error) if error else None,
        traceback=_storable(tracebacks.full(error)) if error else None,
    )


def _message(record: logging.LogRecord) -> str:
    if not record.args or not isinstance(record.args, tuple):
        return record.getMessage()
    return str(record.msg) % tuple(
        tracebacks.summary(each) if isinstance(each, BaseException) else each
        for each in record.args
    )


def _storable(text: str) -> str:
    """A path may hold bytes that are not UTF-8."""
    return clip(text, _MAX_CHARACTERS).encode(errors="replace").decode()
