"""Training the background and the two classifiers on the questions that the running engine really asks."""

from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path

import numpy as np

from storyforest.analysis.analyser import Analyser
from storyforest.analysis.cleaning import cleaned
from storyforest.analysis.lead import lead_of
from storyforest.analysis.terms import LOWER_CASE, NAME, read_terms
from storyforest.engine.steps import Placer
from storyforest.events import features as event_features
from storyforest.events import matching as event_matching
from storyforest.events.grouping import Regrouping
from storyforest.intake.article import DEFAULT_FOREST
from storyforest.models import (
    Judge,
    Models,
    ProfileName,
    check_models,
    load_background,
    model_for,
    reader_for,
)
from storyforest.pipeline import Pipeline
from storyforest.store import open_store
from storyforest.store.ledger import Ledger
from storyforest.stories import matching as story_matching
from storyforest.training.labelled import Labelled
from storyforest.training.teachers import EventTeacher, StoryTeacher, Teacher
from storyforest.training.variants import Lesson, lessons_from, look_alikes
from storyforest_models import ModelError, same_event, same_story
from storyforest_models.background import Background
from storyforest_models.background.recipe import Document, fit_background
from storyforest_models.encoder import Encoder, load_encoder
from storyforest_models.fast.lexicon import Lexicon
from storyforest_models.fast.reader import LexiconReader
from storyforest_models.reader import Reader
from storyforest_models.svm import Matrix, Svm
from storyforest_models.weights import weights_in

FULL_FILE = 2500  # Articles.
MAX_WEIGHT = 8
HANDFUL, HANDFUL_WEIGHT = 20, 2  # There are many lessons of so few articles.

Stream = list[Labelled]
Examples = list[tuple[Matrix, Matrix, Matrix]]  # Features, labels and weights.
Report = Callable[[str], None]


class EventsOnly(Placer):
    """Events do not depend on stories, so their training leaves the stories out."""

    def _follow(self, regrouping: Regrouping) -> None:
        pass


def train(model: str, streams: Sequence[Stream], pipeline: Pipeline, folder: Path, report: Report) -> Path:
    """Train "lexicon", "background", "same_event" or "same_story" into the folder, and return its file."""
    profile: ProfileName = "fast" if model == "lexicon" else pipeline.profile or "standard"
    path, encoder, device = weights_in(folder, model_for(profile, model)), pipeline.encoder, pipeline.device
    if model == "lexicon":
        train_lexicon(streams, reader_for("standard", encoder, device, folder)).save(path)
        return path
    if model == "background":
        vectors = LexiconReader(folder) if profile == "fast" else load_encoder(encoder, device)
        train_background(streams, vectors).save(path)
        return path
    background, reader = load_background(folder, profile), reader_for(profile, encoder, device, folder)
    check_models(background, reader.fingerprint)
    files = [lessons_from(stream, Analyser(reader, background)) for stream in streams]
    lessons = [lesson for file in files for lesson in file]
    if model == "same_event":
        examples = event_examples(lessons + look_alikes(files, background), background, report)
    else:
        events = event_matching.load_same_event(folder, model_for(profile, "same_event"))
        examples = story_examples(lessons, background, events, report)
    fit(model, examples, report).save(path)
    return path


def train_lexicon(streams: Sequence[Stream], teacher: Reader) -> Lexicon:
    from storyforest_models.fast.recipe import fit_lexicon  # It imports scikit-learn.

    articles = [cleaned(row.received.article) for stream in streams for row in stream]
    leads = [lead_of(article.title, article.text) for article in articles]
    langs = [read_terms(article.title, article.text, article.lang)[0] for article in articles]
    groups = [f"{number} {row.group}" for number, stream in enumerate(streams) for row in stream]
    return fit_lexicon(leads, groups, teacher.read(leads, langs))


def train_background(streams: Sequence[Stream], encoder: Encoder) -> Background:
    documents = []
    for number, stream in enumerate(streams):
        articles = [row.received.article for row in stream]
        vectors = encoder.encode([lead_of(article.title, article.text) for article in articles])
        for row, article, vector in zip(stream, articles, vectors, strict=True):
            lang, terms = read_terms(article.title, article.text, article.lang)
            lower_case = [key for key, term in terms.items() if term.flags & LOWER_CASE]
            names = [key for key, term in terms.items() if term.flags & (NAME | LOWER_CASE) == NAME]
            documents.append(Document(f"{number} {row.group}", lang, list(terms), lower_case, names, vector))
    return fit_background(documents, encoder.fingerprint)


def event_examples(lessons: Sequence[Lesson], background: Background, report: Report) -> Examples:
    """A first classifier learns from a run that follows the labels. The examples are from its own run."""

    def placer(ledger: Ledger, judge: Judge) -> Placer:
        return EventsOnly(ledger, Models(background, judge, judge))

    pupil = fit("same_event", _collect(lessons, EventTeacher, None, placer), report, roughly=True)
    return _collect(lessons, EventTeacher, pupil, placer)


def story_examples(
    lessons: Sequence[Lesson], background: Background, events: Judge, report: Report
) -> Examples:
    """From two runs too. The first one's examples are kept, because only they show heaps."""

    def placer(ledger: Ledger, judge: Judge) -> Placer:
        return Placer(ledger, Models(background, events, judge))

    first = _collect(lessons, StoryTeacher, None, placer)
    return first + _collect(lessons, StoryTeacher, fit("same_story", first, report), placer)


def _collect(
    lessons: Sequence[Lesson],
    teacher_class: type[Teacher],
    pupil: Svm | None,
    placer_for: Callable[[Ledger, Judge], Placer],
) -> Examples:
    examples = []
    for lesson in lessons:
        with closing(open_store(":memory:", DEFAULT_FOREST)) as store:
            ledger = Ledger(store)
            teacher = teacher_class([row for row, _ in lesson], ledger, pupil)
            placer_for(ledger, teacher).place([(row.received, analysis) for row, analysis in lesson])
        if teacher.rows:
            rows, labels = np.concatenate(teacher.rows), np.concatenate(teacher.labels)
            known = ~np.isnan(labels)
            # A small file counts for more than its size, so that a large one does not drown what it teaches.
            weight = np.clip(
                FULL_FILE / len(lesson), 1, MAX_WEIGHT if len(lesson) > HANDFUL else HANDFUL_WEIGHT
            )
            examples.append((rows[known], labels[known], np.full(known.sum(), weight)))
    return examples


def fit(model: str, examples: Examples, report: Report, roughly: bool = False) -> Svm:
    if not examples:
        raise ModelError("No two articles are near enough to be compared, so there is nothing to learn.")
    rows, labels, weights = map(np.concatenate, zip(*examples, strict=True))
    report(f"Fitting {len(labels):,} pairs, of which {labels.sum():,.0f} belong together.")
    if model == "same_event":
        recipe = same_event.fit_roughly if roughly else same_event.fit
        return recipe(event_features.FEATURES, rows, labels, weights)
    return same_story.fit(story_matching.FEATURES, rows, labels, weights)
