"""A labelled stream, also retold as other feeds would carry it, so that the classifiers meet those too."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date, timedelta
from random import Random

import numpy as np
from numpy.typing import NDArray

from storyforest.analysis.analyser import Analyser, Analysis
from storyforest.analysis.lead import body_of, opening
from storyforest.intake.article import Received
from storyforest.store.records import DAY
from storyforest.training.labelled import Labelled
from storyforest_models.background import Background

CROWDINGS = 5, 16
HEADLINES_SHARE = 0.2
HANDFULS = 120  # From one stream.
STRANGERS = 8, 64, 512  # A look-alike is the nearest of so many articles.
STRANGER_DAYS = 14  # Nearer in time, two files may report the same event.

Lesson = list[tuple[Labelled, Analysis]]


def lessons_from(stream: Sequence[Labelled], analyser: Analyser) -> list[Lesson]:
    def analysed(rows: Sequence[Labelled]) -> Lesson:
        return list(zip(rows, analyser.analyse([row.received for row in rows]), strict=True))

    random = Random(0)
    lessons = [analysed(stream)]
    if any(row.event for row in stream):
        lessons.append(analysed([_shortened(_timed(row, random), random) for row in stream]))
        if not any(row.story for row in stream):  # Whole stories crowd a stream already.
            for times in CROWDINGS:
                lessons.append(_crowded([(_timed(row, random), it) for row, it in lessons[0]], times))
    return lessons + _handfuls(lessons[:2], random)


def look_alikes(files: Sequence[Sequence[Lesson]], background: Background) -> list[Lesson]:
    """New forests in which a story meets its like from other files and languages, on one day."""
    random = Random(0)
    stories: dict[tuple[int, int, str], Lesson] = {}
    for file, lessons in enumerate(files):
        for number, lesson in enumerate(each for each in lessons[:2] if len(each) == len(lessons[0])):
            for row, analysis in sorted(lesson, key=lambda pair: pair[0].received.time):
                named = replace(_changed(row, id=f"{file} {row.received.id}"), story=f"{file} {row.group}")
                named = replace(named, event=row.event and f"{file} {row.event}")
                stories.setdefault((file, number, row.group), []).append((named, analysis))
    parts: list[list[Lesson]] = [[] for _ in files]
    for (file, *_), story in stories.items():
        parts[file] += [story[start : start + random.randint(1, 3)] for start in range(len(story))]

    def direction(part: Lesson) -> NDArray[np.float32]:
        analysis = part[0][1]
        vector = np.frombuffer(analysis.vector, "<f2") - background.centre(analysis.lang)
        return np.asarray(vector / np.linalg.norm(vector))

    def day(part: Lesson) -> int:
        return part[0][0].received.time // DAY

    handfuls = []
    for own in parts if len(parts) > 1 else ():
        for seed in random.choices(own, k=HANDFULS):
            handful, others = list(seed), [other for other in parts if other is not own]
            for other in random.sample(others, min(len(others), random.randint(1, 3))):
                drawn = random.choices(other, k=random.choice(STRANGERS))
                part = drawn[int(np.argmax(np.array(list(map(direction, drawn))) @ direction(seed)))]
                if abs(days := day(seed) - day(part)) > STRANGER_DAYS:
                    handful += [_days_later(row, analysis, days) for row, analysis in part]
            handfuls.append(handful)
    return handfuls


def _timed(row: Labelled, random: Random) -> Labelled:
    """A date gets a time of day. Otherwise its absence would tell a classifier which data set it is in."""
    return row if row.received.time % DAY else _moved(row, timedelta(seconds=random.randrange(DAY)))


def _crowded(lesson: Lesson, times: int) -> Lesson:
    """Events start closer together, and keep their own pace. The dates that they mention move with them."""
    starts: dict[str, int] = {}
    for row, _ in lesson:
        starts[row.group] = min(row.received.time // DAY, starts.get(row.group, row.received.time // DAY))
    first = min(starts.values())
    shifts = {group: first + (start - first) // times - start for group, start in starts.items()}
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
