"""Which forest a request is for, who may use it, and queries that must not quietly mean something else."""

import csv
import html
import re

import httpx
import pytest

from storyforest.domain.errors import StoryForestError
from storyforest.engine.pipeline import Pipeline
from storyforest.shells.web.access import Access
from tests.news import DAM, TALKS, VOTE
from tests.serving import serving, wait_for

ACCESS = Access(
    ["everyone", "forests=oil:oil-reader", "forests=oil,north%20desk:both", "forest=unborn:early"],
    ["admin", "forests=oil:oil-writer", "forests=north%20desk:both"],
)
OIL = [
    {"id": "texaco", "title": "Texaco files for bankruptcy", "source": "Courier"},
    {"id": "exxon", "title": "Exxon tanker runs aground", "source": "Gazette"},
    {"id": "bank", "title": "jpmorgan profit falls in a slow quarter", "source": "Post"},
    {"id": "port", "title": "strike shuts pellwick harbour", "source": "Post"},
]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    store = tmp_path_factory.mktemp("forests") / "news.db"
    with (
        serving(store, pipeline=Pipeline(profile="fast"), access=ACCESS) as address,
        httpx.Client(base_url=address, timeout=60, verify=False) as client,
    ):

        def ask(path, token="admin", body=None, method=None):
            headers = {"Authorization": f"Bearer {token}"}
            return client.request(method or ("POST" if body else "GET"), path, json=body, headers=headers)

        assert ask("/v1/articles?forest=oil", body=OIL).json()["new"] == len(OIL)
        assert ask("/v1/articles?forest=rival", body=[DAM, {"takeover": "plans"}]).json()["new"] == 1
        yield ask


def found(answer):
    return sorted(id for event in answer.json()["items"] for id in event["articles"])


@pytest.mark.parametrize(
    "query", ["entity=Texaco&entity=Exxon", "q=texaco&q=&q=tanker+aground", "source=Courier&source=Gazette"]
)
def test_a_repeated_filter_means_either_everywhere(server, query):
    query = f"?forest=oil&{query}"
    assert found(server(f"/v1/events{query}")) == found(server(f"/v1/changes{query}")) == ["exxon", "texaco"]
    assert len(list(csv.DictReader(server(f"/v1/stories.csv{query}").text.splitlines()))) == 2
    page = server(f"/{query}").text
    links = re.findall(r'href="([^"]*(?:feed\.atom|stories\.csv|sort=size)[^"]*)"', page)
    assert len(set(links)) == 3
    for text in (page, *(server("/" + html.unescape(link).lstrip("/")).text for link in links)):
        assert [row["title"] in text for row in OIL] == [True, True, False, False]
    assert all(f'value="{value}"' in page for value in httpx.QueryParams(query[1:]).values())


def test_a_name_in_a_headline_is_found_whatever_the_tagger_made_of_it(server):
    assert found(server("/v1/events?forest=oil&entity=JPMorgan")) == ["bank"]
    assert found(server("/v1/events?forest=oil&place=Pellwick")) == ["port"]
    assert found(server("/v1/events?forest=oil&entity=JPMorgan&place=Pellwick")) == []


@pytest.mark.parametrize("path", ["/v1/stories", "/v1/changes", "/v1/feed.atom", "/v1/topics", "/", "/ops"])
def test_a_misspelt_forest_is_not_found_and_an_expected_one_may_be_empty(server, path):
    answer = server(f"{path}?forest=oill")
    assert answer.status_code == 404 and "oill" in answer.text
    assert server(path).status_code == server(f"{path}?forest=unborn", "early").status_code == 200
    assert server(f"{path}?forest=oil&forest=rival").status_code == 422


def test_a_forest_in_the_body_must_agree_with_the_address(server):
    elsewhere = VOTE | {"forest": "votes"}
    for path, body in (("/v1/articles", [TALKS, elsewhere]), ("/v1/match", elsewhere)):
        answer = server(f"{path}?forest=oil", body=body)
        assert answer.status_code == 422 and "'votes'" in answer.text and "'oil'" in answer.text
    assert server("/v1/articles/talks?forest=oil").status_code == 404
    assert server("/v1/stories?forest=votes").status_code == 404
    assert server("/v1/articles", body=elsewhere).json()["new"] == 1
    assert server("/v1/articles?forest=votes", body=elsewhere).json()["known"] == 1


def test_a_post_says_under_which_id_an_article_is_stored(server):
    def post(row):
        (receipt,) = server("/v1/articles?forest=rows", body=row | {"id": 1}).json()["items"]
        assert server(f"/v1/articles/{receipt['id']}?forest=rows").json()["title"] == row["title"]
        return receipt["outcome"], receipt["id"]

    assert post(DAM) == ("new", "1")
    outcome, id = post(VOTE)
    assert (outcome, post(VOTE), post(VOTE | {"reach": 9})) == ("new", ("known", id), ("updated", id))


def test_no_route_lets_a_token_into_another_forest(server):
    paths = server("/openapi.json").json()["paths"]
    routes = [(path, method) for path in paths if path.startswith("/v1") for method in paths[path]]
    pages = ("/", "/ops", "/searches", "/stories/{id}", "/events/{id}", "/articles/{id}", "/entities/{id}")
    pages += ("/ops/rejected/{id}",)
    routes += [(path, "get") for path in pages]
    assert len(routes) > 20
    for path, method in routes:
        address, body = path.replace("{id}", "story-1"), None if method == "get" else DAM
        for forest in ("rival", "absent"):
            assert server(f"{address}?forest={forest}", "oil-writer", body, method).status_code == 403, path


def test_own_fields_are_changed_by_a_writer_and_filter_searches_feeds_and_pages(server):
    def change(path, body, token="oil-writer"):
        return server(f"/v1/articles{path}", token, body, "PATCH")

    tags = {"metadata": {"client": "acme", "reach": 9}}
    assert change("/exxon", tags, "oil-reader").status_code == 403
    assert [change("/exxon", tags).json()["outcome"] for _ in range(2)] == ["updated", "known"]
    assert change("/absent", tags).status_code == 404
    assert change("/exxon", {"metadata": {"deep": {"er": 1}}}).status_code == 422
    many = change("", [{"id": id, "meta": {"client": "zenith"}} for id in ("bank", "absent")]).json()
    assert [item["outcome"] for item in many["items"]] == ["updated", "rejected"]
    either = "meta.client=acme&meta.client=zenith"
    assert sorted(found(server(f"/v1/events?{either}", "oil-reader"))) == ["bank", "exxon"]
    for path in ("/", "/v1/feed.atom", "/v1/changes", "/v1/articles.csv"):
        text = server(f"{path}?{either}&meta.reach=5..", "oil-reader").text
        assert "Exxon tanker" in text and "profit falls" not in text, path
    spread = server("/v1/stories/story-1/spread", "oil-reader").json()["items"]
    assert spread[0]["publisher"] == server("/v1/stories/story-1", "oil-reader").json()["first_publisher"]
    assert server("/v1/events/story-1/spread", "oil-reader").status_code == 404


def test_a_token_reads_and_writes_only_what_it_names(server):
    assert found(server("/v1/events?q=texaco", "oil-reader")) == ["texaco"]
    assert "forest=oil" in server("/", "oil-reader").text
    assert server("/v1/events", "both").status_code == 403
    assert server("/v1/events?forest=oil", "both").status_code == 200
    assert server("/v1/events?forest=rival", "everyone").status_code == 200
    assert server("/v1/events", "forests=oil:oil-reader").status_code == 401
    assert server("/v1/articles?forest=north desk", "both", TALKS).status_code == 200
    assert server("/v1/articles", "oil-writer", OIL[0]).json()["known"] == 1
    for token in ("oil-reader", "both"):
        assert server("/v1/articles?forest=oil", token, TALKS).status_code == 403
    assert server("/v1/articles", "oil-writer", TALKS | {"forest": "rival"}).status_code == 403
    assert server("/v1/articles/talks?forest=rival").status_code == 404


def test_other_forests_show_in_no_list_metric_or_page(server):
    wait_for(lambda: all(f'forest="{name}"' in server("/metrics").text for name in ("oil", "rival")))
    for path, trace in (
        ("/", "rival"),
        ("/metrics", "rival"),
        ("/metrics", "store_bytes"),
        ("/ops", "takeover"),
        ("/ops", "rival"),
        ("/forests", "rival"),
    ):
        assert trace in server(path, "everyone").text
        answer = server(path, "oil-reader")
        assert answer.status_code == 200 and trace not in answer.text and "oil" in answer.text


@pytest.mark.parametrize(
    "setting", ["forests=north", "forests=oil,:secret", "forests=:secret", "forests=oil:"]
)
def test_a_misspelt_token_setting_is_refused_without_showing_it(setting):
    with pytest.raises(StoryForestError, match="forests=NAME") as refusal:
        Access([setting])
    assert "secret" not in str(refusal.value)
