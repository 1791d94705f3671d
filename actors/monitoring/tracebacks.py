"""An error as a log may show it: where it arose, and nothing that it was working on."""

import traceback
from collections.abc import Iterator

from harness.errors import Refusal

# These speak of the code. Any other's message may quote a key, a header or somebody's words.
_ABOUT_CODE = (AttributeError, ImportError, NameError, TypeError)
_MAX_ERRORS = 10


def summary(error: BaseException) -> str:
    name = type(error).__name__
    match error:
        case BaseExceptionGroup():
            return ", ".join(map(summary, error.exceptions[:_MAX_ERRORS]))
        case Refusal():
            return f"{name}: {error.code}"
        case OSError(errno=int(), strerror=str()):
            return f"{name}: {error.strerror}"
    of_sqlite = type(error).__module__ == "apsw"  # It names tables and constraints, not values.
    return f"{name}: {error}" if of_sqlite or isinstance(error, _ABOUT_CODE) else name


def full(error: BaseException) -> str:
    """The error first, then its causes and, of a group, its members."""
    return "\nFrom: ".join(
        "Traceback (most recent call last):\n"
        + "".join(traceback.format_tb(each.__traceback__))
        + summary(each)
        for each in _related(error)
    )


def _related(error: BaseException) -> Iterator[BaseException]:
    found = [error]
    for each, _ in zip(found, range(_MAX_ERRORS), strict=False):
        yield each
        cause = each.__cause__ if each.__suppress_context__ else each.__context__
        members = each.exceptions if isinstance(each, BaseExceptionGroup) else ()
        found += [other for other in (*members, cause) if other and other not in found]


def first_cause(error: Exception) -> Exception:
    """The first error in any nest of groups. The others are usually its consequences."""
    while isinstance(error, ExceptionGroup):
        error = error.exceptions[0]
    return error
