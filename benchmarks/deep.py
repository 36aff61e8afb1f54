"""What the deep profile's second opinion changes, and which of its parts does it."""

from dataclasses import replace
from functools import cache
from time import process_time

import numpy as np

from benchmarks.streams import PIPELINE, analysed, f1, labelled
from storyforest.engine.engine import Engine
from storyforest.engine.models import load_models
from storyforest.engine.stores import open_store
from storyforest.linking.linker import SAME_EVENT
from storyforest.linking.second_opinion import UNSURE, answer
from storyforest.training import pairs
from storyforest_models.cig.graph import VIEWS
from tests.data import DATA
from tests.news import feed

WITH_EVENTS = ("gva", "allsides", "dtels")


def against_standard():
    deep = load_models(None, "deep")
    print("errors of the SVM alone:", errors(lambda questions: [question.score for question in questions]))
    print("with the second opinion:", errors(lambda questions: answer(questions, deep)[:, 0]))
    for name in (*WITH_EVENTS, "wiki"):
        messages = analysed(name)
        for profile, models in (("standard", PIPELINE.models), ("deep", deep)):
            store, start = open_store(":memory:", "default"), process_time()
            feed(Engine(store, models), messages)
            cost = 1000 * (process_time() - start) / len(messages)
            print(f"{name}, {profile}: {f1(name, store)}; {cost:.1f} ms an article")


def without_each_part():
    """It trains three times on the labelled streams and on the pairs, which takes about half an hour."""
    files = [DATA / "labelled" / f"{name}.train.jsonl.gz" for name in WITH_EVENTS]
    files.append(DATA / "pairs" / "ecbplus.train.jsonl.gz")
    refitted([pairs.asked_in(file, PIPELINE.analyser, PIPELINE.models) for file in files])


def refitted(files):
    for name, cut in (("whole", lambda graph: graph), ("no concepts", views_alone), ("no text", blank)):
        judge = pairs.fit(
            [[replace(a, question=_cut(a.question, cut)) for a in file] for file in files], "cpu"
        )
        models = replace(PIPELINE.models, second_opinion=judge)
        print(f"{name}:", errors(lambda qs, c=cut, m=models: answer([_cut(q, c) for q in qs], m)[:, 0]))


def views_alone(graph):
    views = len(VIEWS)
    return replace(
        graph, holds=graph.holds[:, :views], features=graph.features[:views], edges=graph.edges[:0, :0]
    )


def blank(graph):
    """The combiner is left with the SVM's scores, the gap in time and the language."""
    graph = views_alone(graph)
    return replace(
        graph,
        words=0 * graph.words[:1],
        word_features=0 * graph.word_features[:1],
        sentences=graph.sentences[:1],
        holds=np.ones_like(graph.holds[..., :1]),
        features=0 * graph.features,
    )


def _cut(question, cut):
    return replace(question, graph=cut(question.graph))


@cache
def unsure(name):
    analyses = {message.id: message.body.analysis for message in analysed(name)}
    episode = [(row, analyses[row.received.id]) for row in labelled(name)]
    return pairs.asked_in_stream(episode, PIPELINE.models, UNSURE)


def errors(scores_of):
    counts = {}
    for name in WITH_EVENTS:
        scores = np.array(scores_of([each.question for each in unsure(name)]))
        counts[name] = int(((scores >= SAME_EVENT) != [each.same for each in unsure(name)]).sum())
    shown = ", ".join(f"{name} {count} of {len(unsure(name))}" for name, count in counts.items())
    return f"{shown}; in all {sum(counts.values())}"
