"""Stands between a model call and its caller, so that draft and Response hold what was meant."""

import re
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Protocol

import msgspec
from msgspec import structs

from actors.lenient import arguments, names
from actors.lenient.arguments import Schema
from actors.lenient.literals import Unreadable
from harness.sessions.events import (
    Block,
    Entry,
    EpochStarted,
    Input,
    Reasoning,
    Response,
    Stop,
    Text,
    ToolCall,
    ToolResult,
    ToolSpec,
)

if TYPE_CHECKING:
    from actors.lenient.calls import Written
    from actors.lenient.scanner import Scanned, Scanner

IN_TEXT = "in-text"  # The `wire_name` of a thought that came as text. No API is sent it back.
UNNAMED = "unreadable_call"
BROKEN = "Unreadable: "  # Starts the arguments of a broken call, so that nothing can parse them.
UNREADABLE = "Your tool call was broken or unfinished. Write it again, whole and well-formed."
MAX_CALLS = 200

# What quoting as JSON adds, and what a model changes when it copies.
_LAYOUT = re.compile(r"""\\++[nrt]?|[\s"']++""")


class Listener(Protocol):
    """Follows a reply while it streams. What it hears counts only once a Response is returned."""

    def progressed(self) -> None:
        """The reply is arriving. Called with every fragment, also with those that are not told."""

    def text(self, fragment: str) -> None:
        """More of the reply's plain text."""

    def arguments(self, call: int, name: str, fragment: str) -> None:
        """More argument text for the reply's tool call number `call`, counted from 0."""

    def retrying(self) -> None:
        """Everything heard so far is void, and another attempt follows."""


class Interpreter:
    """The Listener of one model call. `listener` hears exactly the text of what `meant` returns.

    `pre_opened` is whether the model's template opens a thought for it, so that its text begins
    inside one: at first as expected, and after `meant` as the reply has shown.
    """

    def __init__(
        self,
        epoch: EpochStarted,
        entries: Sequence[Entry],
        listener: Listener | None,
        *,
        pre_opened: bool = False,
        prose: bool = False,
    ) -> None:
        self.pre_opened = pre_opened
        self._prose = prose
        self._epoch = epoch
        self._entries = entries
        self._listener = listener
        self._heard: list[str] = []
        self._scanner: Scanner | None = None

    def progressed(self) -> None:
        if self._listener:
            self._listener.progressed()

    def text(self, fragment: str) -> None:
        self._heard.append(fragment)
        self._scanning().feed(fragment)

    def arguments(self, call: int, name: str, fragment: str) -> None:
        if self._listener:
            self._listener.arguments(call, names.resolve(name, self._tools) or name, fragment)

    def retrying(self) -> None:
        self._heard, self._scanner = [], None
        self._withdraw()

    def meant(self, response: Response) -> Response:
        """Thoughts in the text become Reasoning, and calls in it become ordinary calls."""
        written = response.text
        if "".join(self._heard) != written:
            if self._heard:
                self.retrying()
            self.text(written)
        if not written:
            return response
        scanned = self._scanning().finish(cut=response.stop is not Stop.COMPLETE)
        self.pre_opened = scanned.pre_opened
        return response if scanned.text == written else self._rebuilt(response, scanned)

    def _rebuilt(self, response: Response, scanned: "Scanned") -> Response:
        blocks: list[Block] = [Reasoning(each, IN_TEXT) for each in scanned.thoughts if each]
        texts = [block for block in response.blocks if isinstance(block, Text)]
        # The Responses API refuses reasoning whose message is gone.
        orphaned = any(each.item_id for each in texts[bool(scanned.text) :])
        for block in response.blocks:
            if isinstance(block, Reasoning) and orphaned:
                blocks.append(structs.replace(block, signature=None))
            elif not isinstance(block, Text):
                blocks.append(block)
            elif block is texts[0] and scanned.text:
                blocks.append(structs.replace(block, text=scanned.text, phase=texts[-1].phase))
        stop = response.stop
        if stop is Stop.COMPLETE:
            made = response.calls
            recapped = self._just_made() if scanned.text else []
            blocks += (
                _as_call(each)
                for each in scanned.calls[:MAX_CALLS]
                if not self._repeats(each, made if each.is_marked else made + recapped)
            )
        elif scanned.calls or not scanned.text:
            stop = Stop.CUT
        return structs.replace(response, blocks=tuple(blocks), stop=stop)

    def _just_made(self) -> list[ToolCall]:
        """The last step's calls that worked. Among words, one with no marker only tells of it."""
        worked: set[str] = set()
        for entry in reversed(self._entries):
            if not isinstance(entry, ToolResult):
                made = entry.calls if isinstance(entry, Response) else []
                return [call for call in made if call.id in worked]
            if not entry.is_error:
                worked.add(entry.call_id)
        return []

    def _repeats(self, written: "Written", made: list[ToolCall]) -> bool:
        """Some servers read a call and leave its text, or the remains of it, in place."""
        for call in made:
            if written.arguments is None and not written.name:
                return True
            if names.resolve(written.name, [call.name]):
                try:
                    given = arguments.as_object(written.arguments or call.arguments)
                    if given == arguments.as_object(call.arguments):
                        return True
                except Unreadable:
                    continue
        return False

    def _scanning(self) -> "Scanner":
        from actors.lenient.scanner import Scanner  # Its patterns are slow to compile.

        self._scanner = self._scanner or Scanner(
            self._tools,
            self._is_echo,
            self._show,
            self._withdraw,
            pre_opened=self.pre_opened,
            prose=self._prose,
        )
        return self._scanner

    def _show(self, text: str) -> None:
        if self._listener:
            self._listener.text(text)

    def _withdraw(self) -> None:
        if self._listener:
            self._listener.retrying()

    def _is_echo(self, markup: str) -> bool:
        return _LAYOUT.sub("", markup) in self._given

    @cached_property
    def _given(self) -> str:
        texts = (
            entry.text if isinstance(entry, Input) else entry.content
            for entry in self._entries
            if isinstance(entry, Input | ToolResult)
        )
        # Notes and AGENTS.md are quoted there. The prompt's own words may show how to call.
        facts = (line for line in self._epoch.system.split("\n") if line.startswith('"'))
        return _LAYOUT.sub("", "\0".join([*facts, *texts]))

    @cached_property
    def _tools(self) -> dict[str, Schema]:
        return _schemas(self._epoch.tools)


@lru_cache(maxsize=64)
def _schemas(tools: tuple[ToolSpec, ...]) -> dict[str, Schema]:
    return {tool.name: msgspec.json.decode(tool.parameters) for tool in tools}


def _as_call(written: "Written") -> ToolCall:
    """The turn gives it an id. A broken one fails as any call does, which tells the model why."""
    given = BROKEN + written.source if written.arguments is None else written.arguments
    return ToolCall("", names.cleaned(written.name) or UNNAMED, given)
