"""Which stories an event, or a whole story, is compared with, and what the same-story classifier sees."""

from bisect import bisect
from collections.abc import Iterable
from itertools import chain

import numpy as np

from storyforest.analysis.analyser import MAX_TERMS
from storyforest.analysis.frame import FACETS
from storyforest.events.rivals import over_best, over_usual
from storyforest.models import Judge
from storyforest.profile import LEAD, NAMES, RARE_NAMES, TEXT, TITLE, Likeness, spread
from storyforest.store.ledger import Ledger
from storyforest.store.records import DAY, Event, Node, Story
from storyforest.stories.postings import StoryPostings
from storyforest_models.svm import Matrix

BY_POSTINGS = 10
CANDIDATES = 5
EVENTS_NEAR = 4
EVENTS_THROUGHOUT = 4

FEATURES = (
    *("vector", "text", "title", "lead", "names", "rare_names"),
    *("title_found", "names_found", "their_title_found", "their_names_found", "their_text_found"),
    *("best_vector", "best_text", "best_names", "mean_overall", "votes"),
    *("log_gap", "is_story", "they_are_story", "terms", "their_anchor", "anchor_found"),
    *("over_best_rival", "over_usual_rival", "names_over_rival", "votes_over_rival"),
    *FACETS,
)


class StoryMatcher:
    def __init__(self, ledger: Ledger, postings: StoryPostings, judge: Judge) -> None:
        self._ledger = ledger
        self._postings = postings
        self._judge = judge

    def match(self, subject: Event | Story, hints: Iterable[str]) -> dict[str, float]:
        """The probability of the same story for each of the best other stories, the likeliest first.

        `hints` are stories to consider besides those that the postings give.
        """
        votes = self._postings.votes(subject.profile)
        ids = dict.fromkeys(chain((id for id, _ in votes.most_common(BY_POSTINGS)), hints))
        ids.pop(subject.story if isinstance(subject, Event) else subject.id, None)
        if not ids:
            return {}
        pool = self._ledger.stories.many(ids)
        likeness = subject.profile.compare([story.profile for story in pool])
        promise = likeness.overall + likeness.cosine[:, NAMES] / 3
        rows = np.argsort(-promise, kind="stable")[:CANDIDATES]
        stories = [pool[row] for row in rows]
        features = self._features(subject, stories, likeness[rows], np.log1p([votes[s.id] for s in stories]))
        candidates = [story.id for story in stories]
        scores = self._judge(features, subject.id, candidates).round(3).tolist()
        return dict(sorted(zip(candidates, scores, strict=True), key=lambda match: -match[1]))

    def _features(
        self, subject: Event | Story, stories: list[Story], whole: Likeness, votes: Matrix
    ) -> Matrix:
        start, end = subject.start, subject.end
        samples = [_sample(story.nodes, start) for story in stories]
        nodes = list(chain.from_iterable(samples))
        each = subject.profile.compare(
            [event.profile for event in self._ledger.events.many(n.event for n in nodes)]
        )
        sizes = np.array([len(sample) for sample in samples])
        firsts = sizes.cumsum() - sizes
        best = np.sqrt(np.maximum.reduceat(each.cosine, firsts).clip(min=0))
        gaps = np.array([max(node.start - end, start - node.end, 0) for node in nodes]) / DAY
        cosine = np.sqrt(whole.cosine.clip(min=0))
        overall = whole.overall
        is_rival = ~np.eye(len(stories), dtype=bool)
        ones = np.ones(len(stories))
        columns = (
            whole.vector,
            *(cosine[:, channel] for channel in (TEXT, TITLE, LEAD, NAMES, RARE_NAMES)),
            *(whole.mine_found[:, channel] for channel in (TITLE, NAMES)),
            *(whole.theirs_found[:, channel] for channel in (TITLE, NAMES, TEXT)),
            np.maximum.reduceat(each.vector, firsts),
            best[:, TEXT],
            best[:, NAMES],
            np.add.reduceat(each.overall, firsts) / sizes,
            votes,
            np.log1p(np.minimum.reduceat(gaps, firsts)),
            # Not their sizes: a classifier that favours large stories rolls a snowball.
            ones * (isinstance(subject, Story) and len(subject.nodes) > 1),
            [len(story.nodes) > 1 for story in stories],
            ones * np.log(min(len(subject.profile.terms), MAX_TERMS)),
            # A real story has a rare name that most of its events share. A heap of notices has none.
            [story.profile.weights[:, RARE_NAMES].max() for story in stories],
            np.sqrt(whole.theirs_found[:, RARE_NAMES].clip(min=0)),
            over_best(overall, is_rival, floor=0.18),
            over_usual(overall, is_rival, floor=0.1),
            over_best(cosine[:, NAMES], is_rival, floor=0.15),
            over_best(votes, is_rival, floor=2),
            *subject.profile.agreement([story.profile for story in stories]).T,
        )
        return np.array(columns, np.float64).T


def _sample(nodes: list[Node], time: int) -> list[Node]:
    row = bisect(nodes, time, key=lambda node: node.start)
    near = nodes[max(row - EVENTS_NEAR, 0) : row + 1]
    return list({node.event: node for node in (*near, *spread(nodes, EVENTS_THROUGHOUT))}.values())
