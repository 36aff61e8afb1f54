"""CSV and its kin, Parquet, and the rows of any table. The header need not be the first row."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import Any

from pydantic_core import to_jsonable_python

from storyforest.domain.article import ROW_NUMBER
from storyforest.domain.dialect import Dialect
from storyforest.domain.errors import BadArticle
from storyforest.intake.column_check import no_usable_column
from storyforest.intake.layouts import fields_among, is_usable, locate
from storyforest.intake.source import MAX_RECORD, MAX_UNPACKED_BYTES, Item, Source, check_unpacked

_DELIMITERS = ",\t;|"
_HEADER_ROWS = 50
_MAX_COLUMNS = 20_000
_MAX_PARQUET_ROWS = 256
_RULE = re.compile(r"\s*(?::?-{3,}:?\s*)?")

Cells = Sequence[Any]
Rows = Iterator[tuple[str, Cells | BadArticle]]

csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD))


def delimiter_of(source: Source, by_names: bool = False) -> str | None:
    """The delimiter that shows the most known columns, or else the most columns.

    With `by_names`, it is None unless two columns are known.

    CleverCSV, which knows no column names, chooses the space for one column of headlines, and also for a
    table under the title row "Export of 5 March, page 1".
    """
    lines = source.head.split("\n")[:_HEADER_ROWS]
    scores = {
        delimiter: max(_header_score(_split(line, delimiter), source.dialect) for line in lines)
        for delimiter in _DELIMITERS
    }
    best = max(scores, key=scores.__getitem__)
    return None if by_names and scores[best][0] < 2 else best


def read_csv(source: Source) -> Iterator[Item]:
    return under_header(_csv_rows(source, delimiter_of(source) or ","), source.dialect)


def read_parquet(source: Source) -> Iterator[Item]:
    from pyarrow import parquet

    file = parquet.ParquetFile(source.file, buffer_size=1 << 20, pre_buffer=False)
    sizes = [file.metadata.row_group(number).total_byte_size for number in range(file.num_row_groups)]
    check_unpacked(sum(sizes), source.size)
    # One value may be as large as its group, and be repeated in every row at no cost.
    batch_size = max(1, min(_MAX_PARQUET_ROWS, 5 * MAX_UNPACKED_BYTES // max([1, *sizes])))
    batches = file.iter_batches(batch_size, use_threads=False)
    for number, row in enumerate((row for batch in batches for row in batch.to_pylist()), 1):
        yield f"{source.name}: row {number}", _as_json(row)


def under_header(rows: Rows, dialect: Dialect) -> Iterator[Item]:
    """Find the header among the first rows, and yield each later row as a dict."""
    top = list(islice(rows, _HEADER_ROWS))
    headers = [(at, cells) for at, (_, cells) in enumerate(top) if not isinstance(cells, BadArticle)]
    if not headers:
        yield from top
        return
    at, header = max(headers, key=lambda each: _header_score(each[1], dialect))
    names = _names(header)
    if not is_usable(names, dialect):
        raise no_usable_column(names)
    # A delimiter at the end of every line makes a column with no name and no values, which is no field.
    unnamed = {name for name, cell in zip(names, header, strict=False) if not str(cell or "").strip()}
    unnamed -= {column.lower() for _, column in dialect.columns}
    row: dict[str, Any] | BadArticle = {}
    for place, cells in chain(top[at + 1 :], rows):
        if cells != header:  # Joining files repeats it.
            # Writers may leave out empty cells at the end, but after a fault a short row is a piece of it.
            fewest = len(names) if isinstance(row, BadArticle) else min(2, len(names) - 1)
            row = cells if isinstance(cells, BadArticle) else _row(names, cells, fewest, dialect)
            if unnamed and isinstance(row, dict):
                row = {name: cell for name, cell in row.items() if cell is not None or name not in unnamed}
            yield place, row


def _header_score(cells: Cells, dialect: Dialect) -> tuple[int, int]:
    names = [cell for cell in cells[:1000] if isinstance(cell, str) and 0 < len(cell.strip()) < 100]
    return len(fields_among(names, dialect)) if is_usable(names, dialect) else 0, len(names)


def _names(header: Cells) -> list[str]:
    names: dict[str, None] = {}
    for number, cell in enumerate(header[:_MAX_COLUMNS], 1):
        name = "" if cell is None else str(cell).strip()
        names[name if name and name not in names else f"{name} column {number}".strip()] = None
    return list(names)


def _row(names: list[str], cells: Cells, fewest: int, dialect: Dialect) -> dict[str, Any] | BadArticle:
    filled = [at for at, cell in enumerate(cells) if cell is not None and cell != ""]
    if isinstance(cells, list):  # In text, a stray delimiter or line end moves cells to other columns.
        if filled[-1] >= len(names) or len(cells) < fewest:
            return BadArticle(f"it has {len(cells)} cells, and the header has {len(names)}; check its quotes")
        row = dict(zip(names, cells, strict=False))
    else:
        row = _as_json(dict(zip(names, cells, strict=False)))
    row = dict.fromkeys(names) | {name: cell for name, cell in row.items() if cell != ""}
    with suppress(BadArticle, KeyError):
        (column, *_), id = locate(row, dialect, ("id",))["id"]
        if ROW_NUMBER.fullmatch(written := str(id).strip().removesuffix(".0")):
            row[column] = written
    return row


def _as_json(row: dict[str, Any]) -> dict[str, Any]:
    text = {name: cell.decode(errors="replace") for name, cell in row.items() if isinstance(cell, bytes)}
    return dict(to_jsonable_python(row | text, bytes_mode="base64", inf_nan_mode="null", fallback=str))


def _split(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])


def _csv_rows(source: Source, delimiter: str) -> Rows:
    """A quote that is never closed costs one row: reading starts again at the line after it."""
    lines = enumerate(source.lines(), 1)
    again: deque[tuple[int, str | BadArticle]] = deque()
    record: list[tuple[int, str | BadArticle]] = []

    def feed() -> Iterable[str]:
        size = 0
        while numbered := again.popleft() if again else next(lines, None):
            record.append(numbered)
            if isinstance(line := numbered[1], BadArticle):
                raise line
            if (size := len(line) + (size if len(record) > 1 else 0)) > MAX_RECORD:
                raise BadArticle(f"the row is longer than {MAX_RECORD:,} characters, or a quote is left open")
            yield line

    while True:
        try:
            for cells in csv.reader(feed(), delimiter=delimiter, skipinitialspace=True, strict=True):
                if any(map(str.strip, cells)) and not _is_decoration(cells):
                    yield f"{source.name}:{record[0][0]}", cells
                record.clear()
            return
        except (csv.Error, BadArticle) as error:
            (number, line), *rest = record
            again.extendleft(reversed(rest))
            record.clear()
            yield f"{source.name}:{number}", _mended(line, delimiter, error)


def _is_decoration(cells: list[str]) -> bool:
    """Markdown's fence around a table, or the rule under its header."""
    return (len(cells) == 1 and cells[0].startswith("```")) or all(map(_RULE.fullmatch, cells))


def _mended(line: str | BadArticle, delimiter: str, error: Exception) -> Cells | BadArticle:
    if isinstance(line, BadArticle):
        return line
    if delimiter == "\t":  # Most programs write TSV without quoting, so a quote is only text.
        return line.rstrip("\n").split("\t")
    if (
        line.count('"') % 2 == 0
    ):  # Spaces after a closing quote, or quotes inside a cell that are not doubled.
        return _split(line, delimiter)
    return error if isinstance(error, BadArticle) else BadArticle("a quote in this row is not closed")
