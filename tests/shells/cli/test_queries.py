"""The commands and Python read a query as the API does."""

import json

import pytest

import storyforest
from storyforest.domain.errors import NotFound
from tests.commands import command
from tests.news import DAM, TALKS, VOTE


def test_a_repeated_filter_means_either_and_a_misspelt_forest_is_named(tmp_path, monkeypatch):
    def listed(*options):
        printed = command("events", "--json", "--store", tmp_path / "news.db", *options)
        return sorted(id for event in json.loads(printed) for id in event["articles"])

    with storyforest.open(tmp_path / "news.db", profile="fast") as forest:
        forest.add([DAM, VOTE, TALKS])
        assert len(forest.events(place=["Selwick", "Bergen"])) == 2
    assert listed("--place", "Selwick", "--place", "Bergen") == ["talks", "vote"]
    with pytest.raises(NotFound, match="'oill'"):
        listed("--forest", "oill")
    monkeypatch.setenv("STORYFOREST_PLACE", "Selwick Bergen")
    assert listed() == []
