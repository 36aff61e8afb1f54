"""No search does more work than its answer needs."""

import pytest

from storyforest.views import changes
from storyforest.views.changes import Following, read_changes
from storyforest.views.filters import BadQuery, Filters, parse
from storyforest.views.search.matches import Matches
from tests.news import feed

FORTY_PAIRS = '"{}"~50'.format(" ".join(["dam"] * 41))


@pytest.mark.parametrize("query", ["s*", "-dam", "title:s* OR a*", "said OR t*"])
def test_the_best_of_many_equals_are_the_latest(store, fast, fast_sample, query):
    feed(fast.engine(store), fast_sample)
    matches = Matches(store, "article", parse(Filters, q=query))
    whole = matches.ids(matches.best(len(fast_sample)))
    assert len(whole) > 40
    for limit in (1, 2, 3, 5, 20, len(whole) - 1):
        assert matches.ids(matches.best(limit)) == whole[:limit]


def test_a_page_of_equals_reads_few_of_them(store, fast, news):
    feed(fast.engine(store), news)
    assert len(Matches(store, "article", parse(Filters, q="-qzxvjkwpt"))._contenders(2)) == 3


@pytest.mark.parametrize(
    ("queries", "problem"),
    [
        ([FORTY_PAIRS, f"-{FORTY_PAIRS}"], "to be near"),
        ([f'"{"电" * 1000} {"池" * 1000}"~50'], "to be near"),
        (["a* " * 60, "-b* " * 60], "end in"),
    ],
)
def test_the_limits_of_a_query_hold_for_a_whole_search(queries, problem):
    assert parse(Filters, q=[FORTY_PAIRS, "a* " * 100])
    with pytest.raises(BadQuery, match=problem):
        parse(Filters, q=queries)


def test_a_small_page_of_a_filtered_feed_does_not_search_once_for_each_change(store, fast, news, monkeypatch):
    feed(fast.engine(store), news)
    searches, finder_for = [], changes.finder_for
    monkeypatch.setattr(changes, "finder_for", lambda *given: searches.append(given) or finder_for(*given))
    page = read_changes(store, Following(q="qzxvjkwpt"), 0, 1)
    assert not page.items and not page.more
    assert len(searches) <= store.head().seq.bit_length()
