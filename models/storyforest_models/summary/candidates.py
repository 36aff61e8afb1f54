"""The sentences that an event's summary is chosen from."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from storyforest_models.spans import Trigger
from storyforest_models.summary import MAX_REPORTS, Event, Quote, Report
from storyforest_models.summary.quotable import opening_words, quotable_sentences
from storyforest_models.tagging.corpus import shift
from storyforest_models.wmd.factorization import Factorization, flat, from_triggers
from storyforest_models.wmd.words import spelling, split_words

# From each report, by how many the event has. A follow-up gets one more, since some will be old news.
_SENTENCES = {1: 4, 2: 3, 3: 3}

_DATE_OR_AGE = re.compile(
    r"\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.? \d\d?\b|\b(?:19|20)\d\d\b|, \d\d?,"
    r"|\d+(?::\d\d)?(?:[年月日号时時点點分岁歲]| ?[ap]\.?m\b|[- ]years?[- ]old)"
)


class Sentence:
    """A sentence, with what is needed to compare it.

    Most sentences are never compared closely, so only their words are found at once.
    """

    root: NDArray[np.float32]  # The sum of its words' vectors, at unit length. The summariser sets it.

    def __init__(self, text: str) -> None:
        self.text = " ".join(text.split())
        self.words = split_words(text)

    def cosine(self, other: "Sentence") -> float:
        return float(self.root.dot(other.root))

    @cached_property
    def flat_tree(self) -> Factorization:
        return flat(self.words)

    @cached_property
    def tree(self) -> Factorization:
        return self.flat_tree

    @cached_property
    def figures(self) -> set[str]:
        words = split_words(_DATE_OR_AGE.sub(" ", self.text.lower()))
        return {word for word in map(spelling, words) if word[:1].isdigit()}


class Candidate(Sentence):
    """A sentence that a summary may quote."""

    def __init__(self, report: Report, field: Literal["title", "text"], start: int, end: int) -> None:
        self._written = getattr(report, field)[start:end]
        super().__init__(self._written)
        self.quote = Quote(report.id, field, start, end, self.text)
        self._triggers = report.triggers if field == "text" else ()

    @cached_property
    def tree(self) -> Factorization:
        start, end = self.quote.start, self.quote.end
        moved = (shift(trigger, -start) for trigger in self._triggers if start <= trigger.start < end)
        return from_triggers(self._written, self.words, [each for each in moved if isinstance(each, Trigger)])


@dataclass(frozen=True)
class Offer:
    """What one report has to quote. Its headline stands in if none of its sentences will do."""

    headline: Candidate
    sentences: list[Candidate]


def offers_of(event: Event) -> list[Offer]:
    """The candidates from each of an event's reports."""
    reports = event.reports[:MAX_REPORTS]
    offers = []
    for report in reports:
        spans = islice(quotable_sentences(report.text), _SENTENCES[len(reports)] + (event.parent is not None))
        found = [Candidate(report, "text", *span) for span in spans]
        if title := opening_words(report.title):
            offers.append(Offer(Candidate(report, "title", *title), found))
        elif found:
            offers.append(Offer(found[0], found))
        elif opening := opening_words(report.text):
            offers.append(Offer(Candidate(report, "text", *opening), []))
    return offers
