"""Two different articles never replace each other, and a real update does."""

from datetime import timedelta
from itertools import count
from random import Random

import pytest

from storyforest.domain.article import ReceivedArticle
from storyforest.domain.messages import Analysed, parse_message
from storyforest.engine import retention
from storyforest.engine.engine import Engine
from storyforest.store.integrity import check
from storyforest.views.changes import Following, read_changes
from storyforest.views.reader import Reader
from tests.news import DAM, DAM_AGAIN, NOW, TALKS, VOTE, analyse

LINK = "https://courier.example/latest"
SHARED_IDS = [{"id": 1}, {"id": "1.23457E+11"}, {"id": "top-story"}, {"id": None, "url": LINK}]


@pytest.fixture(params=[True, False], ids=["with text", "without text"])
def send(request, store, fast):
    """Each call is received later than the one before, and goes as it would through Kafka."""
    engine, clock = Engine(store, fast.models, keep_text=request.param), count()

    def send(*rows):
        messages = [analyse(fast, [row], NOW + timedelta(seconds=next(clock)))[0] for row in rows]
        send.history += messages
        return engine.place([parse_message(message.model_dump_json()) for message in messages])

    send.history = []
    yield send
    head = store.head()
    for replay in (send.history, *([message] for message in reversed(send.history))):
        assert {placed.outcome for placed in engine.place(replay)} == {"known"}
    assert store.head() == head
    assert list(check(store)) == []


def titles(store):
    return {article.id: article.title for article in Reader(store).all_articles()}


@pytest.mark.parametrize("shared", SHARED_IDS)
@pytest.mark.parametrize("together", [True, False])
def test_different_articles_with_one_id_are_all_kept(store, send, shared, together):
    rows = [row | shared for row in (DAM, VOTE, TALKS)]
    placed = send(*rows) if together else [send(row)[0] for row in rows]
    assert [each.outcome for each in placed] == ["new"] * 3
    assert titles(store) == {each.id: row["title"] for each, row in zip(placed, rows, strict=True)}
    assert all(each.id.startswith(placed[0].id + "~") for each in placed[1:])
    assert send(*reversed(rows)) == [("known", each.id) for each in reversed(placed)]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (DAM, DAM_AGAIN),  # Two reports of one event.
        (DAM | {"title": "In brief"}, VOTE | {"title": "In brief"}),
        (DAM, DAM | {"text": DAM["text"].replace("4,000", "900"), "published_at": "2024-03-06T08:00:00Z"}),
        (DAM | {"url": "https://a.example/1"}, DAM | {"url": "https://b.example/7"}),
        (DAM | {"updated_at": "2024-03-06"}, VOTE | {"updated_at": "2024-03-07"}),
        ({"title": DAM["title"]}, {"title": VOTE["title"]}),
        ({"text": "哈罗河谷大坝周二凌晨溃决,下游三个村庄被淹"}, {"text": "奥尔卢以过半得票当选塞尔威克市长"}),
    ],
)
def test_a_row_number_joins_no_articles_that_are_merely_alike(send, first, second):
    assert [send(row | {"id": 1})[0].outcome for row in (first, second)] == ["new", "new"]


@pytest.mark.parametrize("shared", SHARED_IDS[::2])
@pytest.mark.parametrize(
    "change",
    [
        {"title": "Thousands flee"},
        {"text": "Withheld."},
        {"title": "Dam", "text": DAM["text"][:-30]},
        {"text": "UPDATE: " + DAM["text"] + " Two bodies were found later."},
        {"source": "Pellwick Courier"},
        {"published_at": "2024-02-05T08:00:00Z"},
        {"title": DAM_AGAIN["title"], "text": DAM_AGAIN["text"], "updated_at": "2024-03-05T12:00:00Z"},
        {"reach": 5},
    ],
)
def test_an_update_reaches_its_own_article_and_is_logged(store, send, shared, change):
    ids = [send(row | shared)[0].id for row in (VOTE, DAM, TALKS)]
    before, seq = titles(store), store.head().seq
    assert send(DAM | shared | change) == [("updated", ids[1])]
    assert titles(store) == before | {ids[1]: (DAM | change)["title"]}
    updates = read_changes(store, Following(), seq, 100).items
    assert [update.articles for update in updates if update.type == "articles_updated"] == [[ids[1]]]


def test_an_update_under_the_longer_id_keeps_it_within_reach_of_the_given_one(store, send):
    _, longer = (placed.id for placed in send(VOTE | {"id": 1}, DAM | {"id": 1}))
    assert send(DAM | {"id": longer, "title": "Dam bursts"}) == [("updated", longer)]
    assert send(DAM | {"id": 1, "title": "Harrow dam bursts"}) == [("updated", longer)]


def test_a_sender_s_own_id_with_updated_at_replaces_anything(store, send):
    send(DAM)
    assert send(VOTE | {"id": "dam", "updated_at": "2024-03-06"}) == [("updated", "dam")]


def test_own_fields_are_stored_and_the_last_received_stand(store, send):
    undated = DAM | {"published_at": None}
    outcomes = [send(undated | {"reach": reach})[0].outcome for reach in (1, 2, 2, 3)]
    assert outcomes == ["new", "updated", "known", "updated"]
    article = Reader(store).article("dam")
    assert (article.metadata, article.published_at) == ({"reach": 3}, NOW)


def test_a_withdrawal_reaches_the_right_one_and_blocks_no_other(store, send):
    dam, vote, talks = (placed.id for placed in send(*(row | {"id": 1} for row in (DAM, VOTE, TALKS))))
    assert send({"id": 1, "title": VOTE["title"], "withdrawn": True}) == [("withdrawn", vote)]
    assert send({"id": 1, "withdrawn": True}) == [("withdrawn", dam)]
    assert send({"id": talks, "withdrawn": True}) == [("withdrawn", talks)]
    placed = send(*(row | {"id": 1} for row in (DAM, VOTE, TALKS, DAM_AGAIN)))
    assert [each.outcome for each in placed] == ["known", "known", "known", "new"]
    assert list(titles(store).values()) == [DAM_AGAIN["title"]]


def test_an_article_is_known_again_after_the_first_with_its_id_has_expired(store, fast):
    engine, later = Engine(store, fast.models), NOW + timedelta(days=30)
    engine.apply(analyse(fast, [DAM | {"id": 1}]))
    (vote,) = engine.place(analyse(fast, [VOTE | {"id": 1}], later))
    assert sum(retention.expire(engine, 1, now=later.timestamp())) == 1
    assert engine.place(analyse(fast, [VOTE | {"id": 1}], later)) == [("known", vote.id)]


@pytest.mark.parametrize("seed", range(3))
def test_whatever_ids_collide_the_last_version_of_each_article_is_stored(connect, fast, fast_sample, seed):
    random, engine = Random(seed), Engine(connect(), fast.models)
    distinct = {message.body.article.text[:30]: message.body for message in fast_sample}
    numbered = [(str(random.randrange(3)), body) for body in random.sample(list(distinct.values()), 30)]
    messages, expected = [], {}
    for turn in range(90):
        id, body = random.choice(numbered)
        title = expected[body.id] = body.article.title + random.choice(("", " (updated)", ", officials say"))
        article = body.article.model_copy(update={"id": id, "title": title})
        received = ReceivedArticle(article=article, received_at=NOW + timedelta(seconds=turn))
        messages.append(Analysed.of(received, body.analysis))
    for start in range(0, len(messages), 15):
        engine.apply(messages[start : start + 15])
    assert sorted(titles(engine.store).values()) == sorted(expected.values())
    assert engine.apply(messages).known == len(messages)
