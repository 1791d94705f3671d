"""Values in a server's settings that are yet to be filled in: variables, and READMEs' examples.

An example such as `<YOUR_TOKEN>` is never sent or stored as if it were the value.
"""

import re
from collections.abc import Callable, Mapping
from pathlib import Path

from msgspec import Struct

_VARIABLE = (
    r"\$\{(?:env:)?(?P<name>[^{}]+?)(?::-(?P<default>[^{}]*))?\}"
    r"|(?:^|(?<=^Bearer ))\$(?P<bare>(?-i:[A-Z][A-Z\d_]+))$"
)
_PATH = (
    r"(?<![^\s=:,])(?!//)(?:[\w/~.-]*/)?"
    r"(?:path[/_]to|(?:users|home)/(?:your\w*|your-name|user-?name))/[^\s:,]*"
)
_EXAMPLES = (
    _PATH,
    r"<[^<>=@]{1,80}>",
    r"\{\{[^{}]{1,80}\}\}",
    r"[\[{][\w -]{0,40}(?:your|key|token|secret|password)[\w -]{0,40}[\]}]",
    r"(?<![\w.-])your[\w.-]*@[\w.-]+",
    r"(?<![\w-])(?:[\w-]*[_-])?your(?:[_-][\w-]+|(?: \w+)+|(?:api|key|token|secret|pass)\w*)",
    r"(?<![\w-])(?:[\w-]+[_-]here|(?:change|replace)[_-]?me|replace[_-]with[\w-]+)(?![\w-])",
    r"(?<![\w/.*-])(?:[a-z\d]{1,8}[_-]){0,2}(?:x{3,}[x_-]*|\*{3,}|\.{3}|…)(?![\w/.*-])",
)
_OPEN = re.compile("|".join([_VARIABLE, *_EXAMPLES]), re.IGNORECASE)
_INPUT = "input:"
_LEAD = 7  # Characters by which an answer is seen to repeat what stands before its blank.


class Blank(Struct, frozen=True):
    """Something that the Human has to give."""

    name: str
    hint: str = ""  # The example that stood there, or the file's own description.
    is_path: bool = False  # Then it is no secret, and may be typed in the open.


class Filler:
    """For one server. `answers` are the Human's, and `variable` gives "" for one that is unset."""

    def __init__(
        self,
        answers: Mapping[str, str],
        variable: Callable[[str], str],
        inputs: Mapping[str, str],
    ) -> None:
        self.blanks: dict[str, Blank] = {}
        self.own: dict[str, str] = {}  # The server's variables, which its command may name.
        self._is_declined = False
        self._answers, self._variable, self._inputs = answers, variable, inputs

    def optional(self, name: str, text: str) -> str | None:
        """A variable's or a header's value. None if the Human chose to leave it out."""
        found, answer = _OPEN.search(text), self._answers.get(name, "")
        if found and found.start() and answer.startswith(text[: found.start()][:_LEAD]):
            return answer  # It is the whole value, as `Bearer X` is for `Bearer <token>`.
        self._is_declined = False
        filled = self._filled(f"<{text}>" if text == name else text, name, optional=True)
        return None if self._is_declined else filled

    def needed(self, text: str) -> str:
        return self._filled(text, "", optional=False)

    def _filled(self, text: str, label: str, optional: bool) -> str:
        if sum(found.lastgroup is None for found in _OPEN.finditer(text)) > 1:
            label = ""  # Each example goes by its own words.

        def value(found: re.Match[str]) -> str:
            if not (name := found["name"] or found["bare"]):
                is_path = bool(re.match(_PATH, found[0], re.IGNORECASE))
                blank = Blank(label or found[0], found[0] if label else "", is_path)
            elif name.startswith(_INPUT):
                name = name.removeprefix(_INPUT)
                blank = Blank(name, self._inputs.get(name, ""))
            elif known := self.own.get(name) or _built_in(name) or self._variable(name):
                return known
            elif found["default"] is not None:
                return found["default"]
            else:
                blank = Blank(name, is_path=name == "workspaceFolder")
            answer = self._answers.get(blank.name)
            if answer == "" and optional:
                self._is_declined = True
            elif not answer:
                self.blanks[blank.name] = blank
            return answer or found[0]

        filled = _OPEN.sub(value, text)
        return re.sub("^~(?=/|$)", lambda _: str(Path.home()), filled)


def _built_in(name: str) -> str:
    if name in ("userHome", "HOME"):
        return str(Path.home())
    return "/" if name in ("/", "pathSeparator") else ""
