"""What a message says, as Markdown and files. Its content is JSON inside a string."""

import re
from collections.abc import Sequence

import msgspec
from msgspec import Struct

from actors.providers.adapter import Fault
from actors.providers.lark.shapes import Mention
from actors.providers.transport import decode
from harness.providers.wire import RemoteFile

_PLACEHOLDER = re.compile(r"@_(?:user_\d+|all)")
_EVERYONE = "@_all"
_MARKS = {"bold": "**", "italic": "*", "lineThrough": "~~"}
_UNNAMED = {"audio": "audio.opus", "media": "video.mp4"}


class Resource(Struct, array_like=True):
    """The `ref` of a file, as JSON."""

    message_id: str
    key: str
    type: str


class _Element(Struct):
    """A part of a post. The content of a simple message has the same fields."""

    tag: str = ""
    text: str | None = None
    style: list[str] | None = None
    href: str | None = None
    language: str | None = None
    user_id: str | None = None
    user_name: str | None = None
    emoji_type: str | None = None
    image_key: str | None = None
    file_key: str | None = None
    file_name: str | None = None


class _Post(Struct):
    title: str | None = None
    content: list[list[_Element] | None] | None = None


def read(
    message_id: str, kind: str, content: str, mentions: Sequence[Mention]
) -> tuple[str, tuple[RemoteFile, ...]]:
    """What cannot be shown is named, so that the bot knows that something was said."""
    names = {_EVERYONE: "all"} | {each.key: each.name or "someone" for each in mentions}
    try:
        text, elements = _parse(kind, content)
    except Fault:
        text, elements = f"[A message of the type {kind}, which cannot be shown.]", []
    text = _PLACEHOLDER.sub(lambda at: f"@{names[at[0]]}" if at[0] in names else at[0], text)
    attached = [each for each in elements if each.file_key or each.image_key]
    return text, tuple(_file(message_id, each, n) for n, each in enumerate(attached, 1))


def _parse(kind: str, content: str) -> tuple[str, list[_Element]]:
    if kind == "text":
        return decode(content, _Element).text or "", []
    if kind in ("image", "file", "audio", "media"):
        return "", [msgspec.structs.replace(decode(content, _Element), tag=kind)]
    if kind != "post":
        raise Fault(kind)
    post = decode(content, _Post)
    if post.content is None:  # It is given once for each language.
        post = next(iter(decode(content, dict[str, _Post]).values()), post)
    rows = [row or [] for row in post.content or []]
    lines = [f"# {post.title}"] if post.title else []
    lines += ["".join(map(_markdown, row)) for row in rows]
    return "\n".join(lines).strip(), [element for row in rows for element in row]


def _markdown(element: _Element) -> str:
    text = element.text or ""
    match element.tag:
        case "at":
            key = _EVERYONE if element.user_id == "all" else element.user_id or ""
            return key if _PLACEHOLDER.fullmatch(key) else f"@{element.user_name or key}"
        case "code_block":
            fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
            return f"{fence}{(element.language or '').lower()}\n{text.rstrip()}\n{fence}"
        case "emotion":
            return f":{element.emoji_type}:"
        case "hr":
            return "---"
        case "a" if element.href and element.href != text:
            text = f"[{text}]({element.href})"
    if core := text.strip():
        marks = "".join(_MARKS.get(each, "") for each in element.style or [])
        return text.replace(core, f"{marks}{core}{marks[::-1]}", 1)
    return text


def _file(message_id: str, element: _Element, number: int) -> RemoteFile:
    """A video also has an image, which is only its cover."""
    kind = "file" if element.file_key else "image"
    resource = Resource(message_id, element.file_key or element.image_key or "", kind)
    name = element.file_name or _UNNAMED.get(element.tag, f"{kind}-{number}")
    return RemoteFile(msgspec.json.encode(resource).decode(), name)
