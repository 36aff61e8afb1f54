from contextlib import closing

import pytest

from storyforest.intake.dialect import PLAIN
from storyforest.intake.files import read_bytes
from storyforest.intake.spool import Spool
from storyforest.pipeline import receive_all
from tests.intake import samples
from tests.news import DAM, VOTE


def ingest(forest, *files):
    """`forest` stands in for a store: a dict from id to article."""
    items = (item for file in files for item in read_bytes(file.encode(), "", PLAIN))
    with closing(
        Spool(receive_all(items, "default", pytest.fail, print), lambda new: forest.get(new.id))
    ) as spool:
        forest.update({each.id: each for batch in spool.batches("default", 9) for each in batch})
    return {id: each.article.title for id, each in forest.items()}


@pytest.mark.parametrize("id", [1, "1.23457E+11"])
@pytest.mark.parametrize("together", [True, False])
def test_two_tables_that_number_their_rows_lose_nothing_and_repeat_nothing(id, together):
    one, two = (samples.table([row | {"id": id}]) for row in (DAM, VOTE))
    forest = {}
    titles = ingest(forest, one, two) if together else ingest(forest, one) | ingest(forest, two)
    assert len(titles) == 2 and titles[str(id)] == DAM["title"]
    assert ingest(forest, two, one) == titles


@pytest.mark.parametrize(
    "change",
    [{"title": "Thousands flee"}, {"text": "Withheld."}, {"title": "Dam", "text": DAM["text"][:-30]}],
)
def test_a_correction_under_a_row_number_is_still_a_correction(change):
    tables = (samples.table([row | {"id": 1}]) for row in (DAM, DAM | change))
    assert ingest({}, *tables) == {"1": (DAM | change)["title"]}


def test_a_feed_that_puts_new_news_at_an_old_link_and_guid_loses_nothing():
    feeds = [samples.rss([row | {"url": "https://courier.example/latest"}]) for row in samples.NEWS]
    assert sorted(ingest({}, *feeds).values()) == sorted(row["title"] for row in samples.NEWS)
