"""Making the summaries and facts that are due. It only reads the store, so any process can do it."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from storyforest.analysis.clean_text import cleaned
from storyforest.analysis.relations import FactFinder
from storyforest.analysis.terms import READ_CHARACTERS
from storyforest.analysis.trigger_offsets import triggers_of
from storyforest.domain.analysis import MAX_TERMS, Predicate
from storyforest.domain.article import Article
from storyforest.domain.errors import StoryForestError
from storyforest.domain.messages import Enriched, Fact, Findings, Quote
from storyforest.domain.records import Enrichment, StoredArticle
from storyforest.linking.blending import blend
from storyforest.store import indexes
from storyforest.store.contract import Store
from storyforest.store.tables import Tables
from storyforest_models import summary
from storyforest_models.devices import fault_of_machine, naming_faults_of_machine
from storyforest_models.reader import TextReader

EVENTS_AT_ONCE = 512
FACT_ARTICLES = 2
MAX_FACTS = 20
_KEPT_CHARACTERS = 2 * READ_CHARACTERS

Sent = dict[tuple[str, str], Findings]  # By forest and event: what is on its way to the store.

log = logging.getLogger("storyforest")


class _Source(NamedTuple):
    """What is read of a stored article. The sources of hundreds of events are in memory together."""

    article: Article  # With only the start of its text.
    lang: str
    predicates: list[Predicate]


@dataclass
class _Job:
    record: Enrichment
    sources: list[_Source]  # The most central first.
    is_changed: bool  # Otherwise only an ancestor is, and its facts stand.


def due_stories(store: Store) -> Iterator[list[str]]:
    """The ids of the stories that have an event whose summary is due, page by page."""
    for paths in store.scan(indexes.DUE, EVENTS_AT_ONCE):
        yield list(dict.fromkeys(path.partition("/")[0] for path in paths))


class Enricher:
    """Makes the messages that `Engine.enrich` stores. `Pipeline.enrich` and the enrich worker call it."""

    def __init__(self, reader: TextReader, models_folder: Path | None) -> None:
        self._reader = reader
        self._folder = models_folder

    @cached_property
    def _summariser(self) -> summary.Summarising:
        return summary.load_summariser(self._reader, self._folder)

    @cached_property
    def _finder(self) -> FactFinder:
        return FactFinder(self._reader, self._folder)

    def make(self, store: Store, stories: Sequence[str], sent: Sent | None = None) -> list[Enriched]:
        """The summaries and facts of these stories' due events and of their descendants, parents first."""
        try:
            return self._make(store, stories, sent or {})
        except StoryForestError:
            raise
        except Exception as error:
            if len(stories) <= 1:
                self._require_sound_machine(error)
                # One story's text must not hold up the others. It stays due.
                log.exception("The summaries of %s could not be made.", stories[0])
                return []
        # Outside the handler, whose traceback would keep the failed batch's tensors alive.
        half = len(stories) // 2
        return self.make(store, stories[:half], sent) + self.make(store, stories[half:], sent)

    def _require_sound_machine(self, error: Exception) -> None:
        """A story is blamed only if a plain sentence can still be read. Otherwise every story would be."""
        if fault := fault_of_machine(error):
            raise fault from error
        with naming_faults_of_machine():
            self._reader.read(["A flood hurt two people in Paris on Monday."], ["en"])

    def _make(self, store: Store, stories: Sequence[str], sent: Sent) -> list[Enriched]:
        tables = Tables(store)
        jobs: dict[str, _Job] = {}
        finished: dict[str, tuple[str, ...]] = {}
        records = list(_records(tables, stories))
        for record in records:
            pending = sent.get((store.forest, record.event))
            pending = pending if pending and pending.stamp == record.stamp else None
            is_changed = record.is_due and not pending
            if is_changed or record.parent in jobs:
                jobs[record.event] = _Job(record, [], is_changed)
            else:
                finished[record.event] = tuple(quote.text for quote in (pending or record).summary)
        if not jobs:
            return []
        _read_sources(tables, list(jobs.values()))
        summaries = self._summariser.summarise(
            [
                summary.Event(it.event, it.parent, _reports(jobs[it.event]))
                if it.event in jobs
                else summary.Event(it.event, it.parent, summary=finished[it.event])
                for it in records
            ]
        )
        facts = self._facts([job for job in jobs.values() if job.is_changed], tables.state.profile)
        messages = []
        for id, job in jobs.items():
            articles = {source.article.id: source.article for source in job.sources}
            quotes = [_quote(articles[quote.article], quote.text) for quote in summaries.get(id, ())]
            findings = Findings(stamp=job.record.stamp, summary=quotes, facts=facts.get(id))
            messages.append(Enriched(forest=store.forest, id=id, body=findings))
        return messages

    def _facts(self, jobs: Sequence[_Job], profile: str) -> dict[str, list[Fact]]:
        by_event: dict[str, dict[tuple[str, str, str], Fact]] = {job.record.event: {} for job in jobs}
        read = [
            (job.record.event, article)
            for job in jobs
            for article in [it.article for it in job.sources if it.lang == "en"][:FACT_ARTICLES]
            if profile == "deep"
        ]
        found = self._finder.find([article for _, article in read]) if read else []
        for (event, article), facts in zip(read, found, strict=True):
            for it in facts:
                fact = Fact(
                    subject=it.subject,
                    subject_type=it.subject_type,
                    relation=it.relation,
                    object=it.object,
                    object_type=it.object_type,
                    confidence=round(it.confidence, 3),
                    sentence=_quote(article, " ".join(article.text[it.start : it.end].split())),
                )
                by_event[event].setdefault((it.subject, it.relation, it.object), fact)
        return {
            event: sorted(facts.values(), key=lambda fact: -fact.confidence)[:MAX_FACTS]
            for event, facts in by_event.items()
        }


def _records(tables: Tables, ids: Sequence[str]) -> Iterator[Enrichment]:
    """Of the stories that have something due. One that changes as it is read will be announced again."""
    due = tables.store.seek(indexes.DUE, [indexes.path_of(id) for id in ids])
    stories = [it for it in tables.stories.find([id for id, row in zip(ids, due, strict=True) if row]) if it]
    tables.enrichments.find([node.event for story in stories for node in story.nodes])  # One read for all.
    for story in stories:
        records = list(filter(None, tables.enrichments.find([node.event for node in story.nodes])))
        if [(it.story, it.parent) for it in records] == [(story.id, node.parent) for node in story.nodes]:
            yield from records


def _read_sources(tables: Tables, jobs: Sequence[_Job]) -> None:
    tables.indexed_articles.find(
        [id for job in jobs if len(job.record.sources) > 2 for id in job.record.sources]
    )
    chosen = [_most_central(tables, list(job.record.sources)) for job in jobs]
    wanted = [id for ids in chosen for id in ids]
    sources = {
        id: _source(stored)
        for id, stored in zip(wanted, tables.articles.streamed(wanted), strict=True)
        if stored and not stored.is_tombstone
    }
    for job, ids in zip(jobs, chosen, strict=True):
        job.sources = [sources[id] for id in ids if id in sources]


def _source(stored: StoredArticle) -> _Source:
    article = stored.received.article
    opening = {"text": article.text[: len(article.title) + _KEPT_CHARACTERS], "metadata": {}}
    return _Source(article.model_copy(update=opening), stored.lang, stored.predicates)


def _most_central(tables: Tables, ids: list[str]) -> list[str]:
    if len(ids) <= 2 or not (indexed_articles := list(filter(None, tables.indexed_articles.find(ids)))):
        return ids[: summary.MAX_REPORTS]
    gists = [indexed.gist for indexed in indexed_articles]
    ranks = np.argsort(-blend(gists, MAX_TERMS).compare(gists).overall, kind="stable")
    return [indexed_articles[row].member.id for row in ranks[: summary.MAX_REPORTS]]


def _reports(job: _Job) -> tuple[summary.Report, ...]:
    reports = []
    for article, _, predicates in job.sources:
        evidence = cleaned(article)
        text = evidence.text[: summary.READ_CHARACTERS]
        reports.append(summary.Report(article.id, evidence.title, text, triggers_of(predicates)))
    return tuple(reports)


def _quote(article: Article, text: str) -> Quote:
    return Quote(text=text, article=article.id, source=article.source or article.masthead or None)
