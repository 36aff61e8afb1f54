"""Stories whose events are labelled with their right parents, read into the engine's records."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Literal

import msgspec

from storyforest.analysis.analyser import Analyser
from storyforest.domain.article import DEFAULT_FOREST, ReceivedArticle
from storyforest.domain.errors import BadArticle, StoryForestError
from storyforest.domain.gist import spread
from storyforest.domain.membership import Member
from storyforest.domain.records import Event, IndexedArticle, Reason, event_id
from storyforest.intake.files import read_files
from storyforest.intake.validation import receive
from storyforest.linking import signatures
from storyforest.linking.term_weights import indexed_article_of, weigh
from storyforest_models.background import Background

ARTICLES_READ = 4  # Of an event. The engine settles on a parent while the event is this small.

Parent = int | Literal["root"]  # An earlier event's place in its story's list, from 0.
Split = Literal["train", "test"]


class EventLabel(msgspec.Struct):
    """An event's articles, and the parents that count as right for it."""

    articles: Annotated[list[str], msgspec.Meta(min_length=1)]
    parents: Annotated[list[Parent], msgspec.Meta(min_length=1)]  # The best first.


class StoryLabel(msgspec.Struct):
    """One line of a file of edges."""

    story: str
    events: Annotated[list[EventLabel], msgspec.Meta(min_length=2)]  # In order of time.
    set: str = ""  # Stories of one set are of one feed.
    split: Split | None = None  # With none, it serves both.


@dataclass(frozen=True)
class LabelledTree:
    label: StoryLabel
    events: list[Event]


def read_trees(
    files: Sequence[Path], split: Split, analyser: Analyser, background: Background
) -> list[LabelledTree]:
    """One split's stories. The first file has the edges, and the others have the articles that it names."""
    labels = [label for label in _read_labels(files[0]) if label.split in (split, None)]
    if not labels:
        raise StoryForestError(f"{files[0]} has no story for the split {split!r}.")
    by_set: defaultdict[str, list[str]] = defaultdict(list)
    for label in labels:
        by_set[label.set] += [id for event in label.events for id in spread(event.articles, ARTICLES_READ)]
    articles = _read_articles(files[1:], {id for ids in by_set.values() for id in ids})
    indexed_articles = {}
    for ids in by_set.values():
        analyses = analyser.analyse([articles[id] for id in ids])
        weighed = weigh(analyses, [True] * len(ids), None, background)
        for id, analysis, each in zip(ids, analyses, weighed, strict=True):
            indexed_articles[id] = indexed_article_of(
                Member(articles[id].time, id, 0, "", ""), "", "", analysis, each
            )
    return [_tree_of(label, indexed_articles) for label in labels]


def _read_labels(path: Path) -> list[StoryLabel]:
    try:
        return msgspec.json.Decoder(StoryLabel).decode_lines(path.read_bytes())
    except (OSError, msgspec.DecodeError) as error:
        raise StoryForestError(f"The first file, {path}, must be JSON Lines of edges: {error}") from None


def _read_articles(paths: Sequence[Path], ids: set[str]) -> dict[str, ReceivedArticle]:
    now, found = datetime.now(UTC), {}
    for place, fields in read_files(paths):
        if isinstance(fields, dict) and (id := str(fields.get("id"))) in ids:
            try:
                found[id] = receive(fields, DEFAULT_FOREST, now)
            except BadArticle as error:
                raise StoryForestError(f"{place}: {error}") from None
    if missing := ids - found.keys():
        raise StoryForestError(f"The edges name the article {min(missing)!r}, which no later file has.")
    return found


def _tree_of(label: StoryLabel, indexed_articles: dict[str, IndexedArticle]) -> LabelledTree:
    events: list[Event] = []
    for number, labelled in enumerate(label.events):
        read = [indexed_articles[id] for id in spread(labelled.articles, ARTICLES_READ)]
        signature = signatures.of_articles(read)
        if events and signature.start < events[-1].start:
            raise StoryForestError(f"In {label.story!r}, event {number} starts before the one above it.")
        if not set(labelled.parents) <= {"root", *range(number)}:
            raise StoryForestError(f"In {label.story!r}, event {number} has a parent that is not earlier.")
        (gist,) = signatures.gists_of([signature])
        events.append(Event(event_id(number), len(read), signature.start, signature.end, [], gist, Reason()))
    return LabelledTree(label, events)
