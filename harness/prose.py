"""A story's text, which cards write for programs that show HTML, as Markdown."""

import re

_BLOCKS = "p|div|center|details|summary|section|table|tr|ul|ol|li|h[1-6]|blockquote|hr"
_OTHERS = "a|span|font|small|big|u|sub|sup|td|th|tbody|thead|q|code|button"
_MARKS = {"b": "**", "strong": "**", "i": "*", "em": "*", "s": "~~", "del": "~~"}
# Words alone are no attributes, so `<a little louder>` stays.
_REST = r"(?:\s[^<>=]*=[^<>]*|\s+open|\s*/?)>"
# What is not closed runs to the end, as it does while a reply is being written.
_PIECE = re.compile(
    r"(?P<code>```.*?(?:```|\Z)|`[^`\n]*`)"
    r"|<!--.*?(?:-->|\Z)|<(?P<unseen>style|script)\b.*?(?:</(?P=unseen)>|\Z)"
    rf"|(?P<block></?(?:{_BLOCKS}){_REST})|(?P<br></?br\s*/?>\n?)"
    rf"|<(?P<opens>{'|'.join(_MARKS)}){_REST}(?P<after>[ \t]*)"
    rf"|(?P<before>[ \t]{{0,9}})</(?P<closes>{'|'.join(_MARKS)})>"
    r"""|<img\s(?=[^<>]*>)[^<>]*?\bsrc=["']?(?P<picture>https?://[^\s"'<>]+)[^<>]*>"""
    rf"|</?(?:{_OTHERS}){_REST}"
    r"|^[ \t]*(?P<year>\d{3,9})(?=[.)]\s)",
    re.DOTALL | re.IGNORECASE | re.MULTILINE,
)


def as_markdown(text: str) -> str:
    """Other angle brackets stay, as in `<sigh>`. No list of a story starts at 100 or more."""
    return _PIECE.sub(_replacement, text)


def _replacement(found: re.Match[str]) -> str:
    if found["code"]:
        return found[0]
    if found["picture"]:
        return f"![](<{found['picture']}>)"
    if found["year"]:
        return f"{found['year']}\\"
    if found["opens"]:  # A mark counts only if it touches its words.
        return found["after"] + _MARKS.get(found["opens"].lower(), "")
    if found["closes"]:
        return _MARKS.get(found["closes"].lower(), "") + found["before"]
    return "\n\n" if found["block"] else "\n" if found["br"] else ""
