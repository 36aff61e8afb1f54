from random import Random

import numpy as np

from storyforest.store.tables import Tables
from storyforest.topics.graph import KeywordCounts
from storyforest.topics.tracker import TopicTracker
from storyforest_models.background import hash_terms

FLOOD, VOTE, STRIKE = ["dam", "flood", "rain"], ["ballot", "mayor", "vote"], ["pay", "pilot", "strike"]


class Counted:
    def __init__(self, articles):
        self.articles, self.runs = articles, []

    def keyword_counts(self):
        self.runs.append(len(self.articles))
        return KeywordCounts.of(np.array([np.pad(hash_terms(it), (0, 8 - len(it))) for it in self.articles]))

    def spell(self, keys):
        terms = [term for keywords in self.articles for term in keywords]
        return {key: (term, term) for key, term in zip(hash_terms(terms).tolist(), terms, strict=True)}

    def communities(self):
        spelt = self.spell([])
        return [[spelt[key][0] for key in keys] for keys in self.keyword_counts().communities()]


def test_a_word_that_goes_with_everything_joins_nothing():
    filler = [["news", f"other{number}"] for number in range(100)]
    found = Counted([[*FLOOD, "news"], [*VOTE, "news"]] * 3 + filler).communities()
    assert sorted(map(sorted, found)) == [VOTE, FLOOD]


def test_communities_do_not_depend_on_the_order_of_arrival():
    random = Random(0)
    articles = [[f"w{(start + step) % 60}" for step in random.sample(range(8), 4)] for start in range(300)]
    assert Counted(articles).communities() == Counted(random.sample(articles, 300)).communities()


def test_topics_keep_their_ids_from_run_to_run_and_week_to_week(store):
    tracker = TopicTracker(Tables(store))
    first = tracker.advance(0, 4, Counted([FLOOD, VOTE] * 2))
    second = tracker.advance(1, 100, Counted([STRIKE, VOTE, [*FLOOD, "inquiry"]] * 2))
    third = tracker.advance(8, 1, Counted([["flood", "dam", "inquiry"]] * 2))
    assert first.of(FLOOD).id == second.of(["inquiry"]).id == third.of(["inquiry"]).id
    assert first.of(VOTE).id == second.of(VOTE).id
    assert second.of(STRIKE).id not in (first.of(FLOOD).id, first.of(VOTE).id)


def test_louvain_runs_ever_more_rarely_as_articles_pile_up(store):
    tracker, counted = TopicTracker(Tables(store)), Counted([])
    for _ in range(5000):
        counted.articles.append(["dam", "flood"])
        tracker.advance(0, 1, counted)
    assert 5 < len(counted.runs) < 20 and counted.runs[-1] > 3000
