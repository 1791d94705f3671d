"""Reading a request. Of a long history only the end is decoded, and the rest is just hashed."""

import base64
import hmac
import mimetypes
import re
from typing import Any, Literal, NamedTuple
from urllib.parse import unquote_to_bytes

import msgspec
from msgspec import Raw, Struct

from harness.errors import Refusal, require, require_at_most
from harness.quoting import clip

MAX_IN_A_ROW = 200  # Messages of the user's at the end of a history.
MAX_BRACES = 200_000  # They bound the objects, whose decoding holds up the whole host.

_NULL = Raw(b"null")
_DATA_URL = re.compile(r"data:([^;,]*)((?:;[^;,]*){0,5}),", re.IGNORECASE)


class _Message(Struct, gc=False):
    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: Raw = _NULL


class _Format(Struct):
    type: str = "text"


class _ChosenTool(Struct):
    pass


class _StreamOptions(Struct):
    include_usage: bool | None = None


class _Body(Struct):
    """Any other field is about sampling or the client's tools, and the bot has its own of both."""

    model: str
    messages: list[_Message]
    stream: bool | None = None
    stream_options: _StreamOptions | None = None
    user: str | None = None
    safety_identifier: str | None = None
    n: int | None = None
    tool_choice: str | _ChosenTool | None = None
    response_format: _Format | None = None


class _Url(Struct):
    url: str


class _Audio(Struct):
    data: str
    format: str


class _File(Struct):
    file_data: str | None = None
    filename: str | None = None


class _Part(Struct):
    type: Literal["text", "image_url", "input_audio", "file"]
    text: str | None = None
    image_url: _Url | str | None = None
    input_audio: _Audio | None = None
    file: _File | None = None


class Upload(NamedTuple):
    name: str
    data: bytes


class Said(NamedTuple):
    text: str
    uploads: list[Upload]


class Request(NamedTuple):
    model: str
    user: str
    stream: bool
    include_usage: bool
    has_history: bool  # Before `said`.
    said: list[Said]  # The user's messages at the end,
    digests: list[bytes]  # and the history up to each.

    @property
    def is_chore(self) -> bool:
        """Open WebUI asks the same model for a chat's title, tags, follow-ups and searches."""
        text = self.said[-1].text
        is_task = text.startswith("### Task:") and "<chat_history>" in text
        return (
            is_task and not self.stream and "<context>" not in text.partition("<chat_history>")[0]
        )


def parse(body: bytes | bytearray, secret: bytes) -> Request:
    """`secret` keys the digests, so that they tell nothing to whoever reads the database."""
    if body.count(b"{") > MAX_BRACES:
        raise Refusal(
            "too-large",
            f"The body has over {MAX_BRACES:,} braces. The bot keeps the history, so the last "
            "message is enough.",
        )
    given: _Body = _decoded(body, _Body, "")
    _require_possible(given)
    history = [each for each in given.messages if each.role not in ("system", "developer")]
    if not history or history[-1].role != "user":
        raise _invalid("messages", "End `messages` with one of the role `user`.")
    start = len(history)
    while start and history[start - 1].role == "user" and len(history) - start < MAX_IN_A_ROW:
        start -= 1
    if start and history[start - 1].role == "user":
        raise _invalid("messages", f"Send at most {MAX_IN_A_ROW} messages of the user in a row.")
    # A JSON value cannot hold a NUL, so no other history gives the same bytes.
    running = hmac.new(secret, b"\0".join([each.content for each in history[:start]]), "sha256")
    digests = []
    for each in history[start:]:
        running.update(b"\0" + bytes(each.content))
        digests.append(running.digest())
    user = given.safety_identifier or given.user or ""
    include_usage = bool(given.stream_options and given.stream_options.include_usage)
    said = [_said(each.content) for each in history[start:]]
    return Request(given.model, user, bool(given.stream), include_usage, start > 0, said, digests)


def checked_user(user: str) -> str:
    require_at_most(160, user, "`user`")
    require(user.isprintable(), "`user` must be one line of visible characters.")
    return user


def _require_possible(given: _Body) -> None:
    if given.n not in (None, 1):
        raise _invalid("n", "A bot gives one answer. Leave `n` out.")
    if given.tool_choice not in (None, "auto", "none"):
        raise _invalid("tool_choice", "A bot uses its own tools, and never calls the client's.")
    if given.response_format and given.response_format.type != "text":
        raise _invalid("response_format", "A bot answers in text. Ask for a format in the message.")


def _said(content: Raw) -> Said:
    parts = _decoded(content, str | list[_Part], "messages")
    if isinstance(parts, str):
        return Said(parts, [])
    texts, uploads = [], []
    for part in parts:
        url = part.image_url.url if isinstance(part.image_url, _Url) else part.image_url
        if part.type == "text" and part.text is not None:
            texts.append(part.text)
        elif part.type == "image_url" and url and _DATA_URL.match(url):
            uploads.append(_upload("image", None, url))
        elif part.type == "image_url" and url:
            texts.append(url)  # The host opens no address for a client. The bot may, by its rules.
        elif part.type == "input_audio" and (audio := part.input_audio):
            uploads.append(_upload("audio", f"audio.{audio.format}", audio.data))
        elif part.type == "file" and part.file and part.file.file_data:
            uploads.append(_upload("file", part.file.filename, part.file.file_data))
        else:
            raise _invalid("messages", f"A part of the type `{part.type}` lacks its content.")
    return Said("\n\n".join(texts), uploads)


def _upload(stem: str, name: str | None, given: str) -> Upload:
    """From a data URL, or bare Base64."""
    url = _DATA_URL.match(given)
    encoded = given[url.end() :] if url else given
    name = name or stem + ((url and mimetypes.guess_extension(url[1])) or "")
    if url and "base64" not in url[2].lower():
        return Upload(name, unquote_to_bytes(encoded))
    try:
        return Upload(name, base64.b64decode("".join(encoded.split()), validate=True))
    except ValueError:
        raise _invalid("messages", f"The {stem} in the last message is not Base64.") from None


def _decoded(data: bytes | bytearray | Raw, shape: Any, param: str) -> Any:
    try:
        return msgspec.json.decode(data, type=shape)
    except (ValueError, msgspec.DecodeError, RecursionError) as error:
        found = re.search(r"(?:`\$\.|field `)(\w+)", str(error))
        what = "The content of a user's message" if param else "The body"
        message = f"{what} is not valid: {clip(str(error), 200)}."
        raise _invalid(param or (found and found[1]), message) from None


def _invalid(param: str | None, message: str) -> Refusal:
    return Refusal("invalid-params", message, param=param)
