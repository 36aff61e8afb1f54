"""What a user can say about their files, where the files do not say it themselves."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from typing import Literal, Self, get_args
from zoneinfo import ZoneInfo

from storyforest.domain.errors import StoryForestError

DateOrder = Literal["dmy", "mdy", "ymd"]
MAPPABLE = (
    "id",
    "title",
    "text",
    "published_at",
    "updated_at",
    "withdrawn",
    "source",
    "url",
    "lang",
    "forest",
)


@dataclass(frozen=True)
class Dialect:
    """How to read the user's input: the values of --map, --timezone, --date-order and --encoding."""

    columns: tuple[tuple[str, str], ...] = ()  # (field, column); an empty column leaves the field unread.
    zone: tzinfo = UTC
    date_order: DateOrder | None = None
    encoding: str | None = None
    verbatim: bool = False  # Keep markup and truncation markers, so that offsets into the text hold.

    @classmethod
    def of(
        cls,
        maps: Iterable[str] | None = None,
        timezone: str | None = None,
        date_order: str | None = None,
        encoding: str | None = None,
    ) -> Self:
        """From the values of --map, --timezone, --date-order and --encoding. Raises StoryForestError."""
        order = next((each for each in get_args(DateOrder) if each == date_order), None)
        if date_order and not order:
            raise StoryForestError(f"The date order is dmy, mdy or ymd, and not {date_order!r}.")
        try:
            "a".encode(encoding or "utf-8")
        except (LookupError, ValueError):
            raise StoryForestError(f"{encoding!r} is not an encoding; name one like gb18030.") from None
        return cls(
            tuple(map(_column, maps or ())), _zone(timezone) if timezone else UTC, order, encoding or None
        )


PLAIN = Dialect()


def _column(written: str) -> tuple[str, str]:
    field, equals, column = written.partition("=")
    if not equals or field.strip().lower() not in MAPPABLE:
        raise StoryForestError(f"--map takes FIELD=COLUMN, not {written!r}. Fields: {', '.join(MAPPABLE)}.")
    return field.strip().lower(), column.strip()


def _zone(name: str) -> tzinfo:
    try:
        if offset := re.fullmatch(r"(?:UTC|GMT)?([+-])(\d\d?):?(\d\d)?", name.strip(), re.I):
            return datetime.strptime(f"{offset[1]}{offset[2]:0>2}{offset[3] or '00'}", "%z").tzinfo or UTC
        return UTC if name.strip().upper() == "UTC" else ZoneInfo(name.strip())
    except (LookupError, OSError, ValueError):
        raise StoryForestError(
            f"{name!r} is not a time zone; name one like Asia/Shanghai or +08:00."
        ) from None
