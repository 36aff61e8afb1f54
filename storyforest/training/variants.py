"""A labelled stream, also retold as other feeds would carry it, so that the classifiers meet those too."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date, timedelta
from random import Random

from storyforest.analysis.analyser import Analyser, Analysis
from storyforest.analysis.lead import body_of, opening
from storyforest.intake.article import Received
from storyforest.store.records import DAY
from storyforest.training.labelled import Labelled

CROWDING = 12
HEADLINES_SHARE = 0.2
HANDFULS = 120  # From one stream.

Lesson = list[tuple[Labelled, Analysis]]


def lessons_from(stream: Sequence[Labelled], analyser: Analyser) -> list[Lesson]:
    def analysed(rows: Sequence[Labelled]) -> Lesson:
        return list(zip(rows, analyser.analyse([row.received for row in rows]), strict=True))

    random = Random(0)
    lessons = [analysed(stream)]
    if any(row.event for row in stream):
        lessons.append(analysed([_shortened(_timed(row, random), random) for row in stream]))
        if not any(row.story for row in stream):  # Whole stories crowd a stream already.
            lessons.append(_crowded([(_timed(row, random), analysis) for row, analysis in lessons[0]]))
    return lessons + _handfuls(lessons[:2], random)


def _timed(row: Labelled, random: Random) -> Labelled:
    """A date gets a time of day. Otherwise its absence would tell a classifier which data set it is in."""
    return row if row.received.time % DAY else _moved(row, timedelta(seconds=random.randrange(DAY)))


def _crowded(lesson: Lesson) -> Lesson:
    """Events start closer together, and keep their own pace. The dates that they mention move with them."""
    starts: dict[str, int] = {}
    for row, _ in lesson:
        starts[row.group] = min(row.received.time // DAY, starts.get(row.group, row.received.time // DAY))
    first = min(starts.values())
    shifts = {group: first + (start - first) // CROWDING - start for group, start in starts.items()}
    return [_days_later(row, analysis, shifts[row.group]) for row, analysis in lesson]


def _handfuls(lessons: Sequence[Lesson], random: Random) -> list[Lesson]:
    """New forests: a few articles each of a few stories, which all start on one day."""
    stories: dict[tuple[int, str], Lesson] = {}
    for number, lesson in enumerate(lessons):
        for row, analysis in sorted(lesson, key=lambda pair: pair[0].received.time):
            stories.setdefault((number, row.group), []).append((row, analysis))
    handfuls = []
    for _ in range(HANDFULS):
        handful: Lesson = []
        for (_, group), story in random.choices(list(stories.items()), k=random.randint(2, 5)):
            if all(row.group != group for row, _ in handful):
                start = random.randrange(len(story))
                part = story[start : start + random.randint(1, 4)]
                days = (lessons[0][0][0].received.time // DAY) - part[0][0].received.time // DAY
                handful += [_days_later(row, analysis, days) for row, analysis in part]
        handfuls.append(handful)
    return handfuls


def _days_later(row: Labelled, analysis: Analysis, days: int) -> tuple[Labelled, Analysis]:
    shift = timedelta(days)
    dates = [str(date.fromisoformat(day) + shift) for day in analysis.facts["dates"] if day > "1900"]
    return _moved(row, shift), analysis.model_copy(update={"facts": analysis.facts | {"dates": dates}})


def _shortened(row: Labelled, random: Random) -> Labelled:
    """A headline alone, or with a summary's worth of text."""
    article = row.received.article
    if article.title and random.random() < HEADLINES_SHARE:
        return _changed(row, text="")
    characters = random.choice((100, 200, 400)) // (1 if article.text[:50].isascii() else 2)
    return _changed(row, text=opening(body_of(article.title, article.text), characters))


def _moved(row: Labelled, shift: timedelta) -> Labelled:
    return _changed(row, published_at=row.received.moment + shift)


def _changed(row: Labelled, **fields: object) -> Labelled:
    article = row.received.article.model_copy(update=fields)
    return replace(row, received=Received(article=article, received_at=row.received.received_at))
