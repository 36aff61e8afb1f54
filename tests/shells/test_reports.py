"""The briefing and share of voice, through the commands, the library, the API and the pages."""

import json
from contextlib import closing

import httpx
import pytest

import storyforest
from storyforest.engine.stores import open_store
from tests.commands import invoke
from tests.news import DAM
from tests.serving import serving

APRIL = {"q": "Harrowmere", "since": "2025-04-01", "until": "2025-04-30"}


@pytest.fixture(scope="module")
def path(fast, fast_sample, tmp_path_factory):
    path = tmp_path_factory.mktemp("reports") / "news.db"
    with closing(open_store(str(path), "default")) as store:
        fast.engine(store).apply(fast_sample)
    return path


@pytest.fixture(scope="module")
def api(path, fast):
    with (
        serving(path, pipeline=fast) as address,
        httpx.Client(base_url=address, timeout=60, verify=False) as client,
    ):
        yield client


@pytest.fixture
def forest(path):
    with storyforest.open(path) as opened:
        yield opened


def test_every_way_in_gives_the_same_briefing(path, api, forest):
    found = forest.briefing("Harrowmere", since=APRIL["since"], until=APRIL["until"])
    flags = ["briefing", "Harrowmere", "--since", APRIL["since"], "--until", APRIL["until"], "--store", path]
    assert found.moved and all(event.follows for story in found.moved for event in story.events)
    as_json = found.model_dump(mode="json")
    assert (
        api.get("/v1/briefing", params=APRIL).json() == json.loads(invoke(*flags, "--json").stdout) == as_json
    )
    site = str(api.base_url)
    for format, suffix in (("markdown", "md"), ("html", "html")):
        answer = api.get(f"/v1/briefing.{suffix}", params=APRIL | {"forest": "default"})
        printed = invoke(*flags, "--format", format, "--site", site).stdout
        assert answer.text == printed == forest.render(found, format, site=site)
        assert answer.headers["next-cursor"] == found.next_cursor
        assert f"{site}/stories/{found.items[0].id}" in printed


def test_a_bad_briefing_is_refused_with_the_cause(api):
    assert api.get("/v1/briefing?since=24h&sort=size").status_code == 422
    assert api.get("/v1/briefing?cursor=999999.1.5").status_code == 410
    assert "cursor" in api.get("/briefing?cursor=x").text


def test_a_cursor_file_carries_on_from_the_last_run(tmp_path):
    def briefed(*flags):
        return invoke("briefing", "--cursor-file", "last", *flags, cwd=tmp_path).stdout

    with storyforest.open(tmp_path / "storyforest.db", profile="fast") as forest:
        assert "nothing new" in briefed()
        forest.add([DAM])
    invoke("briefing", "--cursor-file", "last", "--site", "nowhere", cwd=tmp_path, status=1)
    assert DAM["title"] in briefed()
    assert "nothing new" in briefed()
