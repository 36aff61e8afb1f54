"""Summaries that quote what is new in each event. Importing this module does not import torch."""

from dataclasses import dataclass
from typing import Literal

from storyforest_models.spans import Trigger

MAX_SENTENCES = 3
MAX_REPORTS = 3
# A summary is compared with those of this many ancestors, the nearest.
MAX_ANCESTORS = 12
# Nothing past this much of a text is quoted, so a caller may cut it here.
READ_CHARACTERS = 3000


@dataclass(frozen=True, slots=True)
class Report:
    """One article. A run of three or more spaces is text that was blanked, and no quote crosses it."""

    id: str
    title: str
    text: str
    triggers: tuple[Trigger, ...] = ()  # With offsets into `text`.


@dataclass(frozen=True, slots=True)
class Event:
    """It has `reports`, the most central first, or else the sentences of a `summary` that is to be kept."""

    id: str
    parent: str | None = None
    reports: tuple[Report, ...] = ()
    summary: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Quote:
    article: str
    field: Literal["title", "text"]
    start: int
    end: int
    text: str  # Those characters of the field, with line breaks and other white space as single spaces.
