"""Whether searches find the right articles, in real news."""

from random import Random

from benchmarks.streams import PIPELINES, clustered, in_order
from tests.data import DATA
from tests.news import analyse, read_jsonl
from tests.scan import compare_with_a_scan, dead_keyword_links

LINKED_ARTICLES = 1000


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
