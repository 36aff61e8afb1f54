"""What each part of the linker adds: the dev sets are linked without it, by the shipped SVM."""

from dataclasses import replace
from functools import cache
from unittest.mock import patch

import numpy as np

from benchmarks.accuracy import WITH_EVENTS
from benchmarks.streams import PIPELINE, analysed, labelled
from storyforest.linking.features import FEATURE_GROUPS, FEATURES
from storyforest.linking.linker import Linker
from storyforest.topics.tracker import Topics
from storyforest.training.replay import Replay
from storyforest_models.svm import Svm
from storyforest_models.weights import find_weights

STEPS = {
    "merging": patch.object(Linker, "_merge_neighbours", lambda self, event, *_: event),
    "splitting": patch.object(Linker, "_split", lambda *_: None),
    "topics": patch.object(Topics, "number_of", lambda *_: 0),
}


def without_each_part():
    """A group of features is held at its mean in training. The SVM is not fitted again."""
    _print("nothing", PIPELINE.models)
    for name, left_out in STEPS.items():
        with left_out:
            _print(name, PIPELINE.models)
    svm = Svm.load(find_weights("same_event", None), FEATURES)
    for name, fields in FEATURE_GROUPS.items():
        is_held = np.array([feature.split()[0] in fields for feature in FEATURES])

        def judge(rows, *_, is_held=is_held):
            return svm.probability(np.where(is_held, svm.arrays["mean"], rows))

        _print(f"features of {name}", replace(PIPELINE.models, same_event=judge))


@cache
def _replay(name):
    analyses = {message.id: message.body.analysis for message in analysed(name)}
    return Replay.of([(row, analyses[row.received.id]) for row in labelled(name)], PIPELINE.models)


def _print(part, models):
    print(f"without {part}:", *(f"{name} {_replay(name).score(models)['f1']:.3f}" for name in WITH_EVENTS))
