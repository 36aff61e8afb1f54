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
from storyforest.domain.records import STORY_BITS, STORY_MASK, Story, age, story_id
from storyforest.domain.tables import StoryTables

POSTED_TERMS = 24
MAX_STORIES_A_TERM = 32  # A common term keeps the stories in which it weighs most.


class StoryPostings:
    """The inverted index of stories. `Stories` keeps it up to date, and `candidates` searches it."""

    def __init__(self, tables: StoryTables) -> None:
        self._postings = tables.postings

    def post(self, stories: Sequence[Story]) -> None:
        """List each story under its heaviest terms, and no longer under its former ones."""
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
        """Take a story out of the index."""
        self._postings.find([str(term) for term in story.posted])
        self._unpost(story, list(story.posted))

    def read_ahead(self, gists: Sequence[Gist]) -> None:
        """Read all that `search` will need for these, in one round trip."""
        self._postings.find([str(term) for gist in gists for term in gist.heaviest(POSTED_TERMS)])

    def search(self, gist: Gist, count: int, excluded: Sequence[str]) -> tuple[list[str], dict[int, int]]:
        """The stories that the gist's main terms vote for, and how many hold each term.

        A term that few stories have counts most. The excluded stories are not returned or counted.
        """
        heaviest = gist.heaviest(POSTED_TERMS)
        found = [items or () for items in self._postings.find(list(map(str, heaviest)))]
        items, terms = np.fromiter(chain.from_iterable(found), np.int64), owners_of(sizes_of(found))
        for id in excluded:
            is_other = items & STORY_MASK != age(id)
            items, terms = items[is_other], terms[is_other]
        holders = np.bincount(terms, minlength=len(heaviest))
        worth = np.fromiter(heaviest.values(), np.int64) / np.sqrt(np.maximum(holders, 1))
        votes = Tally.of(items & STORY_MASK, (worth[terms] * (items >> STORY_BITS)).astype(np.int64))
        best = votes.keys[np.argsort(-votes.totals, kind="stable")[:count]]
        return list(map(story_id, best.tolist())), dict(zip(heaviest, (holders + 1).tolist(), strict=True))

    def _unpost(self, story: Story, terms: list[int]) -> None:
        for term in terms:
            item = story.posted.pop(term) << STORY_BITS | age(story.id)
            if (items := self._postings.get(str(term))) and item in items:
                items.remove(item)
                self._postings.put(str(term), items or None)
