"""What a server's error means for us: try again, give up on this request, or wait for the Human."""

import math
import re
import time
from collections.abc import Mapping

from actors.models.error_bodies import ServerError, read_error
from actors.models.fault import ModelFault, TransientFault
from harness import http_dates
from harness.sessions.events import Failure, FailureCode

_NO_CREDIT = re.compile(
    "insufficient.(quota|balance|credits)|credit.balance|spend_limit|billing_error"
    "|specified (workspace )?api usage limits|budget.(limit.)?exceeded|key limit exceeded"
    "|credits are depleted"
)
_WRONG_KEY = re.compile("api.key.(invalid|not valid|expired)|pass a valid api key")
_NO_WORKSPACE = re.compile("anthropic-workspace-id")
_REASONING = re.compile(
    "invalid_encrypted_content|encrypted content .{0,200}could not be|thought.?signature"
    "|invalid .?signature.? in .?thinking|bound to a different conversation"
    "|invalid .?data.? in .?redacted_thinking|thinking.? blocks .{0,60}cannot be modified"
)
_OVERFLOW = re.compile(
    "context.(length|window|size)|prompt is too long|input token count .{0,40}exceeds"
)
_FILTERED = re.compile("content.(filter|policy)|was flagged|content exists risk|data_inspection")
_NO_MODEL = re.compile("model.not.(found|exist)|not a valid model|does not support tools")

# Inside a 200, only its codes say what kind of error it is.
_STATUS_OF_CODE = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "invalid_api_key": 401,
    "permission_error": 403,
    "not_found_error": 404,
    "request_too_large": 413,
    "rate_limit_error": 429,
    "rate_limit_exceeded": 429,
}
_BAD_INPUT_CODE = re.compile("^invalid_|image|policy|residency")


def fault_from_response(status: int, headers: Mapping[str, str], body: str) -> ModelFault:
    """The fault in a response whose status is not one of success."""
    error = read_error(body)
    asked = _retry_after(headers)
    return _classify(error, status, error.retry_after if asked is None else asked)


def fault_from_event(text: str) -> ModelFault:
    """The fault in an error that arrived under status 200."""
    error = read_error(text)
    return _classify(error, None, error.retry_after)


def fault_from_other_body(text: str) -> ModelFault:
    """The fault in a 200 that holds neither an answer nor an error."""
    words = read_error(text).words
    detail = f"The server did not answer as a model does; check the address and API: {words}"
    return ModelFault(Failure(FailureCode.MODEL_UNAVAILABLE, detail, 200))


def _classify(error: ServerError, status: int | None, retry_after: float | None) -> ModelFault:
    """No credit always has the status 402, and a wait for credit 429, whatever they came with."""
    kind = status or error.status or _implied_status(error)
    clues = " ".join(error.codes + error.sentences).lower()

    def sentence(summary: str) -> str:
        summary += f" (HTTP {status})" if status else ""
        return f"{summary}: {error.words}" if error.words else f"{summary}."

    def fault(code: FailureCode, summary: str, status: int | None = status) -> ModelFault:
        return ModelFault(Failure(code, sentence(summary), status))

    if kind == 401 or _WRONG_KEY.search(clues):
        return fault(FailureCode.MODEL_UNAVAILABLE, "The server did not accept the API key")
    if kind == 402 and (retry_after is not None or "in_flight_budget" in clues):
        return TransientFault(sentence("The server is limiting spending"), 429, retry_after)
    if kind == 402 or _NO_CREDIT.search(clues):
        return fault(FailureCode.MODEL_UNAVAILABLE, "The account is out of credit or quota", 402)
    if kind == 429:
        return TransientFault(sentence("The server is limiting requests"), status, retry_after)
    if _NO_WORKSPACE.search(clues):
        summary = (
            "Run `botharness model update NAME --header anthropic-workspace-id`. "
            "The model's header `anthropic-workspace-id` must name the key's workspace"
        )
        return fault(FailureCode.MODEL_UNAVAILABLE, summary)
    if _REASONING.search(clues):
        return fault(FailureCode.REASONING_REFUSED, "The server refused its earlier reasoning")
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
    """Of two known codes, the one that says more than "bad request" counts."""
    known = max((_STATUS_OF_CODE.get(code, 0) for code in error.codes), default=0)
    return known or (400 if any(map(_BAD_INPUT_CODE.search, error.codes)) else 500)


def _retry_after(headers: Mapping[str, str]) -> float | None:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        try:
            seconds = float(headers.get(name, "")) * unit
        except ValueError:
            continue
        if 0 <= seconds < math.inf:
            return seconds
    date = http_dates.parse(headers.get("retry-after", ""))
    return None if date is None else max(0, date - time.time())
