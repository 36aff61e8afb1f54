"""Which earlier articles a new one is compared with, and what the same-event classifier sees of each pair."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain, islice
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from storyforest.analysis.frame import FACETS
from storyforest.events.rivals import over_best, over_usual
from storyforest.events.window import Window
from storyforest.models import Judge, Models, load_judge
from storyforest.profile import LEAD, NAMES, NUMBERS, RARE_NAMES, TEXT, TITLE, Likeness
from storyforest.store.ledger import Ledger
from storyforest.store.records import DAY, Entry, Event, Reason
from storyforest.topics.tracker import Topics
from storyforest_models.background import THEMES, Background
from storyforest_models.svm import Matrix

BY_VECTOR = 16
BY_KEYWORDS = 16
BY_TOPIC = 4
CANDIDATES = 12
# So that a large event cannot crowd out the others, and no feature depends on an event's size.
CANDIDATES_AN_EVENT = 3

FEATURES = (
    *("vector", "text", "title", "lead", "names", "numbers", "rare_names"),
    *("title_found_least", "title_found_most", "lead_found_least", "lead_found_most"),
    *("names_found_least", "names_found_most", "numbers_found_most", "fewest_terms", "most_terms"),
    *("log_gap", "closeness", "log_event_age", "same_topic", "both_chinese", "languages_differ"),
    *("event_vector", "event_text", "event_lead", "event_names", "event_title_found"),
    *("over_best_rival", "over_usual_rival", "vector_over_rival", "text_over_rival", "related_events"),
    # How long an event's coverage lasts depends on the kind of news.
    *(f"theme_{number}" for number in range(THEMES)),
    *FACETS,
)


# The most that a pair can score without evidence. It is below the score at which a pair is an edge.
UNSUPPORTED = 0.3


def load_same_event(folder: Path | None) -> Judge:
    """The SVM has seen few unrelated disasters of one hour, and would join some for their time and kind."""
    svm = load_judge("same_event", FEATURES, folder)

    def judge(features: Matrix, subject: str, candidates: Sequence[str]) -> Matrix:
        of = dict(zip(FEATURES, features.T, strict=True))
        is_faint = (of["vector"] < 0.3) & (of["text"] < 0.15)
        is_elsewhere = (of["places"] < 0) & (of["names"] + of["event_names"] + of["languages_differ"] == 0)
        return np.minimum(
            svm(features, subject, candidates), np.where(is_faint | is_elsewhere, UNSUPPORTED, 1)
        )

    return judge


class EventMatcher:
    def __init__(self, ledger: Ledger, window: Window, models: Models) -> None:
        self._ledger = ledger
        self._window = window
        self._models = models

    def link(self, entry: Entry, by_vector: Sequence[Entry], topics: Topics) -> dict[str, float]:
        """The probability of the same event for each of the best candidates, the likeliest first."""
        topic = topics.of(entry.keywords)
        found = chain(
            by_vector,
            self._window.holding(entry.keywords, entry.member.number, BY_KEYWORDS),
            self._window.holding(islice(topic.keywords, 6) if topic else (), entry.member.number, BY_TOPIC),
        )
        pool = list({other.member.id: other for other in found}.values())
        if not pool:
            return {}
        likeness = entry.profile.compare([other.profile for other in pool])
        gaps = np.array([abs(other.member.time - entry.member.time) for other in pool]) / DAY
        event_ids = [place.event for place in self._ledger.placements.many(other.member.id for other in pool)]
        rows = _best_rows(likeness.overall - 0.04 * np.log1p(gaps), event_ids)
        candidates = [pool[row] for row in rows]
        events = self._ledger.events.many(event_ids[row] for row in rows)
        same_topic = [topic is not None and topics.of(other.keywords) is topic for other in candidates]
        features = _features(entry, candidates, events, likeness[rows], gaps[rows], same_topic)
        themes = self._models.background.themes(entry.profile.vector)
        facets = entry.profile.agreement([other.profile for other in candidates])
        features = np.hstack([features, np.tile(themes, (len(rows), 1)), facets])
        ids = [other.member.id for other in candidates]
        scores = self._models.same_event(features, entry.member.id, ids).round(3).tolist()
        return dict(sorted(zip(ids, scores, strict=True), key=lambda link: -link[1]))


def features_alone(entry: Entry, other: Entry, gap: float, background: Background) -> Matrix:
    """The one row of features of two articles, `gap` days apart, with no other news around."""
    event = Event(
        "", [replace(other.member, time=entry.member.time - round(gap * DAY))], other.profile, Reason()
    )
    likeness = entry.profile.compare([other.profile])
    features = _features(entry, [other], [event], likeness, np.array([gap]), [False])
    themes = background.themes(entry.profile.vector)
    return np.hstack([features, [themes], entry.profile.agreement([other.profile])])


def _best_rows(promise: Matrix, event_ids: list[str]) -> list[int]:
    taken: Counter[str] = Counter()
    rows = []
    for row in np.argsort(-promise, kind="stable").tolist():
        taken[event_ids[row]] += 1
        if taken[event_ids[row]] <= CANDIDATES_AN_EVENT:
            rows.append(row)
    return rows[:CANDIDATES]


def _features(
    entry: Entry,
    others: list[Entry],
    events: list[Event],
    pair: Likeness,
    gaps: Matrix,
    same_topic: list[bool],
) -> Matrix:
    whole = entry.profile.compare([event.profile for event in events])
    cosine = np.sqrt(pair.cosine.clip(min=0))
    least, most = (
        np.minimum(pair.mine_found, pair.theirs_found),
        np.maximum(pair.mine_found, pair.theirs_found),
    )
    sizes, size = np.log([len(other.profile.terms) for other in others]), np.log(len(entry.profile.terms))
    event_ids = np.array([event.id for event in events])
    is_rival = event_ids[:, None] != event_ids
    overall = pair.overall
    columns = (
        pair.vector,
        *(cosine[:, channel] for channel in (TEXT, TITLE, LEAD, NAMES, NUMBERS, RARE_NAMES)),
        *(found[:, channel] for channel in (TITLE, LEAD, NAMES) for found in (least, most)),
        most[:, NUMBERS],
        np.minimum(sizes, size),
        np.maximum(sizes, size),
        np.log1p(gaps),
        np.exp(-gaps),
        np.log1p([abs(entry.member.time - event.start) / DAY for event in events]),
        same_topic,
        [other.lang == entry.lang == "zh" for other in others],
        [(other.lang == "zh") != (entry.lang == "zh") for other in others],
        whole.vector,
        *(np.sqrt(whole.cosine[:, channel].clip(min=0)) for channel in (TEXT, LEAD, NAMES)),
        whole.mine_found[:, TITLE],
        over_best(overall, is_rival, floor=0.2),
        over_usual(overall, is_rival, floor=0.14),
        over_best(pair.vector, is_rival, floor=0.35),
        over_best(cosine[:, TEXT], is_rival, floor=0.28),
        np.log1p(((is_rival * overall - 0.25).clip(min=0) / (~is_rival).sum(1)).sum(1)),
    )
    return np.array(columns, np.float64).T
