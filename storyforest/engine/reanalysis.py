"""Bringing a stored forest to new models. Articles stay in their events, and events in their trees."""

from collections.abc import Callable, Iterator
from functools import partial

from storyforest.domain.analysis import Analysis
from storyforest.domain.article import ReceivedArticle
from storyforest.domain.errors import StoryForestError
from storyforest.domain.messages import Analysed
from storyforest.domain.records import DAY
from storyforest.engine import enrichment
from storyforest.engine.batches import batched_articles
from storyforest.engine.engine import Engine
from storyforest.engine.models import UNFINISHED
from storyforest.engine.steps import Clusterer
from storyforest.engine.versions import reanalysed
from storyforest.linking.boilerplate import screen
from storyforest.linking.term_weights import indexed_article_of, weigh
from storyforest.store import indexes
from storyforest.store.tables import Tables


def reanalyse(
    engine: Engine, analyse: Callable[[list[ReceivedArticle]], list[Analysed]], batch_size: int
) -> Iterator[int]:
    """Analyse every stored article again.

    Commit batch by batch, and yield the size of each. If it is interrupted, run it again.
    """

    def pages(index: str) -> Iterator[list[str]]:
        for members in engine.store.scan(index, batch_size):
            yield [indexes.id_in(member) for member in members]

    if Tables(engine.store).state.textless:
        raise StoryForestError(
            "Articles were stored without their text. Ingest them again into a new forest."
        )
    engine.transact(
        lambda clusterer: clusterer.tables.update_state(encoder=UNFINISHED, profile=engine.models.profile)
    )
    for ids in pages(indexes.ARTICLES):
        articles = (stored.received for stored in Tables(engine.store).articles.streamed(ids) if stored)
        for batch in batched_articles(articles, batch_size):
            analyses = {
                message.id: message.body.analysis for message in analyse(batch) if message.body.analysis
            }
            engine.transact(partial(_renew_articles, engine, analyses))
            yield len(batch)
    for ids in pages(indexes.LATEST):
        engine.transact(partial(_renew_stories, ids))
    engine.transact(lambda clusterer: clusterer.tables.update_state(encoder=engine.models.background.encoder))
    engine.forget()


def _renew_articles(engine: Engine, analyses: dict[str, Analysis], clusterer: Clusterer) -> None:
    """Replace the articles' analyses and gists.

    The window keeps the old gists, which is enough to count terms.
    """
    tables = clusterer.tables
    for id, analysis in analyses.items():
        indexed = tables.indexed_articles[id]
        clusterer.window.move_to(indexed.member.time // DAY)
        received = tables.articles[id].received
        ((screened, _),) = screen(clusterer.window, [(received, analysis)], [indexed.member.number])
        (weighed,) = weigh([screened], [True], clusterer.window, engine.models.background)
        tables.indexed_articles.put(
            id, indexed_article_of(indexed.member, indexed.page, indexed.title, screened, weighed)
        )
        tables.articles.put(id, reanalysed(tables.articles[id], analysis))


def _renew_stories(ids: list[str], clusterer: Clusterer) -> None:
    tables = clusterer.tables
    stories = tables.stories.many(ids)
    for story in stories:
        for event in tables.events.many(node.event for node in story.nodes):
            event.coverage = None  # Its tolls and languages are read again.
            clusterer.events.regroup([event], [tables.members(event)])
        enrichment.outdate(tables, [node.event for node in story.nodes])
    clusterer.events.finish()
    clusterer.stories.save(stories)
