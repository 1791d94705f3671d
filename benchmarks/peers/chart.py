"""The results as a small SVG: a panel of bars for each measure, on a linear scale from zero."""

from collections.abc import Iterator, Mapping
from html import escape

from benchmarks.contestants.botharness import BOTHARNESS
from benchmarks.peers.measures import MEMORY, Measure, figure, timings
from benchmarks.peers.run import Results, Score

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


def as_svg(results: Results) -> str:
    shown = {n: s for n, s in results.scores.items() if s.packages or n == BOTHARNESS.name}
    measures = [*timings(results), MEMORY]
    panel_height = TITLE_HEIGHT + ROW_HEIGHT * len(shown) + GAP
    foot = MARGIN + panel_height * -(-len(measures) // COLUMNS) + 8
    width, height = 2 * MARGIN + COLUMNS * PANEL_WIDTH, foot + MARGIN
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}"'
        f' viewBox="0 0 {width} {height}" role="img">',
        "<title>BotHarness beside its peers. Shorter bars are better.</title>",
        f"<style>{_STYLE}</style>",
        f'<rect class="paper" width="{width}" height="{height}" rx="8"/>',
    ]
    for place, measure in enumerate(measures):
        row, column = divmod(place, COLUMNS)
        corner = f"{MARGIN + column * PANEL_WIDTH} {MARGIN + row * panel_height}"
        lines += [f'<g transform="translate({corner})">', *_panel(measure, shown), "</g>"]
    note = (
        "Shorter is better. Host overhead only, against a model that answers at once, "
        f"on {results.machine.cores} cores."
    )
    return "\n".join([*lines, f'<text x="{MARGIN}" y="{foot}">{note}</text>', "</svg>\n"])


def _panel(measure: Measure, scores: Mapping[str, Score]) -> Iterator[str]:
    yield f'<text class="title" y="13">{escape(measure.title)}</text>'
    values = {name: measure.of(score) for name, score in scores.items()}
    for row, (name, value) in enumerate(values.items()):
        top = TITLE_HEIGHT + row * ROW_HEIGHT
        length = max(1, BAR_WIDTH * value / max(values.values()))
        yield (
            f'<g class="{"ours" if name == BOTHARNESS.name else "peer"}">'
            f'<text y="{top + 12}">{escape(name)}</text>'
            f'<rect x="{NAME_WIDTH}" y="{top + 1}" width="{length:.1f}" height="13"/>'
            f'<text x="{NAME_WIDTH + length + 6:.1f}" y="{top + 12}">'
            f"{figure(value)} {measure.unit}</text></g>"
        )
