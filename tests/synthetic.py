"""A forest of any size, made without the models. Words, names and sizes are as skewed as in real news."""

import random
from datetime import UTC, datetime
from itertools import accumulate, product

import numpy as np

from storyforest.domain import records
from storyforest.domain.analysis import Account
from storyforest.domain.article import Article, ReceivedArticle
from storyforest.domain.gist import CHANNELS, make_gists
from storyforest.domain.membership import Member, Membership, sample_of
from storyforest.domain.publisher_names import origin_of
from storyforest.domain.records import DAY
from storyforest.engine.commits import build_commit
from storyforest.forest.descriptions import describe_changes
from storyforest.store.tables import Tables
from storyforest_models.category_names import CATEGORIES

END = int(datetime(2025, 6, 1, tzinfo=UTC).timestamp())
LARGEST_STORY = 300  # Events. The first story has this many, if there is room.
# Each list has its commonest first. No word is a stop word, or has another for its stem.
WORDS = [
    "".join(letters) + "k" for letters in product("bdgkvz", "aiou", "bdgklmnprtvz", "aiou", "bdglmnrz", "aou")
]
SOURCES = [f"paper {number}" for number in range(300)]
PLACES, ENTITIES = WORDS[:2000], WORDS[:8000]
TOPICS = [f"topic-{number}" for number in range(1, 200)]
_ZIPF = list(accumulate(1 / (rank + 3) for rank in range(len(WORDS))))


def profile_of(terms, weights, vector):
    return make_gists(np.array(terms, np.int64), weights, vector[None], np.zeros(0, np.int64), 128)[0]


_PROFILE = profile_of(range(1, 97), np.ones((96, len(CHANNELS))), np.ones(128))  # As the fast profile's.


def indexed_article_of(member, title, keywords=(), lang="en", account=None, places=(), actors=()):
    keys, labels = bytes(4 * records.KEYWORDS), {word: word for word in keywords}
    return records.IndexedArticle(
        member, "", lang, title, _PROFILE, keys, b"", labels, account, [*places], [*actors]
    )


def skewed(rng, values, count=1):
    return rng.choices(values, cum_weights=_ZIPF[: len(values)], k=count)


def grow(store, articles, days, seed=0, body=0):
    """Add stories until there are about this many articles, over so many days. A text has `body` words."""
    rng, tables = random.Random(seed), Tables(store)
    while tables.state.articles < articles:
        events = min(int(rng.paretovariate(2)), LARGEST_STORY) if tables.state.stories else LARGEST_STORY
        _add_story(rng, tables, min(events, articles // 10), days * DAY, body)
        if tables.state.stories % 1000 == 0 or tables.state.articles >= articles:
            describe_changes(tables, tables.state.encoder)
            store.commit(build_commit(tables, store.head()))
            tables = Tables(store)


def _add_story(rng, tables, size, period, body):
    story = records.Story(
        f"story-{tables.next_number('stories')}", [], _PROFILE, topic=skewed(rng, TOPICS)[0]
    )
    span = min(period, size * 3 * DAY)
    first = END - span - rng.randrange(period - span + 1)
    theme, lang = skewed(rng, WORDS, 5), "zh" if rng.random() < 0.2 else "en"
    for start in sorted(first + rng.randrange(span) for _ in range(size)):
        event = _add_event(rng, tables, start, theme, lang, body)
        event.story, event.topic = story.id, story.topic
        event.parent = rng.choice(story.nodes[-5:]).event if story.nodes else None
        story.nodes.append(records.Node(event.id, event.start, event.end, event.articles, event.parent))
    tables.stories.put(story.id, story)


def _add_event(rng, tables, start, theme, lang, body):
    facts = {"places": skewed(rng, PLACES, 2), "actors": skewed(rng, ENTITIES, 3)}
    event = records.Event(
        f"event-{tables.next_number('events')}", 0, start, start, [], _PROFILE, records.Reason()
    )
    words = theme + skewed(rng, WORDS, 10)
    account = Account(skewed(rng, CATEGORIES)[0], words[-1], facts["actors"], facts["places"][0], None, {})
    size = min(int(rng.paretovariate(2)), 200)
    for time in [start, *sorted(start + int(rng.expovariate(2 / DAY)) + 1 for _ in range(size - 1))]:
        number, (source,) = tables.next_number("articles"), skewed(rng, SOURCES)
        member = Member(time, f"a{number:07}", number, source, counted_as=origin_of(source)[0].key)
        title, moment = " ".join(rng.sample(words, 6) + skewed(rng, WORDS, 2)), records.moment(time)
        text = " ".join([title, *skewed(rng, WORDS, body)])
        article = Article(id=member.id, title=title, text=text, published_at=moment, source=source)
        json = ReceivedArticle(article=article, received_at=moment).model_dump_json()
        tables.articles.put(member.id, records.StoredArticle(json, lang))
        tables.indexed_articles.put(
            member.id, indexed_article_of(member, title, rng.sample(words, 10), lang, account, **facts)
        )
        tables.memberships.put(member.id, Membership(event.id, member))
        tables.links.put(member.id, {})
        event.articles, event.end, event.sample = event.articles + 1, time, sample_of([*event.sample, member])
    tables.events.put(event.id, event)
    return event
