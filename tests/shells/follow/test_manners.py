"""What sites and proxies expect of a client."""

import gzip
import socket
import socketserver
import threading
import time
from datetime import timedelta
from types import SimpleNamespace

import pytest

from storyforest.shells.follow import history, items, pages
from storyforest.shells.follow.http_client import Unreachable
from tests.commands import invoke
from tests.intake.samples import NEWS, page, rss
from tests.shells.follow.test_polling import BOTH, DAM, tagged

WHOLE = "\n".join(f"Paragraph {n} says that the dam gave way after a week of rain." for n in range(9))
WHOLE_PAGE = (200, {"Content-Type": "text/html"}, page(DAM | {"text": WHOLE}))


@pytest.fixture
def clock(monkeypatch):
    """The follower's time of day is `ahead` by so many seconds."""
    clock = SimpleNamespace(ahead=0, time=lambda: time.time() + clock.ahead)
    for module in (history, pages):
        monkeypatch.setattr(module, "time", clock)
    return clock


@pytest.fixture
def follow_with_pages(site, desk):
    return lambda: desk.follow(f"{site.url}/feed", full_text=True, allowed=["127.0.0.1"])


def rows_at(site, count):
    return [DAM | {"title": f"Report {n}", "url": f"{site.url}/{n}"} for n in range(count)]


def pages_asked_for(site):
    return sum(path != "/feed" for path, _ in site.requests)


@pytest.mark.parametrize(
    "answer", [(429, {"Retry-After": 600}, ""), (503, {"Retry-After": 600}, ""), (429, {}, "")]
)
def test_a_busy_site_is_left_alone_and_its_pages_come_later(site, desk, clock, follow_with_pages, answer):
    rows = rows_at(site, 6)
    site.pages |= {"/feed": tagged(rss(rows), '"1"')} | {f"/{n}": answer for n in range(6)}
    assert follow_with_pages() == {"read": 1, "delivered": 6}
    assert (asked := pages_asked_for(site)) <= pages.PAGES_AT_ONCE
    site.pages |= {f"/{n}": WHOLE_PAGE for n in range(6)}
    clock.ahead = 300 if answer[1] else 0
    assert follow_with_pages() == {"unchanged": 1} and pages_asked_for(site) == asked
    clock.ahead = 700
    assert follow_with_pages() == {"unchanged": 1, "delivered": 6}
    assert follow_with_pages() == {"unchanged": 1} and pages_asked_for(site) == asked + 6
    assert desk.titles == [row["title"] for row in rows]
    assert all(new.article.text == WHOLE for new in desk.delivered[6:])
    assert all(new.beats(old) for new in desk.delivered[6:] for old in desk.delivered[:6])


def test_only_a_fault_that_may_pass_is_tried_again_and_not_for_ever(site, follow_with_pages, monkeypatch):
    monkeypatch.setattr(pages, "MAX_TRIES", 3)
    site.pages |= {"/feed": rss(rows_at(site, 2)), "/0": (500, {}, "")}
    for _ in range(5):
        follow_with_pages()
    assert [len(site.asked_for(path)) for path in ("/0", "/1")] == [3, 1]


def test_a_missed_page_is_remembered_until_it_is_durable(site, desk, follow_with_pages):
    site.pages |= {"/feed": rss(rows_at(site, 1)), "/0": (500, {}, "")}
    follow_with_pages()
    site.pages["/0"], desk.fault = WHOLE_PAGE, Unreachable("the store is away")
    assert follow_with_pages()["undelivered"] == 1
    desk.fault = None
    follow_with_pages()
    assert [each.article.text for each in desk.delivered] == [DAM["text"], WHOLE]


def test_a_missed_page_does_not_bring_back_what_was_corrected_since(site, desk, follow_with_pages):
    (row,) = rows_at(site, 1)
    site.pages |= {"/feed": rss([row]), "/0": (500, {}, "")}
    follow_with_pages()
    site.pages |= {"/feed": rss([row | {"title": "Corrected"}]), "/0": WHOLE_PAGE}
    follow_with_pages()
    assert [each.article.title for each in desk.delivered] == [row["title"], "Corrected"]


def test_nor_what_was_corrected_in_another_way(site, desk, follow_with_pages, monkeypatch):
    def later(received, hours, **changes):
        moved = {"received_at": received.received_at + timedelta(hours=hours)}
        return received.model_copy(update=moved | {"article": received.article.model_copy(update=changes)})

    read = items.articles_in
    monkeypatch.setattr(items, "articles_in", lambda *given: [later(it, -2) for it in read(*given)])
    site.pages |= {"/feed": rss(rows_at(site, 1)), "/0": (500, {}, "")}
    follow_with_pages()
    site.pages["/0"] = WHOLE_PAGE
    follow_with_pages()
    short, whole = desk.delivered
    assert whole.beats(short) and later(short, 1, title="Corrected").beats(whole)


def test_a_feed_that_is_gone_is_not_polled_again(site, desk):
    site.pages["/feed"] = (410, {}, "")
    assert desk.follow(f"{site.url}/feed", interval=0.01) == {"failed": 1}
    assert len(site.requests) == 1 and "no longer polled" in desk.said[0]


def test_a_password_follows_a_redirect_only_within_its_origin(sites, desk):
    site, other = sites(), sites()
    site.pages["/feed"] = (301, {"Location": f"{site.url}/moved"}, "")
    site.pages["/moved"] = (302, {"Location": f"{other.url}/feed"}, "")
    other.pages["/feed"] = rss(NEWS)
    desk.follow(f"http://me:hush@127.0.0.1:{site.port}/feed", allowed=[f"127.0.0.1:{other.port}"])
    sent = [headers["Authorization"] for _, headers in site.requests + other.requests]
    assert sent == ["Basic bWU6aHVzaA==", "Basic bWU6aHVzaA==", None] and desk.titles == BOTH


@pytest.mark.parametrize("after", [b"", b"<!-- cached -->"])
def test_every_member_of_a_gzip_is_read(site, desk, after):
    feed = rss(NEWS).encode()
    members = gzip.compress(feed[:200]) + gzip.compress(feed[200:])
    site.pages["/feed"] = (200, {"Content-Encoding": "gzip"}, members + after)
    desk.follow(f"{site.url}/feed")
    assert desk.titles == BOTH


@pytest.fixture
def proxy_variable(site, monkeypatch):
    for name in ("no_proxy", "http_proxy", "https_proxy", "all_proxy"):
        for spelling in (name, name.upper()):
            monkeypatch.delenv(spelling, raising=False)
    return lambda address: monkeypatch.setenv("ALL_PROXY", address)


def test_a_named_feed_is_fetched_through_a_socks_proxy(site, desk, proxy_variable):
    class ToTheSite(socketserver.StreamRequestHandler):
        def handle(self):
            self.rfile.read(3)
            self.wfile.write(b"\5\0")
            asked.append(self.rfile.read(10))
            self.wfile.write(b"\5\0\0\1" + bytes(6))
            with socket.create_connection(("127.0.0.1", site.port)) as onward:
                onward.sendall(b"".join(iter(self.rfile.readline, b"\r\n")) + b"\r\n")
                self.wfile.write(onward.makefile("rb").read())

    site.pages["/feed"], asked = rss(NEWS), []
    with socketserver.TCPServer(("127.0.0.1", 0), ToTheSite) as proxy:
        threading.Thread(target=proxy.handle_request, daemon=True).start()
        proxy_variable(f"socks5://127.0.0.1:{proxy.server_address[1]}")
        desk.follow(f"{site.url}/feed")
    assert [int.from_bytes(each[-2:]) for each in asked] == [site.port] and desk.titles == BOTH


@pytest.mark.parametrize("to_server", [False, True])
def test_a_proxy_of_another_kind_is_one_line(site, proxy_variable, tmp_path, to_server):
    proxy_variable(f"socks4://me:hush@127.0.0.1:{site.port}")
    options = ("--server", site.url) if to_server else ()
    (line,) = invoke(
        "follow", f"{site.url}/feed", "--once", *options, status=1, cwd=tmp_path
    ).stderr.splitlines()
    assert "ALL_PROXY" in line and "hush" not in line
