"""A briefing tells what a plain scan of its period finds, and a chain of them tells each article once."""

import re
from collections import defaultdict
from contextlib import closing, suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from html.parser import HTMLParser
from random import Random

import pytest
from markdown_it import MarkdownIt

from storyforest.domain.errors import BadCorrection
from storyforest.domain.messages import Corrected
from storyforest.engine.engine import Engine
from storyforest.engine.stores import open_store
from storyforest.shells.web import briefing_text
from storyforest.store import copies
from storyforest.store.contract import ChangesExpired
from storyforest.views.briefing.compilation import briefing_of
from storyforest.views.briefing.period import Period
from storyforest.views.filters import BadQuery, parse
from storyforest.views.formats import printable
from storyforest.views.reader import Reader
from tests import hostile
from tests.engine.test_properties import erratic, history, some_correction
from tests.news import DAM, DAM_AGAIN, NOW, TALKS, VOTE, analyse
from tests.scan import Generator, scan


def brief(store, **given):
    return briefing_of(Reader(store), parse(Period, **given))


def told(briefing):
    """From each story and event to its articles."""
    return {(story.id, it.id): sorted(it.articles) for story in briefing.items for it in story.events}


def grouped(articles):
    homes = defaultdict(list)
    for article in sorted(articles, key=lambda article: article.id):
        homes[article.story, article.event].append(article.id)
    return homes


def ids_in(briefing):
    return sorted(id for ids in told(briefing).values() for id in ids)


@pytest.fixture(scope="module")
def sampled(fast, fast_sample):
    with closing(open_store(":memory:", "default")) as store:
        fast.engine(store).apply(fast_sample)
        yield store


def test_counts_and_links_are_those_of_a_plain_scan_of_the_period(sampled):
    random, articles, found_some = Random(0), scan(sampled), 0
    generator = Generator(articles, random)
    for number in range(40):
        filters, holds = generator.search(number) if number % 2 else ({}, lambda _: True)
        since = filters.get("since") or random.choice(articles).summary.published_at
        until = filters.get("until") or since + timedelta(days=random.choice((0, 2, 30)))
        briefing = brief(sampled, **filters | {"since": since, "until": until})
        found = [it for it in articles if holds(it) and since <= it.summary.published_at <= until]
        assert told(briefing) == grouped(it.summary for it in found)
        assert (briefing.new_articles, briefing.story_count) == (len(found), len(briefing.items))
        earlier = [it.summary for it in articles if it.summary.published_at < since]
        old = {id for article in earlier for id in (article.story, article.event)}
        for story in briefing.items:
            for news in (story, *story.events):
                own = [it for it in found if news.id in (it.summary.story, it.summary.event)]
                assert (news.new_articles, news.publishers) == (len(own), len({it.publisher for it in own}))
                assert news.is_new == (news.id not in old)
            for event in story.events:
                assert len(event.links) == event.publishers
                assert {it.id for it in event.links} | {it.article for it in event.summary} <= {
                    *event.articles
                }
                assert (event.follows and event.follows.id) == Reader(sampled).event(event.id).parent
        ranks = [story.significance for story in briefing.items]
        assert ranks == sorted(ranks, reverse=True)
        found_some += bool(found)
    assert found_some > 25


@pytest.mark.parametrize("seed", range(3))
def test_briefings_joined_by_cursors_miss_and_repeat_nothing(store, fast, fast_sample, seed):
    """Articles come late, are revised and withdrawn, and events and stories merge and split."""
    random, reader = Random(seed), Reader(store)
    engine = Engine(store, replace(fast.models, same_event=erratic(2.5), same_story=erratic(6)))
    # With `until`, a revision that changes an article's date would move it from one period to another.
    ends = [None] if seed else [None, NOW - timedelta(days=2), NOW - timedelta(days=30)]
    cursor, known, revisions = brief(store).next_cursor, set(), 0
    for turn, batch in enumerate(history(fast_sample, seed, revisions=bool(seed))):
        engine.apply(batch)
        with suppress(BadCorrection, IndexError):
            correction = some_correction(random, list(reader.all_articles()))
            engine.correct(Corrected(forest="default", id=str(turn), body=correction))
        articles = list(reader.all_articles())
        known &= {article.id for article in articles}  # One that was withdrawn is news if it comes back.
        if random.random() < 0.3:
            continue
        until = random.choice(ends)
        briefing = brief(store, cursor=cursor, until=until)
        due = [it for it in articles if it.id not in known and it.published_at <= (until or NOW)]
        assert told(briefing) == grouped(due)
        old = {it.story for it in articles if it.id in known}
        assert all(story.is_new == (story.id not in old) for story in briefing.items)
        assert {it.id for it in briefing.revised} <= known
        cursor, revisions = briefing.next_cursor, revisions + len(briefing.revised)
        known |= {article.id for article in due}
    assert len(known) > 50 and bool(revisions) == bool(seed)


def test_a_flash_that_matches_only_once_it_has_its_text_is_listed_as_revised(connect, fast):
    engine = fast.engine(store := connect())
    engine.apply(analyse(fast, [DAM | {"text": ""}]))
    first = brief(store, q="Maro", since="2024-03-01")
    engine.apply(analyse(fast, [DAM | {"updated_at": "2024-03-05T09:00Z"}, TALKS]))
    second = brief(store, q="Maro", cursor=first.next_cursor)
    assert (ids_in(first), ids_in(second), [it.id for it in second.revised]) == ([], ["talks"], ["dam"])
    third = brief(store, q="Maro", cursor=second.next_cursor)
    assert not (third.items or third.revised)


def test_since_keeps_an_archive_out_of_a_chain(store, fast):
    cursor = brief(store).next_cursor
    fast.engine(store).apply(analyse(fast, [DAM, VOTE | {"published_at": "2014-03-05"}]))
    assert ids_in(brief(store, cursor=cursor)) == ["dam", "vote"]
    assert ids_in(brief(store, cursor=cursor, since="2024-01-01")) == ["dam"]


def test_a_cursor_from_a_lost_history_is_refused(connect, fast, tmp_path):
    fast.engine(store := connect()).apply(analyse(fast, [DAM]))
    before = brief(store).next_cursor
    with closing(open_store(str(tmp_path / "backup.db"), store.forest)) as backup:
        copies.copy(store, backup, store.forest, replace=False)
        fast.engine(store).apply(analyse(fast, [TALKS]))
        lost = brief(store).next_cursor
        copies.copy(backup, store, store.forest, replace=True, restoring=True)
    fast.engine(store).apply(analyse(fast, [VOTE]))  # It gets the number that the lost article had.
    assert ids_in(brief(store, cursor=before)) == ["vote"]
    with pytest.raises(ChangesExpired, match="restored"):
        brief(store, cursor=lost)


def test_a_span_ends_now_or_at_until(store, fast):
    now = datetime.now(UTC)
    rows = [
        DAM | {"published_at": now - timedelta(hours=2)},
        VOTE | {"published_at": now - timedelta(hours=30)},
    ]
    fast.engine(store).apply(analyse(fast, rows, now))
    assert [ids_in(brief(store, since=it)) for it in ("90m", "24h", None, "2d")] == [
        [],
        ["dam"],
        ["dam"],
        ["dam", "vote"],
    ]
    assert brief(store, until="2024-03-05").since == datetime(2024, 3, 5, tzinfo=UTC)


@pytest.mark.parametrize(
    "given",
    [{"since": "24 hoursish"}, {"cursor": "story.latest.1"}, {"until": "soon"}, {"limit": 0}],
    ids=str,
)
def test_a_bad_request_names_its_parameter(store, given):
    with pytest.raises(BadQuery, match=f"^{next(iter(given))}"):
        brief(store, **given)


def test_a_limit_keeps_the_most_significant_and_says_what_it_leaves_out(sampled):
    whole, short = brief(sampled, since="2025-01-01"), brief(sampled, since="2025-01-01", limit=2)
    assert short.items == whole.items[:2] and short.new_articles == 80
    assert min(story.new_articles for story in short.items) > whole.items[-1].new_articles
    for format in ("markdown", "html"):
        assert f"Left out: {len(whole.items) - 2} slighter stories" in briefing_text(short, format, None, "")


def test_it_names_its_search(store):
    briefing = brief(store, q="dam", place=["Teller", "Bergen"], meta={"client": "acme", "tone": "bad"})
    assert briefing.search == "dam, place: Teller or Bergen, meta.client: acme, meta.tone: bad"


class Document(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.links, self.text = set(), set(), set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attributes)
        self.links.update(value for name, value in attributes if name == "href")

    def handle_data(self, data):
        self.text += data


@pytest.mark.parametrize("site", [None, "https://desk.example/"])
@pytest.mark.parametrize("format", ["markdown", "html"])
def test_users_text_stays_text(store, fast, format, site):
    titles = [
        *hostile.TITLES,
        "# 1. ![a](http://x.example/p.png) **b** _c_ ~~d~~ &copy; <http://y.example> |e|\n---\\",
    ]
    rows = [
        {"id": f"<{n}>", "title": title, "source": title[:40], "published_at": f"20{n + 10}-01-01"}
        for n, title in enumerate(titles)
    ]
    rows += [DAM | {"url": "javascript:alert(1)"}, DAM_AGAIN | {"url": 'https://wire.example/a)b"<i> &copy;'}]
    fast.engine(store).apply(analyse(fast, rows))
    text = briefing_text(brief(store, since="2000-01-01", q='-"<u>x_y_"'), format, site, "a&b")
    page = Document(
        MarkdownIt().enable(["table", "strikethrough"]).render(text) if format == "markdown" else text
    )
    own = "h1 h2 h3 p ul li strong a" if format == "markdown" else "html head meta title body table tr td b a"
    assert page.tags <= set(own.split()) and not page.attributes & {"class", "id", "src", "onclick"}
    for title in [*(story.title for story in Reader(store).stories()), "<u>x_y_"]:
        assert " ".join(printable(title).split()) in " ".join(page.text.split())
    (outside,) = [link for link in page.links if not link.startswith("https://desk.example/")]
    assert re.fullmatch(r"https://wire\.example/a.*b.*&copy;", outside)
    assert all(link.endswith("?forest=a%26b") for link in page.links - {outside})
    assert (len(page.links) > 1) == bool(site)
