"""Training the same-event SVM by imitation.

The linker first runs with the labels deciding, and a model is fitted to its questions. It then runs with
that model deciding, so that the next one also learns the states that mistakes lead to.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from storyforest.analysis.analyser import Analyser
from storyforest.linking.features import FEATURES
from storyforest.linking.models import Models, not_asked
from storyforest.training import simulation, variants
from storyforest.training.labelled import Labelled
from storyforest.training.rehearsal import Rehearsal, scratch_tables
from storyforest.training.teachers import EventTeacher, Examples, Report, fitted
from storyforest.training.variants import Lesson
from storyforest_models.background import Background
from storyforest_models.svm import Matrix, Svm
from storyforest_models.svm.whitening import common_axes

FIRST_ROUND_ARTICLES, ROUND_ARTICLES = 2500, 12_000  # Of a lesson.
FULL_FILE = (
    2500  # Articles. A lesson counts as so many, within bounds, and a file with fewer counts for less.
)
LESSON_WEIGHTS, HANDFUL = (0.3, 4), 20
FILE_WEIGHT = 10_000  # Of a full file's pairs that belong together.
FILE_START = 400  # Articles.
KNOWN_ROWS = 60_000
SAME_WEIGHT = 1.5  # A refused article also fails to draw in the later ones that are like it.

_CHINESE = FEATURES.index("agreement chinese")


@dataclass(frozen=True)
class Course:
    """Lessons of one origin. A file's have no set weight: each file counts about as much as another."""

    name: str
    rehearsals: list[Rehearsal]
    weight: float | None


def train_same_event(
    streams: Sequence[Sequence[Labelled]],
    analyser: Analyser,
    background: Background,
    is_fast: bool,
    report: Report,
) -> Svm:
    files = [variants.lessons_from(stream, analyser) for stream in streams]
    axes = common_axes([_centred(lessons[0], background) for lessons in files])
    models = Models(background, axes, axes, not_asked, not_asked, not_asked, is_fast=is_fast)
    courses = [
        Course(name, [Rehearsal.of(lesson[:ROUND_ARTICLES], models) for lesson in lessons], weight)
        for name, lessons, weight in _syllabus(files, analyser, background)
    ]
    first = examples_of(courses, models, None, FIRST_ROUND_ARTICLES)
    second = examples_of(courses, models, fit(courses, [first], axes, report, roughly=True))
    third = examples_of(courses, models, fit(courses, [first, second], axes, report, roughly=True))
    known = np.concatenate([examples.rows for course in third for examples in course])
    repeated = [
        # Simulated Chinese pairs are left out, because the model already parts such reports too readily.
        it._replace(weights=it.weights * weight * (course.weight is None or it.rows[:, _CHINESE] == 0))
        for course, own in zip(courses, third, strict=True)
        for it in own
        if (weight := _repeated_weight(course))
    ]
    return _refined(fit(courses, [second, third], axes, report), known, repeated, files, models)


def examples_of(
    courses: Sequence[Course], models: Models, pupil: Svm | None, most: int = ROUND_ARTICLES
) -> list[list[Examples]]:
    """One round: for each course, the questions of each of its lessons."""
    found: list[list[Examples]] = [[] for _ in courses]
    for course, own in zip(courses, found, strict=True):
        for rehearsal in course.rehearsals:
            with scratch_tables() as tables:
                teacher = EventTeacher(rehearsal.gold, tables, pupil)
                articles = rehearsal.run(tables, replace(models, same_event=teacher), most=most)
            if examples := teacher.examples():
                weight = np.clip(FULL_FILE / articles, *LESSON_WEIGHTS) if articles > HANDFUL else 1
                own.append(examples._replace(weights=examples.weights * weight))
    return found


def fit(
    courses: Sequence[Course],
    rounds: Sequence[list[list[Examples]]],
    axes: Matrix,
    report: Report,
    roughly: bool = False,
) -> Svm:
    weighed = []
    for course, *by_round in zip(courses, *rounds, strict=True):
        if lessons := [examples for some in by_round for examples in some]:
            rows, labels, weights = Examples.joined(lessons)
            weight = course.weight or _file_weight(course, float(labels @ weights) / len(rounds))
            weighed.append(Examples(rows, labels, weights * weight * np.where(labels, SAME_WEIGHT, 1)))
    return fitted(FEATURES, weighed, axes, report, roughly)


def _file_weight(course: Course, same: float) -> float:
    """A file in which little belongs together, such as a wire of notices, stays as it is."""
    wanted = FILE_WEIGHT * min(len(course.rehearsals[0].gold) / FULL_FILE, 1) ** 0.5
    return wanted / same if same >= wanted / 10 else 1


def _syllabus(
    files: list[list[Lesson]], analyser: Analyser, background: Background
) -> Iterator[tuple[str, list[Lesson], float | None]]:
    """Each course's name, lessons and weight. The weights were chosen on the dev sets."""
    for number, lessons in enumerate(files, 1):
        yield f"file {number}", lessons + variants.reordered(lessons), None
    yield "interleaved", [variants.interleaved(files)], 0.7
    yield "look-alikes", variants.look_alikes(files, background), 2
    yield "headed", [it for lessons in files for it in variants.headed(lessons, analyser)], 2

    with_events = [lessons for lessons in files if all(row.event for row, _ in lessons[0])]
    # Only where stories are labelled too is a development sure to be an event of its own.
    with_stories = [lessons for lessons in with_events if any(row.story for row, _ in lessons[0])]
    others = [lessons for lessons in with_events if not any(row.story for row, _ in lessons[0])]
    echoes = [
        simulation.echoed(it, background)
        for lessons in with_stories
        for it in variants.whole_lessons(lessons)
    ]
    yield "dense", [together for together, *_ in echoes], 0.03
    yield "one large story", [story for _, *alone in echoes for story in alone], 0.15
    yield "translated", [it for lessons in others for it in simulation.translated(lessons, background)], 0.3
    yield "syndicated", simulation.syndicated([lessons[0] for lessons in with_events], background), 0.2


def _repeated_weight(course: Course) -> float:
    """Of a course in the last round. A small file in a language or two keeps it from refusing all."""
    if course.weight is not None:
        return {"look-alikes": 20, "headed": 40}.get(course.name, 0)
    plain = course.rehearsals[0]
    languages = {entry.lang for _, entries, _ in plain.steps for entry in entries}
    return 3.5 if len(plain.gold) <= variants.SMALL_FILE and len(languages) <= 2 else 0


def _refined(
    svm: Svm, known: Matrix, repeated: list[Examples], files: list[list[Lesson]], models: Models
) -> Svm:
    """A last round on strangers in new forests. In the main fit they would make it too wary everywhere."""
    starts = [[lesson[:FILE_START] for lesson in variants.whole_lessons(lessons)] for lessons in files]
    handfuls = variants.look_alikes(starts, models.background)
    lessons = simulation.bursts(handfuls, models.background) + simulation.with_a_shared_name(handfuls[::2])
    course = Course("strangers", [Rehearsal.of(lesson, models) for lesson in lessons], 1)
    if not (found := examples_of([course], models, svm)[0] + repeated):
        return svm
    from storyforest_models.svm import recipe  # It imports torch.

    some = np.random.default_rng(0).permutation(len(known))[:KNOWN_ROWS]
    return recipe.refine(svm, known[some], *Examples.joined(found))


def _centred(lesson: Lesson, background: Background) -> Matrix:
    return np.array([np.frombuffer(it.vector, "<f2") - background.centre(it.lang) for _, it in lesson])
