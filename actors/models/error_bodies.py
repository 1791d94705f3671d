"""Finds a server's own words, and its codes, in an error of any shape. No I/O."""

import html
import re
from dataclasses import dataclass, field

import msgspec

_WORDS = {
    "error", "errors", "message", "msg", "detail", "title", "description", "raw", "status_msg",
    "error_message", "errormessage", "error_msg", "errmsg", "error_description", "explanation",
}  # fmt: skip
_STATUSES = {"code", "status", "status_code", "statuscode", "http_status"}
_CODES = {*_STATUSES, "type", "error_code", "error_type", "reason", "limit_source"}
# These repeat the request, so whoever writes to a bot could choose what an error seems to say.
_ECHOES = {"input", "flagged_input", "failed_generation", "body", "request", "messages", "prompt"}
_DEEPEST = 8
_LONGEST = 64 * 1024
_MARKUP = re.compile(r"(?is)<(script|style)\b.*?(?:</\1>|\Z)|<[^<>]*>")


@dataclass
class ServerError:
    words: str = ""  # For the Human: its sentences, or else its codes, or else all that it sent.
    sentences: list[str] = field(default_factory=list)
    codes: list[str] = field(default_factory=list)
    status: int | None = None  # An HTTP status that it names.
    retry_after: float | None = None
    is_page: bool = False

    @property
    def is_complaint(self) -> bool:
        """Whether it is an error even under status 200. A page only shows a wrong address."""
        return bool(self.sentences or self.status) and not self.is_page


def read_error(text: str) -> ServerError:
    text, error = text[:_LONGEST].strip(), ServerError()
    error.is_page = text.startswith("<")
    _collect(error, "error", text, 0)
    sentences = dict.fromkeys(error.sentences)
    error.words = "; ".join(sentences) or ", ".join(error.codes) or text.strip("{}[] ")
    return error


def _collect(error: ServerError, name: str, value: object, depth: int) -> None:
    if depth > _DEEPEST or name in _ECHOES:
        return
    if isinstance(value, str) and name in _WORDS:
        value = _unwrapped(value.strip())
    match value:
        case dict():
            for key, each in value.items():
                _collect(error, key.lower(), each, depth + 1)
        case list():
            for each in value:
                _collect(error, name, each, depth + 1)
        case str() if value and name in _WORDS:
            error.sentences.append(value)
        case str() if name == "retrydelay" and re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?s", value):
            error.retry_after = float(value[:-1])  # Google puts it here, not in a header.
        case str() | int() if name in _STATUSES and re.fullmatch("[45][0-9][0-9]", str(value)):
            error.status = error.status or int(value)
        case str() | int() if value and name in _CODES and value != "error":
            error.codes.append(str(value))


def _unwrapped(text: str) -> object:
    """A gateway passes on the error of the server behind it as a string of JSON, or as a page."""
    if text.startswith("<"):
        return " ".join(html.unescape(_MARKUP.sub(" ", text)).split())
    try:
        return msgspec.json.decode(text) if text.startswith(("{", "[", '"')) else text
    except (ValueError, RecursionError):
        return text
