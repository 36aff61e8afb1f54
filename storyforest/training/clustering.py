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
from storyforest_models import same_event, same_story
from storyforest_models.background import Background
from storyforest_models.background.recipe import Document, fit_background
from storyforest_models.encoder import Encoder
from storyforest_models.svm import Matrix, Svm

ROUNDS = 2  # The first follows the labels, and each later one the classifier of the round before.

Stream = list[Labelled]
Lesson = tuple[Stream, list[Arrival]]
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
    return _train(
        lessons,
        EventTeacher,
        lambda ledger, teacher: _EventsOnly(ledger, Models(background, teacher, teacher)),
        lambda rows, labels: same_event.fit(event_matching.FEATURES, rows, labels),
        report,
    )


def train_same_story(lessons: Sequence[Lesson], background: Background, events: Judge, report: Report) -> Svm:
    return _train(
        lessons,
        StoryTeacher,
        lambda ledger, teacher: Placer(ledger, Models(background, events, teacher)),
        lambda rows, labels: same_story.fit(story_matching.FEATURES, rows, labels),
        report,
    )


def _train(
    lessons: Sequence[Lesson],
    teacher_class: type[Teacher],
    placer_for: Callable[[Ledger, Teacher], Placer],
    fit: Callable[[Matrix, Matrix], Svm],
    report: Report,
) -> Svm:
    pupil = None
    for number in range(1, ROUNDS + 1):
        rows: list[Matrix] = []
        labels: list[Matrix] = []
        for stream, arrivals in lessons:
            with closing(open_store(":memory:", DEFAULT_FOREST)) as store:
                ledger = Ledger(store)
                teacher = teacher_class(stream, ledger, pupil)
                placer_for(ledger, teacher).place(arrivals)
            rows += teacher.rows
            labels += teacher.labels
        answers = np.concatenate([np.empty(0), *labels])
        known = ~np.isnan(answers)
        report(f"round {number} of {ROUNDS}: {known.sum():,} pairs, {np.nansum(answers):,.0f} of them the same")
        pupil = fit(np.concatenate(rows or [np.empty((0, 0))])[known], answers[known])
    assert pupil is not None
    return pupil
