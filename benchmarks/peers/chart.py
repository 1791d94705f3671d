"""The results as a small SVG: a panel of bars for each measure, on a linear scale from zero."""

from collections.abc import Iterator, Mapping, Sequence
from html import escape
from typing import NamedTuple

from benchmarks.contestants.botharness import BOTHARNESS
from benchmarks.contestants.floor import FLOOR
from benchmarks.kit.latency import Latency
from benchmarks.kit.markdown import figure
from benchmarks.kit.result import Cell, Table

COLUMNS = 2
MARGIN, PANEL_WIDTH, TITLE_HEIGHT, ROW_HEIGHT, GAP = 20, 390, 24, 20, 16
NAME_WIDTH, BAR_WIDTH = 132, 170

# It has a background of its own, because a page's theme may differ from the system's.
_STYLE = """
svg { --paper: #fff; --ink: #1f2328; --soft: #59636e; --peer: #afb8c1; --ours: #0969da }
@media (prefers-color-scheme: dark) {
  svg { --paper: #0d1117; --ink: #f0f6fc; --soft: #9198a1; --peer: #59636e; --ours: #4493f8 }
}
text { font: 13px system-ui, sans-serif; fill: var(--soft) }
rect { fill: var(--peer) }
.paper { fill: var(--paper) }
.title, .ours text { font-weight: 600; fill: var(--ink) }
.ours rect { fill: var(--ours) }
"""


class Panel(NamedTuple):
    row: str
    title: str
    unit: str


def as_svg(table: Table, panels: Sequence[Panel]) -> str:
    """The floor is no product, and is not drawn."""
    panels = [panel for panel in panels if panel.row in table]
    shown = table[panels[0].row].keys() - {FLOOR.name}
    panel_height = TITLE_HEIGHT + ROW_HEIGHT * len(shown) + GAP
    foot = MARGIN + panel_height * -(-len(panels) // COLUMNS) + 8
    width, height = 2 * MARGIN + COLUMNS * PANEL_WIDTH, foot + MARGIN
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}"'
        f' viewBox="0 0 {width} {height}" role="img">',
        "<title>BotHarness beside its peers. Shorter bars are better.</title>",
        f"<style>{_STYLE}</style>",
        f'<rect class="paper" width="{width}" height="{height}" rx="8"/>',
    ]
    for place, panel in enumerate(panels):
        row, column = divmod(place, COLUMNS)
        corner = f"{MARGIN + column * PANEL_WIDTH} {MARGIN + row * panel_height}"
        lines += [f'<g transform="translate({corner})">', *_panel(panel, table[panel.row]), "</g>"]
    note = "Shorter is better. Host overhead only, against a model that answers at once."
    return "\n".join([*lines, f'<text x="{MARGIN}" y="{foot}">{note}</text>', "</svg>\n"])


def _panel(panel: Panel, cells: Mapping[str, Cell]) -> Iterator[str]:
    yield f'<text class="title" y="13">{escape(panel.title)}</text>'
    values = {
        name: cell.p50_ms if isinstance(cell, Latency) else float(cell)
        for name, cell in cells.items()
        if name != FLOOR.name
    }
    for row, (name, value) in enumerate(values.items()):
        top = TITLE_HEIGHT + row * ROW_HEIGHT
        length = max(1, BAR_WIDTH * value / max(values.values()))
        yield (
            f'<g class="{"ours" if name == BOTHARNESS.name else "peer"}">'
            f'<text y="{top + 12}">{escape(name)}</text>'
            f'<rect x="{NAME_WIDTH}" y="{top + 1}" width="{length:.1f}" height="13"/>'
            f'<text x="{NAME_WIDTH + length + 6:.1f}" y="{top + 12}">'
            f"{figure(value)} {panel.unit}</text></g>"
        )
