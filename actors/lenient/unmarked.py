"""Tells calls that have no marker from JSON and Python that are only text."""

import re
from collections.abc import Mapping

import regex

from actors.lenient import calls, names
from actors.lenient.arguments import Schema
from actors.lenient.calls import Found, Written
from actors.lenient.literals import LiteralParser, Unreadable
from actors.lenient.lookahead import NEARBY, SPACE, Lookahead

_GAP = r"\s{0,40}"
_JSON = regex.compile(
    rf"""(?:\[{_GAP})?\{{{_GAP}["']?(?P<key>[\w.-]{{1,64}})["']?{_GAP}:{_GAP}"""
    r"""(?:["'](?P<value>[\w.: -]{0,99})["']|[{\[]|"\{)"""
)
_PYTHON = regex.compile(rf"\[{_GAP}(?P<name>[A-Za-z_][\w.-]{{0,99}})\(")
_LABEL = regex.compile(
    r"(?i) {0,3}(?:#{1,6} ?|(?P<aside>\())?(?:\*\*)?"
    r"(?:action|(?:tool|function)[ _]calls?|工具调用)(?: \d{1,2})?"
    r"(?:\*\*)?(?:[:\uff1a](?:\*\*)?|(?=\n))\s{0,40}+(?=[{\[]|```|`?(?P<name>[\w.-]{1,99}+)[^\w.-])"
)
_WORD = re.compile(r"\w{0,64}")
_LINE_END = re.compile(rf"[ \t\r;,.}}]*+(?=\n|\Z|\{{|{calls.CLOSER}|<\|)")
_IN_DATA = re.compile(r"""(?:":|\[|["}\]],)\s*+\Z""")
_ARGUMENTS = re.compile(rf"""["'](?:{"|".join(calls.ARGUMENT_KEYS)})["']\s*+:""")
_MAX_MISREADS = 16  # Each may have read to the end, so this keeps the time linear.


class Unmarked:
    def __init__(self, ahead: Lookahead, tools: Mapping[str, Schema]) -> None:
        self.misreads = 0
        self._ahead = ahead
        self._tools = tools

    @property
    def has_given_up(self) -> bool:
        return self.misreads > _MAX_MISREADS

    def may_start(self, start: int, *, at_line_start: bool) -> bool:
        if not self._tools or self.has_given_up:
            return False
        if at_line_start and (listed := self._ahead.match(_PYTHON, start)):
            return self._is_tool(listed["name"])
        if not (opening := self._ahead.match(_JSON, start)):
            return False
        key, value = opening["key"], opening["value"]
        if value is None:
            return key in (*calls.NESTING_KEYS, *calls.ARGUMENT_KEYS) or self._is_tool(key)
        if key in calls.NAME_KEYS:
            return self._is_tool(value)
        return value in ("function", "tool_use", "tool_call") or value.startswith("call_")

    def at(self, start: int) -> Found | None:
        if not self.has_given_up:
            try:
                return calls.unmarked(self._ahead.text, start, self._tools)
            except Unreadable:
                self.misreads += 1
        return None

    def in_prose(self, start: int, before: str, *, at_line_start: bool) -> Found:
        """With no calls if what `may_start` here is text, and then with the end of that."""
        self._ahead.wait_for_end()
        text = self._ahead.text
        try:
            found = calls.unmarked(text, start, self._tools)
        except Unreadable:
            opening = _JSON.match(text, start)
            name = (opening and opening["key"] in calls.NAME_KEYS and opening["value"]) or ""
            is_call = self._ahead.cut or (name and _ARGUMENTS.search(text, start, start + NEARBY))
            if at_line_start and is_call:
                return Found([Written(name, None, text[start:])], len(text))
            found = None
        if found and not _IN_DATA.search(before) and (end := _LINE_END.match(text, found.end)):
            return found._replace(end=end.end())
        self.misreads += 1
        return Found([], found.end if found else _end_of_data(text, start))

    def line(self, start: int, *, after_text: bool) -> Found | None:
        return self._labelled(start) or self._python(start, after_text=after_text)

    def _labelled(self, start: int) -> Found | None:
        """A line such as `### Tool call: {…}`, or ReAct's `Action: shell` and its input."""
        if not self._tools or self.has_given_up:
            return None
        label = self._ahead.match(_LABEL, start)
        if not label or (label["name"] and not self._is_tool(label["name"])):
            return None
        self._ahead.wait_for_end()
        found = calls.labelled(self._ahead.text, label.end(), self._tools)
        if found and label["aside"] and self._ahead.text.startswith(")", found.end):
            found = found._replace(end=found.end + 1)
        if found and (line_end := _LINE_END.match(self._ahead.text, found.end)):
            return found._replace(end=line_end.end())
        self.misreads += 1
        return None

    def _python(self, start: int, *, after_text: bool) -> Found | None:
        """Phi's `functools[…]`, or a reply that ends in a line such as `stay_silent()`."""
        ahead, text = self._ahead, self._ahead.text
        word = text[start : (end := ahead.end_of(_WORD, start, wait=False))]
        if end == len(text) and any(name.startswith(word) for name in ("functools", *self._tools)):
            ahead.wait_for_end()
        is_phi = word == "functools" and text.startswith("[", end)
        if not (is_phi or (word in self._tools and text.startswith("(", end))):
            return None
        ahead.wait_for_end()
        found = self.at(end if is_phi else start)
        if not found or ahead.end_of(SPACE, found.end) < len(text):
            return None
        # After other text, `glob("*.py")` is more likely a line of a program.
        if after_text and not is_phi and not re.match(r"\((?:\)|\s*\w+=)", text[end : end + 99]):
            return None
        return found

    def _is_tool(self, name: str) -> bool:
        return names.resolve(name, self._tools) is not None


def _end_of_data(text: str, start: int) -> int:
    """A call inside other data is part of that data."""
    reader = LiteralParser(text, start)
    try:
        reader.value()
    except Unreadable:
        return start + 1
    return reader.position
