"""What is rejected over HTTP is counted, shown, kept and replayed."""

import html
import json
import re
import shlex
from contextlib import contextmanager

import httpx
import pytest

from storyforest.analysis.analyser import Analyser
from storyforest.engine.pipeline import Pipeline
from storyforest.shells.web.access import Access
from tests.commands import invoke
from tests.news import DAM, VOTE
from tests.serving import serving

ACCESS = Access(["forests=oil:oil-reader"], ["admin", "forests=oil:oil-writer"])
UNMAPPED = {"id": "kop", "kop": "Ferry sinks off Pellwick", "inhoud": "The unmistakable body."}


@contextmanager
def client_of(store, **settings):
    with (
        serving(store, **settings) as address,
        httpx.Client(base_url=address, timeout=60, verify=False, auth=("", "admin")) as client,
    ):
        yield client


def totals(page):
    rows = re.findall(r"<tr><td[^>]*>(?:<b>)?(.*?)(?:</b>)?</td><td>\D*(\d+)\D*?</td><td>\D*(\d+)", page.text)
    return {html.unescape(reason): (int(lately), int(kept)) for reason, lately, kept in rows}


def rejected(store, *arguments):
    return invoke("rejected", "--store", store, *arguments)


def test_all_are_counted_by_reason_and_each_leads_to_the_article_itself(empty, fast):
    rows = [DAM, *({"id": n, "kop": f"Headline {n}"} for n in range(100))]
    rows += [VOTE | {"id": n, "published_at": f"soon {n}"} for n in range(32)]
    lines = "\n".join([*map(json.dumps, rows), '{"title": "Cut off', json.dumps(VOTE)])
    with client_of(empty, pipeline=fast) as client:
        assert client.post("/v1/articles", content=lines).json()["rejected"] == 133
        page = client.get("/ops")
        assert list(totals(page).values()) == [(100, 100), (32, 32), (1, 1), (133, 133)]
        assert "storyforest rejected --store" in page.text and "--replay" in page.text
        broken, dated, *_ = links = re.findall(r'href="(/ops/rejected/[^"]+)"', page.text)
        assert len(links) == 50 and '{"title": "Cut off<' in html.unescape(client.get(broken).text)
        assert VOTE["text"] in html.unescape(client.get(dated).text)
        client.post("/v1/articles", content=lines)
        assert totals(client.get("/ops"))["In all"] == (266, 133)

    counted = [json.loads(line) for line in rejected(empty, "--totals", "--json").stdout.splitlines()]
    assert [each["count"] for each in counted] == [100, 32, 1]
    chosen = rejected(empty, "--reason", counted[1]["reason"], "--json").stdout.splitlines()
    assert [json.loads(json.loads(line)["original"]) for line in chosen] == rows[101:]


def test_a_replay_reads_as_the_request_asked_and_replaces_no_later_version(tmp_path, fast):
    store, outdated = tmp_path / "news.db", UNMAPPED | {"id": "mended"}
    with client_of(store, pipeline=fast) as client:
        dated = UNMAPPED | {"wanneer": "05/03/2024 08:00"}
        asked = {"map": "published_at=wanneer", "date_order": "dmy", "timezone": "+08:00"}
        assert client.post("/v1/articles", params=asked, json=dated).status_code == 422
        table = "\n".join(
            ",".join(row) for row in (outdated, outdated.values(), ("row", "Mill burns", "Lost."))
        )
        assert (
            client.post("/v1/articles", content=table, headers={"content-type": "text/csv"}).status_code
            == 422
        )
        client.post("/v1/articles", json=VOTE | {"id": "mended", "title": outdated["kop"] + ", mended"})
        done = rejected(store, "--replay")
        assert done.stdout == "0 replayed, 2 skipped\n" and "no title" in done.stderr
        done = rejected(store, "--replay", "--map", "title=kop", "--map", "text=inhoud")
        assert done.stdout == "2 replayed, 0 skipped\n" and rejected(store).stdout == ""
        article = client.get("/v1/articles/kop").json()
        assert (article["text"], article["published_at"][:13]) == (UNMAPPED["inhoud"], "2024-03-05T00")
        assert client.get("/v1/articles/row").json()["title"] == "Mill burns"
        assert client.get("/v1/articles/mended").json()["title"].endswith(", mended")


def test_the_page_s_replay_begins_a_forest_that_the_server_can_add_to(tmp_path, fast):
    with client_of(tmp_path / "news.db", pipeline=fast) as client:
        client.post("/v1/articles", json=UNMAPPED)
        (command,) = re.findall(r"(?m)^storyforest (rejected .* --replay)", client.get("/ops").text)
        done = invoke(*shlex.split(html.unescape(command)), "--map", "title=kop")
        assert done.stdout == "1 replayed, 0 skipped\n"
        assert client.post("/v1/articles", json=VOTE).json()["new"] == 1


def test_articles_whose_analysis_fails_stay_until_it_works_and_are_mapped_once(tmp_path, fast, monkeypatch):
    store, analyse = tmp_path / "news.db", Analyser.analyse

    def failing(analyser, batch):
        if any(received.id == "ferry" for received in batch):
            raise IndexError
        return analyse(analyser, batch)

    with client_of(store, pipeline=fast) as client:
        with monkeypatch.context() as patched:
            patched.setattr(Analyser, "analyse", failing)
            for body in ("Four are missing.", "Two are missing."):
                swapped = {"id": "ferry", "text": "Ferry sinks", "title": body}
                client.post("/v1/articles?map=title=text&map=text=title", json=swapped)
            assert rejected(store, "--replay", "--profile", "fast").stdout == "0 replayed, 2 skipped\n"
        assert rejected(store, "--replay", "--profile", "fast").stdout == "2 replayed, 0 skipped\n"
        article = client.get("/v1/articles/ferry").json()
        assert (article["title"], article["text"]) == ("Ferry sinks", "Two are missing.")


def test_a_forest_s_rejections_are_its_own_and_no_replay_leaves_it(tmp_path, fast):
    store = tmp_path / "news.db"
    with client_of(store, pipeline=fast, access=ACCESS) as client:
        client.post(
            "/v1/articles", json=[DAM | {"forest": "rival"}, {"takeover": "plans", "forest": "rival"}]
        )
        client.post("/v1/articles", json=UNMAPPED | {"forest": "rival"}, auth=("", "oil-writer"))
        for token in ("admin", "oil-reader"):
            page = client.get("/ops?forest=oil", auth=("", token))
            assert totals(page)["In all"] == (1, 1) and "Ferry sinks" in page.text
            assert not [trace for trace in ("takeover", 'id="intake-in"', "Store size") if trace in page.text]
        assert str(tmp_path) not in page.text
        assert re.search(r'(?s)id="placed".*?"value">(\d+)', page.text)[1] == "0"
        page = client.get("/ops?forest=rival")
        assert re.search(r'(?s)id="placed".*?"value">(\d+)', page.text)[1] == "1"
        (link,) = re.findall(r'href="(/ops/rejected/\w+)', page.text)
        asked = [client.get(f"{link}?forest={it}", auth=("", "oil-reader")) for it in ("rival", "oil")]
        assert [answer.status_code for answer in asked] == [403, 404]
    done = rejected(store, "http/oil", "--replay", "--map", "title=kop")
    assert done.stdout == "0 replayed, 1 skipped\n" and "names 'rival'" in done.stderr


@pytest.mark.parametrize("told", ["the server", "whoever filled the forest"])
def test_without_text_no_body_is_kept_wherever_it_was(tmp_path, fast, told):
    store, textless = tmp_path / "news.db", Pipeline(profile="fast", keep_text=False)
    rows = [UNMAPPED, {"title": "Dated wrongly", "text": UNMAPPED["inhoud"], "date": "soon"}]
    lines = "\n".join([*map(json.dumps, rows), json.dumps(UNMAPPED)[:-2]])
    if told != "the server":
        with client_of(store, pipeline=textless) as client:
            client.post("/v1/articles", json=DAM)
    with client_of(store, pipeline=textless if told == "the server" else fast) as client:
        assert client.post("/v1/articles", content=lines).json()["rejected"] == 3
        page = client.get("/ops").text
    assert "Dated wrongly" in page and "unmistakable" not in page
    assert not [
        file for file in tmp_path.glob("news.db*") if file.is_file() and b"unmistakable" in file.read_bytes()
    ]
    assert rejected(store, "--replay", "--map", "title=kop").stdout == "0 replayed, 3 skipped\n"


def test_a_purge_and_a_drop_take_them_off_the_page(tmp_path, fast):
    store = tmp_path / "news.db"
    rows = [DAM | {"source": "Courier"}, UNMAPPED | {"source": "Courier"}, {"kop": "Mill burns"}]
    with client_of(store, pipeline=fast) as client:

        def shown():
            return [words in client.get("/ops").text for words in ("Ferry sinks", "Mill burns")]

        client.post("/v1/articles?forest=oil", json=rows)
        assert shown() == [True, True]
        invoke("purge", "--store", store, "--forest", "oil", "--source", "Courier", "--yes")
        assert shown() == [False, True]
        client.post("/v1/articles?forest=oil", json=rows)
        assert shown() == [False, True]
        invoke("drop", "--store", store, "--forest", "oil", "--yes")
        assert shown() == [False, False]


def test_the_switcher_leads_to_every_forest(tmp_path, fast):
    names = [f"desk-{number:02}" for number in range(22)]
    with client_of(tmp_path / "news.db", pipeline=fast) as client:
        client.post("/v1/articles", json=[{"title": "Rain", "forest": name} for name in names])
        for path in ("/", "/ops"):
            page = client.get(path, params={"forest": names[-1]}).text
            assert f'aria-current="true">{names[-1]}<' in page and 'href="/forests">All 22 forests' in page
        assert re.findall(r'href="/\?forest=([^"]+)"', client.get("/forests").text) == names
