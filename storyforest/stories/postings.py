"""The stored index from terms to stories of any age."""

from collections import Counter

from storyforest.profile import Profile
from storyforest.store.ledger import Ledger
from storyforest.store.records import Story, age

POSTED_TERMS = 24
MAX_STORIES_A_TERM = 32  # A common term keeps the stories in which it weighs most.


class StoryPostings:
    def __init__(self, ledger: Ledger) -> None:
        self._postings = ledger.postings

    def post(self, story: Story) -> None:
        weights = story.profile.heaviest(POSTED_TERMS)
        self._unpost(story.id, [term for term in story.posted if term not in weights])
        new = [term for term in weights if term not in story.posted]
        for term, found in zip(new, self._postings.find([str(term) for term in new]), strict=True):
            stories = found or {}
            stories[story.id] = round(400 * weights[term])
            if len(stories) > MAX_STORIES_A_TERM:
                del stories[min(stories, key=lambda id: (stories[id], age(id)))]
            self._postings.put(str(term), stories)
        story.posted = list(weights)

    def unpost(self, story: Story) -> None:
        self._unpost(story.id, story.posted)
        story.posted = []

    def votes(self, profile: Profile) -> Counter[str]:
        """Each term shares its weight among its stories, so one that few stories have counts most."""
        weights = profile.heaviest(POSTED_TERMS)
        found = self._postings.find([str(term) for term in weights])
        votes: dict[str, float] = {}
        for weight, stories in zip(weights.values(), found, strict=True):
            if stories:
                share = weight / len(stories) ** 0.5
                for id, theirs in stories.items():
                    votes[id] = votes.get(id, 0) + share * theirs
        return Counter(votes)

    def _unpost(self, id: str, terms: list[int]) -> None:
        keys = [str(term) for term in terms]
        for key, stories in zip(keys, self._postings.find(keys), strict=True):
            if stories and stories.pop(id, None) is not None:
                self._postings.put(key, stories or None)
