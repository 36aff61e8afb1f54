"""A table, which rich fits to a terminal. A pipe gets each row as one line, without the wait for rich."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from storyforest.shells.cli.terminal import plain, stdout, without_controls
from storyforest_models.lazy import lazy_imports

with lazy_imports():
    from rich import cells
    from rich.table import Table as RichTable

_NUMBERS = ("stories", "events", "articles", "sources", "share")
_NEVER_FOLDED = ("story", "event", "topic", "branch", "from", "to")


@dataclass(frozen=True)
class Table:
    headings: Sequence[str]
    rows: Sequence[Sequence[object]]

    def __rich__(self) -> "RichTable":
        table = RichTable(box=None, pad_edge=False)
        for heading in self.headings:
            table.add_column(
                heading,
                justify="right" if heading in _NUMBERS else "left",
                no_wrap=heading in _NEVER_FOLDED,
                overflow="fold",
            )
        for row in self.rows:
            table.add_row(*(plain(str(cell)) for cell in row))
        return table

    def lines(self) -> Iterator[str]:
        """The same columns, with nothing folded."""
        rows = [[without_controls(str(cell)) for cell in row] for row in (self.headings, *self.rows)]
        widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
        for row in rows:
            yield "  ".join(map(_padded, row, widths, self.headings)).rstrip()


def print_drawing(drawing: Any) -> None:
    """Print a `Table`, or anything that rich can draw."""
    if isinstance(drawing, Table) and not sys.stdout.isatty():
        print("\n".join(drawing.lines()))
    else:
        stdout().print(drawing)


def _padded(cell: str, width: int, heading: str) -> str:
    room = " " * (width - _width(cell))
    return room + cell if heading in _NUMBERS else cell + room


def _width(cell: str) -> int:
    return len(cell) if cell.isascii() else cells.cell_len(cell)
