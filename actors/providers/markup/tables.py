"""A table as lines that align in a fixed-width font."""

from itertools import zip_longest

from wcwidth import wcswidth

_WIDEST = 40  # A longer cell pushes its own row out, rather than widening every row.


def aligned(rows: list[list[str]], rulers: list[str]) -> str:
    """The first row is the heading. `rulers` are the cells under it, such as `--:`."""
    widths = [1] * max(map(len, rows))
    for row in rows:
        for column, cell in enumerate(row):
            widths[column] = max(widths[column], min(_width(cell), _WIDEST))

    def line(row: list[str]) -> str:
        columns = zip_longest(row, rulers[: len(row)], fillvalue="")
        padded = (_pad(*column, width) for column, width in zip(columns, widths, strict=False))
        return " | ".join(padded).rstrip()

    heading, *body = map(line, rows)
    return "\n".join([heading, "-+-".join("-" * width for width in widths), *body])


def _pad(cell: str, ruler: str, width: int) -> str:
    room = max(0, width - _width(cell))
    before = 0 if not ruler.endswith(":") else room // 2 if ruler.startswith(":") else room
    return " " * before + cell + " " * (room - before)


def _width(cell: str) -> int:
    width = wcswidth(cell)
    return len(cell) if width < 0 else width
