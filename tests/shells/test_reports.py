"""Briefings, share of voice and exports, through the commands, the library, the API and the pages."""

import json
from collections import Counter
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
    invoke("drop", "--forest", "default", "--yes", cwd=tmp_path)
    assert "Delete last first" in invoke("briefing", "--cursor-file", "last", cwd=tmp_path, status=1).stderr


def test_every_way_in_gives_the_same_shares(path, api, forest):
    found = forest.shares(["dam", "-dam lang:en"], by="source", since="2025-03-05")
    asked = {"compare": ["dam", "-dam lang:en"], "by": "source", "since": "2025-03-05"}
    flags = ["shares", "--by", "source", "--since", "2025-03-05", "--store", path, "--", *asked["compare"]]
    assert api.get("/v1/shares", params=asked).json() == found.model_dump()
    table = api.get("/v1/shares.csv", params=asked).text
    assert table == invoke(flags[0], "--csv", *flags[1:]).stdout
    assert table.count("\n") == len(found.items) + 1 and '"\'-dam lang:en"' in table
    assert f"{found.totals[0].share:.1%}" in invoke(*flags).stdout


def test_a_found_story_or_event_says_how_many_of_its_articles_match(path, api, forest):
    search = {"since": "2025-03-04T10:00Z", "until": "2025-03-10"}
    articles = forest.articles(**search)
    for level, found in (("story", forest.stories(**search)), ("event", forest.events(**search))):
        assert {it.id: it.matching_articles for it in found} == Counter(getattr(it, level) for it in articles)
    (story,) = forest.stories("Harrowmere", since="2025-04-15")
    words = f"{story.matching_articles} of {story.article_count}"
    assert words in invoke("stories", "Harrowmere", "--since", "2025-04-15", "--store", path).stdout
    assert f"{words} articles" in api.get("/?q=Harrowmere&since=2025-04-15&until=2025-12-31").text
    assert "matching_articles" not in api.get("/v1/stories").text


@pytest.mark.parametrize("until", [None, "2025-03-27"])
def test_every_export_takes_a_searchs_filters(path, api, forest, until):
    search = {"since": "2025-03-06", "lang": "en"} | ({"until": until} if until else {})
    articles, stories = forest.articles("dam", **search), forest.stories("dam", **search)
    flags = [f"--{name}={value}" for name, value in search.items()]
    for what, found in (("articles", articles), ("trees", stories)):
        text = "".join(forest.export(what, query="dam", **search))
        assert found and sorted(json.loads(line)["id"] for line in text.splitlines()) == sorted(
            it.id for it in found
        )
        assert text == invoke("export", what, "dam", *flags, "--store", path).stdout
        assert text == api.get("/v1/export", params=search | {"q": "dam", "what": what}).text
    story = stories[0].id
    own = api.get(f"/v1/stories/{story}/export", params=search | {"q": "dam", "what": "articles"}).text
    assert len(own.splitlines()) == stories[0].matching_articles < stories[0].article_count
    assert api.get(f"/v1/stories/{story}/export", params={"q": "walrus"}).status_code == 404
