"""What the heads found in an excerpt, as spans of the article's own title and text."""

import datetime
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from storyforest.analysis.lead import Excerpt, Field
from storyforest.analysis.relative_dates import resolve_day
from storyforest.domain.article import Article
from storyforest_models import spans
from storyforest_models.reader import Reading

_CLAUSE_START = re.compile(r".*[.;,。；，\n]", re.DOTALL)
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
        found.entities += _locate(reading.entities, excerpts, article, today)
        for trigger in reading.triggers:
            for at in _locate([trigger], excerpts, article, today):
                own = _locate(trigger.arguments, excerpts, article, today) if trigger.arguments else []
                arguments += own
                place, time = (
                    next((m for m in own if m.type == role), None) for role in (spans.PLACE, spans.TIME)
                )
                participants = [mention for mention in own if mention.type == spans.PARTICIPANT]
                found.triggers.append(
                    Trigger(at.field, at.start, at.end, at.text, at.type, at.score, participants, place, time)
                )
    names = [entity for entity in found.entities if entity.type != spans.TIME]
    _merge_short_forms(names)
    full_names = {entity.text: entity.name for entity in names}
    for argument in arguments:
        argument.name = full_names.get(argument.text)
    return found


def _locate(
    found: Sequence[spans.Span], excerpts: list[Excerpt], article: Article, today: datetime.date
) -> list[Mention]:
    """A span that runs from the title into the text is no span."""
    mentions = []
    offset = 0
    for excerpt in excerpts:
        source = getattr(article, excerpt.field)
        for span in found:
            if offset <= span.start and span.end <= offset + len(excerpt.text):
                start, end = (excerpt.start + position - offset for position in (span.start, span.end))
                mention = Mention(
                    excerpt.field, start, end, source[start:end], span.type, round(span.score, 3)
                )
                if span.type == spans.TIME:
                    clause = _CLAUSE_START.sub(
                        "", source[max(start - _CLAUSE_CHARACTERS, 0) : start], count=1
                    )
                    mention.date = resolve_day(mention.text, today, clause)
                mentions.append(mention)
        offset += len(excerpt.text) + 1
    return mentions


def _merge_short_forms(names: list[Mention]) -> None:
    """ "Maro" is "Ines Maro" and "青川" is "青川县", unless the article has two names that it could be."""
    # Of two spellings the text's is kept, because a headline may be all capitals.
    distinct = {name.text.casefold(): name for name in sorted(names, key=lambda name: name.field == "text")}
    fullest = {}
    for key, name in distinct.items():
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
