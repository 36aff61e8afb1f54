"""Choosing one event's sentences: the most central first, and then those that add most to it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from storyforest_models.summary import MAX_SENTENCES
from storyforest_models.summary.candidates import Candidate, Offer, Sentence
from storyforest_models.summary.repetition import Asking, repeats_ancestor, repeats_sibling

# A text none of whose sentences has this cosine with its headline is taken for a site's furniture.
ON_HEADLINE = 0.15
# The least cosine with the event's headlines and leads.
ON_EVENT = 0.2
# Added to that cosine. News leads with what matters, and the reports come in order of centrality.
FOR_LEADING, FOR_EACH_RANK, FOR_RESEMBLANCE = 0.3, -0.04, -0.3
# A report's later sentences lean on its earlier ones.
FOR_SAME_REPORT = 0.12
# Two leads with this cosine tell the same happening, even where their words are too unlike for the model.
SAME_LEAD = 0.45


@dataclass(eq=False, slots=True)
class Option:
    candidate: Candidate
    place: int  # Among its report's candidates.
    rank: int  # Of its report.
    centrality: float
    resemblance: float = 0.0  # The highest cosine with what has been said.

    def worth(self, chosen: Sequence["Option"]) -> float:
        worth = self.centrality + FOR_EACH_RANK * self.rank
        if not chosen or self.place > 0:
            worth += FOR_LEADING / (1 + self.place)
        if chosen and self.rank == chosen[0].rank:
            worth += FOR_SAME_REPORT
        return worth + FOR_RESEMBLANCE * self.resemblance

    def is_same_lead(self, other: "Option") -> bool:
        return self.place == other.place == 0 and self.candidate.cosine(other.candidate) > SAME_LEAD


def choose(offers: Sequence[Offer], inherited: Sequence[Sentence]) -> Asking[list[Candidate]]:
    """An event's summary, which repeats neither itself nor the `inherited` sentences of its ancestors.

    It is a generator: it yields the pairs that it needs matched, and is sent the results. See `Asking`.
    """
    everything = _options_of(offers)
    _note(everything, inherited)
    options = list(everything)
    chosen: list[Option] = []
    while options and len(chosen) < MAX_SENTENCES:
        best = max(options, key=lambda option: option.worth(chosen))
        options.remove(best)
        if any(map(best.is_same_lead, chosen)):
            continue
        if (yield from repeats_sibling(best.candidate, [option.candidate for option in chosen])):
            continue
        if (yield from repeats_ancestor(best.candidate, inherited)):
            continue
        chosen.append(best)
        if best.candidate.quote.field == "title":
            break
        _note(options, [best.candidate])
    if everything and not chosen:
        chosen = [min(everything, key=lambda option: option.resemblance)]
    return [option.candidate for option in _in_reading_order(chosen)]


def _in_reading_order(chosen: Sequence[Option]) -> list[Option]:
    """Report by report, each in its own order. One that gives its lead comes first."""
    ranks = [option.rank for option in sorted(chosen, key=lambda option: option.place > 0)]
    return sorted(chosen, key=lambda option: (ranks.index(option.rank), option.place))


def _note(options: Sequence[Option], said: Sequence[Sentence]) -> None:
    if said:
        roots = np.array([sentence.root for sentence in said])
        for option in options:
            option.resemblance = max(option.resemblance, *roots.dot(option.candidate.root).tolist())


def _options_of(offers: Sequence[Offer]) -> list[Option]:
    texts = [
        offer.sentences if any(each.cosine(offer.headline) >= ON_HEADLINE for each in offer.sentences) else []
        for offer in offers
    ]
    core = [offer.headline for offer in offers] + [text[0] for text in texts if text]
    if not core:
        return []
    centre = sum((each.root for each in core[1:]), core[0].root)
    length = max(float(centre.dot(centre)) ** 0.5, 1e-9)

    def options(texts: Sequence[Sequence[Candidate]], least: float) -> list[Option]:
        return [
            Option(candidate, place, rank, centrality)
            for rank, text in enumerate(texts)
            for place, candidate in enumerate(text)
            if (centrality := float(candidate.root.dot(centre)) / length) >= least
        ]

    return options(texts, ON_EVENT) or options([[offer.headline] for offer in offers], -np.inf)
