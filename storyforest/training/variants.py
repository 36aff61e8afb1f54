"""Episodes made from a labelled stream: as it is, and as other kinds of feed would carry it.

A handful is an episode of a few articles, such as a new forest has.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, timedelta
from random import Random

import numpy as np
from numpy.typing import NDArray

from storyforest.analysis.analyser import Analyser
from storyforest.analysis.lead import body_of, opening
from storyforest.analysis.terms import IN_TITLE, NAME
from storyforest.domain.analysis import Analysis
from storyforest.domain.article import ReceivedArticle
from storyforest.domain.records import DAY
from storyforest.training.labelled import Labelled
from storyforest_models.background import Background

CROWDINGS = 5, 16
DENSE = 20  # Articles to an event, on average.
THINNINGS = 0.25, 0.1, 0.1, 0.03
INTERLEAVED_ARTICLES, INTERLEAVED_DAYS = 3000, 42  # From each stream, and for all together.
INTERLEAVED_START = 18_000  # A day in 2019.
HEADLINES_SHARE = 0.2
HANDFULS = 120  # From one stream.
HEADED_HANDFULS, LOOK_ALIKE_HANDFULS = 24, 300
NAME_FEEDS, NAMED_TERMS = 100, 16  # From one episode; and the terms of an article among which its names are.
SMALL_FILE, REORDERINGS = 500, 3
STRANGERS = 8, 64, 512  # A look-alike is the nearest of so many articles.
STRANGER_DAYS = 14  # Nearer in time, two files may report the same event.

# Labelled articles, with their analyses, that are clustered together from an empty forest.
Episode = list[tuple[Labelled, Analysis]]


def analysed(rows: Sequence[Labelled], analyser: Analyser) -> Episode:
    return list(zip(rows, analyser.analyse([row.received for row in rows]), strict=True))


def episodes_from(stream: Sequence[Labelled], analyser: Analyser) -> list[Episode]:
    """One file's episodes: the plain stream, then shortened, thinned or crowded ones, then handfuls."""
    random = Random(0)
    episodes = [analysed(sorted(stream, key=lambda row: row.received.time), analyser)]
    if any(row.event for row in stream):
        if any(row.received.article.text for row in stream):
            episodes.append(
                analysed(
                    [shortened(_timed(row, random), Random(row.received.id)) for row in stream], analyser
                )
            )
        if is_dense(episodes[0]):
            episodes += [_thinned(episodes[0], share, random) for share in THINNINGS]
        elif not any(row.story for row in stream):  # Whole stories crowd a stream already.
            for times in CROWDINGS:
                episodes.append(_crowded([(_timed(row, random), it) for row, it in episodes[0]], times))
    return episodes + handfuls_of(whole_episodes(episodes), random)


def headed(episodes: Sequence[Episode], analyser: Analyser) -> list[Episode]:
    """Handfuls of one file in which all articles share a heading that says nothing of them."""
    random = Random(0)
    headings = [title for row, _ in episodes[0] if (title := row.received.article.title)]
    handfuls = [
        _under_one_heading(handful, random.choice(headings), random)
        for handful in (episodes[-HEADED_HANDFULS:] if headings else ())
    ]
    analyses = iter(analyser.analyse([row.received for handful in handfuls for row in handful]))
    return [[(row, next(analyses)) for row in handful] for handful in handfuls]


def reordered(episodes: Sequence[Episode]) -> list[Episode]:
    """A small file again, with the times swapped within each event, so that any report may come first."""
    random, again = Random(0), []
    for episode in whole_episodes(episodes) * REORDERINGS if len(episodes[0]) <= SMALL_FILE else ():
        moments = defaultdict(list)
        for row, _ in random.sample(episode, len(episode)):
            moments[row.event or row.received.id].append(row.received.moment)
        again.append(
            [
                (changed(row, published_at=moments[row.event or row.received.id].pop()), it)
                for row, it in episode
            ]
        )
    return again


def is_dense(episode: Episode) -> bool:
    return len(episode) >= DENSE * len({row.event or row.received.id for row, _ in episode})


def whole_episodes(episodes: Sequence[Episode]) -> list[Episode]:
    """Of one file's episodes, the plain one and the shortened one."""
    return [each for each in episodes[:2] if len(each) == len(episodes[0])]


def interleaved(files: Sequence[Sequence[Episode]]) -> Episode:
    """The start of each file, all in the same weeks, so that sparse and dense news share a window."""
    mixed: Episode = []
    for file, episodes in enumerate(files):
        some = sorted(episodes[0], key=lambda pair: pair[0].received.time)[:INTERLEAVED_ARTICLES]
        first = some[0][0].received.time // DAY
        starts: dict[str, int] = {}
        for row, analysis in some:
            start = starts.setdefault(row.event or row.received.id, row.received.time // DAY)
            days = INTERLEAVED_START + (start - first) % INTERLEAVED_DAYS - start
            mixed.append(_days_later(of_file(row, file), analysis, days))
    return mixed


def look_alikes(files: Sequence[Sequence[Episode]], background: Background) -> list[Episode]:
    """Handfuls in which a story meets similar but unrelated ones, of any file and language, on one day."""
    random = Random(0)
    stories: dict[tuple[int, int, str], Episode] = {}
    for file, episodes in enumerate(files):
        for number, episode in enumerate(whole_episodes(episodes)):
            for row, analysis in sorted(episode, key=lambda pair: pair[0].received.time):
                stories.setdefault((file, number, row.group), []).append((of_file(row, file), analysis))
    parts: list[list[Episode]] = [[] for _ in files]
    for (file, *_), story in stories.items():
        parts[file] += [story[start : start + random.randint(1, 3)] for start in range(len(story))]

    def direction(part: Episode) -> NDArray[np.float32]:
        analysis = part[0][1]
        vector = np.frombuffer(analysis.vector, "<f2") - background.centre(analysis.lang)
        return np.asarray(vector / np.linalg.norm(vector))

    def day(part: Episode) -> int:
        return part[0][0].received.time // DAY

    directions = [np.array(list(map(direction, some))) for some in parts]
    handfuls = []
    for own, some in enumerate(parts):
        for seed in random.choices(some, k=min(LOOK_ALIKE_HANDFULS, len(some))):
            handful = list(seed)
            for file in random.choices([own, own, *range(len(parts))], k=random.randint(1, 3)):
                drawn = random.choices(range(len(parts[file])), k=random.choice(STRANGERS))
                part = parts[file][drawn[int(np.argmax(directions[file][drawn] @ direction(seed)))]]
                is_near = file != own and abs(day(seed) - day(part)) <= STRANGER_DAYS
                if not is_near and all(row.group != part[0][0].group for row, _ in handful):
                    # All start within a few hours, where time says nothing.
                    hours = timedelta(hours=random.choice((0, random.uniform(-6, 6))))
                    shift = seed[0][0].received.moment - part[0][0].received.moment + hours
                    handful += [_later(row, analysis, shift) for row, analysis in part]
            handfuls.append(handful)
    return handfuls


def about_one_name(episode: Episode) -> list[Episode]:
    """Feeds that follow one name each, as a desk that monitors a client has. They hold several matters."""
    random = Random(0)
    mentions: defaultdict[str, defaultdict[str, Episode]] = defaultdict(lambda: defaultdict(list))
    for row, analysis in episode:
        for term, flags in zip(analysis.terms[:NAMED_TERMS], analysis.flags, strict=False):
            if flags & NAME and (flags & IN_TITLE or not row.received.article.title):
                mentions[term][row.group].append((row, analysis))
    feeds = []
    for stories in sorted(mentions.values(), key=len, reverse=True)[:NAME_FEEDS]:
        some = random.sample(list(stories.values()), min(len(stories), random.randint(2, 8)))
        if len(some) > 1:
            feeds.append(
                [it for story in some for it in random.sample(story, min(len(story), random.randint(1, 5)))]
            )
    return feeds


def of_file(row: Labelled, file: int) -> Labelled:
    """The article with the file's number before its id and labels, so that files can be mixed."""
    named = replace(changed(row, id=f"{file} {row.received.id}"), story=f"{file} {row.group}")
    return replace(named, event=row.event and f"{file} {row.event}")


def _thinned(episode: Episode, share: float, random: Random) -> Episode:
    return [pair for pair in episode if random.random() < share]


def _timed(row: Labelled, random: Random) -> Labelled:
    """A date gets a time of day. Otherwise its absence would tell a classifier which data set it is in."""
    return row if row.received.time % DAY else _moved(row, timedelta(seconds=random.randrange(DAY)))


def _crowded(episode: Episode, times: int) -> Episode:
    """Events start closer together, and keep their own pace. The dates that they mention move with them."""
    starts: dict[str, int] = {}
    for row, _ in episode:
        starts[row.group] = min(row.received.time // DAY, starts.get(row.group, row.received.time // DAY))
    first = min(starts.values())
    shifts = {group: first + (start - first) // times - start for group, start in starts.items()}
    return [_days_later(row, analysis, shifts[row.group]) for row, analysis in episode]


def handfuls_of(episodes: Sequence[Episode], random: Random) -> list[Episode]:
    """New forests: a few articles each of a few stories, which all start on one day."""
    stories: dict[tuple[int, str], Episode] = {}
    for number, episode in enumerate(episodes):
        for row, analysis in sorted(episode, key=lambda pair: pair[0].received.time):
            stories.setdefault((number, row.group), []).append((row, analysis))
    handfuls = []
    for _ in range(HANDFULS):
        handful: Episode = []
        for (_, group), story in random.choices(list(stories.items()), k=random.randint(2, 5)):
            if all(row.group != group for row, _ in handful):
                start = random.randrange(len(story))
                part = story[start : start + random.randint(1, 4)]
                days = (episodes[0][0][0].received.time // DAY) - part[0][0].received.time // DAY
                handful += [_days_later(row, analysis, days) for row, analysis in part]
        handfuls.append(handful)
    return handfuls


def _days_later(row: Labelled, analysis: Analysis, days: int) -> tuple[Labelled, Analysis]:
    return _later(row, analysis, timedelta(days))


def _later(row: Labelled, analysis: Analysis, shift: timedelta) -> tuple[Labelled, Analysis]:
    days = (row.received.moment + shift).date() - row.received.moment.date()
    dates = [str(date.fromisoformat(day) + days) for day in analysis.facts["dates"] if day > "1900"]
    return _moved(row, shift), analysis.model_copy(update={"facts": analysis.facts | {"dates": dates}})


def _under_one_heading(handful: Episode, heading: str, random: Random) -> list[Labelled]:
    """As a column's standing headline replaces each article's own, or a live blog's name precedes it."""
    rows = [shortened(row, Random(row.received.id)) for row, _ in handful]
    name = " ".join(heading.split()[:3])[: 30 if heading.isascii() else 5]
    if random.random() < 0.5 and all(row.received.article.text for row in rows):
        return [changed(row, title=name) for row in rows]
    return [changed(row, title=f"{name}: {row.received.article.title}") for row in rows]


def shortened(row: Labelled, random: Random) -> Labelled:
    """A headline alone, or with a summary's worth of text."""
    article = row.received.article
    if article.title and random.random() < HEADLINES_SHARE:
        return changed(row, text="")
    characters = random.choice((100, 200, 400)) // (1 if article.text[:50].isascii() else 2)
    return changed(row, text=opening(body_of(article.title, article.text), characters))


def _moved(row: Labelled, shift: timedelta) -> Labelled:
    return changed(row, published_at=row.received.moment + shift)


def changed(row: Labelled, **fields: object) -> Labelled:
    """The labelled article with some of its fields replaced."""
    article = row.received.article.model_copy(update=fields)
    return replace(row, received=ReceivedArticle(article=article, received_at=row.received.received_at))
