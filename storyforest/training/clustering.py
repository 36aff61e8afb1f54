"""Training the background and the two classifiers on the questions that the running engine really asks."""

from collections.abc import Callable, Sequence
from contextlib import closing

import numpy as np

from storyforest.analysis.analyser import Analyser
from storyforest.analysis.lead import lead_of
from storyforest.analysis.terms import LOWER_CASE, NAME, read_terms
from storyforest.engine.steps import Arrival, Placer
from storyforest.events import matching as event_matching
from storyforest.events.grouping import Regrouping
from storyforest.intake.article import DEFAULT_FOREST
from storyforest.models import Judge, Models
from storyforest.store import open_store
from storyforest.store.ledger import Ledger
from storyforest.stories import matching as story_matching
from storyforest.training.labelled import Labelled
from storyforest.training.teachers import EventTeacher, StoryTeacher, Teacher
from storyforest.training.variants import variants
from storyforest_models import ModelError, same_event, same_story
from storyforest_models.background import Background
from storyforest_models.background.recipe import Document, fit_background
from storyforest_models.encoder import Encoder
from storyforest_models.svm import Matrix, Svm

FULL_FILE = 2500  # Articles.
MAX_WEIGHT = 8

Stream = list[Labelled]
Lesson = tuple[Stream, list[Arrival]]
Examples = list[tuple[Matrix, Matrix, Matrix]]  # Features, labels and weights.
Report = Callable[[str], None]


class _EventsOnly(Placer):
    """Events do not depend on stories, so their training leaves the stories out."""

    def _follow(self, regrouping: Regrouping) -> None:
        pass


def train_background(streams: Sequence[Stream], encoder: Encoder) -> Background:
    documents = []
    for number, stream in enumerate(streams):
        articles = [row.received.article for row in stream]
        vectors = encoder.encode([lead_of(article.title, article.text) for article in articles])
        for row, article, vector in zip(stream, articles, vectors, strict=True):
            lang, terms = read_terms(article.title, article.text)
            lower_case = [key for key, term in terms.items() if term.flags & LOWER_CASE]
            names = [key for key, term in terms.items() if term.flags & (NAME | LOWER_CASE) == NAME]
            documents.append(Document(f"{number} {row.group}", lang, list(terms), lower_case, names, vector))
    return fit_background(documents, encoder.fingerprint)


def prepare(streams: Sequence[Stream], analyser: Analyser) -> list[Lesson]:
    lessons = []
    for variant in (variant for stream in streams for variant in variants(stream)):
        analyses = analyser.analyse([row.received.article for row in variant])
        lessons.append((variant, [(row.received, a) for row, a in zip(variant, analyses, strict=True)]))
    return lessons


def train_same_event(lessons: Sequence[Lesson], background: Background, report: Report) -> Svm:
    """First by the labels, and then again on the events that this first classifier makes."""

    def round_of(pupil: Svm | None) -> Examples:
        return _collect(
            lessons, EventTeacher, pupil, lambda to, judge: _EventsOnly(to, Models(background, judge, judge))
        )

    pupil = _fit(same_event.fit, event_matching.FEATURES, round_of(None), report)
    return _fit(same_event.fit, event_matching.FEATURES, round_of(pupil), report)


def train_same_story(lessons: Sequence[Lesson], background: Background, events: Judge, report: Report) -> Svm:
    """In two rounds too. The first round's examples are kept, because only they show heaps."""

    def round_of(pupil: Svm | None) -> Examples:
        return _collect(
            lessons, StoryTeacher, pupil, lambda to, judge: Placer(to, Models(background, events, judge))
        )

    first = round_of(None)
    pupil = _fit(same_story.fit, story_matching.FEATURES, first, report)
    return _fit(same_story.fit, story_matching.FEATURES, first + round_of(pupil), report)


def _collect(
    lessons: Sequence[Lesson],
    teacher_class: type[Teacher],
    pupil: Svm | None,
    placer_for: Callable[[Ledger, Judge], Placer],
) -> Examples:
    examples = []
    for stream, arrivals in lessons:
        with closing(open_store(":memory:", DEFAULT_FOREST)) as store:
            ledger = Ledger(store)
            teacher = teacher_class(stream, ledger, pupil)
            placer_for(ledger, teacher).place(arrivals)
        if teacher.rows:
            rows, labels = np.concatenate(teacher.rows), np.concatenate(teacher.labels)
            known = ~np.isnan(labels)
            # A small file counts for more than its size, so that a large one does not drown what it teaches.
            weight = np.clip(FULL_FILE / len(stream), 1, MAX_WEIGHT)
            examples.append((rows[known], labels[known], np.full(known.sum(), weight)))
    return examples


def _fit(fit: Callable[..., Svm], features: Sequence[str], examples: Examples, report: Report) -> Svm:
    if not examples:
        raise ModelError(
            "No two of the articles are near enough to be compared, so there is nothing to learn."
        )
    rows, labels, weights = map(np.concatenate, zip(*examples, strict=True))
    report(f"Fitting {len(labels):,} pairs, of which {labels.sum():,.0f} belong together.")
    return fit(features, rows, labels, weights)
