"""Files and calls that give one id to different articles."""

import json

import pytest

import storyforest
from storyforest.domain.dialect import PLAIN
from storyforest.intake.files import read_bytes
from tests.commands import command
from tests.intake import samples
from tests.news import DAM, TALKS, VOTE, write_jsonl


@pytest.fixture
def forest(tmp_path):
    with storyforest.open(tmp_path / "news.db", profile="fast") as opened:
        yield opened


def titles(forest):
    return {row["id"]: row["title"] for row in map(json.loads, forest.export("articles"))}


def ingest(forest, *files):
    forest.add(row for file in files for _, row in read_bytes(file.encode(), "", PLAIN))
    return titles(forest)


@pytest.mark.parametrize("id", [1, "1.23457E+11"])
@pytest.mark.parametrize("together", [True, False])
def test_two_tables_that_number_their_rows_lose_nothing_and_repeat_nothing(forest, id, together):
    one, two = (samples.table([row | {"id": id}]) for row in (DAM, VOTE))
    stored = ingest(forest, one, two) if together else ingest(forest, one) | ingest(forest, two)
    assert len(stored) == 2 and stored[str(id)] == DAM["title"]
    assert ingest(forest, two, one) == stored


@pytest.mark.parametrize(
    "change",
    [{"title": "Thousands flee"}, {"text": "Withheld."}, {"title": "Dam", "text": DAM["text"][:-30]}],
)
def test_a_correction_under_a_row_number_is_still_a_correction(forest, change):
    tables = (samples.table([row | {"id": 1}]) for row in (DAM, DAM | change))
    assert ingest(forest, *tables) == {"1": (DAM | change)["title"]}


def test_a_feed_that_puts_new_news_at_an_old_link_and_guid_loses_nothing(forest):
    feeds = [samples.rss([row | {"url": "https://courier.example/latest"}]) for row in samples.NEWS]
    assert sorted(ingest(forest, *feeds).values()) == sorted(row["title"] for row in samples.NEWS)


def test_a_json_file_may_repeat_an_id_and_withdraw_one_of_its_articles(forest, tmp_path):
    rows = [DAM, VOTE, TALKS, {"title": VOTE["title"], "withdrawn": True}]
    file = write_jsonl(tmp_path / "in.jsonl", [row | {"id": 1} for row in rows])
    for _ in range(2):
        command("ingest", file, "--store", tmp_path / "news.db", "--profile", "fast")
        assert sorted(titles(forest).values()) == [TALKS["title"], DAM["title"]]
