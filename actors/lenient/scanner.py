"""Splits a model's text, while it streams, into what it says, what it thinks and what it calls.

The scanner follows as much of Markdown as tells quoted text from the model's own: fences, code
spans, block quotes and indented code. Each step either decides for good or waits for more, so the
result does not depend on how the text is split. What may be a call waits for the end of the reply,
as does whatever follows it.
"""

import re
from collections.abc import Callable, Mapping
from typing import NamedTuple

import regex

from actors.lenient import calls, names
from actors.lenient.arguments import Schema
from actors.lenient.calls import Found, Written
from actors.lenient.literals import LiteralParser, Unreadable

_TAGS = ("think", "thinking", "thought", "reasoning", "seed:think", "mm:think")
_THOUGHTS = {
    **{f"<{t}>": f"</{t}>" for tag in _TAGS for t in (tag, tag.title(), tag.upper())},
    "[THINK]": "[/THINK]",
    "◁think▷": "◁/think▷",
    "<|channel>thought": "<channel|>",
    "<|START_THINKING|>": "<|END_THINKING|>",
    "<|begin_of_thought|>": "<|end_of_thought|>",
    "<|inner_prefix|>": "<|inner_suffix|>",
}
_THOUGHT_START = "|".join(map(re.escape, _THOUGHTS))
_THOUGHT_END = "|".join(map(re.escape, _THOUGHTS.values()))
_LONGEST_END = max(map(len, _THOUGHTS.values()))
_PRE_OPENED_END = re.compile(f"(?<!`)(?:{_THOUGHT_END})")
_THOUGHT_EDGE = re.compile(f"(?m){_THOUGHT_START}|^(?P<end>{_THOUGHT_END})$")
_ANALYSIS_END = re.compile(r"<\|end\|>|(?=<\|start\|>|<\|channel\|>)")
_MARKER = regex.compile(
    f"(?P<thought>{_THOUGHT_START})"
    f"|(?P<thought_end>{_THOUGHT_END})"
    f"|(?P<call>{calls.OPENER}|{calls.ELEMENT})"
    f"|(?P<header>{calls.HEADER})"
    r"|(?P<result><\|?(?:tool_response|tool_result|function_results)\|?>|\[TOOL_RESULTS\])"
    rf"|(?P<leftover>{calls.CLOSER}"
    r"|<\|(?:end|return|im_end|eot_id|(?:START|END)_RESPONSE|(?:begin|end)_of_solution)\|>)"
)
_GAP = r"\s{0,40}"
_JSON = regex.compile(
    rf"""(?:\[{_GAP})?\{{{_GAP}["']?(?P<key>[\w.-]{{1,64}})["']?{_GAP}:{_GAP}"""
    r"""(?:["'](?P<value>[\w.: -]{0,99})["']|[{\[]|"\{)"""
)
_PYTHON = regex.compile(rf"\[{_GAP}(?P<name>[A-Za-z_][\w.-]{{0,99}})\(")
_LABEL = regex.compile(
    r"(?i) {0,3}(?:#{1,6} ?)?(?:\*\*)?(?:action|(?:tool|function)[ _]calls?|工具调用)(?: \d{1,2})?"
    r"(?:\*\*)?(?:[:\uff1a](?:\*\*)?|(?=\n))\s{0,40}+(?=[{\[]|```|`?(?P<name>[\w.-]{1,99}+)[^\w.-])"
)
_LINE = regex.compile(
    r"(?P<indent>[ \t]{0,40}+)(?:(?P<blank>\r?\n)|(?:(?:[-*+]|\d{1,3}[.)]) )?"
    r"(?:(?P<quote>>)|(?P<fence>`{3,40}+|~{3,40}+)(?P<info>[^`\n]{0,99}+)\n))"
)
_INDENT = re.compile(r" {4}|\t")
_FENCE_END = regex.compile(r"[ \t]{0,40}+(?P<fence>`{3,40}+|~{3,40}+)[ \t\r]{0,40}+(?:\n|(?=<))")
_CALL_FENCES = ("tool_code", "tool_call", "tool_calls")
_DATA_FENCES = ("", "json", "jsonc", "json5", "xml", "text")
_SPECIAL = re.compile(r"[\n`<\[{◁]")
_TICKS = re.compile("`+")
_SPAN_END = re.compile(r"`+|\n[ \t\r]*+\n")
_WORD = re.compile(r"\w{0,64}")
_SPACE = re.compile(r"\s*+")
_LINE_END = re.compile(rf"[ \t\r;,.}}]*+(?=\n|\Z|\{{|{calls.CLOSER}|<\|)")
_IN_DATA = re.compile(r"""(?:":|\[|["}\]],)\s*+\Z""")
_PROSE = re.compile(r"""[ ]?[^\x00-\x7f]|[ ]?[.,;:)"'/*?!]|[ ][A-Za-z]++(?:[ ,.](?![{(]))""")
_PLAIN_XML = re.compile("<function name=(.*)>")  # Many documents have such an element.
_CLOSER = re.compile(calls.CLOSER)
_ARGUMENTS = re.compile(rf"""["'](?:{"|".join(calls.ARGUMENT_KEYS)})["']\s*+:""")
_QUOTES = tuple("\"'“\u2018「«")
_NEARBY = 400
_MAX_MISREADS = 16  # Each may have read to the end, so this keeps the time linear.


class _Wait(Exception):
    """The text so far does not decide it."""


class Scanned(NamedTuple):
    text: str
    thoughts: list[str]
    calls: list[Written]
    pre_opened: bool  # It closed a thought that it had not opened.


class Scanner:
    """`show` gets the text as soon as it is known to be text. `withdraw` voids all that it got.

    `is_echo` tells whether some markup was given to the model, which makes it a quotation.
    With `pre_opened`, the text is expected to begin inside a thought.

    What a model says after a call, it says without the result, and often it makes one up. So those
    words are dropped, with the calls that follow them, unless the text is a story's `prose`.
    """

    def __init__(
        self,
        tools: Mapping[str, Schema],
        is_echo: Callable[[str], bool],
        show: Callable[[str], None],
        withdraw: Callable[[], None],
        *,
        pre_opened: bool = False,
        prose: bool = False,
    ) -> None:
        self._prose = prose
        self._tools = tools
        self._is_echo = is_echo
        self._show = show
        self._withdraw = withdraw
        self._text = ""  # What is undecided is `_text` from `_at` on, and then `_arrived`.
        self._at = 0
        self._arrived: list[str] = []
        self._arrived_size = 0
        self._ended = self._cut = False
        self._said: list[str] = []
        self._shown = 0  # How many pieces of `_said`.
        self._thoughts: list[list[str]] = []
        self._calls: list[Written] = []
        self._pre_opened = False
        self._misreads = 0
        self._never_closed: set[str] = set()
        self._thought_end = _PRE_OPENED_END
        self._begin()
        self._step: Callable[[], None] = self._at_line_start
        if pre_opened:
            self._step = self._in_expected_thought

    def _begin(self) -> None:
        self._step = self._at_line_start
        self._space: list[str] = []  # Held until text follows: the first, and that after markup.
        self._after_markup = False
        self._previous = "\n"  # The last character.
        self._line_is_blank = True  # So far.
        self._may_indent = False  # Whether an indented line here is code.
        self._fence = ""
        self._ticks = 0  # Those of the open code span.
        self._ran_on = False  # Whether words have followed a call.
        self._mentions = False  # Whether it talks about markers, so that a closing one is text.

    def feed(self, fragment: str) -> None:
        self._arrived.append(fragment)
        self._arrived_size += len(fragment)
        # A long wait is looked at again only when it has grown by a share of itself.
        if self._arrived_size * 16 >= len(self._text) - self._at - _NEARBY:
            self._scan()

    def finish(self, *, cut: bool) -> Scanned:
        """`cut` says that the output limit ended the text."""
        self._ended, self._cut = True, cut
        self._scan()
        if not self._after_markup:
            self._said += self._space
            self._flush()
        thoughts = ["".join(pieces).strip() for pieces in self._thoughts]
        return Scanned("".join(self._said), thoughts, self._calls, self._pre_opened)

    def _scan(self) -> None:
        self._text, self._at = self._text[self._at :] + "".join(self._arrived), 0
        self._arrived, self._arrived_size = [], 0
        try:
            while self._at < len(self._text):
                self._step()
        except _Wait:
            pass
        self._flush()

    def _flush(self) -> None:
        if fresh := "".join(self._said[self._shown :]):
            self._show(fresh)
        self._shown = len(self._said)

    # The steps. Each changes nothing before it waits.

    def _at_line_start(self) -> None:
        line = self._match(_LINE)
        if line and line["blank"]:
            self._ticks, self._may_indent = 0, bool(self._said)
            return self._say(line.end())
        if line and line["fence"] and len(line["fence"]) != self._ticks:
            return self._open_fence(line)
        is_code = self._may_indent and self._is_indented()
        if is_code or (line and line["quote"]):
            self._step = self._in_quoted_line
        elif self._ticks or not (self._take_labelled() or self._take_python_line()):
            self._step = self._in_prose
        self._may_indent = is_code
        return None

    def _in_quoted_line(self) -> None:
        end = self._text.find("\n", self._at) + 1
        self._say(end or len(self._text))
        if end:
            self._step = self._at_fenced_line if self._fence else self._at_line_start

    def _at_fenced_line(self) -> None:
        line = self._match(_FENCE_END)
        if line and line["fence"].startswith(self._fence):
            self._fence, self._step = "", self._at_line_start
            self._say(line.end())
        else:
            self._step = self._in_quoted_line

    def _in_prose(self) -> None:
        special = _SPECIAL.search(self._text, self._at)
        if not special or special.start() > self._at:
            self._say(special.start() if special else len(self._text))
        elif special[0] == "\n":
            self._say(special.end())
            self._step = self._at_line_start
        elif special[0] == "`":
            end = self._end_of(_TICKS, self._at)
            if self._ticks in (0, end - self._at) and (self._ticks or self._previous != "\\"):
                self._ticks = end - self._at - self._ticks
            self._say(end)
        elif self._cut and not self._ticks and self._ends_in_half_a_marker():
            self._take(Found([Written("", None, self._text[self._at :])], len(self._text)))
        elif not ((marker := self._match(_MARKER)) or self._may_be_call(self._at)):
            self._say(special.end())
        elif self._ticks:
            self._leave_code_span()
        elif marker:
            self._take_marker(marker)
        else:
            self._take_unmarked()

    def _in_thought(self) -> None:
        end = self._thought_end.search(self._text, self._at)
        if end and (self._ended or end[0] or end.end() + _LONGEST_END < len(self._text)):
            self._thoughts[-1].append(self._text[self._at : end.start()])
            return self._drop(end.end())
        if end:
            raise _Wait
        # One more than the longest marker stays, for the look behind it.
        stop = len(self._text) - (0 if self._ended else _LONGEST_END + 1)
        while not self._ended and stop > self._at and self._text[stop - 1] == "`":
            stop -= 1
        if stop <= self._at:
            raise _Wait
        self._thoughts[-1].append(self._text[self._at : stop])
        self._at = stop
        return None

    def _in_expected_thought(self) -> None:
        if not _PRE_OPENED_END.search(self._text, self._at):
            self._wait_for_end()
            if not self._cut:
                return self._begin()
        self._pre_opened = True
        return self._think(self._at, _PRE_OPENED_END)

    def _in_dropped_rest(self) -> None:
        self._at = len(self._text)

    # What a marker means.

    def _take_marker(self, marker: regex.Match[str]) -> None:
        in_sentence = not self._line_is_blank and self._previous in (" ", *_QUOTES)
        if marker["thought"]:
            self._take_thought(marker)
        elif marker["thought_end"]:
            ends_line = self._peek(marker.end(), 1) in "\r\n"
            stands_alone = self._line_is_blank and ends_line
            if (self._mentions and not stands_alone) or (in_sentence and not ends_line):
                self._say(marker.end())
            else:
                self._close_unopened_thought(marker.end())
        elif marker["call"] or (marker["header"] and calls.recipient(marker[0])):
            self._take_marked(marker)
        elif marker["header"] and "analysis" in marker[0]:
            self._think(marker.end(), _ANALYSIS_END)
        elif marker["result"] and self._calls:
            # It goes on to play the tool's part, and all that follows rests on that.
            self._drop_rest()
        elif marker["result"] or (marker["leftover"] and (self._mentions or in_sentence)):
            self._say(marker.end())
        else:
            self._drop(marker.end())

    def _take_thought(self, marker: regex.Match[str]) -> None:
        closer = _THOUGHTS[marker[0]]
        # Models close `<thinking>` with `</think>`, and the other way round.
        pattern = "</think(?:ing)?>" if closer.lower().startswith("</think") else re.escape(closer)
        end = re.compile(f"(?<!`)(?:{pattern})", re.IGNORECASE)
        if self._line_is_blank or not _PROSE.match(self._peek(marker.end(), 24)):
            return self._think(marker.end(), end)
        # Within a sentence, and followed by more of it: a thought only if it is closed or cut.
        closed = None if closer in self._never_closed else end.search(self._text, marker.end())
        if not closed:
            self._wait_for_end()
            if self._cut:
                return self._think(marker.end(), end)
            self._never_closed.add(closer)
        elif self._text[marker.end() : closed.start()].strip(" .…/,'\"") not in ("", "and", "和"):
            return self._think(marker.end(), end)
        self._mentions = True
        return self._say(marker.end())

    def _think(self, start: int, end: re.Pattern[str]) -> None:
        self._drop(start)
        self._thoughts.append([])
        self._thought_end, self._step = end, self._in_thought

    def _close_unopened_thought(self, end: int) -> None:
        if not self._thoughts:
            self._thoughts.append([*self._said, *(call.source for call in self._calls)])
            if self._shown:
                self._withdraw()
            self._said, self._shown, self._calls, self._pre_opened = [], 0, [], True
            self._begin()
        self._drop(end)

    def _take_marked(self, marker: regex.Match[str]) -> None:
        if (element := _PLAIN_XML.fullmatch(marker[0])) and not self._is_tool(element[1]):
            return self._say(marker.end())
        self._wait_for_end()
        after = marker.end()
        if _PROSE.match(self._text, after, after + _NEARBY) and not (
            self._line_is_blank and _CLOSER.search(self._text, after, after + _NEARBY)
        ):
            self._mentions = True
            return self._say(after)
        return self._take(calls.marked(self._text, self._at, self._tools))

    # Calls without a marker.

    def _may_be_call(self, start: int) -> bool:
        if not self._tools or self._misreads > _MAX_MISREADS:
            return False
        if self._line_is_blank and (listed := self._match(_PYTHON, start)):
            return self._is_tool(listed["name"])
        if not (opening := self._match(_JSON, start)):
            return False
        key, value = opening["key"], opening["value"]
        if value is None:
            return key in (*calls.NESTING_KEYS, *calls.ARGUMENT_KEYS) or self._is_tool(key)
        if key in calls.NAME_KEYS:
            return self._is_tool(value)
        return value in ("function", "tool_use", "tool_call") or value.startswith("call_")

    def _take_unmarked(self) -> None:
        self._wait_for_end()
        text, start = self._text, self._at
        try:
            found = calls.unmarked(text, start, self._tools)
        except Unreadable:
            opening = _JSON.match(text, start)
            name = (opening and opening["key"] in calls.NAME_KEYS and opening["value"]) or ""
            is_call = self._cut or (name and _ARGUMENTS.search(text, start, start + _NEARBY))
            if self._line_is_blank and is_call:
                return self._take(Found([Written(name, None, text[start:])], len(text)))
            found = None
        in_data = _IN_DATA.search("".join(self._said[-80:])[-80:])
        if found and not in_data and (line_end := _LINE_END.match(text, found.end)):
            return self._take(found._replace(end=line_end.end()))
        self._misreads += 1
        return self._say(found.end if found else self._end_of_data(start))

    def _end_of_data(self, start: int) -> int:
        """A call inside other data is part of that data."""
        reader = LiteralParser(self._text, start)
        try:
            reader.value()
        except Unreadable:
            return start + 1
        return reader.position

    def _take_labelled(self) -> bool:
        """A line such as `### Tool call: {…}`, or ReAct's `Action: shell` and its input."""
        if not self._tools or self._misreads > _MAX_MISREADS:
            return False
        label = self._match(_LABEL)
        if not label or (label["name"] and not self._is_tool(label["name"])):
            return False
        self._wait_for_end()
        found = calls.labelled(self._text, label.end(), self._tools)
        if not (found and (line_end := _LINE_END.match(self._text, found.end))):
            self._misreads += 1
            return False
        self._take(found._replace(end=line_end.end()))
        return True

    def _take_python_line(self) -> bool:
        """Phi's `functools[…]`, or a reply that ends in a line such as `stay_silent()`."""
        text, start = self._text, self._at
        word = text[start : (end := self._end_of(_WORD, start, wait=False))]
        if end == len(text) and any(name.startswith(word) for name in ("functools", *self._tools)):
            self._wait_for_end()
        is_phi = word == "functools" and text.startswith("[", end)
        if not (is_phi or (word in self._tools and text.startswith("(", end))):
            return False
        self._wait_for_end()
        found = self._unmarked(end if is_phi else start)
        if not found or self._end_of(_SPACE, found.end) < len(text):
            return False
        # After other text, `glob("*.py")` is more likely a line of a program.
        if self._said and not is_phi and not re.match(r"\((?:\)|\s*\w+=)", text[end : end + 99]):
            return False
        self._take(found)
        return True

    def _open_fence(self, line: regex.Match[str]) -> None:
        info, start = line["info"].strip().lower(), line.end()
        if info in _CALL_FENCES or (info in _DATA_FENCES and not self._said):
            body = self._end_of(_SPACE, start)
            marker = self._match(_MARKER, body)
            is_marked = bool(marker and marker["call"])
            if info in _CALL_FENCES or is_marked or self._may_be_call(body):
                self._wait_for_end()
                if found := self._fenced(body, line["fence"], info, is_marked=is_marked):
                    return self._take(found)
        self._fence, self._ticks, self._step = line["fence"], 0, self._at_fenced_line
        return self._say(start)

    def _fenced(self, body: int, fence: str, info: str, *, is_marked: bool) -> Found | None:
        """The calls that fill a fence, if it is named for calls or is the whole reply."""
        text, found, end = self._text, list[Written](), body
        while end < len(text) and not text.startswith(fence, end):
            more = calls.marked(text, end, self._tools) if is_marked else self._unmarked(end)
            if not more or more.end == end:
                closing = text.find(f"\n{fence}", end)
                if not (info in _CALL_FENCES or (self._cut and closing < 0)):
                    return None
                end = len(text) if closing < 0 else closing + 1
                found.append(Written("", None, text[body:end]))
                break
            found += more.calls
            end = self._end_of(_SPACE, more.end)
        end = min(end + len(fence), len(text))
        if info in _CALL_FENCES or self._end_of(_SPACE, end) == len(text):
            return Found(found, end)
        return None

    def _unmarked(self, start: int) -> Found | None:
        if self._misreads <= _MAX_MISREADS:
            try:
                return calls.unmarked(self._text, start, self._tools)
            except Unreadable:
                self._misreads += 1
        return None

    def _is_tool(self, name: str) -> bool:
        return names.resolve(name, self._tools) is not None

    # Moving on.

    def _take(self, found: Found) -> None:
        is_quoted = self._previous in _QUOTES and self._text.startswith(
            (*_QUOTES, *"”\u2019」»"), found.end
        )
        is_broken = any(call.arguments is None for call in found.calls)
        self._misreads += is_broken
        if (not is_broken or self._misreads <= _MAX_MISREADS) and (
            is_quoted or any(map(self._is_echo, {call.source for call in found.calls}))
        ):
            self._mentions, self._step = True, self._in_prose
            return self._say(found.end)
        self._calls += () if self._ran_on else found.calls
        # Where a broken call ends is a guess, and what follows may be the inside of an argument.
        return self._drop_rest() if is_broken else self._drop(found.end)

    def _leave_code_span(self) -> None:
        """Backticks that nothing closes within their paragraph open no span."""
        for end in _SPAN_END.finditer(self._text, self._at):
            if end[0].startswith("\n"):
                break
            if end.end() == len(self._text):
                self._wait_for_end()
            if len(end[0]) == self._ticks:
                self._say(end.end())
                break
        else:
            self._wait_for_end()
        self._ticks = 0

    def _say(self, end: int) -> None:
        piece, self._at = self._text[self._at : end], end
        _, newline, last_line = piece.rpartition("\n")
        self._line_is_blank = (self._line_is_blank or bool(newline)) and not last_line.strip()
        self._previous = piece[-1:] or self._previous
        if self._calls and not self._prose:
            self._ran_on |= any(map(str.isalpha, piece))
            return
        if self._after_markup or not self._said:
            words = piece.lstrip()
            self._space.append(piece[: len(piece) - len(words)])
            if not words:
                return
            is_spaced = self._after_markup and (not self._said or self._said[-1][-1].isspace())
            piece = words if is_spaced else "".join(self._space) + words
            self._space, self._after_markup = [], False
        if piece:
            self._said.append(piece)

    def _drop(self, end: int) -> None:
        self._at, self._after_markup = end, True
        self._previous, self._line_is_blank, self._may_indent = "\n", True, False
        self._step = self._at_line_start

    def _drop_rest(self) -> None:
        """Unless it turns out that all this was in a thought that the template had opened."""
        edge = None if self._thoughts else _THOUGHT_EDGE.search(self._text, self._at)
        if edge and edge["end"]:
            self._close_unopened_thought(edge.end())
        else:
            self._after_markup, self._step = True, self._in_dropped_rest

    # Looking ahead.

    def _ends_in_half_a_marker(self) -> bool:
        found = _MARKER.match(self._text, self._at, partial=True)
        return bool(found and found.partial and (len(found[0]) > 2 or self._after_markup))

    def _wait_for_end(self) -> None:
        if not self._ended:
            raise _Wait

    def _match(
        self, pattern: regex.Pattern[str], start: int | None = None
    ) -> regex.Match[str] | None:
        at = self._at if start is None else start
        found = pattern.match(self._text, at, partial=not self._ended)
        if found and found.partial:
            raise _Wait
        return found

    def _end_of(self, run: re.Pattern[str], start: int, *, wait: bool = True) -> int:
        found = run.match(self._text, start)
        assert found is not None
        if wait and found.end() == len(self._text):
            self._wait_for_end()
        return found.end()

    def _peek(self, start: int, length: int) -> str:
        if start + length > len(self._text):
            self._wait_for_end()
        return self._text[start : start + length]

    def _is_indented(self) -> bool:
        return _INDENT.match(self._text, self._at) is not None
