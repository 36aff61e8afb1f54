"""The one place that turns `Settings` into an analyser, an engine and an enricher."""

from collections.abc import Callable, Sequence
from functools import cache, cached_property, partial
from typing import Any, cast

from storyforest.analysis.analyser import Analyser
from storyforest.domain.article import ReceivedArticle
from storyforest.domain.messages import Analysed
from storyforest.domain.profile import ProfileName
from storyforest.engine.engine import Engine
from storyforest.engine.enricher import Enricher, due_stories
from storyforest.engine.lanes import LANES, Lanes, Outcomes, RunningBatch, SetAside, analyse_or_halve, refuse
from storyforest.engine.models import check_models, load_models, reader_for
from storyforest.engine.settings import Settings
from storyforest.linking.models import Models
from storyforest.store.contract import Store
from storyforest.store.tables import Tables
from storyforest_models.memory import naming_lack_of_memory

BATCH_SIZE = 256
FAST_BATCH_SIZE = 2048  # For `ingest`, where commits would otherwise take much of the time.
MAX_LANE_BATCH = 1024


def profile_of(store: Store) -> ProfileName | None:
    """A forest's profile, or None until its first article has set one."""
    state = Tables(store).state
    return cast(ProfileName, state.profile) if state.encoder else None


class Pipeline:
    """Builds the steps, and loads each model when it is first needed. Every shell and worker has one.

    `Pipeline(settings)` takes them as they are; `Pipeline(profile="fast")` changes the defaults.
    Settings that name no profile give the standard one, and `for_forest` then gives way to the
    profile that a forest has.

    `may_spawn` lets the fast profile analyse in other processes. They import the main module again, so it
    is only for a program in which that is safe.
    """

    def __init__(self, settings: Settings | None = None, *, may_spawn: bool = False, **changes: Any) -> None:
        self.settings = Settings(**dict(settings or ()) | changes)
        self._may_spawn = may_spawn
        self._analyser_lender: Pipeline | None = None
        self._started_lanes: Lanes | None = None

    def for_forest(self, store: Store) -> "Pipeline":
        """The pipeline of the forest's own profile. If the user has named another, the engine refuses it."""
        return self if self.settings.profile else self.for_profile(profile_of(store))

    def for_store(self, store: Store) -> list["Pipeline"]:
        """The pipelines for the profiles of the store's forests. A process loads these when it starts."""
        needed = [self.for_forest(store.of(forest)) for forest in store.forests()] or [self]
        return list(dict.fromkeys(needed))

    def for_profile(self, profile: ProfileName | None) -> "Pipeline":
        """The pipeline for a profile. If the settings name a profile, it is always this pipeline."""
        return self._other_profiles.get(profile, self)

    @cached_property
    def _other_profiles(self) -> dict[ProfileName | None, "Pipeline"]:
        if self.settings.profile:
            return {}
        deep = Pipeline(self.settings, profile="deep")
        deep._analyser_lender = self  # The two profiles analyse alike, so the encoder is loaded once.
        return {"fast": Pipeline(self.settings, may_spawn=self._may_spawn, profile="fast"), "deep": deep}

    def engine(self, store: Store) -> Engine:
        """A new writer for the store's forest, with the models of that forest's profile."""
        return Engine(store, self.for_forest(store).models, self.settings.keep_text)

    @cached_property
    def models(self) -> Models:
        return load_models(self.settings.models, self.settings.profile or "standard")

    @cached_property
    def comparing_models(self) -> Models:
        """The models for `compare`. They include the concept graph, except in the fast profile."""
        return load_models(self.settings.models, "deep") if self.models.profile == "standard" else self.models

    @cached_property
    def enricher(self) -> Enricher:
        return Enricher(self.analyser.reader, self.settings.models)

    @cached_property
    def analyser(self) -> Analyser:
        if self._analyser_lender:
            return self._analyser_lender.analyser
        models, chosen = self.models, self.settings
        with naming_lack_of_memory():
            reader = reader_for(models.profile, chosen.encoder, chosen.device, chosen.models, chosen.tagger)
        check_models(models.background, reader.fingerprint)
        return Analyser(reader, models.background)

    def analyse(self, batch: Sequence[ReceivedArticle], set_aside: SetAside = refuse) -> list[Analysed]:
        """Analyse a batch, and keep its order. An article whose analysis fails goes to `set_aside`."""
        size = min(len(batch) // LANES + 1, MAX_LANE_BATCH)
        parts = [self.start_analysis(batch[start : start + size]) for start in range(0, len(batch), size)]
        return [message for part in parts for message in part.wait(set_aside)]

    def start_analysis(self, batch: Sequence[ReceivedArticle]) -> RunningBatch:
        return RunningBatch(batch, self._lanes)

    def enrich(self, engine: Engine, advance: Callable[[int], None] = lambda _: None) -> None:
        """Make and store all the summaries and facts that are due."""
        for stories in due_stories(engine.store):
            made = self.for_profile(engine.models.profile).enricher.make(engine.store, stories)
            engine.enrich(made)
            advance(len(made))

    def close(self) -> None:
        """End the lanes. A process pool that is only dropped races with the exit, and prints an error."""
        lanes, self._started_lanes = self._started_lanes, None
        if lanes:
            lanes.executor.shutdown(cancel_futures=True)
        for other in self._other_profiles.values():
            other.close()

    def _lanes(self) -> Lanes:
        if not self._started_lanes:
            self._started_lanes = (
                Lanes.in_processes(partial(_analyse_in_child, self.settings))
                if self._may_spawn and self.settings.profile == "fast"
                else Lanes.in_threads(self.analyser)
            )
        return self._started_lanes


def _analyse_in_child(settings: Settings, batch: Sequence[ReceivedArticle]) -> Outcomes:
    return analyse_or_halve(_childs_analyser(settings), batch)


@cache
def _childs_analyser(settings: Settings) -> Analyser:
    return Pipeline(settings).analyser
