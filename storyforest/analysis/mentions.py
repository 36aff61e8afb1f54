"""What the heads found in an excerpt, as spans of the article's own title and text."""

import datetime
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from storyforest.analysis.lead import Excerpt, Field
from storyforest.analysis.relative_dates import resolve_day
from storyforest.domain.article import Article
from storyforest_models import spans
from storyforest_models.reader import Reading

_CLAUSE_START = re.compile(r"\A.*[.;,。；，\n]", re.DOTALL)
_CLAUSE_CHARACTERS = 80


@dataclass(slots=True)
class Mention:
    field: Field
    start: int
    end: int
    text: str
    type: str
    score: float
    name: str | None = None  # The fullest form of a name in this article.
    date: datetime.date | None = None  # The day that a time means.

    def overlaps(self, other: "Mention") -> bool:
        return self.field == other.field and self.start < other.end and other.start < self.end


@dataclass(slots=True)
class Trigger:
    field: Field
    start: int
    end: int
    text: str
    type: str
    score: float
    participants: list[Mention]
    place: Mention | None
    time: Mention | None


@dataclass(slots=True)
class Mentions:
    triggers: list[Trigger] = field(default_factory=list)
    entities: list[Mention] = field(default_factory=list)


def gather(article: Article, today: datetime.date, read: Sequence[tuple[list[Excerpt], Reading]]) -> Mentions:
    """Place the readings' spans in the article, and resolve their dates and short names.

    `today` is the day on which the article was written.
    """
    found = Mentions()
    arguments: list[Mention] = []
    for excerpts, reading in read:
        locate = _Locator(excerpts, article, today).locate
        found.entities += locate(reading.entities)
        for span in reading.triggers:
            for at in locate([span]):
                own = locate(span.arguments) if span.arguments else []
                arguments += own
                found.triggers.append(_with_arguments(at, own))
    names = [entity for entity in found.entities if entity.type != spans.TIME]
    _merge_short_forms(names)
    full_names = {entity.text: entity.name for entity in names}
    for argument in arguments:
        argument.name = full_names.get(argument.text)
    return found


class _Locator:
    """Turns spans of the joined excerpts into mentions."""

    def __init__(self, excerpts: list[Excerpt], article: Article, today: datetime.date) -> None:
        self._today = today
        # For each excerpt: its start and end in the joined text, how far it lies from there, and in what.
        self._stretches: list[tuple[int, int, int, Field, str]] = []
        start = 0
        for excerpt in excerpts:
            end = start + len(excerpt.text)
            self._stretches.append(
                (start, end, excerpt.start - start, excerpt.field, getattr(article, excerpt.field))
            )
            start = end + 1

    def locate(self, found: Sequence[spans.Span]) -> list[Mention]:
        """A span that runs from the title into the text is no span."""
        mentions = []
        for first, last, shift, field_name, source in self._stretches:
            for span in found:
                if first <= span.start and span.end <= last:
                    start, end = span.start + shift, span.end + shift
                    mention = Mention(
                        field_name, start, end, source[start:end], span.type, _rounded(span.score)
                    )
                    if span.type == spans.TIME:
                        before = source[max(start - _CLAUSE_CHARACTERS, 0) : start]
                        mention.date = resolve_day(
                            mention.text, self._today, _CLAUSE_START.sub("", before, 1)
                        )
                    mentions.append(mention)
        return mentions


@lru_cache(maxsize=4096)  # The lexicon's scores recur, and `round` is slow.
def _rounded(score: float) -> float:
    return round(score, 3)


def _with_arguments(at: Mention, arguments: list[Mention]) -> Trigger:
    trigger = Trigger(at.field, at.start, at.end, at.text, at.type, at.score, [], None, None)
    for argument in arguments:
        if argument.type == spans.PARTICIPANT:
            trigger.participants.append(argument)
        elif argument.type == spans.PLACE:
            trigger.place = trigger.place or argument
        elif argument.type == spans.TIME:
            trigger.time = trigger.time or argument
    return trigger


def _merge_short_forms(names: list[Mention]) -> None:
    """ "Maro" is "Ines Maro" and "青川" is "青川县", unless the article has two names that it could be."""
    # Of two spellings the text's is kept, because a headline may be all capitals.
    distinct = {name.text.casefold(): name for name in sorted(names, key=lambda name: name.field == "text")}
    fullest, together = dict(distinct), "\n".join(distinct)
    for key, name in distinct.items():
        if together.count(key) == 1:  # Most are part of no other name.
            continue
        longer = [
            other
            for other in distinct
            if key in other != key and _abbreviates(key, other, name, distinct[other])
        ]
        longest = max(longer, key=len, default=key)
        fullest[key] = distinct[longest if all(other in longest for other in longer) else key]
    for name in names:
        full = fullest[name.text.casefold()]
        name.name, name.type = full.text, full.type


def _abbreviates(short: str, long: str, mention: Mention, full: Mention) -> bool:
    if not short.isascii() and " " not in long:  # Chinese
        return mention.type == full.type and len(short) > 1
    words, all_words = short.split(), long.split()
    starts, ends = all_words[: len(words)] == words, all_words[-len(words) :] == words
    if full.type == spans.PERSON:
        # A surname alone is often taken for something else.
        return ends or (mention.type == spans.PERSON and set(words) <= set(all_words))
    # Only from the front: Mexico is not New Mexico.
    return starts and mention.type == full.type
