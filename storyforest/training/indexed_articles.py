"""Articles as a forest would store them, without clustering them. `frames` trains on these."""

from collections.abc import Sequence

from storyforest.domain.article import ReceivedArticle
from storyforest.domain.membership import Member
from storyforest.domain.records import IndexedArticle
from storyforest.engine.pipeline import Pipeline
from storyforest.linking.term_weights import indexed_article_of, title_of, weigh

BATCH = 512


def indexed_articles_of(articles: Sequence[ReceivedArticle], pipeline: Pipeline) -> list[IndexedArticle]:
    """Terms are weighed by their rarity in news at large, as in a forest that has just begun."""
    indexed_articles: list[IndexedArticle] = []
    for start in range(0, len(articles), BATCH):
        batch = articles[start : start + BATCH]
        analyses = pipeline.analyser.analyse(batch)
        weighed = weigh(analyses, [False] * len(batch), None, pipeline.models.background)
        for received, analysis, own in zip(batch, analyses, weighed, strict=True):
            member = Member(id=received.id, time=received.time, number=len(indexed_articles), masthead="")
            indexed_articles.append(indexed_article_of(member, "", title_of(received.article), analysis, own))
    return indexed_articles
