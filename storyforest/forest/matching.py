"""Which stories an event, or a whole story, is compared with, and what the same-story classifier sees."""

from bisect import bisect
from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np

from storyforest.domain.analysis import MAX_TERMS
from storyforest.domain.gist import (
    FACT_KINDS,
    FULL_WEIGHT,
    LEAD,
    NAMES,
    RARE_NAMES,
    TEXT,
    TITLE,
    Likeness,
    agreement,
    compare,
    spread,
)
from storyforest.domain.ragged import Ints, best_of, owners_of, sizes_of, split
from storyforest.domain.records import DAY, STORY_BITS, STORY_MASK, Event, Node, Story, age, story_id
from storyforest.domain.tables import StoryTables
from storyforest.forest.postings import StoryPostings
from storyforest.forest.rivals import Rivals
from storyforest.linking.models import StoryJudge
from storyforest_models.svm import Matrix

BY_POSTINGS = 16
CANDIDATES = 6
EVENTS_NEAR = 4
EVENTS_THROUGHOUT = 4
_ONE_VOTE = FULL_WEIGHT**2 / 400

FEATURES = (
    *("vector", "text", "title", "lead", "names", "rare_names"),
    *("title_found", "names_found", "their_title_found", "their_names_found", "their_text_found"),
    *("best_vector", "best_text", "best_names", "mean_overall", "votes"),
    *("log_gap", "is_story", "they_are_story", "terms", "their_anchor", "anchor_found"),
    *("over_best_rival", "over_usual_rival", "names_over_rival", "votes_over_rival"),
    *FACT_KINDS,
)


class StoryMatcher:
    def __init__(self, tables: StoryTables, postings: StoryPostings, judge: StoryJudge) -> None:
        self._tables = tables
        self._postings = postings
        self._judge = judge

    def match(
        self, subjects: Sequence[Event | Story], hints: Sequence[Iterable[str]]
    ) -> list[dict[str, float]]:
        """For each, the probability of the same story for the best other stories, the likeliest first.

        `hints` are stories to consider besides those that the postings give.
        """
        mine = [subject.gist for subject in subjects]
        votes = self._postings.votes(mine)
        best = votes.keys[best_of(votes.keys >> STORY_BITS, votes.totals, BY_POSTINGS)]
        voted = split(list(map(story_id, (best & STORY_MASK).tolist())), best >> STORY_BITS, len(subjects))
        pools = [dict.fromkeys(chain(*ids)) for ids in zip(voted, hints, strict=True)]
        for subject, ids in zip(subjects, pools, strict=True):
            ids.pop(subject.story if isinstance(subject, Event) else subject.id, None)
        if not (pool := self._tables.stories.many(chain.from_iterable(pools))):
            return [{} for _ in subjects]
        owners = owners_of(sizes_of(pools))
        likeness = compare(mine, [story.gist for story in pool], owners)
        rows = best_of(owners, likeness.overall + likeness.cosine[:, NAMES] / 3, CANDIDATES)
        stories, owners = [pool[row] for row in rows.tolist()], owners[rows]
        candidates = [story.id for story in stories]
        voted_for = np.log1p(votes[owners << STORY_BITS | np.array(list(map(age, candidates)))] / _ONE_VOTE)
        features = self._features(subjects, stories, owners, likeness[rows], voted_for)
        scores = self._judge(features, [subjects[owner].id for owner in owners.tolist()], candidates)
        return _ranked(candidates, scores, owners, len(subjects))

    def _features(
        self,
        subjects: Sequence[Event | Story],
        stories: list[Story],
        owners: Ints,
        whole: Likeness,
        votes: Matrix,
    ) -> Matrix:
        mine = [subject.gist for subject in subjects]
        start, end = np.array([(subject.start, subject.end) for subject in subjects])[owners].T
        samples = list(map(_sample, (story.nodes for story in stories), start.tolist()))
        nodes, sizes = list(chain.from_iterable(samples)), sizes_of(samples)
        events = self._tables.events.many([node.event for node in nodes])
        each = compare(mine, [event.gist for event in events], owners.repeat(sizes))
        firsts = sizes.cumsum() - sizes
        after = np.array([node.start for node in nodes]) - end.repeat(sizes)
        before = start.repeat(sizes) - np.array([node.end for node in nodes])
        gaps = np.maximum(np.maximum(after, before), 0) / DAY
        cosine, overall = np.sqrt(whole.cosine), whole.overall
        rivals = Rivals(owners)
        columns = (
            whole.vector,
            *(cosine[:, channel] for channel in (TEXT, TITLE, LEAD, NAMES, RARE_NAMES)),
            *(whole.mine_found[:, channel] for channel in (TITLE, NAMES)),
            *(whole.theirs_found[:, channel] for channel in (TITLE, NAMES, TEXT)),
            np.maximum.reduceat(each.vector, firsts),
            *(np.sqrt(np.maximum.reduceat(each.cosine[:, channel], firsts)) for channel in (TEXT, NAMES)),
            np.add.reduceat(each.overall, firsts) / sizes,
            votes,
            np.log1p(np.minimum.reduceat(gaps, firsts)),
            # Not their sizes: a classifier that favours large stories rolls a snowball.
            np.array([isinstance(it, Story) and len(it.nodes) > 1 for it in subjects])[owners],
            sizes > 1,
            np.log([min(gist.size or 1, MAX_TERMS) for gist in mine])[owners],
            # A real story has a rare name that most of its events share. A heap of notices has none.
            [max(story.gist.channel(RARE_NAMES), default=0) / FULL_WEIGHT for story in stories],
            np.sqrt(whole.theirs_found[:, RARE_NAMES]),
            rivals.over_best(overall, floor=0.18),
            rivals.over_usual(overall, floor=0.1),
            rivals.over_best(cosine[:, NAMES], floor=0.15),
            rivals.over_best(votes, floor=2),
            *agreement(mine, [story.gist for story in stories], owners).T,
        )
        return np.array(columns, np.float64).T


def _ranked(ids: Sequence[str], scores: Matrix, owners: Ints, lists: int) -> list[dict[str, float]]:
    """Each owner's scores by id, the best first, at the precision that is stored."""
    scores = scores.round(3)
    order = np.lexsort((-scores, owners))
    items = list(zip([ids[row] for row in order.tolist()], scores[order].tolist(), strict=True))
    return [dict(some) for some in split(items, owners, lists)]


def _sample(nodes: list[Node], time: int) -> list[Node]:
    if len(nodes) <= EVENTS_THROUGHOUT:
        return nodes
    row = bisect(nodes, time, key=lambda node: node.start)
    near = nodes[max(row - EVENTS_NEAR, 0) : row + 1]
    return list({node.event: node for node in (*near, *spread(nodes, EVENTS_THROUGHOUT))}.values())
