"""The frame of an event: what its articles agree happened, and the latest tolls."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from storyforest.analysis.categories import categories_of
from storyforest.analysis.frame import MAX_PARTICIPANTS
from storyforest.analysis.places import scene_of
from storyforest.analysis.terms import stem
from storyforest.domain.gist import spread
from storyforest.domain.records import Frame, IndexedArticle, Toll

T = TypeVar("T")

VOTERS = 16
JUDGED = 8  # Of those, how many the subject and place models read.


def frame_of(indexed_articles: Sequence[IndexedArticle], tolls: dict[str, Toll], encoder: str) -> Frame:
    """The frame that an event's articles vote for.

    Articles in a language without frames have no category, and no vote. `encoder` made their vectors.
    """
    voters = spread([it for it in indexed_articles if it.account.category], VOTERS)
    accounts = [indexed.account for indexed in voters]
    category, media_topic = categories_of(spread(voters, JUDGED), encoder)
    place = scene_of(spread(voters, JUDGED))
    names = [name for account in accounts for name in account.participants]
    return Frame(
        category=category,
        trigger=_winner(_by_votes((account.trigger for account in accounts if account.trigger), stem)),
        participants=_by_votes(names, str.casefold, quorum=len(accounts) // 4)[:MAX_PARTICIPANTS],
        place=place.name if place else None,
        date=_winner(_by_votes(account.date for account in accounts if account.date)),
        tolls=tolls,
        media_topic=media_topic,
        country=place.country if place else None,
        latitude=place.latitude if place else None,
        longitude=place.longitude if place else None,
    )


def commonest(labels: Iterable[str]) -> str:
    """A story's category or media topic, from its events'. Those that have none do not vote."""
    return _winner(_by_votes(filter(None, labels))) or ""


def _by_votes(
    values: Iterable[T], key: Callable[[T], object] = lambda value: value, quorum: int = 1
) -> list[T]:
    """The commonest first. A tie goes to the earliest article, and so does the spelling."""
    if len(values := list(values)) < 2:
        return values if len(values) >= quorum else []
    spelling = {key(value): value for value in reversed(values)}
    return [spelling[each] for each, votes in Counter(map(key, values)).most_common() if votes >= quorum]


def _winner(ranked: list[T]) -> T | None:
    return ranked[0] if ranked else None


def latest_tolls(indexed_articles: Iterable[IndexedArticle], known: dict[str, Toll]) -> dict[str, Toll]:
    """The latest count of each kind, from these articles and the `known` counts.

    Among articles of one time, such as a date alone, the highest count is taken for the latest.
    """
    stated = [
        (kind, Toll(count, indexed.member.id, indexed.member.masthead, indexed.member.time))
        for indexed in indexed_articles
        for kind, count in indexed.account.tolls.items()
    ]
    return dict(
        sorted([*known.items(), *stated], key=lambda it: (it[1].time, it[1].count, it[0], it[1].article))
    )
