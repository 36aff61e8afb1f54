"""The work that needs the models, done in the server's own process."""

import logging
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import lru_cache, partial
from queue import SimpleQueue
from threading import Event, Lock, Thread
from time import perf_counter
from typing import TypeVar

from storyforest.domain.article import Article, ReceivedArticle
from storyforest.domain.errors import BadArticle, StoryForestError
from storyforest.domain.messages import Corrected, Enriched, MetaChanged
from storyforest.engine import own_fields, retention
from storyforest.engine.engine import Engine, Placed
from storyforest.engine.enricher import due_stories
from storyforest.engine.pipeline import BATCH_SIZE, Pipeline
from storyforest.shells.monitoring import Monitor
from storyforest.store.contract import Store
from storyforest.views import schemas
from storyforest.views.comparison import comparison
from storyforest.views.placement import Matcher
from storyforest.views.search.meaning import Vector, vector_of
from storyforest_models.devices import GpuFailed, naming_faults_of_machine

T = TypeVar("T")
Result = Placed | BadArticle

_CACHED_FORESTS = 8

log = logging.getLogger("storyforest")


@dataclass
class _Job:
    forest: str
    batch: list[ReceivedArticle]
    results: Future[list[Result]] = field(default_factory=Future)


class Processor:
    """Analyses, clusters and enriches for the routes, which may call it from any thread.

    One thread does all the writing, and the articles that wait for it share a commit.
    """

    def __init__(self, store: Store, pipeline: Pipeline, monitor: Monitor) -> None:
        self._store = store
        self._pipeline = pipeline
        self._monitor = monitor
        self._thread = ThreadPoolExecutor(1, "processor")
        self._jobs: deque[_Job] = deque()
        self._loading = Lock()
        self._failed_on_gpu: Pipeline | None = None
        self._closed = Event()
        self._changed: SimpleQueue[str | None] = SimpleQueue()  # Forests in which summaries may be due.
        self._enriching = Thread(target=self._keep_enriching, name="enriching", daemon=True)
        cached = lru_cache(_CACHED_FORESTS)
        # By pipeline too, since another process may make a forest, in any profile, while this one runs.
        self._engines: Callable[[str, Pipeline], Engine] = cached(
            lambda forest, its: its.engine(store.of(forest))
        )
        self._matchers = cached(lambda forest, its: Matcher(store.of(forest), its))

    def start(self, keep_days: int | None) -> None:
        """Start loading the models, enriching and expiring in the background. For a server without Kafka."""
        self._monitor.set_problem("starting", "The models are loading.")
        Thread(target=self._tend, args=(keep_days,), name="tending", daemon=True).start()
        self._enriching.start()

    def close(self) -> None:
        self._closed.set()
        self._changed.put(None)
        if self._enriching.is_alive():
            self._enriching.join()
        self._thread.shutdown()

    def add(self, batch: Sequence[ReceivedArticle]) -> list[Result]:
        """Store articles, and return once they are durable.

        A large batch lets others in between its parts.
        """
        results: dict[int, Result] = {}
        for forest in dict.fromkeys(received.forest for received in batch):
            rows = [row for row, received in enumerate(batch) if received.forest == forest]
            rows.sort(key=lambda row: (batch[row].time, batch[row].id))
            for start in range(0, len(rows), BATCH_SIZE):
                part = rows[start : start + BATCH_SIZE]
                job = _Job(forest, [batch[row] for row in part])
                self._jobs.append(job)
                self._thread.submit(self._do_jobs)
                results.update(zip(part, job.results.result(), strict=True))
        return [results[row] for row in range(len(batch))]

    def correct(self, message: Corrected) -> schemas.Made:
        made = self._run(lambda: self._engine(message.forest).correct(message))
        self._monitor.committed(message.forest)
        self._changed.put(message.forest)
        return schemas.Made(id=message.id, story=made.story or None, event=made.event)

    def change_meta(self, forest: str, messages: Sequence[MetaChanged]) -> list[own_fields.Result]:
        results = self._run(lambda: self._engine(forest).change_meta(messages))
        self._monitor.committed(forest)
        return results

    @naming_faults_of_machine()
    def match(self, forest: str, given: object) -> schemas.Placing:
        pipeline = self._load(self._pipeline_of(forest))
        return self._run(lambda: self._matchers(forest, pipeline).match(given))

    @naming_faults_of_machine()
    def compare(self, forest: str, a: Article, b: Article) -> schemas.Comparison:
        pipeline = self._load(self._pipeline_of(forest))
        return self._run(lambda: comparison(pipeline, a, b))

    @naming_faults_of_machine()
    def vector_of(self, forest: str, text: str) -> Vector:
        """For a search by meaning. It waits for no commit."""
        return vector_of(text, self._store.of(forest), self._load(self._pipeline_of(forest)))

    def _pipeline_of(self, forest: str) -> Pipeline:
        return self._pipeline.for_forest(self._store.of(forest))

    def _engine(self, forest: str) -> Engine:
        return self._engines(forest, self._pipeline_of(forest))

    def _run(self, work: Callable[[], T]) -> T:
        return self._thread.submit(work).result()

    def _do_jobs(self) -> None:
        jobs: list[_Job] = []
        batch: list[ReceivedArticle] = []
        while self._jobs and len(batch) < BATCH_SIZE and (not jobs or self._jobs[0].forest == jobs[0].forest):
            jobs.append(self._jobs.popleft())
            batch += jobs[-1].batch
        try:
            results = iter(self._place(jobs[0].forest, batch) if jobs else ())
        except Exception as error:
            for job in jobs:
                job.results.set_exception(error)
        else:
            for job in jobs:
                job.results.set_result([next(results) for _ in job.batch])

    def _place(self, forest: str, batch: list[ReceivedArticle]) -> list[Result]:
        engine = self._engine(forest)
        known = engine.known_as(batch)
        unknown = [received for received, id in zip(batch, known, strict=True) if id is None]
        placed = iter(self._analyse_and_place(engine, unknown) if unknown else ())
        return [next(placed) if id is None else Placed("known", id) for id in known]

    def _analyse_and_place(self, engine: Engine, batch: list[ReceivedArticle]) -> list[Result]:
        failures: dict[int, BadArticle] = {}  # By the identity of the object, since ids may repeat.

        def set_aside(received: ReceivedArticle, error: BadArticle) -> None:
            failures[id(received)] = error
            self._monitor.rejected("analyse", [str(error)], received.forest)

        pipeline = self._load(self._pipeline.for_profile(engine.models.profile))
        start = perf_counter()
        with self._noting_gpu_failure(pipeline):
            messages = pipeline.analyse(batch, set_aside)
        if pipeline is self._failed_on_gpu and not all(received.article.withdrawn for received in batch):
            self._monitor.set_problem("gpu", None)
        analysed = perf_counter()
        self._monitor.batch("analyse", len(batch), len(messages), analysed - start)
        placed = iter(engine.place(messages))
        self._monitor.batch("cluster", len(messages), len(messages), perf_counter() - analysed)
        self._monitor.committed(engine.store.forest, [message.body.received_at for message in messages])
        self._changed.put(engine.store.forest)
        return [failures.get(id(received)) or next(placed) for received in batch]

    @contextmanager
    def _noting_gpu_failure(self, pipeline: Pipeline) -> Iterator[None]:
        """The server is then not ready, until that pipeline has analysed an article again."""
        try:
            yield
        except GpuFailed as error:
            self._failed_on_gpu = pipeline
            self._monitor.set_problem("gpu", str(error))
            raise

    def _load(self, pipeline: Pipeline) -> Pipeline:
        with self._loading:
            reader = pipeline.analyser.reader
        self._monitor.describe(str(reader.device), reader.version)
        self._monitor.set_problem("starting", None)
        return pipeline

    def _keep_enriching(self) -> None:
        """Only the commit goes through the writer's thread, so that no article waits for the rest."""
        while forest := self._changed.get():
            store = self._store.of(forest)
            try:
                for stories in due_stories(store):
                    if self._closed.is_set():
                        return
                    pipeline = self._load(self._pipeline_of(forest))
                    start = perf_counter()
                    with self._noting_gpu_failure(pipeline):
                        made = pipeline.enricher.make(store, stories)
                    self._run(partial(self._store_enrichments, forest, made))
                    self._monitor.batch("enrich", len(made), len(made), perf_counter() - start)
            except Exception as error:  # The next change tries again.
                log.warning("Summaries could not be made. %s", error)

    def _store_enrichments(self, forest: str, made: list[Enriched]) -> None:
        self._engine(forest).enrich(made)

    def _tend(self, keep_days: int | None) -> None:
        try:
            for pipeline in self._pipeline.for_store(self._store):
                self._load(pipeline)
            for forest in self._store.forests():
                self._changed.put(forest)
        except StoryForestError as error:  # Each article that comes tries again.
            self._monitor.set_problem("starting", str(error))
            log.error("No article can be added. %s", error)
        while keep_days is not None and not self._closed.is_set():
            try:
                for forest in self._store.forests():
                    self._expire(forest, keep_days)
            except Exception as error:
                if not self._closed.is_set():
                    log.warning("Old articles could not be removed. %s", error)
            self._closed.wait(retention.EVERY_SECONDS)

    def _expire(self, forest: str, days: int) -> None:
        steps = retention.expire(self._engine(forest), days)
        with suppress(StopIteration):
            while True:
                self._run(steps.__next__)
        self._changed.put(forest)
