"""What triggers, entities, places and times add: the classifiers are fitted again without each."""

from dataclasses import replace

import numpy as np

from benchmarks.streams import PIPELINE, analysed, labelled
from storyforest.analysis.frame import FACETS
from storyforest.engine.steps import Placer
from storyforest.profile import FACT_KINDS
from storyforest.store import open_store
from storyforest.store.ledger import Ledger
from storyforest.training import clustering
from storyforest.training.labelled import b_cubed, read_labelled
from tests.data import DATA

LEFT_OUT = {
    "nothing": (),
    "all four": (*FACETS, "main_place"),
    "triggers and category": ("triggers", "trigger_types", "category"),
    "entities": ("actors",),
    "places": ("places", "main_place"),
    "dates": ("dates",),
}
SCORED_ON = {"same_event": ("gva", "allsides", "dtels"), "same_story": ("dtels", "wiki")}


def without_each_facet():
    """It fits on the train splits as they are, without the retold and invented lessons of the recipe."""
    models = PIPELINE.models
    gva, dtels, allsides, wiki = map(_lesson, ("gva", "dtels", "allsides", "wiki"))
    _compare("same_event", clustering.event_examples([gva, dtels, allsides], models.background, print))
    lessons = [gva, dtels, wiki]
    _compare("same_story", clustering.story_examples(lessons, models.background, models.same_event, print))


def _lesson(name):
    rows = read_labelled(DATA / "labelled" / f"{name}.train.jsonl.gz")
    return list(zip(rows, PIPELINE.analyser.analyse([row.received for row in rows]), strict=True))


def _compare(model, examples):
    for name, facets in LEFT_OUT.items():
        print(f"{model} without {name}: {refitted(model, examples, facets)}")


def refitted(model, examples, facets):
    # The facets are the last features of both classifiers.
    kept = np.ones(examples[0][0].shape[1])
    kept[-len(FACT_KINDS) :] = [kind not in facets for kind in FACT_KINDS]
    svm = clustering.fit(model, [(rows * kept, *rest) for rows, *rest in examples], lambda _: None)
    models = replace(PIPELINE.models, **{model: lambda rows, *_: svm.probability(rows * kept)})
    return ", ".join(
        f"{name} {_f1(name, model.removeprefix('same_'), models):.3f}" for name in SCORED_ON[model]
    )


def _f1(name, level, models):
    ledger = Ledger(open_store(":memory:", "default"))
    placer = (clustering.EventsOnly if level == "event" else Placer)(ledger, models)
    placer.place([(message.body, message.body.analysis) for message in analysed(name)])
    events = ledger.events.many(ledger.placements[row.received.id].event for row in labelled(name))
    found = [event.id if level == "event" else event.story for event in events]
    return b_cubed([getattr(row, level) for row in labelled(name)], found)["f1"]
