"""What a server's error means for us: try again, give up on this request, or wait for the Human."""

import math
import re
import time
from collections.abc import Mapping
from email.utils import mktime_tz, parsedate_tz

import msgspec
from msgspec import Struct

from actors.models.fault import ModelFault, TransientFault
from harness.sessions.events import Failure, FailureCode


class _Details(Struct):
    error_code: str | None = None


class ServerError(Struct):
    """The error object of any API, as loose as compatible servers make it."""

    message: str | None = None
    type: str | None = None
    code: str | int | None = None
    details: _Details | list[object] | str | None = None


class _Body(ServerError):
    """Some servers leave out the wrapper, and some put a bare sentence in it."""

    error: ServerError | str | None = None


_NO_CREDIT = re.compile(
    "insufficient.(quota|balance|credits)|credit.balance|spend_limit|billing_error"
)
_OVERFLOW = re.compile("context.(length|window|size)|prompt is too long")
_FILTERED = re.compile("content.(filter|policy)|was flagged")
_NO_MODEL = re.compile("model.not.(found|exist)|not a valid model|does not support tools")

# Inside a 200 stream, only its type or code says what kind of error it is.
_STATUS_OF_NAME = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "permission_error": 403,
    "not_found_error": 404,
    "request_too_large": 413,
    "rate_limit_error": 429,
    "rate_limit_exceeded": 429,
    "invalid_api_key": 401,
}
_BAD_INPUT_CODE = re.compile("^invalid_|image|policy|residency")


def fault_from_response(status: int, headers: Mapping[str, str], body: bytes) -> ModelFault:
    """The fault in an HTTP response that is not an event stream."""
    try:
        decoded = msgspec.json.decode(body, type=_Body)
    except (ValueError, RecursionError):
        decoded = _Body()
    if status >= 300:
        return _classify(decoded.error or decoded, status, _retry_after(headers))
    if decoded.error:
        return fault_from_event(decoded.error)
    detail = "The server did not answer with a model's stream; check the model's address."
    return ModelFault(Failure(FailureCode.MODEL_UNAVAILABLE, detail, status))


def fault_from_event(error: ServerError | str) -> ModelFault:
    """The fault in an error that arrived under status 200."""
    return _classify(error, None, None)


def _classify(
    error: ServerError | str, status: int | None, retry_after: float | None
) -> ModelFault:
    if isinstance(error, str):
        error = ServerError(error)
    kind = status or _implied_status(error)
    clues = f"{error.type} {error.code} {error.details} {error.message}".lower()

    def sentence(summary: str) -> str:
        summary += f" (HTTP {status})" if status else ""
        return f"{summary}: {error.message}" if error.message else f"{summary}."

    def fault(code: FailureCode, summary: str) -> ModelFault:
        return ModelFault(Failure(code, sentence(summary), status))

    if kind == 401:
        # Its message is left out: servers quote parts of the key in it.
        detail = "The server did not accept the API key."
        return ModelFault(Failure(FailureCode.MODEL_UNAVAILABLE, detail, status))
    if kind == 402 or _NO_CREDIT.search(clues):
        return fault(FailureCode.MODEL_UNAVAILABLE, "The account is out of credit or quota")
    if kind == 429:
        return TransientFault(sentence("The server is limiting requests"), status, retry_after)
    if kind == 413 or _OVERFLOW.search(clues):
        return fault(FailureCode.CONTEXT_FULL, "The conversation is too long for the model")
    if _FILTERED.search(clues):
        return fault(FailureCode.MODEL_REJECTED, "The server's content filter refused")
    if kind in (404, 405) or _NO_MODEL.search(clues):
        return fault(FailureCode.MODEL_UNAVAILABLE, "No usable model of that name is there")
    if kind in (403, 407):
        return fault(FailureCode.MODEL_UNAVAILABLE, "Access to the model was denied")
    if kind < 400:
        return fault(FailureCode.MODEL_UNAVAILABLE, "The model's address redirects elsewhere")
    if kind in (408, 409) or kind >= 500:
        return TransientFault(sentence("The server failed"), status, retry_after)
    return fault(FailureCode.MODEL_REJECTED, "The server refused the request")


def _implied_status(error: ServerError) -> int:
    if isinstance(error.code, int) and 400 <= error.code < 600:
        return error.code
    code = str(error.code)
    known = _STATUS_OF_NAME.get(code) or _STATUS_OF_NAME.get(error.type or "")
    return known or (400 if _BAD_INPUT_CODE.search(code) else 500)


def _retry_after(headers: Mapping[str, str]) -> float | None:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        try:
            seconds = float(headers.get(name, "")) * unit
        except ValueError:
            continue
        if 0 <= seconds < math.inf:
            return seconds
    date = parsedate_tz(headers.get("retry-after", ""))
    try:
        return max(0, mktime_tz(date) - time.time()) if date else None
    except (ValueError, OverflowError):
        return None
