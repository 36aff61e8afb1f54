"""The frame of an event: what its articles agree happened, and the latest tolls."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from storyforest.analysis.frame import MAX_PARTICIPANTS
from storyforest.analysis.terms import stem
from storyforest.profile import spread
from storyforest.store.ledger import Ledger
from storyforest.store.records import Entry, Event, Frame, Toll

T = TypeVar("T")

VOTERS = 16
TOLL_ARTICLES = 256  # The latest; an older toll is no longer news.


def frame_of(ledger: Ledger, event: Event) -> Frame:
    accounts = [
        entry.account
        for entry in ledger.entries.many(member.id for member in spread(event.originals, VOTERS))
    ]
    names = [name for account in accounts for name in account.participants]
    return Frame(
        category=_by_votes(account.category for account in accounts)[0],
        trigger=_winner(_by_votes((account.trigger for account in accounts if account.trigger), stem)),
        participants=_by_votes(names, str.casefold, quorum=len(accounts) // 4)[:MAX_PARTICIPANTS],
        place=_winner(_by_votes((account.place for account in accounts if account.place), str.casefold)),
        date=_winner(_by_votes(account.date for account in accounts if account.date)),
        tolls=_latest_tolls(ledger.entries.many(member.id for member in event.members[-TOLL_ARTICLES:])),
    )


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


def _latest_tolls(entries: Sequence[Entry]) -> dict[str, Toll]:
    """Among articles of one time, such as a date alone, the highest count is taken for the latest."""
    stated = sorted(
        (entry.member.time, count, kind, entry.member)
        for entry in entries
        for kind, count in entry.account.tolls.items()
    )
    return {kind: Toll(count, member.id, member.publisher, time) for time, count, kind, member in stated}
