import gzip
from datetime import timedelta

import pytest

from storyforest.domain.errors import StoryForestError
from storyforest.shells.follow.http_client import MAX_BYTES, MAX_PAUSE_SECONDS, Unreachable, pause_after
from tests.intake.samples import NEWS, atom, json_feed, page, rss, saved

DAM, QUAKE = NEWS
NEXT_DAY = DAM["published_at"] + timedelta(days=1)
BOTH = sorted(row["title"] for row in NEWS)


def tagged(body, tag):
    def answer(request):
        is_known = request.headers["If-None-Match"] == tag
        return (304, {}, "") if is_known else (200, {"ETag": tag, "Last-Modified": "Tuesday"}, body)

    return answer


def dripping(site):
    """Never silent for long, and never done."""

    def answer(request):
        request.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
        while not site.closing.wait(0.02):
            request.wfile.write(b" ")

    return answer


def test_a_feed_that_is_slow_broken_unchanged_and_redirecting_by_turns_loses_and_repeats_nothing(site, desk):
    site.pages["/moved"] = (200, {"Content-Encoding": "gzip"}, gzip.compress(rss(NEWS).encode()))
    turns = [
        (tagged(rss([DAM]), '"1"'), {"read": 1, "delivered": 1}, "1 delivered"),
        (tagged(rss([DAM]), '"1"'), {"unchanged": 1}, ""),
        (dripping(site), {"failed": 1}, "no whole answer within 0.3 seconds"),
        ((503, {}, "Later"), {"failed": 1}, "HTTP 503"),
        (lambda _: None, {"failed": 1}, "disconnected"),
        ((200, {"Content-Length": 9999}, rss(NEWS)), {"failed": 1}, "complete"),
        ((200, {"ETag": '"2"'}, page(DAM)), {"failed": 1}, "not a feed but HTML"),
        ("", {"failed": 1}, "not a feed but empty"),
        ((302, {"Location": "/feed"}, ""), {"failed": 1}, "redirects"),
        ((200, {"Content-Encoding": "gzip"}, gzip.compress(bytes(MAX_BYTES + 1), 1)), {"failed": 1}, "limit"),
        (tagged(rss([DAM]), '"1"'), {"unchanged": 1}, ""),
        ((301, {"Location": "/moved"}, ""), {"read": 1, "delivered": 1}, "1 delivered"),
        (rss(NEWS), {"read": 1}, ""),
    ]
    for site.pages["/feed"], counts, said in turns:
        desk.said.clear()
        assert desk.follow(f"{site.url}/feed", timeout=0.3 if "0.3" in said else 20) == counts
        assert said in "".join(desk.said)
    assert [each.article.title for each in desk.delivered] == [DAM["title"], QUAKE["title"]]
    assert site.asked_for("/feed")[1]["If-Modified-Since"] == "Tuesday"


def test_a_dead_feed_holds_up_no_other(site, desk):
    site.pages |= {"/dead": dripping(site), "/live": lambda _: rss(NEWS[: len(site.asked_for("/live"))])}
    desk.follow(
        f"{site.url}/dead", f"{site.url}/live", timeout=600, interval=0.01, until=lambda: desk.titles == BOTH
    )
    assert len(site.asked_for("/dead")) == 1


def test_a_failing_feed_is_asked_less_and_less_often(site, desk):
    assert [pause_after(failures, 300, 0) for failures in (1, 2, 3, 10**6)] == [
        600,
        1200,
        2400,
        MAX_PAUSE_SECONDS,
    ]
    site.pages |= {"/busy": (429, {"Retry-After": 7200}, ""), "/live": rss(NEWS)}
    enough = lambda: len(site.asked_for("/live")) > 5 and "next try in 7200 s" in "".join(desk.said)  # noqa: E731
    desk.follow(f"{site.url}/busy", f"{site.url}/live", interval=0.01, until=enough)
    assert len(site.asked_for("/busy")) == 1


def test_nothing_is_remembered_until_it_is_durable(site, desk):
    site.pages["/feed"] = tagged(rss(NEWS), '"1"')
    desk.fault = Unreachable("the store is away")
    assert desk.follow(f"{site.url}/feed") == {"failed": 1, "undelivered": 2}
    desk.fault = StoryForestError("the token is wrong")
    with pytest.raises(StoryForestError, match="token"):
        desk.follow(f"{site.url}/feed", interval=0.01)
    desk.fault = None
    desk.follow(f"{site.url}/feed")
    assert desk.titles == BOTH


@pytest.mark.parametrize(
    ("later", "kept"),
    [
        (QUAKE, 2),
        (QUAKE | {"url": DAM["url"]}, 2),
        (QUAKE | {"url": DAM["url"], "published_at": DAM["published_at"]}, 2),
        (DAM | {"title": "Day 2", "text": f"{DAM['text']} Again.", "published_at": NEXT_DAY}, 2),
        (DAM | {"title": "Nine dead as dam fails"}, 1),
        (DAM | {"title": "Nine dead as dam fails", "url": "https://courier.example/nine-dead"}, 1),
    ],
)
def test_an_old_guid_is_a_correction_only_for_the_same_news(site, desk, later, kept):
    for row in (DAM, later, later):
        site.pages["/feed"] = rss([row | {"guid": "1"}])
        desk.follow(f"{site.url}/feed")
    assert len(desk.delivered) == 2 and len(desk.titles) == kept and later["title"] in desk.titles


def test_a_second_feed_with_a_shorter_copy_overwrites_nothing(site, desk):
    site.pages |= {"/one": rss([DAM]), "/two": rss([DAM | {"text": "Comments"}])}
    assert [desk.follow(f"{site.url}/{name}")["delivered"] for name in ("one", "two")] == [1, 0]


@pytest.mark.parametrize("kind", ["opml", "lines", "opml on the web"])
def test_lists_of_feeds(site, desk, tmp_path, kind):
    site.pages |= {"/a?x=1&copy=2": atom([DAM]), "/b": json_feed([QUAKE | {"forest": "other"}])}
    local = saved(tmp_path, "local.rss", rss([DAM | {"title": "Local", "url": ""}]))
    addresses = [f"{site.url}/a?x=1&copy=2", f"{site.url}/b", f"{site.url}/gone", local.as_uri(), str(local)]
    outlines = "".join(f'<outline text="A & B" xmlUrl="{address}"/>' for address in addresses)
    site.pages["/list"] = opml = (
        f'<opml><body><!-- <outline xmlUrl="{site.url}/old"/> -->{outlines}</body></opml>'
    )
    file = saved(tmp_path, "feeds", opml if kind == "opml" else "\r\n".join(["# Mine", *addresses]), "utf-16")
    counts = desk.follow(f"{site.url}/list" if kind == "opml on the web" else file)
    assert (counts["read"], counts["failed"], desk.titles) == (2, 3, BOTH)


def test_full_text_is_fetched_once_and_a_missing_page_leaves_the_summary(site, desk):
    whole = "\n".join(f"Paragraph {n} says that the dam gave way after a week of rain." for n in range(9))
    rows = [row | {"url": f"{site.url}/{n}"} for n, row in enumerate(NEWS)]
    site.pages |= {
        "/feed": rss(rows),
        "/0": (200, {"Content-Type": "text/html"}, page(DAM | {"text": whole})),
    }
    for _ in range(2):
        desk.follow(f"{site.url}/feed", full_text=True, allowed=[f"127.0.0.1:{site.port}"])
    assert [each.article.text for each in desk.delivered] == [whole, QUAKE["text"]]
    assert len(site.asked_for("/0")) == 1 and "HTTP 404" in desk.said[0]


def test_passwords_are_sent_and_never_shown_or_kept(site, desk, tmp_path):
    site.pages["/feed?apiKey=hush"] = (302, {"Location": "/gone"}, "")
    desk.follow(f"http://me:hush@127.0.0.1:{site.port}/feed?apiKey=hush")
    assert site.requests[0][1]["Authorization"].startswith("Basic ")
    assert "404" in desk.said[0] and "hush" not in desk.said[0]
