"""From articles' analyses to their gists. A term weighs more if it is rare, in all news and in the window."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from storyforest.analysis.clean_text import shown_title
from storyforest.analysis.frame import MAX_FACTS
from storyforest.analysis.terms import IN_LEAD, IN_TITLE, NAME, NUMBER
from storyforest.domain.analysis import FACETS, MAX_TERMS, Analysis
from storyforest.domain.article import Article
from storyforest.domain.gist import FACET_SHIFT, FACT_KINDS, Gist, make_gists
from storyforest.domain.membership import Member
from storyforest.domain.ragged import Ints, Tally, best_of, borders_of, owners_of, sizes_of, split
from storyforest.domain.records import KEYWORDS, IndexedArticle
from storyforest.linking.window import Window
from storyforest_models.background import Background, hash_terms, rarity_of

PRIOR_ARTICLES = 100  # How many of the window's articles the shipped prior is worth.
MAX_TITLE = 300

Weighed = tuple[Gist, dict[str, str]]  # With the keywords, as a map from term to label.


def weigh(
    step: Sequence[Analysis], counted: Sequence[bool], window: Window | None, background: Background
) -> list[Weighed]:
    """The gist and the keywords of each article of a step. `counted` is false for reprints.

    The step's other articles count towards a term's rarity too, so that a new forest at once discounts the
    words that its feed always uses.
    """
    owners = owners_of(sizes_of([analysis.terms for analysis in step]))
    terms = hash_terms([term for analysis in step for term in analysis.terms])
    flags = np.fromiter(chain.from_iterable(analysis.flags for analysis in step), np.int64)
    frequency = np.fromiter(chain.from_iterable(analysis.weights for analysis in step), np.float64)
    langs = [analysis.lang for analysis in step]
    prior = background.shares(terms, langs, owners)

    is_counted = np.array(counted, np.int64)[owners]
    holders, others = Tally.of(terms, is_counted)[terms] - is_counted, sum(counted) - is_counted
    if window is not None:
        holders, others = holders + window.articles_with(terms), others + len(window)
    local = (holders + PRIOR_ARTICLES * prior) / (others + PRIOR_ARTICLES)
    # With the window alone, a huge event would make its own words worthless.
    rarity = np.sqrt(rarity_of(prior) * np.minimum(rarity_of(local), 1))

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
    vectors = np.frombuffer(b"".join([analysis.vector for analysis in step]), "<f2").reshape(len(step), -1)
    centred = vectors - np.array([background.centre(lang) for lang in langs])
    gists = make_gists(owners << 32 | terms, weights, centred, _facts(step), MAX_TERMS)

    rows = np.arange(len(owners)) - borders_of(owners, len(step))[owners]
    labelled = (rows < sizes_of([analysis.keywords for analysis in step])[owners]).nonzero()[0]
    salience = text * np.where(is_name, 1.25, np.where(is_number, 0.5, 1))
    best = labelled[best_of(owners[labelled], salience[labelled], KEYWORDS)]
    return [
        (gist, {analysis.terms[row]: analysis.keywords[row] for row in own})
        for gist, analysis, own in zip(
            gists, step, split(rows[best].tolist(), owners[best], len(step)), strict=True
        )
    ]


def indexed_article_of(
    member: Member, page: str, title: str, analysis: Analysis, weighed: Weighed
) -> IndexedArticle:
    gist, keywords = weighed
    return IndexedArticle(
        member,
        page,
        analysis.lang,
        title,
        gist,
        keys=hash_terms(list(keywords)).astype("<u4").tobytes().ljust(4 * KEYWORDS, b"\0"),
        passages=np.array(analysis.passages, "<u4").tobytes(),
        keywords=keywords,
        account=analysis.account,
        places=analysis.facts.get("places", []),
        actors=analysis.facts.get("actors", []),
    )


def title_of(article: Article) -> str:
    return " ".join(shown_title(article)[:MAX_TITLE].split())


def _facts_by_kind(analysis: Analysis) -> list[Sequence[str]]:
    """The starts of names let "Afghan" meet "Afghanistan", and "青川" meet "青川县"."""
    terms = zip(analysis.terms, analysis.flags, strict=True)
    names = [term for term, flags in terms if flags & NAME and flags & (IN_TITLE | IN_LEAD)]
    starts = [name[: 4 if name.isascii() else 2] for name in names[:MAX_FACTS]]
    return [analysis.facts.get("places", [])[:1], starts, *(analysis.facts.get(it, ()) for it in FACETS)]


def _facts(step: Sequence[Analysis]) -> Ints:
    lists = [values for analysis in step for values in _facts_by_kind(analysis)]
    owners, facets = np.divmod(owners_of(sizes_of(lists)), len(FACT_KINDS))
    hashes = hash_terms(list(chain.from_iterable(lists)))
    return np.unique(owners << 32 | facets << FACET_SHIFT | hashes >> 32 - FACET_SHIFT)
