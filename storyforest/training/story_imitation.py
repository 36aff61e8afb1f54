"""Training the same-story SVM by imitation, as `imitation` trains the same-event one.

The story linker first runs with the labels deciding, but for some deliberate mistakes. Each later round runs
with the last round's model, so that the next one also learns the states that its own mistakes lead to.
"""

from collections.abc import Sequence
from dataclasses import replace
from random import Random

import numpy as np

from storyforest.analysis.analyser import Analyser
from storyforest.forest.features import FEATURES
from storyforest.linking.models import Models
from storyforest.training import variants
from storyforest.training.labelled import Labelled
from storyforest.training.rehearsal import scratch_tables
from storyforest.training.story_rehearsal import StoryRehearsal
from storyforest.training.teachers import Examples, Report, StoryTeacher, fitted
from storyforest.training.variants import Lesson
from storyforest_models import ModelError
from storyforest_models.svm import Matrix, Svm
from storyforest_models.svm.whitening import common_axes

LESSON_ARTICLES = 10_000  # A longer file is cut here, and is also taught whole with a tenth of its articles.
FULL_FILE = 2000  # Events. A file with fewer counts for less in the whitening.
# A course's pairs that belong together are weighed up towards this sum, so that sparse news is not drowned.
COURSE_WEIGHT, MAX_WEIGHT = 9000, 2.5
DAMPING, POWER = 0.5, 1.5  # Of the whitening.


Course = list[StoryRehearsal]  # Lessons of one origin.


def train_same_story(
    streams: Sequence[Sequence[Labelled]], analyser: Analyser, models: Models, report: Report
) -> Svm:
    files = [lessons_of(stream, analyser) for stream in streams]
    courses = [[StoryRehearsal.of(lesson, models) for lesson in lessons] for lessons in files]
    models = replace(models, story_axes=story_axes([course[0] for course in courses]))
    courses += [[StoryRehearsal.of(lesson, models) for lesson in some] for some in new_forests(files, models)]
    first = examples_of(courses, models, None)
    pupil = fit(first, models, report, roughly=True)
    first = [examples.thinned(pupil) for examples in first]
    second = examples_of(courses, models, pupil)
    third = examples_of(courses, models, fit(first + second, models, report, roughly=True))
    return fit(first + second + third, models, report)


def lessons_of(stream: Sequence[Labelled], analyser: Analyser) -> list[Lesson]:
    """A file's episodes: itself, and a shortened copy if it is small or a thinned one if it is large."""
    random, rows = Random(0), sorted(stream, key=lambda row: row.received.time)
    retellings = [rows[:LESSON_ARTICLES]]
    if len(rows) > LESSON_ARTICLES:
        retellings.append([row for row in rows if random.random() < 0.1])
    elif len(rows) <= variants.SMALL_FILE:
        retellings.append([variants.shortened(row, Random(row.received.id)) for row in rows])
    return [variants.analysed(some, analyser) for some in retellings]


def new_forests(files: list[list[Lesson]], models: Models) -> list[list[Lesson]]:
    """Sets of very small episodes, as in a new forest: handfuls, look-alikes, and feeds of one name."""
    random = Random(0)
    handfuls = [
        it for lessons in files for it in variants.handfuls_of(variants.whole_lessons(lessons), random)
    ]
    feeds = [it for lessons in files for lesson in lessons for it in variants.about_one_name(lesson)]
    return [handfuls, variants.look_alikes(files, models.background)[::3], feeds]


def story_axes(files: Sequence[StoryRehearsal]) -> Matrix:
    """The directions in which the events of one story differ. Likeness along them says little of a story."""
    residuals = [it for it in map(StoryRehearsal.residuals, files) if it.any()]
    if not residuals:
        raise ModelError("No story has two events, so there is nothing to learn.")
    weights = [min(np.count_nonzero(it.any(axis=1)) / FULL_FILE, 1) for it in residuals]
    return common_axes(residuals, weights, DAMPING, POWER)


def examples_of(courses: Sequence[Course], models: Models, pupil: Svm | None) -> list[Examples]:
    """Run one round, and give the examples from each set of episodes."""
    found = []
    for course in courses:
        lessons: list[Examples] = []
        for rehearsal in course:
            with scratch_tables() as tables:
                teacher = StoryTeacher(rehearsal.gold, tables, pupil)
                rehearsal.run(tables, replace(models, same_story=teacher))
            lessons += filter(None, [teacher.examples()])
        if lessons:
            rows, labels, weights = Examples.joined(lessons)
            weight = np.clip(COURSE_WEIGHT / max(float(labels @ weights), 1), 1, MAX_WEIGHT)
            found.append(Examples(rows, labels, weights * weight))
    return found


def fit(found: Sequence[Examples], models: Models, report: Report, roughly: bool = False) -> Svm:
    return fitted(FEATURES, found, models.story_axes, report, roughly)
