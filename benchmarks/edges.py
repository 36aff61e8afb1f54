"""How often an event gets a right parent, by the model-labelled edges."""

from statistics import fmean

import numpy as np

from benchmarks.streams import PIPELINES, WIRE
from storyforest.training.parents import choices_in, fit_parent, paper_formula, share_right, trees_in
from tests.data import DATA, ROOT

SETS = ("dtels.train", "dtels.dev", "wiki.train", "wiki.dev", "gnews.train")
FILES = [ROOT / "recipes/labels/edges.jsonl", WIRE, *(DATA / "labelled" / f"{it}.jsonl.gz" for it in SETS)]
FOLDS = 6
BASELINES = {
    "the paper's formula": paper_formula,
    "previous event": lambda options: np.eye(len(options) + 1)[-2],
    "first event": lambda options: np.eye(len(options) + 1)[0],
}


def held_out():
    for profile, pipeline in PIPELINES.items():
        trees = trees_in(FILES, "test", pipeline)
        counts = [len(event.parents) for tree in trees for event in tree.label.events[1:]]
        print(
            f"{profile}: {len(trees)} stories, {len(counts)} events, {fmean(counts):.2f} right parents each"
        )
        for name, judge in {"learned": pipeline.models.parent, **BASELINES}.items():
            by_set = {
                set_name: choices_in([tree for tree in trees if tree.label.set == set_name], judge)
                for set_name in sorted({tree.label.set for tree in trees})
            }
            shares = ", ".join(
                f"{key} {share_right(some):.3f} of {len(some)}" for key, some in by_set.items()
            )
            print(f"  {name}: {_summary([it for some in by_set.values() for it in some])}; {shares}")


def cross_validated():
    """On the training stories. Settings and features are chosen by this, never by the held-out stories."""
    trees = {profile: trees_in(FILES, "train", pipeline) for profile, pipeline in PIPELINES.items()}
    judges = [
        fit_parent([tree for number, tree in enumerate(trees["standard"]) if number % FOLDS != fold])
        for fold in range(FOLDS)
    ]
    for profile, own in trees.items():
        choices = [it for fold, judge in enumerate(judges) for it in choices_in(own[fold::FOLDS], judge)]
        print(f"{profile}, learned: {_summary(choices)}")
        print(f"{profile}, the paper's formula: {_summary(choices_in(own, paper_formula))}")


def _summary(choices):
    previous = fmean(it.chosen == len(it.options) - 1 for it in choices)
    first = fmean(it.chosen == 0 for it in choices)
    root = fmean(it.chosen == len(it.options) for it in choices)
    return f"{share_right(choices):.3f} (previous {previous:.0%}, first {first:.0%}, root {root:.0%})"
