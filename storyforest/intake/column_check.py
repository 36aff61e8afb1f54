"""What only a whole file can tell: whether any column is usable, and the order of day and month."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any

from storyforest.domain.dates.parser import likely_readings, parse_date
from storyforest.domain.dialect import DateOrder, Dialect
from storyforest.domain.errors import BadArticle
from storyforest.intake.layouts import DATES, Path, is_usable, locate, plain_name
from storyforest.intake.source import BadFile, Item, Source

FormatReader = Callable[[Source], Iterator[Item]]


class NoUsableColumn(BadFile):
    """A table has no title and no text, or lacks a column that --map names."""


def checked_rows(source: Source, reader: FormatReader) -> Iterator[Item]:
    """The reader's rows, with the columns checked and dates such as 05/03/2024 settled.

    If the first row has no usable column, or a date is ambiguous, the whole file is read once more to decide.
    """
    dialect = source.dialect
    done = 0
    is_checked = False
    for place, row in reader(source):
        if isinstance(row, dict):
            if not is_checked and _lack(row, source):
                break
            is_checked = True
            if not dialect.date_order and any(len(days) > 1 for days in _open_dates(row, dialect).values()):
                break
        yield place, row
        done += 1
    else:
        return
    order = _check_whole_file(source, reader)
    for place, row in islice(reader(source), done, None):
        if order and isinstance(row, dict):
            for (column, *inner), days in _open_dates(row, dialect).items():
                with suppress(ValueError):  # `receive` reports it.
                    if len(days) > 1 and not inner:
                        row[column] = parse_date(row[column], replace(dialect, date_order=order))
        yield place, row


def no_usable_column(
    columns: list[str], lack: str = "no column is known to hold a title or a text"
) -> NoUsableColumn:
    shown = ", ".join(column[:40] for column in columns[:50])
    return NoUsableColumn(
        f"{lack}. Its columns: {shown}. Name the right ones with --map title=COLUMN or text=COLUMN"
    )


def _check_whole_file(source: Source, reader: FormatReader) -> DateOrder | None:
    """The one order that fits all of the file's dates, if there is one. Raises BadFile for its columns."""
    dialect = source.dialect
    columns: dict[str, None] = {}
    orders: set[DateOrder] = {"dmy", "mdy", "ymd"}
    with suppress(BadFile):  # It is raised again, after the rows that come before it.
        for _, row in reader(source):
            if isinstance(row, dict):
                columns |= dict.fromkeys(row if len(columns) < 1000 else ())
                orders = orders.intersection(*(days for days in _open_dates(row, dialect).values()))
    if lack := _lack(columns, source):
        raise no_usable_column(list(columns), lack)
    return orders.pop() if len(orders) == 1 and not dialect.date_order else None


def _lack(columns: dict[str, Any], source: Source) -> str:
    dialect = source.dialect
    names = {plain_name(column) for column in columns}
    for field, column in dialect.columns if source.is_file else ():
        if column and names.isdisjoint((plain_name(column), plain_name(column.partition(".")[0]))):
            return f"it has no column {column!r} to read the {field} from"
    return "" if is_usable(columns, dialect) else "no column is known to hold a title or a text"


def _open_dates(row: dict[str, Any], dialect: Dialect) -> dict[Path, dict[DateOrder, Any]]:
    """The row's dates that are three numbers, each with the orders that fit it."""
    try:
        found = locate(row, dialect, DATES)
    except BadArticle:
        return {}
    written = ((path, value) for path, value in found.values() if isinstance(value, str))
    return {path: days for path, value in written if (days := likely_readings(value))}
