"""One event's summary, while its sentences are being chosen."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from storyforest_models.summary.candidates import Candidate, Offer, Sentence
from storyforest_models.wmd.factorization import Factorization
from storyforest_models.wmd.matcher import Match

# Cosines of two sentences' roots. Below the first they differ, above the second they are the same, and in
# between the supervised model decides, for a candidate's nearest few.
DIFFERENT, SAME = 0.5, 0.97
MAX_DOUBTS = 2
# A candidate repeats a sentence if their similarity, or the share of it that is covered, reaches these.
SIMILAR, COVERED = 0.55, 0.7
# A text none of whose sentences is this near its headline is a site's furniture.
ON_HEADLINE = 0.15
# A sentence must be this near the event as a whole.
ON_EVENT = 0.25
# Added to that nearness: news leads with what matters, and the reports come in order of centrality.
FOR_LEADING, FOR_EACH_RANK, FOR_RESEMBLANCE = 0.3, -0.04, -0.4

Roots = Mapping[Sentence, NDArray[np.float32]]


@dataclass
class Option:
    candidate: Candidate
    place: tuple[int, int]  # Among its report's candidates, and that report's rank.
    worth: float
    resemblance: float = 0.0  # The highest cosine with what has been said.
    repeats: bool = False


Doubt = tuple[Option, Factorization]


class Draft:
    """Call `doubts`, `settle` each of them, and `choose`; once for each sentence wanted."""

    def __init__(self, offers: Sequence[Offer], inherited: Sequence[Sentence], roots: Roots) -> None:
        self._roots = roots
        self._options = _options_of(offers, roots)
        self._unchecked = inherited
        self._chosen: list[Option] = []

    @property
    def chosen(self) -> list[Candidate]:
        """Leads first, and each report's sentences in their own order."""
        return [option.candidate for option in sorted(self._chosen, key=lambda option: option.place)]

    def doubts(self) -> Iterator[Doubt]:
        """Compare the options with what has been said since the last call, and give the unsure pairs."""
        said, self._unchecked = self._unchecked, ()
        if not said:
            return
        others = np.array([self._roots[sentence] for sentence in said])
        for option in self._options:
            cosines = (others @ self._roots[option.candidate]).tolist()
            option.resemblance = max(option.resemblance, *cosines)
            near = [
                (cosine, other)
                for cosine, other in zip(cosines, said, strict=True)
                if cosine > DIFFERENT and (self._chosen or not _updates(option.candidate, other))
            ]
            near.sort(key=lambda each: -each[0])
            if near and near[0][0] > SAME:
                option.repeats = True
                continue
            for _, other in near[:MAX_DOUBTS]:
                # An ancestor's triggers are not used, because a summary that was kept comes without them.
                yield option, other.tree if self._chosen else other.flat_tree

    @staticmethod
    def settle(option: Option, match: Match) -> None:
        option.repeats |= match.similarity >= SIMILAR or match.covered >= COVERED

    def choose(self) -> None:
        fresh = [option for option in self._options if not option.repeats]
        if fresh:
            best = max(fresh, key=lambda option: option.worth + FOR_RESEMBLANCE * option.resemblance)
        elif self._options and not self._chosen:
            best = min(self._options, key=lambda option: option.resemblance)
        else:
            self._options = []
            return
        self._chosen.append(best)
        self._options = [option for option in fresh if option is not best]
        self._unchecked = [best.candidate] if self._options else []


def _updates(sentence: Sentence, earlier: Sentence) -> bool:
    """ "The toll rose to 31" is news after "The toll rose to 12", however alike they are."""
    return bool(earlier.figures - sentence.figures and sentence.figures - earlier.figures)


def _options_of(offers: Sequence[Offer], roots: Roots) -> list[Option]:
    texts = [
        offer.sentences
        if any(roots[each] @ roots[offer.headline] >= ON_HEADLINE for each in offer.sentences)
        else []
        for offer in offers
    ]
    core = [offer.headline for offer in offers] + [text[0] for text in texts if text]
    if not core:
        return []
    centre = np.sum([roots[each] for each in core], axis=0)
    centre /= max(float(centre @ centre) ** 0.5, 1e-9)

    def options(texts: Sequence[Sequence[Candidate]], least: float) -> list[Option]:
        return [
            Option(candidate, (place, rank), nearness + FOR_LEADING / (1 + place) + FOR_EACH_RANK * rank)
            for rank, text in enumerate(texts)
            for place, candidate in enumerate(text)
            if (nearness := float(roots[candidate] @ centre)) >= least
        ]

    return options(texts, ON_EVENT) or options([[offer.headline] for offer in offers], -np.inf)
