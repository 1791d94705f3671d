"""Looking ahead in a text that is still arriving."""

import re

import regex

SPACE = re.compile(r"\s*+")
NEARBY = 400


class Wait(Exception):
    """The text so far does not decide it."""


class Lookahead:
    """Each method raises `Wait` if more text could change its answer."""

    def __init__(self) -> None:
        self.text = ""
        self.ended = False
        self.cut = False  # By the output limit.

    def wait_for_end(self) -> None:
        if not self.ended:
            raise Wait

    def match(self, pattern: regex.Pattern[str], start: int) -> regex.Match[str] | None:
        found = pattern.match(self.text, start, partial=not self.ended)
        if found and found.partial:
            raise Wait
        return found

    def end_of(self, run: re.Pattern[str], start: int, *, wait: bool = True) -> int:
        found = run.match(self.text, start)
        assert found is not None
        if wait and found.end() == len(self.text):
            self.wait_for_end()
        return found.end()

    def peek(self, start: int, length: int) -> str:
        if start + length > len(self.text):
            self.wait_for_end()
        return self.text[start : start + length]
