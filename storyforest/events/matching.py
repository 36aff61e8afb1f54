"""Which earlier articles each new one is compared with, and how likely each is to be of its event."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from pathlib import Path

import numpy as np

from storyforest.events.features import FEATURES, Pairs, days_between, features_of
from storyforest.events.page import keys_of, turns_of
from storyforest.events.window import Window
from storyforest.models import Judge, Models, load_judge
from storyforest.profile import Likeness, compare
from storyforest.ragged import Ints, best_of, borders_of, owners_of, sizes_of, split
from storyforest.store.ledger import Ledger
from storyforest.store.records import Brief, Entry
from storyforest.topics.tracker import Topics
from storyforest_models.svm import Matrix

BY_VECTOR = 16
BY_KEYWORDS = 16
CANDIDATES = 12
# So that a large event cannot crowd out the others, and no feature depends on an event's size.
CANDIDATES_AN_EVENT = 2
KIN = 0.3  # An article this like an earlier one is scored only when that has found its event.
# The most that a pair can score without evidence. It is below the score at which a pair is an edge.
UNSUPPORTED = 0.3
TRANSLATED = 0.6  # The least for two languages, on one day, with like vectors and the same figures.

Links = dict[str, float]  # The probability of the same event for each candidate, the likeliest first.


def load_same_event(folder: Path | None, model: str = "same_event") -> Judge:
    """The SVM has seen few unrelated disasters of one hour, and would join some for their time and kind.

    It has also seen few translations, and would part some because every name is spelt otherwise.
    """
    svm = load_judge(model, FEATURES, folder)

    def judge(features: Matrix, subjects: Sequence[str], candidates: Sequence[str]) -> Matrix:
        of = dict(zip(FEATURES, features.T, strict=True))
        is_faint = (of["vector"] < 0.3) & (of["text"] < 0.15)
        is_elsewhere = (of["places"] < 0) & (of["names"] + of["event_names"] + of["languages_differ"] == 0)
        echoes = (of["vector"] >= 0.45) & (of["numbers"] >= 0.5) & (of["log_gap"] < np.log1p(1))
        least = TRANSLATED * of["languages_differ"] * echoes
        most = np.where(is_faint | is_elsewhere, UNSUPPORTED, 1)
        return np.clip(svm(features, subjects, candidates), least, most)

    return judge


@dataclass(frozen=True)
class _Pool:
    """What the indexes found for a step's articles: a row for each pair."""

    owners: Ints
    others: list[Brief]
    likeness: Likeness
    gaps: Matrix
    same_topic: Ints


class EventMatcher:
    def __init__(self, ledger: Ledger, window: Window, models: Models) -> None:
        self._ledger = ledger
        self._window = window
        self._models = models

    def link(self, entries: Sequence[Entry], topics: Topics) -> Iterator[Links]:
        """The links of each of a step's articles. The caller places it before it asks for the next.

        They are scored in runs, in which no article has kin, and so none depends on where the others go.
        """
        if not (pool := entries and self._pool(entries, topics)):
            yield from ({} for _ in entries)
            return
        borders = borders_of(pool.owners, len(entries))
        last_kin = np.zeros(len(entries), np.int64)
        np.maximum.at(last_kin, pool.owners, turns_of(pool.others) * (pool.likeness.overall >= KIN))
        starts = [0]
        for row, turn in enumerate(last_kin.tolist()):
            if turn >= entries[starts[-1]].member.number:
                starts.append(row)
        for start, end in pairwise([*starts, len(entries)]):
            rows = np.arange(borders[start], borders[end])
            yield from self._score(entries[start:end], pool, rows, pool.owners[rows] - start)

    def _pool(self, entries: Sequence[Entry], topics: Topics) -> _Pool | None:
        own_keys = keys_of(entries)
        own_topics = topics.numbers_of(own_keys)
        keys = topics.widen(own_keys, own_topics)
        found = zip(
            self._window.nearest(entries, BY_VECTOR),
            self._window.holding(keys[keys != 0], keys.nonzero()[0], turns_of(entries), BY_KEYWORDS),
            strict=True,
        )
        pools = [{other.member.number: other for other in chain(*some)} for some in found]
        if not (others := [other for pool in pools for other in pool.values()]):
            return None
        owners = owners_of(sizes_of(pools))
        times = np.array([entry.member.time for entry in entries])[owners]
        return _Pool(
            owners,
            others,
            compare([entry.profile for entry in entries], [other.profile for other in others], owners),
            days_between(times, [other.member.time for other in others]),
            (topics.numbers_of(keys_of(others)) == own_topics[owners]) & (own_topics[owners] > 0),
        )

    def _score(self, entries: Sequence[Entry], pool: _Pool, rows: Ints, owners: Ints) -> list[Links]:
        if not len(rows):
            return [{} for _ in entries]
        # An article of this run that is not yet placed counts as an event of its own.
        first = entries[0].member.number
        members = [pool.others[row].member for row in rows.tolist()]
        placements = self._ledger.placements.find([member.id for member in members])
        homes = [
            placement.event if placement and member.number < first else member.number
            for member, placement in zip(members, placements, strict=True)
        ]
        numbers = {home: number for number, home in enumerate(homes)}
        groups = np.array([numbers[home] for home in homes])
        promise = pool.likeness[rows].overall - 0.04 * np.log1p(pool.gaps[rows])
        best = best_of(owners * len(rows) + groups, promise, CANDIDATES_AN_EVENT)
        best.sort()
        best = best[best_of(owners[best], promise[best], CANDIDATES)]
        rows, owners = rows[best], owners[best]

        others = [pool.others[row] for row in rows.tolist()]
        chosen = [homes[row] for row in best.tolist()]
        filed = iter(self._ledger.events.many([home for home in chosen if isinstance(home, str)]))
        events = [next(filed) if isinstance(home, str) else None for home in chosen]
        times = np.array([entry.member.time for entry in entries])[owners]
        starts = [it.start if it else other.member.time for it, other in zip(events, others, strict=True)]
        pairs = Pairs(
            entries,
            owners,
            others,
            pool.likeness[rows],
            pool.gaps[rows],
            pool.same_topic[rows] > 0,
            groups[best],
            days_between(times, starts),
            [(event or other).profile for event, other in zip(events, others, strict=True)],
        )
        ids = [other.member.id for other in others]
        subjects = [entries[owner].member.id for owner in owners.tolist()]
        scores = self._models.same_event(features_of(pairs, self._models.background), subjects, ids)
        return ranked(ids, scores, owners, len(entries))


def ranked(ids: Sequence[str], scores: Matrix, owners: Ints, lists: int) -> list[dict[str, float]]:
    """Each owner's scores by id, the best first, at the precision that is stored."""
    scores = scores.round(3)
    order = np.lexsort((-scores, owners))
    items = list(zip([ids[row] for row in order.tolist()], scores[order].tolist(), strict=True))
    return [dict(some) for some in split(items, owners, lists)]
