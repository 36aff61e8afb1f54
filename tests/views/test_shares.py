from collections import Counter
from random import Random

import pytest

from storyforest.views.filters import BadQuery, parse
from storyforest.views.reader import Reader
from storyforest.views.shares import Contest, shares_of
from tests.scan import Generator, scan

KEYS = {"day": lambda it: str(it.summary.published_at.date()), "source": lambda it: it.summary.publisher}


def test_shares_are_those_of_a_plain_scan(store, fast, fast_sample):
    fast.engine(store).apply(fast_sample)
    random, articles = Random(0), scan(store)
    generator = Generator(articles, random)
    for number in range(12):
        generator.search(number)
        tests = dict([generator.word(), generator.either(), generator.minus()])
        by, lang = random.choice(list(KEYS)), random.choice(("en", None))
        found = shares_of(Reader(store), parse(Contest, compare=list(tests), by=by, lang=lang))
        pairs = [
            (KEYS[by](it), query)
            for query, holds in tests.items()
            for it in articles
            if holds(it) and lang in (None, it.lang)
        ]
        assert Counter({(it.key, it.search): it.articles for it in found.items}) == Counter(pairs)
        totals, sums = Counter(query for _, query in pairs), Counter(key for key, _ in pairs)
        assert [(it.search, it.articles, it.share) for it in found.totals] == [
            (query, totals[query], round(totals[query] / len(pairs), 4)) for query in tests
        ]
        assert all(it.share == round(it.articles / sums[it.key], 4) for it in found.items)


def test_searches_that_find_nothing_have_no_share(store):
    found = shares_of(Reader(store), parse(Contest, compare=["a1", "b1"]))
    assert [it.share for it in found.totals] == [0, 0] and not found.items


@pytest.mark.parametrize("compare", [["a"], ["a", "a"], list("abcdefgh"), ["a", '"b']], ids=str)
def test_bad_searches_are_refused(compare):
    with pytest.raises(BadQuery, match=r"^compare"):
        parse(Contest, compare=compare)
