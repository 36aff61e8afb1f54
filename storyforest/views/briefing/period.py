"""What a briefing may be asked for: a search, and the period whose news it tells."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from typing import Any

from pydantic import Field, TypeAdapter, ValidationError, model_validator

from storyforest.views.filters import Either, Question, Since, Text, Until

USUAL_SPAN = "24h"
STORIES_TO_READ = 20  # The default `limit` wherever a person reads the briefing.

_SPAN = re.compile(r"\s*(\d{1,4})([mhdw])\s*", re.ASCII)
_UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
_ENDS: TypeAdapter[list[datetime]] = TypeAdapter(Either[Until])


class Period(Question):
    since: Either[Since] = Field(
        default=[],
        description="A time, or a span such as 90m, 24h, 7d or 2w, which ends now or at `until`. "
        f"Default without a cursor: {USUAL_SPAN}.",
    )
    cursor: Text = Field(
        default="", description="The `next_cursor` of an earlier briefing. It keeps what that did not cover."
    )
    limit: int | None = Field(
        default=None, ge=1, le=10**9, description="Only so many stories: the most significant."
    )

    @model_validator(mode="before")
    @classmethod
    def _resolve_spans(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            return given
        try:
            end = max(_ENDS.validate_python(given.get("until")), default=datetime.now(UTC))
        except ValidationError:
            return {**given, "since": []}  # The field `until` then says what is wrong with it.
        since = given.get("since")
        starts = [it for it in (since if isinstance(since, list | tuple) else [since]) if it]
        if not (starts or given.get("cursor")):
            starts = [USUAL_SPAN]
        return {**given, "since": [_start_of(it, end, is_open=not given.get("until")) for it in starts]}


def _start_of(since: object, end: datetime, is_open: bool) -> object:
    """The first second of a span. Any other value is left as it is."""
    if not (isinstance(since, str) and (span := _SPAN.fullmatch(since))):
        return since
    length = timedelta(**{_UNITS[span[2]]: int(span[1])})
    # `until` counts too, so that the 24 hours to the end of a day are that day.
    length -= timedelta(seconds=0 if is_open else 1)
    try:
        return (end - length).replace(microsecond=0)
    except OverflowError:
        raise ValueError(f"since: {since.strip()} goes back beyond the calendar") from None
