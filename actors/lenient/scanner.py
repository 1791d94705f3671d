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
from actors.lenient.lookahead import NEARBY, SPACE, Lookahead, Wait
from actors.lenient.unmarked import Unmarked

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
_PROSE = re.compile(r"""[ ]?[^\x00-\x7f]|[ ]?[.,;:)"'/*?!]|[ ][A-Za-z]++(?:[ ,.](?![{(]))""")
_PLAIN_XML = re.compile("<function name=(.*)>")  # Many documents have such an element.
_CLOSER = re.compile(calls.CLOSER)
_QUOTES = tuple("\"'“\u2018「«")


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
        self._ahead = Lookahead()  # What is undecided is its text from `_at` on, and `_arrived`.
        self._unmarked = Unmarked(self._ahead, tools)
        self._at = 0
        self._arrived: list[str] = []
        self._arrived_size = 0
        self._said: list[str] = []
        self._shown = 0  # How many pieces of `_said`.
        self._thoughts: list[list[str]] = []
        self._calls: list[Written] = []
        self._pre_opened = False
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
        if self._arrived_size * 16 >= len(self._ahead.text) - self._at - NEARBY:
            self._scan()

    def finish(self, *, cut: bool) -> Scanned:
        """`cut` says that the output limit ended the text."""
        self._ahead.ended, self._ahead.cut = True, cut
        self._scan()
        if not self._after_markup:
            self._said += self._space
            self._flush()
        thoughts = ["".join(pieces).strip() for pieces in self._thoughts]
        return Scanned("".join(self._said), thoughts, self._calls, self._pre_opened)

    def _scan(self) -> None:
        self._ahead.text, self._at = self._ahead.text[self._at :] + "".join(self._arrived), 0
        self._arrived, self._arrived_size = [], 0
        try:
            while self._at < len(self._ahead.text):
                self._step()
        except Wait:
            pass
        self._flush()

    def _flush(self) -> None:
        if fresh := "".join(self._said[self._shown :]):
            self._show(fresh)
        self._shown = len(self._said)

    # The steps. Each changes nothing before it waits.

    def _at_line_start(self) -> None:
        line = self._ahead.match(_LINE, self._at)
        if line and line["blank"]:
            self._ticks, self._may_indent = 0, bool(self._said)
            return self._say(line.end())
        if line and line["fence"] and len(line["fence"]) != self._ticks:
            return self._open_fence(line)
        is_code = self._may_indent and self._is_indented()
        if is_code or (line and line["quote"]):
            self._step = self._in_quoted_line
        elif self._ticks or not self._take_line():
            self._step = self._in_prose
        self._may_indent = is_code
        return None

    def _in_quoted_line(self) -> None:
        end = self._ahead.text.find("\n", self._at) + 1
        self._say(end or len(self._ahead.text))
        if end:
            self._step = self._at_fenced_line if self._fence else self._at_line_start

    def _at_fenced_line(self) -> None:
        line = self._ahead.match(_FENCE_END, self._at)
        if line and line["fence"].startswith(self._fence):
            self._fence, self._step = "", self._at_line_start
            self._say(line.end())
        else:
            self._step = self._in_quoted_line

    def _in_prose(self) -> None:
        special = _SPECIAL.search(self._ahead.text, self._at)
        if not special or special.start() > self._at:
            self._say(special.start() if special else len(self._ahead.text))
        elif special[0] == "\n":
            self._say(special.end())
            self._step = self._at_line_start
        elif special[0] == "`":
            end = self._ahead.end_of(_TICKS, self._at)
            if self._ticks in (0, end - self._at) and (self._ticks or self._previous != "\\"):
                self._ticks = end - self._at - self._ticks
            self._say(end)
        elif self._ahead.cut and not self._ticks and self._ends_in_half_a_marker():
            self._take(
                Found([Written("", None, self._ahead.text[self._at :])], len(self._ahead.text))
            )
        elif not ((marker := self._ahead.match(_MARKER, self._at)) or self._may_be_call(self._at)):
            self._say(special.end())
        elif self._ticks:
            self._leave_code_span()
        elif marker:
            self._take_marker(marker)
        else:
            self._take_unmarked()

    def _in_thought(self) -> None:
        end = self._thought_end.search(self._ahead.text, self._at)
        if end and (
            self._ahead.ended or end[0] or end.end() + _LONGEST_END < len(self._ahead.text)
        ):
            self._thoughts[-1].append(self._ahead.text[self._at : end.start()])
            return self._drop(end.end())
        if end:
            raise Wait
        # One more than the longest marker stays, for the look behind it.
        stop = len(self._ahead.text) - (0 if self._ahead.ended else _LONGEST_END + 1)
        while not self._ahead.ended and stop > self._at and self._ahead.text[stop - 1] == "`":
            stop -= 1
        if stop <= self._at:
            raise Wait
        self._thoughts[-1].append(self._ahead.text[self._at : stop])
        self._at = stop
        return None

    def _in_expected_thought(self) -> None:
        if not _PRE_OPENED_END.search(self._ahead.text, self._at):
            self._ahead.wait_for_end()
            if not self._ahead.cut:
                return self._begin()
        self._pre_opened = True
        return self._think(self._at, _PRE_OPENED_END)

    def _in_dropped_rest(self) -> None:
        self._at = len(self._ahead.text)

    # What a marker means.

    def _take_marker(self, marker: regex.Match[str]) -> None:
        in_sentence = not self._line_is_blank and self._previous in (" ", *_QUOTES)
        if marker["thought"]:
            self._take_thought(marker)
        elif marker["thought_end"]:
            ends_line = self._ahead.peek(marker.end(), 1) in "\r\n"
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
        if self._line_is_blank or not _PROSE.match(self._ahead.peek(marker.end(), 24)):
            return self._think(marker.end(), end)
        # Within a sentence, and followed by more of it: a thought only if it is closed or cut.
        closed = (
            None if closer in self._never_closed else end.search(self._ahead.text, marker.end())
        )
        if not closed:
            self._ahead.wait_for_end()
            if self._ahead.cut:
                return self._think(marker.end(), end)
            self._never_closed.add(closer)
        elif self._ahead.text[marker.end() : closed.start()].strip(" .…/,'\"") not in (
            "",
            "and",
            "和",
        ):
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
        if (element := _PLAIN_XML.fullmatch(marker[0])) and not names.resolve(
            element[1], self._tools
        ):
            return self._say(marker.end())
        self._ahead.wait_for_end()
        after = marker.end()
        if _PROSE.match(self._ahead.text, after, after + NEARBY) and not (
            self._line_is_blank and _CLOSER.search(self._ahead.text, after, after + NEARBY)
        ):
            self._mentions = True
            return self._say(after)
        return self._take(calls.marked(self._ahead.text, self._at, self._tools))

    # Calls without a marker.

    def _may_be_call(self, start: int) -> bool:
        return self._unmarked.may_start(start, at_line_start=self._line_is_blank)

    def _take_unmarked(self) -> None:
        before = "".join(self._said[-80:])[-80:]
        found = self._unmarked.in_prose(self._at, before, at_line_start=self._line_is_blank)
        return self._take(found) if found.calls else self._say(found.end)

    def _take_line(self) -> bool:
        if found := self._unmarked.line(self._at, after_text=bool(self._said)):
            self._take(found)
        return bool(found)

    def _open_fence(self, line: regex.Match[str]) -> None:
        info, start = line["info"].strip().lower(), line.end()
        if info in _CALL_FENCES or (info in _DATA_FENCES and not self._said):
            body = self._ahead.end_of(SPACE, start)
            marker = self._ahead.match(_MARKER, body)
            is_marked = bool(marker and marker["call"])
            if info in _CALL_FENCES or is_marked or self._may_be_call(body):
                self._ahead.wait_for_end()
                if found := self._fenced(body, line["fence"], info, is_marked=is_marked):
                    return self._take(found)
        self._fence, self._ticks, self._step = line["fence"], 0, self._at_fenced_line
        return self._say(start)

    def _fenced(self, body: int, fence: str, info: str, *, is_marked: bool) -> Found | None:
        """The calls that fill a fence, if it is named for calls or is the whole reply."""
        text, found, end = self._ahead.text, list[Written](), body
        while end < len(text) and not text.startswith(fence, end):
            more = calls.marked(text, end, self._tools) if is_marked else self._unmarked.at(end)
            if not more or more.end == end:
                closing = text.find(f"\n{fence}", end)
                if not (info in _CALL_FENCES or (self._ahead.cut and closing < 0)):
                    return None
                end = len(text) if closing < 0 else closing + 1
                found.append(Written("", None, text[body:end]))
                break
            found += more.calls
            end = self._ahead.end_of(SPACE, more.end)
        end = min(end + len(fence), len(text))
        if info in _CALL_FENCES or self._ahead.end_of(SPACE, end) == len(text):
            return Found(found, end)
        return None

    # Moving on.

    def _take(self, found: Found) -> None:
        is_quoted = self._previous in _QUOTES and self._ahead.text.startswith(
            (*_QUOTES, *"”\u2019」»"), found.end
        )
        is_broken = any(call.arguments is None for call in found.calls)
        self._unmarked.misreads += is_broken
        if not (is_broken and self._unmarked.has_given_up) and (
            is_quoted or any(map(self._is_echo, {call.source for call in found.calls}))
        ):
            self._mentions, self._step = True, self._in_prose
            return self._say(found.end)
        self._calls += () if self._ran_on else found.calls
        # Where a broken call ends is a guess, and what follows may be the inside of an argument.
        return self._drop_rest() if is_broken else self._drop(found.end)

    def _leave_code_span(self) -> None:
        """Backticks that nothing closes within their paragraph open no span."""
        for end in _SPAN_END.finditer(self._ahead.text, self._at):
            if end[0].startswith("\n"):
                break
            if end.end() == len(self._ahead.text):
                self._ahead.wait_for_end()
            if len(end[0]) == self._ticks:
                self._say(end.end())
                break
        else:
            self._ahead.wait_for_end()
        self._ticks = 0

    def _say(self, end: int) -> None:
        piece, self._at = self._ahead.text[self._at : end], end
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
        edge = None if self._thoughts else _THOUGHT_EDGE.search(self._ahead.text, self._at)
        if edge and edge["end"]:
            self._close_unopened_thought(edge.end())
        else:
            self._after_markup, self._step = True, self._in_dropped_rest

    # Looking ahead.

    def _ends_in_half_a_marker(self) -> bool:
        found = _MARKER.match(self._ahead.text, self._at, partial=True)
        return bool(found and found.partial and (len(found[0]) > 2 or self._after_markup))

    def _is_indented(self) -> bool:
        return _INDENT.match(self._ahead.text, self._at) is not None
