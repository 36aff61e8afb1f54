"""A week's topics, each named for its stories."""

from collections.abc import Callable, Sequence
from datetime import datetime

from storyforest.domain import records
from storyforest.forest.headlines import shortened
from storyforest.store.contract import Store
from storyforest.store.tables import Tables
from storyforest.topics.tracker import DAYS_A_WEEK
from storyforest.views import schemas
from storyforest.views.filters import Filters, parse
from storyforest.views.search.groups import Finder

KEYWORDS = 20
LEADING_STORIES = 5

Summaries = Callable[[Sequence[str], datetime | None], list[schemas.StorySummary]]


def topics_of(store: Store, until: datetime | None, summaries: Summaries) -> list[schemas.Topic]:
    """The topics of the last week that has news, or of the last before `until`, the most reported first."""
    cards = Finder(store, "event", parse(Filters, until=until)).first("latest", "", 1)
    if not cards:
        return []
    time = cards[0].end if until is None or cards[0].end < until.timestamp() else cards[0].start
    week = time // records.DAY // DAYS_A_WEEK
    # A week's topics are also found from the week before it.
    since = records.moment((week - 1) * DAYS_A_WEEK * records.DAY)
    topics = []
    for topic in Tables(store).topics.get(str(week)) or []:
        finder = Finder(store, "story", parse(Filters, topic=topic.id, since=since, until=until))
        stories = summaries([card.id for card in finder.first("size", "", LEADING_STORIES)], until)
        if named := _named(topic, stories, is_cut=bool(until)):
            topics.append(named)
    return sorted(topics, key=lambda topic: -sum(story.article_count for story in topic.stories))


def _named(
    topic: records.Topic, stories: Sequence[schemas.StorySummary], is_cut: bool
) -> schemas.Topic | None:
    """A topic is found anew as news comes, so a story that was put in it may fit it no longer."""
    labels = {label.casefold(): label for label in topic.keywords.values()}
    shared = {it.id: labels.keys() & map(str.casefold, it.keywords) for it in stories}
    fitting = sorted(
        (story for story in stories if shared[story.id]),
        key=lambda story: -story.article_count * len(shared[story.id]),
    )
    if not fitting:
        return None
    # Its stories' keywords come first. The others are from its whole week, so a cut leaves them out.
    said = [label for story in fitting for key, label in labels.items() if key in shared[story.id]]
    keywords = list(dict.fromkeys(said if is_cut else [*said, *labels.values()]))[:KEYWORDS]
    title = shortened(fitting[0].title, lambda clause: sum(keyword in clause for keyword in keywords))
    return schemas.Topic(id=topic.id, title=title, keywords=keywords, stories=fitting)
