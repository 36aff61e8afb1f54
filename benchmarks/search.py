"""Whether searches find the right articles, in real news."""

from random import Random

import numpy as np

from benchmarks.streams import PIPELINE, PIPELINES, analysed, clustered, in_order, labelled
from storyforest.views.filters import Search
from storyforest.views.reader import Reader
from storyforest.views.search import meaning
from tests.data import DATA
from tests.news import analyse, read_jsonl
from tests.scan import compare_with_a_scan, dead_keyword_links

LINKED_ARTICLES = 1000
QUESTIONS = 100


def against_a_scan(streams=("reuters", "dtels")):
    for name in streams:
        rows = read_jsonl(DATA / "streams" / f"{name}.all.jsonl.gz")
        store = clustered(in_order(analyse(PIPELINES["fast"], rows)), 2048, "fast")
        results = list(compare_with_a_scan(store, Random(0)))
        wrong = [(filters, answers) for filters, _, answers in results if answers]
        fruitful = sum(found > 0 for _, found, _ in results)
        print(f"{name}, {len(rows):,} articles: {fruitful} of {len(results)} searches find something")
        print(f"  unlike the scan: {wrong}")
        print(f"  dead keyword links: {list(dead_keyword_links(store, LINKED_ARTICLES))}")


def by_meaning(sets=("gnews", "dtels")):
    """A headline is the question, and the other articles of its labelled event are what it should find."""
    for name in sets:
        store, events = clustered(analysed(name)), {}
        for row in labelled(name):
            events.setdefault(row.event, []).append(row.received)
        groups = [group for event, group in events.items() if event and len(group) > 1]
        reader, results = (
            Reader(store, lambda text, store=store: meaning.vector_of(text, store, PIPELINE)),
            [],
        )
        for asked, *others in Random(0).sample(groups, min(QUESTIONS, len(groups))):
            matches = reader.matching(Search(about=asked.article.title))
            found = [id for id in matches.ids(matches.best(10**6)) if id != asked.id]
            wanted = {other.id for other in others}
            results.append(
                (len(wanted.intersection(found)) / len(wanted), bool(wanted & {*found[:10]}), len(found))
            )
        recall, early, _ = np.mean(results, axis=0)
        found_in_all = np.median(results, axis=0)[2]
        print(f"{name}, {len(results)} headlines: {recall:.0%} of their events' other articles are found")
        print(f"  {early:.0%} have one in the first ten; median {found_in_all:.0f} of {len(labelled(name))}")
