from random import Random

from storyforest.store.ledger import Ledger
from storyforest.topics.graph import KeywordCounts
from storyforest.topics.tracker import TopicTracker

FLOOD, VOTE, STRIKE = ["dam", "flood", "rain"], ["ballot", "mayor", "vote"], ["pay", "pilot", "strike"]


def counted(articles):
    counts = KeywordCounts()
    for keywords in articles:
        counts.add({term: term for term in keywords})
    return counts


def test_a_word_that_goes_with_everything_joins_nothing():
    filler = [["news", f"other{number}"] for number in range(100)]
    found = counted([[*FLOOD, "news"], [*VOTE, "news"]] * 3 + filler).communities()
    assert sorted(map(sorted, found)) == [VOTE, FLOOD]


def test_communities_do_not_depend_on_the_order_of_arrival():
    random = Random(0)
    articles = [[f"w{(start + random.randrange(8)) % 60}" for _ in range(4)] for start in range(300)]
    assert counted(articles).communities() == counted(random.sample(articles, 300)).communities()


def test_topics_keep_their_ids_from_run_to_run_and_week_to_week(store):
    tracker = TopicTracker(Ledger(store))
    first = tracker.advance(0, 4, lambda: counted([FLOOD, VOTE] * 2))
    second = tracker.advance(1, 100, lambda: counted([STRIKE, VOTE, [*FLOOD, "inquiry"]] * 2))
    third = tracker.advance(8, 1, lambda: counted([["flood", "dam", "inquiry"]] * 2))
    assert first.of(FLOOD).id == second.of(["inquiry"]).id == third.of(["inquiry"]).id
    assert first.of(VOTE).id == second.of(VOTE).id
    assert second.of(STRIKE).id not in (first.of(FLOOD).id, first.of(VOTE).id)


def test_louvain_runs_ever_more_rarely_as_articles_pile_up(store):
    tracker, counts, runs = TopicTracker(Ledger(store)), KeywordCounts(), []
    for _ in range(5000):
        counts.add({"dam": "dam", "flood": "flood"})
        tracker.advance(0, 1, lambda: runs.append(counts.articles) or counts)
    assert 5 < len(runs) < 20 and runs[-1] > 3000
