"""What the same-event classifier sees of each pair of articles."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from storyforest.events.headlines import overlaps
from storyforest.events.rivals import Rivals
from storyforest.profile import (
    CONFLICT,
    FACT_KINDS,
    LEAD,
    NAMES,
    NUMBERS,
    TEXT,
    TITLE,
    Likeness,
    Profile,
    agreement,
    compare,
    vectors_of,
)
from storyforest.ragged import Ints
from storyforest.store.records import DAY, Brief
from storyforest_models.background import THEMES, Background
from storyforest_models.svm import Matrix

FEATURES = (
    *("vector", "text", "title", "lead", "names", "numbers", "rare_names"),
    *("title_found_least", "title_found_most", "lead_found_least", "lead_found_most"),
    *("names_found_least", "names_found_most", "numbers_found_most", "fewest_terms", "most_terms"),
    *("log_gap", "closeness", "log_event_age", "same_topic", "both_chinese", "languages_differ"),
    *("event_vector", "event_text", "event_lead", "event_names", "event_title_found"),
    *("over_best_rival", "over_usual_rival", "vector_over_rival", "text_over_rival", "related_events"),
    *("units", "unit_pairs", "units_found", "unit_pairs_found", "headline_numbers"),
    *("units_over_rival", "unit_pairs_over_rival", "title_over_rival", "lead_over_rival", "event_over_rival"),
    *("event_closeness", "hours_closeness", "near_related_events", "over_near_rival", "rivals_closeness"),
    # How long an event's coverage lasts depends on the kind of news.
    *(f"theme_{number}" for number in range(THEMES)),
    *FACT_KINDS,
)


@dataclass(frozen=True)
class Pairs:
    """New articles with their candidates. All but `subjects` have a row for each pair."""

    subjects: Sequence[Brief]
    owners: Ints
    others: Sequence[Brief]
    likeness: Likeness
    gaps: Matrix  # In days.
    same_topic: NDArray[np.bool_]
    # Of the candidate's event:
    event_numbers: Ints
    event_ages: Matrix
    event_profiles: Sequence[Profile]


def features_of(pairs: Pairs, background: Background) -> Matrix:
    owners, pair = pairs.owners, pairs.likeness
    mine, theirs = [it.profile for it in pairs.subjects], [it.profile for it in pairs.others]
    whole = _against_events(pairs, mine, theirs)
    cosine, overall = np.sqrt(pair.cosine), pair.overall
    least = np.minimum(pair.mine_found, pair.theirs_found)
    most = np.maximum(pair.mine_found, pair.theirs_found)
    sizes = np.log([len(it.terms) // 4 or 1 for it in theirs])
    size = np.log([it.size or 1 for it in mine])[owners]
    is_chinese = np.array([it.lang == "zh" for it in pairs.subjects])[owners]
    other_is_chinese = np.array([it.lang == "zh" for it in pairs.others])
    rivals = Rivals(owners, pairs.event_numbers)
    common, fewer, more = overlaps(
        [it.wording for it in pairs.subjects], [it.wording for it in pairs.others], owners
    )
    units, unit_pairs, _ = common / np.sqrt(fewer * more + 1)
    nearness = np.exp(-pairs.gaps / 4)
    columns = (
        pair.vector,
        *cosine.T,
        *(found[:, channel] for channel in (TITLE, LEAD, NAMES) for found in (least, most)),
        most[:, NUMBERS],
        np.minimum(sizes, size),
        np.maximum(sizes, size),
        np.log1p(pairs.gaps),
        np.exp(-pairs.gaps),
        np.log1p(pairs.event_ages),
        pairs.same_topic,
        is_chinese & other_is_chinese,
        is_chinese != other_is_chinese,
        whole.vector,
        *(np.sqrt(whole.cosine[:, channel]) for channel in (TEXT, LEAD, NAMES)),
        whole.mine_found[:, TITLE],
        rivals.over_best(overall, floor=0.2),
        rivals.over_usual(overall, floor=0.14),
        rivals.over_best(pair.vector, floor=0.35),
        rivals.over_best(cosine[:, TEXT], floor=0.28),
        rivals.crowding(overall, floor=0.25),
        units,
        unit_pairs,
        *(common / (fewer + 1))[:2],
        np.where(common[2], common[2] / (more[2] + 1e-9), CONFLICT * (fewer[2] > 0)),
        rivals.over_best(units, floor=0.2),
        rivals.over_best(unit_pairs, floor=0.08),
        rivals.over_best(cosine[:, TITLE], floor=0.3),
        rivals.over_best(cosine[:, LEAD], floor=0.3),
        rivals.over_best(whole.overall, floor=0.2),
        np.exp(-pairs.event_ages),
        np.exp(-4 * pairs.gaps),
        rivals.crowding(overall * nearness, floor=0.15),
        rivals.over_best(overall * nearness, floor=0.1),
        rivals.crowding(nearness, floor=0),
        *background.themes(vectors_of(mine))[owners].T,
        *agreement(mine, theirs, owners).T,
    )
    return np.array(columns, np.float64).T


def features_alone(brief: Brief, other: Brief, gap: float, background: Background) -> Matrix:
    """The one row of features of two articles, `gap` days apart, with no other news around."""
    zero, gaps = np.zeros(1, np.int64), np.array([gap])
    likeness = brief.profile.compare([other.profile])
    pairs = Pairs([brief], zero, [other], likeness, gaps, zero > 0, zero, gaps, [other.profile])
    return features_of(pairs, background)


def days_between(times: Ints, others: Sequence[int]) -> Matrix:
    return np.asarray(np.abs(times - np.array(others, np.int64)) / DAY)


def _against_events(pairs: Pairs, mine: list[Profile], theirs: list[Profile]) -> Likeness:
    """Most events are one article, which has been compared already."""
    whole = pairs.likeness[np.arange(len(theirs))]
    if rows := [row for row, event in enumerate(pairs.event_profiles) if event != theirs[row]]:
        found = compare(mine, [pairs.event_profiles[row] for row in rows], pairs.owners[rows])
        whole.cosine[rows], whole.mine_found[rows] = found.cosine, found.mine_found
        whole.theirs_found[rows], whole.vector[rows] = found.theirs_found, found.vector
    return whole
