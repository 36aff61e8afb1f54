"""From an article's analysis to its profile: terms are weighed by their rarity in news, and just now."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from storyforest.analysis.analyser import MAX_TERMS, Analysis
from storyforest.analysis.frame import FACETS
from storyforest.analysis.terms import IN_LEAD, IN_TITLE, NAME, NUMBER
from storyforest.events.window import Window
from storyforest.profile import Profile
from storyforest_models.background import Background, hash_terms, rarity_of

KEYWORDS = 16
PRIOR_ARTICLES = 100  # How many of the window's articles the shipped prior is worth.


Weighed = tuple[Profile, dict[str, str]]  # With the keywords, as a map from term to label.


def weigh(
    step: Sequence[Analysis], counted: Sequence[bool], window: Window, background: Background
) -> list[Weighed]:
    """The articles of a step count for each other, so that a new forest knows its feed's jargon at once."""
    terms = [hash_terms(analysis.terms) for analysis in step]
    distinct, rows = np.unique(np.concatenate(terms), return_inverse=True)
    counts = np.bincount(rows, np.repeat(counted, list(map(len, terms)))).astype(np.int64)
    articles = len(window) + sum(counted)
    return [
        _weigh(
            analysis,
            own,
            window.articles_with(own) + counts[np.searchsorted(distinct, own)] - is_counted,
            articles - is_counted,
            background,
        )
        for analysis, own, is_counted in zip(step, terms, counted, strict=True)
    ]


def _weigh(
    analysis: Analysis,
    terms: NDArray[np.uint32],
    holders: NDArray[np.int64],
    others: int,
    background: Background,
) -> Weighed:
    prior = background.share(terms, analysis.lang)
    local = (holders + PRIOR_ARTICLES * prior) / (others + PRIOR_ARTICLES)
    # With the window alone, a huge event would make its own words worthless.
    rarity = np.sqrt(rarity_of(prior) * rarity_of(local).clip(max=1))
    flags, frequency = np.array(analysis.flags, np.int64), np.array(analysis.weights)
    is_name, is_number = flags & NAME > 0, flags & NUMBER > 0
    text = frequency * rarity
    weights = np.column_stack(
        [
            text,
            rarity * (flags & IN_TITLE > 0),
            rarity * (flags & (IN_TITLE | IN_LEAD) > 0),
            text * is_name,
            text * is_number,
            rarity**2 * is_name,
        ]
    )
    vector = np.frombuffer(analysis.vector, "<f2") - background.centre(analysis.lang)
    salience = (text * np.where(is_name, 1.25, np.where(is_number, 0.5, 1)))[: len(analysis.keywords)]
    best = np.argsort(-salience, kind="stable")[:KEYWORDS]
    keywords = {analysis.terms[row]: analysis.keywords[row] for row in best}
    facts = [analysis.facts.get(facet, []) for facet in FACETS]
    return Profile.of(terms, weights, vector, facts, MAX_TERMS), keywords
