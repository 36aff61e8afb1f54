"""Choosing the headline that names an event, and the event that names a story.

No choice remembers the one before it, so an undone correction gives the old titles back. They are steady
all the same, because the earliest headline that is good enough wins over a later one that is a little better.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import pairwise
from math import log2, sqrt

from storyforest.domain.gist import Gist
from storyforest.domain.records import IndexedArticle, Node
from storyforest.forest.headlines import CUT_OFF, FLAW_PENALTY, flaws_of
from storyforest.forest.significance import reach_of, terms_of
from storyforest.linking.blending import blend

GOOD_ENOUGH_FOR_EVENT = 0.85  # Of the best headline's score.
GOOD_ENOUGH_FOR_STORY = 0.65
STILL_FITTING = 0.7  # Likewise, for the early headline of an event that has since grown large.
TITLE_TERMS = 4  # More of a headline's keywords count for nothing, or the longest would win.
OUTSIDE_HEADLINE = 0.25  # What a keyword counts if the headline lacks it.
_BLENDED_TERMS = 128


def event_title(earliest: Sequence[IndexedArticle], sample: Sequence[IndexedArticle] = ()) -> str:
    """The most central clean headline among an event's `earliest` originals, which are in order of time.

    For a large event, `sample` spans all its articles, and gives the title if the early one no longer fits.

    Only the first 2, 4, 8… of the cleanest headlines are looked at, so the choice is made again only when
    their number has doubled.
    """
    clean = _cleanest(earliest)
    judged = clean[: 1 << len(clean).bit_length() - 1]
    chosen = judged[0]  # Two are equally central.
    if len(judged) > 2:
        chosen = judged[_first_good(_centralities(judged, judged), GOOD_ENOUGH_FOR_EVENT)]
    if sample:
        options = _cleanest([chosen, *sample])
        scores = _centralities(options, sample)
        if options[0] is not chosen or scores[0] < STILL_FITTING * max(scores):
            chosen = options[_first_good(scores, GOOD_ENOUGH_FOR_EVENT)]
    return chosen.title


def naming_node(nodes: Sequence[Node]) -> Node:
    """The event whose title a story takes: well reported, with many developments and the story's keywords."""
    votes: defaultdict[int, float] = defaultdict(float)
    below: defaultdict[str | None, float] = defaultdict(float)  # The reach of an event and its developments.
    for node in reversed(nodes):  # Children before their parents.
        reach = _stepped_reach(node)
        for term in terms_of(node):
            votes[term] += reach
        below[node.event] += reach
        below[node.parent] += below[node.event]
    # The square root keeps a name that every event has from outweighing the words that say what happened.
    worth = {term: sqrt(count) for term, count in votes.items()}
    scores = [
        headline_score(node, worth) * sqrt(_stepped_reach(node)) * (1 + below[node.event] / below[None] / 2)
        for node in nodes
    ]
    return nodes[_first_good(scores, GOOD_ENOUGH_FOR_STORY)]


def headline_score(node: Node, worth: Mapping[int, float]) -> float:
    """How well an event's headline carries some keywords, given what each is worth."""
    values = [
        worth[term] * (1 if place < node.headline_terms else OUTSIDE_HEADLINE)
        for place, term in enumerate(terms_of(node))
    ]
    return sum(sorted(values)[-TITLE_TERMS:]) * FLAW_PENALTY**node.flaws


def _stepped_reach(node: Node) -> float:
    """It changes only when the reports have doubled, so two growing events do not take turns in the lead."""
    return float(2 ** (int(2 * log2(reach_of(node))) / 2))


def _cleanest(indexed_articles: Sequence[IndexedArticle]) -> list[IndexedArticle]:
    titles = sorted({indexed.title for indexed in indexed_articles})
    # A feed may cut a headline off without a sign. It shows when another has the rest of its last word.
    cut_off = {
        title
        for title, longer in pairwise(titles)
        if longer.startswith(title) and title[-1:].islower() and longer[len(title)].islower()
    }
    flaws = [flaws_of(indexed.title) + CUT_OFF * (indexed.title in cut_off) for indexed in indexed_articles]
    fewest = min(flaws)
    return [indexed for indexed, count in zip(indexed_articles, flaws, strict=True) if count == fewest]


def _centralities(indexed_articles: Sequence[IndexedArticle], among: Sequence[IndexedArticle]) -> list[float]:
    return _likeness(tuple(it.gist for it in indexed_articles), tuple(it.gist for it in among))


@lru_cache(maxsize=1024)  # So a growing event's headlines are judged again only when these have changed.
def _likeness(gists: tuple[Gist, ...], among: tuple[Gist, ...]) -> list[float]:
    return list(blend(among, _BLENDED_TERMS).compare(gists).overall.clip(0).tolist())


def _first_good(scores: Sequence[float], share: float) -> int:
    enough = share * max(scores)
    return next(row for row, score in enumerate(scores) if score >= enough)
