"""The stored index from terms to stories of any age.

A term's record is a sorted list of numbers, each with a story's weight in its high bits and the story's
number in its low STORY_BITS.
"""

from bisect import insort
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain
from math import sqrt

import numpy as np

from storyforest.domain.gist import Gist
from storyforest.domain.ragged import Ints
from storyforest.domain.records import STORY_BITS, STORY_MASK, Story, age, story_id
from storyforest.domain.tables import StoryTables
from storyforest_models.jit import compiled

POSTED_TERMS = 24
MAX_STORIES_A_TERM = 32  # A common term keeps the stories in which it weighs most.


class StoryPostings:
    """The inverted index of stories. `Stories` keeps it up to date, and `candidates` searches it."""

    def __init__(self, tables: StoryTables) -> None:
        self._postings = tables.postings

    def post(self, stories: Sequence[Story]) -> None:
        """List each story under its heaviest terms, and no longer under its former ones."""
        wanted = [_main_terms(story.gist) for story in stories]
        keys = [
            str(term)
            for story, it in zip(stories, wanted, strict=True)
            for term in it.keys() ^ story.posted.keys()
        ]
        self._postings.find(keys)  # One read for all.
        for story, weights in zip(stories, wanted, strict=True):
            self._unpost(story, [term for term in story.posted if term not in weights])
            number = age(story.id)
            for term, weight in weights.items():
                if term not in story.posted:
                    story.posted[term] = weight
                    items, item = self._postings.get(key := str(term)) or [], weight << STORY_BITS | number
                    if len(items) < MAX_STORIES_A_TERM or item > items[0]:
                        insort(items, item)
                        del items[:-MAX_STORIES_A_TERM]
                        self._postings.put(key, items)

    def unpost(self, story: Story) -> None:
        """Take a story out of the index."""
        self._postings.find([str(term) for term in story.posted])
        self._unpost(story, list(story.posted))

    def read_ahead(self, gists: Sequence[Gist]) -> None:
        """Read all that `search` will need for these, in one round trip."""
        self._postings.find([str(term) for gist in gists for term in _main_terms(gist)])

    def search(self, gist: Gist, count: int, excluded: Sequence[str]) -> tuple[list[str], dict[int, int]]:
        """The stories that the gist's main terms vote for, and how many hold each term.

        A term that few stories have counts most. The excluded stories are not returned or counted.
        """
        weights = _main_terms(gist)
        found = [items or () for items in self._postings.find(list(map(str, weights)))]
        best, holders = _vote(
            np.fromiter(chain.from_iterable(found), np.int64),
            np.array([list(map(len, found)), list(weights.values())], np.int64),
            np.array(list(map(age, excluded)), np.int64),
            count,
        )
        return list(map(story_id, best.tolist())), dict(zip(weights, holders.tolist(), strict=True))

    def _unpost(self, story: Story, terms: list[int]) -> None:
        for term in terms:
            item = story.posted.pop(term) << STORY_BITS | age(story.id)
            if (items := self._postings.get(str(term))) and item in items:
                items.remove(item)
                self._postings.put(str(term), items or None)


@lru_cache(maxsize=1024)  # An event's are read ahead, searched for, and then often posted as its story's.
def _main_terms(gist: Gist) -> dict[int, int]:
    return gist.heaviest(POSTED_TERMS)


@compiled
def _vote(items: Ints, terms: Ints, excluded: Ints, count: int) -> tuple[Ints, Ints]:
    """The numbers of the stories with most votes, and each term's holders with the searcher.

    `items` has the terms' records, joined. `terms` has a row of their lengths, and a row of weights.
    """
    # A table that is keyed by story, with linear probing. It is never more than half full.
    stories, votes = np.zeros(2 * len(items) + 1, np.int64), np.zeros(2 * len(items) + 1, np.int64)
    holders, end = np.ones(terms.shape[1], np.int64), 0
    for term in range(len(holders)):
        start, end = end, end + terms[0, term]
        for at in range(start, end):
            for other in range(len(excluded)):
                if items[at] & STORY_MASK == excluded[other]:
                    items[at] = 0
            holders[term] += items[at] > 0
        worth = terms[1, term] / sqrt(max(holders[term] - 1, 1))
        for at in range(start, end):
            story = items[at] & STORY_MASK
            if story:
                slot = story * 40_503 % len(stories)
                while stories[slot] and stories[slot] != story:
                    slot = (slot + 1) % len(stories)
                stories[slot] = story
                votes[slot] += int(worth * (items[at] >> STORY_BITS))

    best, size = np.zeros(count + 1, np.int64), 0  # Slots, the most votes first, and then the oldest.
    for slot in range(len(stories)):
        if stories[slot]:
            place = size
            while place and (votes[slot], stories[best[place - 1]]) > (votes[best[place - 1]], stories[slot]):
                best[place], place = best[place - 1], place - 1
            best[place], size = slot, min(size + 1, count)
    for place in range(size):
        best[place] = stories[best[place]]
    return best[:size], holders
