"""The terminal during a chat: messages scroll by above drafts, a status line and the prompt.

prompt_toolkit runs on asyncio, so it gets a thread of its own, and that thread does all the
writing. Trio's side only leaves things here for the next redraw.
"""

import queue
from collections.abc import Callable, Mapping, Sequence
from functools import partial

import trio
from prompt_toolkit import ANSI, Application
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.filters import Condition
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.layout import (
    BufferControl,
    ConditionalContainer,
    FormattedTextControl,
    HSplit,
    Layout,
    Window,
)
from prompt_toolkit.output import create_output
from prompt_toolkit.output.vt100 import Vt100_Output
from rich.console import RenderableType

from gateway.cli.chat.pointers import Picker
from gateway.cli.terminal.output import open_console
from gateway.cli.terminal.wrapping import WrappedText
from gateway.client.background import open_background
from harness.messaging.records import Links

_SPARE_ROWS = 4
_LEAST_DRAFT_ROWS = 3
_CANDIDATES = 8


class Screen:
    def __init__(
        self, on_line: Callable[[str, Links], None], preview: Callable[[Links], str]
    ) -> None:
        """Both are given what was picked: `on_line` in Trio's thread, `preview` in the other."""
        self._on_line = on_line
        self._preview = preview
        self._picker = Picker()
        self._trio = trio.lowlevel.current_trio_token()
        self._console = open_console()
        self._blocks: queue.SimpleQueue[RenderableType] = queue.SimpleQueue()
        self._live: tuple[Sequence[RenderableType], str] = (), ""
        self._closing = False
        self._input = Buffer(multiline=True)
        self._app = self._create_app()

    def append(self, block: RenderableType) -> None:
        self._blocks.put(block)
        self._app.invalidate()

    def show(self, drafts: Sequence[RenderableType], status: str) -> None:
        self._live = drafts, status
        self._app.invalidate()

    def offer(self, offers: Mapping[str, Links]) -> None:
        """What Tab can pick, by label."""
        self._picker.offers = offers

    async def run(self) -> None:
        """Until the user leaves. Even when cancelled, it first gives the terminal back."""

        async def close_when_cancelled() -> None:
            try:
                await trio.sleep_forever()
            finally:
                self._closing = True
                self._app.invalidate()

        async with open_background() as nursery:
            nursery.start_soon(close_when_cancelled)
            await trio.to_thread.run_sync(partial(self._app.run, handle_sigint=False))

    def _create_app(self) -> Application[None]:
        output = create_output()
        if isinstance(output, Vt100_Output):
            output.enable_cpr = False  # The layout has no use for the rows below the cursor.
        live = Window(FormattedTextControl(self._lay_out_live), dont_extend_height=True)
        prompt = Window(
            BufferControl(self._input),
            get_line_prefix=lambda line, wrap: [("bold ansigreen", "  " if line or wrap else "> ")],
            wrap_lines=True,
            dont_extend_height=True,
        )
        has_news = Condition(lambda: any(self._live) or bool(self._hint()))
        rows = [ConditionalContainer(live, has_news), prompt]
        return Application(
            Layout(HSplit(rows), focused_element=prompt),
            key_bindings=self._create_keys(),
            output=output,
            erase_when_done=True,
            min_redraw_interval=0.02,
            before_render=self._before_render,
        )

    def _create_keys(self) -> KeyBindings:
        keys = KeyBindings()
        is_empty = Condition(lambda: not self._input.text)

        @keys.add("enter")
        def send(event: KeyPressEvent) -> None:
            if line := self._input.text.rstrip():
                self._trio.run_sync_soon(self._on_line, line, self._picker.links(line))
                self._input.reset(append_to_history=True)
                self._picker.forget()

        @keys.add("tab")
        def pick(event: KeyPressEvent) -> None:
            typed, labels = self._picker.candidates(self._input.document.text_before_cursor)
            if labels:
                self._input.delete_before_cursor(len(typed))
                self._input.insert_text(f"{labels[0]} ")
                self._picker.pick(labels[0])

        @keys.add("escape", "enter")
        def break_line(event: KeyPressEvent) -> None:
            self._input.insert_text("\n")

        @keys.add("c-c", filter=~is_empty)
        def clear(event: KeyPressEvent) -> None:
            self._input.reset()

        @keys.add("c-c", filter=is_empty)
        @keys.add("c-d", filter=is_empty)
        def leave(event: KeyPressEvent) -> None:
            event.app.exit()

        return keys

    def _before_render(self, app: Application[None]) -> None:
        """Messages go out in the redraw that removes their draft, with the terminal still raw."""
        if not self._blocks.empty():
            app.renderer.erase()
            while not self._blocks.empty():
                app.output.write_raw(self._render(self._blocks.get()))
            app.output.flush()
        if self._closing and not app.is_done:
            app.exit()

    def _lay_out_live(self) -> ANSI:
        """Each draft's heading and as much of its end as fits, then the status and any hint."""
        drafts, status = self._live
        notes = [WrappedText(status, "italic yellow"), WrappedText(self._hint(), "magenta")]
        below = [row for note in notes if note.text for row in self._rows(note)]
        room = max(self._console.height - len(below) - _SPARE_ROWS, _LEAST_DRAFT_ROWS)
        drafts = drafts[: room // _LEAST_DRAFT_ROWS]
        above = []
        for heading, *body in map(self._rows, drafts):
            above += [heading, *body[1 - room // len(drafts) :]]
        return ANSI("\n".join([*above, *below]))

    def _hint(self) -> str:
        _, labels = self._picker.candidates(self._input.document.text_before_cursor)
        if labels:
            return f"Tab picks {labels[0]}   {'  '.join(labels[1:_CANDIDATES])}"
        return self._preview(self._picker.links(self._input.text))

    def _rows(self, block: RenderableType) -> list[str]:
        return self._render(block).removesuffix("\n").split("\n")

    def _render(self, block: RenderableType) -> str:
        with self._console.capture() as captured:
            self._console.print(block)
        return captured.get()
