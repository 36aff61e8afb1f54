"""Whether a sentence repeats another. Cheap tests settle most pairs, and the supervised model the others."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from typing import TypeVar

from storyforest_models.summary.candidates import Sentence
from storyforest_models.wmd.matcher import Match, Pair

T = TypeVar("T")
# Work that pauses to have pairs matched, so that the pairs of many events make one batch.
Asking = Generator[list[Pair], list[Match], T]

# Cosines of two sentences' roots.
UNRELATED, SAME = 0.3, 0.97
# A short sentence can lie within a long one though their roots differ. This share of its words gives it away.
SHARED_WORDS = 0.7
MAX_DOUBTS = 2


@dataclass(frozen=True)
class Limits:
    different: float  # Roots with a lower cosine are not worth matching.
    similar: float
    covered: float

    def is_passed_by(self, match: Match) -> bool:
        return match.similarity >= self.similar or match.covered >= self.covered


WITHIN_EVENT = Limits(different=0.6, similar=0.52, covered=0.65)
# A follow-up's lead recalls the earlier event beside its news, and must be allowed to.
WITH_ANCESTORS = Limits(different=0.74, similar=0.72, covered=0.75)


def repeats_sibling(sentence: Sentence, chosen: Sequence[Sentence]) -> Asking[bool]:
    """Whether the sentence repeats one that is already in the same summary."""
    near = _nearest(sentence, chosen, WITHIN_EVENT)
    return (yield from _repeats(sentence, near, [(sentence.tree, each.tree) for each in near], WITHIN_EVENT))


def repeats_ancestor(sentence: Sentence, inherited: Sequence[Sentence]) -> Asking[bool]:
    """Whether the sentence repeats one in an ancestor's summary, with no new figure."""
    near = [each for each in _nearest(sentence, inherited, WITH_ANCESTORS) if not _updates(sentence, each)]
    # Flat trees, because a summary that was kept comes without its triggers.
    pairs = [(sentence.flat_tree, each.flat_tree) for each in near[:MAX_DOUBTS]]
    return (yield from _repeats(sentence, near, pairs, WITH_ANCESTORS))


def _repeats(sentence: Sentence, near: Sequence[Sentence], pairs: list[Pair], limits: Limits) -> Asking[bool]:
    if not near:
        return False
    return sentence.cosine(near[0]) > SAME or any(map(limits.is_passed_by, (yield pairs)))


def _nearest(sentence: Sentence, others: Sequence[Sentence], limits: Limits) -> list[Sentence]:
    words = set(sentence.words)
    cosines = {other: sentence.cosine(other) for other in others}
    near = [
        other
        for other, cosine in cosines.items()
        if cosine > limits.different
        or (cosine > UNRELATED and len(words.intersection(other.words)) >= SHARED_WORDS * len(words))
    ]
    return sorted(near, key=lambda other: -cosines[other])


def _updates(sentence: Sentence, earlier: Sentence) -> bool:
    """A toll of 31 is news after a toll of 12, however alike the two sentences are."""
    return bool(earlier.figures - sentence.figures and sentence.figures - earlier.figures)
