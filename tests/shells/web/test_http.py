"""What feed readers, probes and proxies expect of a server."""

import feedparser
import httpx
import pytest

from storyforest.shells.web.access import Access
from tests.news import DAM, VOTE, analyse
from tests.serving import serving, wait_for
from tests.stores import opened


def fill(path, fast, forests):
    for forest, rows in forests.items():
        with opened(path, forest) as store:
            fast.engine(store).apply(analyse(fast, rows))
    return path


@pytest.fixture(scope="module")
def client(fast, tmp_path_factory):
    store = fill(tmp_path_factory.mktemp("http") / "news.db", fast, {"default": [DAM], "other": [DAM]})
    with (
        serving(store, pipeline=fast, access=Access(hosts=["news.example"])) as address,
        httpx.Client(base_url=address, timeout=60, verify=False) as connected,
    ):
        wait_for(lambda: connected.get("/readyz").is_success)
        yield connected


def ids_and_links(response):
    parsed = feedparser.parse(response.raise_for_status().content)
    links = [link.href for part in (parsed.feed, *parsed.entries) for link in part.links]
    return [parsed.feed.id, *(entry.id for entry in parsed.entries)], links


@pytest.mark.parametrize("path", ["/v1/feed.atom?q=dam", "/v1/stories/story-1/feed.atom"])
@pytest.mark.parametrize("said", [{"X-Forwarded-Proto": "https, http"}, {"Forwarded": "for=_a;proto=https"}])
def test_behind_a_proxy_a_feeds_links_change_and_its_ids_do_not(client, path, said):
    ids, links = ids_and_links(client.get(path))
    assert len(ids) == 2 and all(link.startswith("http://127.0.0.1") for link in links)
    same_ids, links = ids_and_links(client.get(path, headers=said | {"Host": "news.example"}))
    assert same_ids == ids and all(link.startswith("https://news.example/") for link in links)


def test_no_other_search_forest_or_store_has_those_ids(client, fast, tmp_path):
    def ids(client, query):
        return ids_and_links(client.get(f"/v1/feed.atom?{query}"))[0]

    feed, entry = ids(client, "q=dam&lang=en")
    assert ids(client, "lang=en&forest=default&q=dam") == [feed, entry]
    assert ids(client, "q=harrow")[0] != feed and ids(client, "q=harrow")[1] == entry
    assert not {feed, entry} & set(ids(client, "q=dam&lang=en&forest=other"))
    with (
        serving(fill(tmp_path / "news.db", fast, {"default": [VOTE]}), pipeline=fast) as address,
        httpx.Client(base_url=address, timeout=60, verify=False) as elsewhere,
    ):
        assert ids(elsewhere, "")[1] != entry


@pytest.mark.parametrize(
    "path", ["/healthz", "/readyz", "/v1/feed.atom", "/v1/stories/story-9", "/v1/stories.csv"]
)
def test_head_is_get_without_the_body(client, path):
    head, got = client.head(path), client.get(path)
    assert head.content == b"" != got.content and head.status_code == got.status_code
    assert dict(head.headers) | {"date": ""} == dict(got.headers) | {"date": ""}


def test_head_opens_no_stream(client):
    assert client.head("/v1/changes", headers={"Accept": "text/event-stream"}).status_code == 200
    assert client.get("/healthz").status_code == 200  # On the same connection, which a stream would hold.
