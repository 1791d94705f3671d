"""How text from anyone but the Host and the Human enters a prompt.

The Host speaks in lines that start with `[Host]`. Such text is JSON on one line, so it cannot
start a line of its own and pass for either.
"""

import re

import msgspec

# Legal inside a JSON string, but a reader may take them for line breaks.
_LINE_BREAKS = {"\x85": "\\u0085", "\u2028": "\\u2028", "\u2029": "\\u2029"}


def quoted(value: object) -> str:
    line = msgspec.json.encode(value).decode()
    if not line.isascii():
        for character, escape in _LINE_BREAKS.items():
            line = line.replace(character, escape)
    return line


def from_host(sentence: str, *data: object) -> str:
    """A sentence of the Host's own, followed by one quoted line for each item of `data`."""
    return "\n".join([f"[Host] {sentence}", *map(quoted, data)])


def is_from_host(text: str) -> bool:
    return text.startswith("[Host] ")


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def clip_bytes(text: str, limit: int) -> str:
    """The longest start of `text` that takes at most `limit` bytes."""
    return text[:limit].encode()[:limit].decode(errors="ignore")


def visible(text: str) -> str:
    """Spell out what a reader would not see, such as escapes and changes of direction."""
    return "".join(
        each if each.isprintable() or each in "\n\t" else each.encode("unicode_escape").decode()
        for each in text
    )


def fenced(text: str) -> str:
    """A Markdown block that shows `text` as it is, with nothing in it hidden from the reader."""
    shown = visible(text)
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", shown)), default=0))
    return f"{fence}\n{shown}\n{fence}"
