"""The stored index from terms to stories of any age.

A term's record is a sorted list of numbers, each with a story's weight in its high bits and the story's
number in its low STORY_BITS.
"""

from bisect import insort
from collections.abc import Sequence
from itertools import chain

import numpy as np

from storyforest.domain.gist import Gist
from storyforest.domain.ragged import Tally, owners_of, sizes_of
from storyforest.domain.records import STORY_BITS, STORY_MASK, Story, age
from storyforest.domain.tables import StoryTables

POSTED_TERMS = 24
MAX_STORIES_A_TERM = 32  # A common term keeps the stories in which it weighs most.


class StoryPostings:
    def __init__(self, tables: StoryTables) -> None:
        self._postings = tables.postings

    def post(self, stories: Sequence[Story]) -> None:
        wanted = [story.gist.heaviest(POSTED_TERMS) for story in stories]
        terms = [weights.keys() ^ story.posted.keys() for story, weights in zip(stories, wanted, strict=True)]
        self._postings.find([str(term) for term in chain.from_iterable(terms)])  # One read for all.
        for story, weights in zip(stories, wanted, strict=True):
            self._unpost(story, [term for term in story.posted if term not in weights])
            number = age(story.id)
            for term, weight in weights.items():
                if term not in story.posted:
                    story.posted[term] = weight
                    items, item = self._postings.get(key := str(term)) or [], weight << STORY_BITS | number
                    if len(items) < MAX_STORIES_A_TERM or item > items[0]:
                        insort(items, item)
                        self._postings.put(key, items[-MAX_STORIES_A_TERM:])

    def unpost(self, story: Story) -> None:
        self._postings.find([str(term) for term in story.posted])
        self._unpost(story, list(story.posted))

    def votes(self, gists: Sequence[Gist]) -> Tally:
        """By the profile's row and the story's number. A term that few stories have counts most."""
        heaviest = [gist.heaviest(POSTED_TERMS) for gist in gists]
        found = [it or () for it in self._postings.find([str(term) for some in heaviest for term in some])]
        sizes, items = sizes_of(found), np.fromiter(chain.from_iterable(found), np.int64)
        weights = np.fromiter(chain.from_iterable(some.values() for some in heaviest), np.int64)
        shares = (weights / np.sqrt(np.maximum(sizes, 1))).repeat(sizes) * (items >> STORY_BITS)
        owners = owners_of(sizes_of(heaviest)).repeat(sizes)
        return Tally.of(owners << STORY_BITS | items & STORY_MASK, shares.astype(np.int64))

    def _unpost(self, story: Story, terms: list[int]) -> None:
        for term in terms:
            item = story.posted.pop(term) << STORY_BITS | age(story.id)
            if (items := self._postings.get(str(term))) and item in items:
                items.remove(item)
                self._postings.put(str(term), items or None)
