"""The steps, analyse, cluster and enrich, in one process."""

import gc
import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cache, cached_property
from pathlib import Path
from typing import cast

from storyforest.analysis.analyser import Analyser
from storyforest.domain.analysis import Analysis
from storyforest.domain.article import DEFAULT_FOREST, ReceivedArticle
from storyforest.domain.errors import BadArticle
from storyforest.domain.messages import Analysed
from storyforest.engine.engine import Counts, Engine
from storyforest.engine.enricher import Enricher, due_stories
from storyforest.engine.models import check_models, load_models, reader_for
from storyforest.engine.spool import Spool
from storyforest.intake.validation import receive
from storyforest.linking.models import Models, ProfileName
from storyforest.store.contract import Store
from storyforest.store.tables import Tables
from storyforest_models.encoder import DEFAULT_ENCODER, Device
from storyforest_models.memory import lack_of_memory, naming_lack_of_memory
from storyforest_models.tagging import Architecture

BATCH_SIZE = 256
FAST_BATCH_SIZE = 2048  # For `ingest`, where commits would otherwise take much of the time.
LANES = 2
MAX_LANE_BATCH = 1024
# Each is longer than the encoder reads, so that no article asks more of the machine than these do.
_PLAIN_ARTICLES = [
    receive({"title": text, "text": text * 40}, DEFAULT_FOREST, datetime(2024, 1, 1, tzinfo=UTC))
    for text in ("A flood hurt two people in Paris on Monday. ", "周一，北京发生洪水，两人受伤。")
]


SetAside = Callable[[ReceivedArticle, BadArticle], None]
Finish = Callable[[SetAside], list[Analysed]]  # Waits for a batch.


def _raise(received: ReceivedArticle, error: BadArticle) -> None:
    raise BadArticle(f"The article {received.id!r} cannot be used: {error}.")


def profile_of(store: Store) -> ProfileName | None:
    """A forest takes its profile with its first article, and has none before."""
    state = Tables(store).state
    return cast(ProfileName, state.profile) if state.encoder else None


@dataclass(frozen=True)
class Pipeline:
    """Loads each model when it is first needed, so that reading, or sending known articles, loads none."""

    encoder: str = DEFAULT_ENCODER
    device: Device = "auto"
    models_folder: Path | None = None
    tagger: Architecture | None = None
    # None is the standard profile too, but `for_forest` then gives way to the profile that a forest has.
    profile: ProfileName | None = None
    # Only for a program whose main module is safe to import again, as a new process does.
    may_spawn: bool = False
    shares_analyser_of: "Pipeline | None" = None

    def for_forest(self, store: Store) -> "Pipeline":
        """The pipeline of the forest's own profile. If the user has named another, the engine refuses it."""
        return self if self.profile else self.for_profile(profile_of(store))

    def for_store(self, store: Store) -> list["Pipeline"]:
        """Those that the store's forests need. A process loads these at its start, and others when asked."""
        needed = [self.for_forest(store.of(forest)) for forest in store.forests()] or [self]
        return list(dict.fromkeys(needed))

    def for_profile(self, profile: ProfileName | None) -> "Pipeline":
        return self._other_profiles.get(profile, self)

    def engine(self, store: Store, keep_text: bool = True) -> Engine:
        return Engine(store, self.for_forest(store).models, keep_text)

    @cached_property
    def _other_profiles(self) -> dict[ProfileName | None, "Pipeline"]:
        if self.profile:
            return {}
        return {
            "fast": replace(self, profile="fast"),
            "deep": replace(self, profile="deep", shares_analyser_of=self),
        }

    @cached_property
    def models(self) -> Models:
        return load_models(self.models_folder, self.profile or "standard")

    @cached_property
    def comparing_models(self) -> Models:
        """The concept graph needs torch, which the fast profile does without."""
        return load_models(self.models_folder, "deep") if self.models.profile == "standard" else self.models

    @cached_property
    def enricher(self) -> Enricher:
        return Enricher(self.analyser.reader, self.models_folder)

    @cached_property
    def analyser(self) -> Analyser:
        if self.shares_analyser_of:
            return self.shares_analyser_of.analyser
        models = self.models
        with naming_lack_of_memory():
            reader = reader_for(models.profile, self.encoder, self.device, self.models_folder, self.tagger)
        check_models(models.background, reader.fingerprint)
        return Analyser(reader, models.background)

    @property
    def _spawns(self) -> bool:
        return self.may_spawn and self.profile == "fast"

    @cached_property
    def _lanes(self) -> Executor:
        """While one lane runs Python, the other keeps the GPU, or its share of the cores, at work."""
        if self._spawns:  # The fast profile is all Python, and threads would only take turns.
            lanes = min(LANES, max((os.cpu_count() or 1) - 1, 1))
            return ProcessPoolExecutor(lanes, multiprocessing.get_context("spawn"), _follow_parent)
        return ThreadPoolExecutor(LANES, initializer=self.analyser.reader.share_cores, initargs=(LANES,))

    def analyse(self, batch: Sequence[ReceivedArticle], set_aside: SetAside = _raise) -> list[Analysed]:
        """In the order given. An article that makes its batch fail is set aside, and the others go on."""
        size = min(len(batch) // LANES + 1, MAX_LANE_BATCH)
        parts = [self._start(batch[start : start + size]) for start in range(0, len(batch), size)]
        return [message for finish in parts for message in finish(set_aside)]

    def ingest(
        self,
        spool: Spool,
        engine_for: Callable[[str], Engine],
        batch_size: int = BATCH_SIZE,
        set_aside: SetAside = _raise,
    ) -> Iterator[Counts]:
        """Commit the articles batch by batch, and yield what became of each. Analysis runs ahead."""
        yield Counts(known=spool.repeats)
        for forest in spool.forests():
            engine = engine_for(forest)
            pipeline = self.for_profile(engine.models.profile)
            started: deque[Finish] = deque()
            for batch in spool.batches(forest, batch_size):
                unknown = engine.unknown(batch)
                yield Counts(known=len(batch) - len(unknown))
                started.append(pipeline._start(unknown))
                if len(started) > LANES:
                    yield engine.apply(started.popleft()(set_aside))
            for finish in started:
                yield engine.apply(finish(set_aside))

    def enrich(self, engine: Engine, advance: Callable[[int], None] = lambda _: None) -> None:
        """Make and store all the summaries and facts that are due."""
        for stories in due_stories(engine.store):
            made = self.for_profile(engine.models.profile).enricher.make(engine.store, stories)
            engine.enrich(made)
            advance(len(made))

    def close(self) -> None:
        """End the lanes. A process pool that is only dropped races with the exit, and prints an error."""
        if lanes := self.__dict__.pop("_lanes", None):
            lanes.shutdown(cancel_futures=True)
        for other in self._other_profiles.values():
            other.close()

    def _start(self, batch: Sequence[ReceivedArticle]) -> Finish:
        readable = [received for received in batch if not received.article.withdrawn]
        running = self._submit(readable) if readable else None

        def finish(set_aside: SetAside) -> list[Analysed]:
            analyses = iter(running.result() if running else ())
            messages = []
            for received in batch:
                analysis = None if received.article.withdrawn else next(analyses)
                if isinstance(analysis, BadArticle):
                    set_aside(received, analysis)
                else:
                    messages.append(Analysed.of(received, analysis))
            return messages

        return finish

    def _submit(self, batch: Sequence[ReceivedArticle]) -> Future[Sequence[Analysis | BadArticle]]:
        if self._spawns:
            return self._lanes.submit(_analyse_apart, self.models_folder, batch)
        return self._lanes.submit(self._analyse_or_halve, batch)

    def _analyse_or_halve(self, batch: Sequence[ReceivedArticle]) -> Sequence[Analysis | BadArticle]:
        analyser = self.analyser
        try:
            return analyser.analyse(batch)
        except Exception:
            pass  # The rest runs outside the handler, whose traceback would keep the batch's tensors alive.
        if half := len(batch) // 2:
            return [*self._analyse_or_halve(batch[:half]), *self._analyse_or_halve(batch[half:])]
        return [self._retry(batch[0])]

    def _retry(self, received: ReceivedArticle) -> Analysis | BadArticle:
        """An article is blamed only if it fails again just after plain ones have succeeded."""
        with naming_lack_of_memory():
            for plain in _PLAIN_ARTICLES:
                self.analyser.analyse([plain])
        try:
            return self.analyser.analyse([received])[0]
        except Exception as error:
            if lack := lack_of_memory(error):  # An article's cost is bounded, so this is never its fault.
                raise lack from error
            return BadArticle(f"its analysis failed ({type(error).__name__}: {error})")


def _follow_parent() -> None:
    """A lane's process leaves Ctrl-C to its parent, and ends with it even after `kill -9`."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.set_threshold(50_000)
    threading.Thread(target=watch, daemon=True).start()


def _analyse_apart(folder: Path | None, batch: Sequence[ReceivedArticle]) -> Sequence[Analysis | BadArticle]:
    return _fast_pipeline(folder)._analyse_or_halve(batch)


@cache
def _fast_pipeline(folder: Path | None) -> Pipeline:
    return Pipeline(models_folder=folder, profile="fast")
