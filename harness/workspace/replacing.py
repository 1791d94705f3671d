"""Exact replacement in a file's bytes. All that is not replaced stays as it was, byte for byte.

Line endings are not compared. New text takes the ending of the line that it lands in.
"""

from bisect import bisect_left
from codecs import BOM_UTF8
from itertools import accumulate

from harness import decoding
from harness.errors import Refusal

_SHOWN_BYTES = 2000


def replace_in(
    encoding: str, content: bytes, old: str, new: str, every: bool, limit: int
) -> tuple[bytes, int]:
    """`replace`, for any encoding. It matches characters, whose second byte may look like ASCII."""
    if encoding == decoding.UTF_8:
        return replace(content, old, new, every, limit)
    text = content.decode(encoding, "replace")
    if text.encode(encoding, "replace") != content:
        raise _unfit(encoding, "saving it again would change other characters")
    replaced, count = replace(text.encode(), old, new, every, limit)
    text = replaced.decode()
    try:
        content = text.encode(encoding)
    except UnicodeEncodeError as error:
        raise _unfit(encoding, f"that has no {text[error.start]!r}") from None
    # The encoding is only inferred, and new characters may tell against it.
    again = None if new.isascii() else decoding.decode(content)
    if content.decode(encoding) != text or (again and again.marked != text):
        raise _unfit(encoding, "new_text would not read back as it was written")
    return content, count


def _unfit(encoding: str, why: str) -> Refusal:
    return Refusal(
        "not-encodable",
        f"Nothing was changed: the file is in {encoding}, and {why}. If it may become UTF-8, "
        "convert it first.",
    )


def replace(content: bytes, old: str, new: str, every: bool, limit: int) -> tuple[bytes, int]:
    """The new content, of about `limit` bytes at most, and how many places changed.

    With no `old`, `new` is added at the end, on lines of its own.
    """
    flat, wanted, given = _flat(content), _flat(old.encode()), _flat(new.encode())
    if wanted == given:
        raise Refusal(
            "invalid-arguments",
            "Nothing was changed: old_text and new_text are the same. To add text, leave old_text "
            "empty.",
        )
    if not old:
        if b"\n" in (held := flat.strip()) and given.lstrip().startswith(held):
            raise Refusal(
                "invalid-arguments",
                "Nothing was changed: new_text repeats all that the file holds. Call again with "
                "only the text to add.",
            )
        return _appended(content, given, limit), 1
    count = _count(flat, wanted, every)
    if len(content) + count * (len(given) - len(wanted)) > limit:
        raise Refusal("too-large", f"The file would grow past {limit:,} bytes.")
    if len(flat) == len(content):
        return content.replace(wanted, given), count

    # Where in `flat` the newlines are that had a carriage return before them.
    returns = [end - 1 for end in accumulate(len(part) + 1 for part in content.split(b"\r\n")[:-1])]
    had_return, with_returns = set(returns), given.replace(b"\n", b"\r\n")
    parts, kept, end, line_end, last_end = list[bytes](), 0, 0, -1, flat.rfind(b"\n")
    for _ in range(count):
        start = flat.find(wanted, end)
        end = start + len(wanted)
        if line_end < start:
            line_end = flat.find(b"\n", start) if start <= last_end else last_end
        parts.append(content[kept : start + bisect_left(returns, start)])
        parts.append(with_returns if line_end in had_return else given)
        kept = end + bisect_left(returns, end)
    return b"".join([*parts, content[kept:]]), count


def _appended(content: bytes, given: bytes, limit: int) -> bytes:
    if content.endswith(b"\n") or content in (b"", BOM_UTF8):
        given = given.removesuffix(b"\n") + b"\n"
    elif not given.startswith(b"\n"):
        given = b"\n" + given
    if content.endswith(b"\r\n", 0, content.rfind(b"\n") + 1):
        given = given.replace(b"\n", b"\r\n")
    if len(content) + len(given) > limit:
        raise Refusal("too-large", f"The file would grow past {limit:,} bytes.")
    return content + given


def _count(flat: bytes, wanted: bytes, every: bool) -> int:
    if (first := flat.find(wanted)) < 0:
        message = "Nothing was changed: old_text is not in the file."
        if (at := flat.lower().find(wanted.lower())) >= 0:
            alike = flat[at : at + len(wanted)].decode(errors="replace")
            raise Refusal(
                "no-match", f"{message} Its case differs: call again with this.", old_text=alike
            )
        if len(flat) <= _SHOWN_BYTES and _is_utf8(flat):  # This saves the call that would read it.
            raise Refusal("no-match", f"{message} Copy it from this.", file_text=flat.decode())
        raise Refusal("no-match", f"{message} {_advice(flat, wanted)}")
    if not every and (second := flat.find(wanted, first + 1)) >= 0:
        raise Refusal(
            "ambiguous",
            f"old_text occurs more than once, first at lines {_line(flat, first)} and "
            f"{_line(flat, second)}. Include more of the text around it, or set replace_all.",
        )
    return flat.count(wanted)


def _advice(flat: bytes, wanted: bytes) -> str:
    if "\ufffd".encode() in wanted and not _is_utf8(flat):
        return "Some bytes of the file are not UTF-8: choose text without \ufffd."
    opening = wanted.strip().partition(b"\n")[0].strip()
    if opening and (at := flat.find(opening)) >= 0:
        return f"Its start is at line {_line(flat, at)}; read there and copy it, spaces included."
    return "Read the file again and copy the text exactly."


def _flat(text: bytes) -> bytes:
    return text.replace(b"\r\n", b"\n")


def _line(flat: bytes, at: int) -> int:
    return flat.count(b"\n", 0, at) + 1


def _is_utf8(content: bytes) -> bool:
    return content.decode(errors="replace").encode() == content
