"""The Python interface."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, field
from datetime import date
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypedDict, Unpack

from pydantic import ValidationError

from storyforest.domain.article import DEFAULT_FOREST, Article, ReceivedArticle, explain, forest_name
from storyforest.domain.corrections import CORRECTION
from storyforest.domain.errors import BadArticle, BadCorrection, StoryForestError
from storyforest.domain.messages import Corrected, MetaChanged
from storyforest.domain.profile import ProfileName
from storyforest.engine.engine import Counts, Engine
from storyforest.engine.ingestion import ingest_spool
from storyforest.engine.pipeline import BATCH_SIZE, Pipeline
from storyforest.engine.settings import Settings
from storyforest.engine.spool import Spool
from storyforest.engine.stores import open_store, with_index
from storyforest.intake.validation import receive_all
from storyforest.shells import removals
from storyforest.shells.web import TextFormat, briefing_text, story_page
from storyforest.store import DEFAULT_STORE
from storyforest.views import schemas
from storyforest.views.briefing.period import Period
from storyforest.views.briefing.schemas import Briefing
from storyforest.views.comparison import article_of, comparison
from storyforest.views.corrections import CorrectionSearch, find_corrections
from storyforest.views.exports import Format, What, export
from storyforest.views.filters import Completion, Counting, Cut, Extract, Scope, Search, Sort, parse
from storyforest.views.forests import ForestSummary, Removal, forests_in
from storyforest.views.placement import Matcher
from storyforest.views.reader import Reader
from storyforest.views.schemas import Shares
from storyforest.views.search.meaning import vector_of
from storyforest.views.search.upkeep import tend_index
from storyforest.views.shares import Contest, shares_of
from storyforest_models.encoder import DEFAULT_ENCODER, Device
from storyforest_models.lazy import lazy_imports

with lazy_imports():
    from storyforest.views.briefing.compilation import briefing_of

if TYPE_CHECKING:
    from storyforest.shells.alerts.saved_searches import SavedSearch, SavedSearches

_log = logging.getLogger("storyforest")


@dataclass
class Added(Counts):
    """What became of the articles given to `Forest.add`."""

    rejected: dict[int, str] = field(default_factory=dict)  # From position, counted from 0, to reason.
    failed: dict[str, str] = field(default_factory=dict)  # From id to why its analysis or its change failed.


class FilterArguments(TypedDict, total=False):
    """A list means any of its values."""

    about: str
    limit: int | None
    category: str | list[str]
    place: str | list[str]
    entity: str | list[str]
    fact: str | list[str]
    topic: str | list[str]
    source: str | list[str]
    meta: Mapping[str, Any]  # Own fields, all of which must hold.
    lang: str | list[str]
    since: str | date | None
    until: str | date | None
    min_sources: int


class SearchArguments(FilterArguments, total=False):
    sort: Sort


class ExportArguments(FilterArguments, total=False):
    """`until` also cuts the trees, and `limit` counts each tree's events."""

    branch: str | None
    under: str | None


class ScopeArguments(TypedDict, total=False):
    """The part of a story's tree to give; see `views.filters.Scope`."""

    until: str | date | None
    branch: str | None
    under: str | None
    limit: int | None


class Forest:
    """One forest in one store, for one thread. `storyforest.open` makes it."""

    def __init__(
        self, location: str, name: str, pipeline: Pipeline, index: str | PathLike[str] | None = None
    ) -> None:
        self.name = name
        self._pipeline = pipeline
        self._store = with_index(open_store(location, name), index)
        self._reader = Reader(
            self._store, lambda text: vector_of(text, self._store, pipeline.for_forest(self._store))
        )
        self._engine: Engine | None = None
        self._matchers: dict[ProfileName | None, Matcher] = {}

    def add(self, articles: Iterable[Article | Mapping[str, Any]] | Article | Mapping[str, Any]) -> Added:
        """Place articles, in order of time. When this returns they are stored.

        A bad article is logged and listed in the result, and the rest go on. One that names
        another forest goes to that forest.
        """
        added = Added()

        def warn(position: str, reason: str) -> None:
            _log.warning("article %s: %s", position, reason)

        def reject(position: str, reason: str) -> None:
            warn(position, reason)
            added.rejected[int(position)] = reason

        def set_aside(received: ReceivedArticle, error: BadArticle) -> None:
            _log.warning("article %r: %s", received.id, error)
            added.failed[received.id] = str(error)

        def engine_for(forest: str) -> Engine:
            if forest == self.name:
                return self._own_engine()
            return self._pipeline.engine(self._store.of(forest))

        given = [articles] if isinstance(articles, Article | Mapping) else articles
        items = ((str(position), article) for position, article in enumerate(given))
        with closing(Spool(receive_all(items, self.name, reject, warn))) as spool:
            for counts in ingest_spool(self._pipeline, spool, engine_for, set_aside=set_aside):
                added.include(counts)
            for forest in spool.forests():
                self._pipeline.enrich(engine_for(forest))
                if added.withdrawn:
                    tend_index(self._store.of(forest))
        return added

    def match(self, article: Article | Mapping[str, Any] | str) -> schemas.Placing:
        """Where an article, or a text, would go. Nothing is stored."""
        pipeline = self._pipeline.for_forest(self._store)
        if (profile := pipeline.settings.profile) not in self._matchers:
            self._matchers[profile] = Matcher(self._store, pipeline)
        return self._matchers[profile].match({"text": article} if isinstance(article, str) else article)

    def compare(
        self, a: Article | Mapping[str, Any] | str, b: Article | Mapping[str, Any] | str
    ) -> schemas.Comparison:
        """Whether two articles report one event. A string is the id of a stored one."""
        pipeline = self._pipeline.for_forest(self._store)
        return comparison(pipeline, article_of(self._store, a), article_of(self._store, b))

    def correct(self, action: str, **fields: object) -> schemas.Made:
        """Make an editor's correction, such as `correct("rename", id="story-3", title="Dam fails")`."""
        try:
            correction = CORRECTION.validate_python({"action": action, **fields})
        except ValidationError as error:
            raise BadCorrection(explain(error)) from None
        message = Corrected.of(self.name, correction)
        made = self._own_engine().correct(message)
        self._pipeline.enrich(self._own_engine())
        if correction.action == "delete_article":
            tend_index(self._store)
        return schemas.Made(id=message.id, story=made.story or None, event=made.event)

    def set_meta(self, changes: Mapping[str, Mapping[str, Any]]) -> Added:
        """Change stored articles' own fields, by id: `set_meta({"a1": {"client": "acme", "tone": None}})`.

        None removes a field. A change that cannot be made is listed as `failed`, and the rest go on.
        """
        messages, added = [], Added()
        for id, fields in changes.items():
            try:
                messages.append(MetaChanged.of(self.name, str(id), fields))
            except ValidationError as error:
                added.failed[str(id)] = explain(error)
        for start in range(0, len(messages), BATCH_SIZE):
            batch = messages[start : start + BATCH_SIZE]
            for message, result in zip(batch, self._own_engine().change_meta(batch), strict=True):
                if isinstance(result, StoryForestError):
                    added.failed[message.id] = str(result)
                else:
                    added.include(Counts(**{result: 1}))
        for id, reason in added.failed.items():
            _log.warning("article %r: %s", id, reason)
        return added

    def corrections(
        self, *, story: str | None = None, limit: int | None = None
    ) -> list[schemas.CorrectionSummary]:
        """What has been corrected, the newest first. `correct("undo", correction=ID)` takes one back."""
        return find_corrections(self._store, parse(CorrectionSearch, story=story or "", limit=limit)).items

    def stories(
        self, query: str | None = None, **search: Unpack[SearchArguments]
    ) -> list[schemas.StorySummary]:
        """All stories, or those that have an article which meets the query and all the filters."""
        return self._reader.stories(query or "", **search)

    def events(self, query: str | None = None, **search: Unpack[SearchArguments]) -> list[schemas.Event]:
        return self._reader.find_events(parse(Search, q=query, **search)).items

    def articles(
        self, query: str | None = None, **search: Unpack[SearchArguments]
    ) -> list[schemas.FoundArticle]:
        """The latest first, each with a `snippet` that shows the match."""
        return self._reader.find_articles(parse(Search, q=query, **search)).items

    def counts(
        self, query: str | None = None, *, by: str = "day", **search: Unpack[FilterArguments]
    ) -> list[schemas.Count]:
        """How many of the articles that a search finds there are for each day, publisher or other `key`."""
        return self._reader.counts(parse(Counting, q=query, by=by, **search))

    def shares(self, compare: list[str], *, by: str = "day", **search: Unpack[FilterArguments]) -> Shares:
        """Share of voice: several queries' articles, in all and for each day, publisher or other key."""
        return shares_of(self._reader, parse(Contest, compare=compare, by=by, **search))

    def briefing(
        self, query: str | None = None, *, cursor: str | None = None, **search: Unpack[FilterArguments]
    ) -> Briefing:
        """The stories that began or grew `since` a time, such as "24h", or since a `next_cursor`."""
        return briefing_of(self._reader, parse(Period, q=query, cursor=cursor, **search))

    def render(self, briefing: Briefing, format: TextFormat = "markdown", *, site: str | None = None) -> str:
        """A briefing as Markdown, or as HTML for an email. With `site`, it links to that server's pages."""
        return briefing_text(briefing, format, site, self.name)

    def entities(self, query: str | None = None, *, limit: int | None = None) -> list[schemas.EntitySummary]:
        """The people and organisations with a name in which a word starts so; the most often named first."""
        return self._reader.entities(parse(Completion, q=query, limit=limit))

    def entity(self, id: str) -> schemas.Entity:
        """By its id or one of its names. Raises NotFound."""
        return self._reader.entity(id)

    def topics(self, *, until: str | date | None = None) -> list[schemas.Topic]:
        """Those of the latest week that has news, each with its leading stories."""
        return self._reader.topics(parse(Cut, until=until).until)

    def story(self, id: str, **scope: Unpack[ScopeArguments]) -> schemas.Story:
        """A story with its events. The id of a merged story leads to the survivor. Raises NotFound.

        With `limit`, it has only the most significant events, and `under` unfolds one of them.
        """
        return self._reader.story(id, parse(Scope, **scope))

    def event(self, id: str) -> schemas.Event:
        return self._reader.event(id)

    def spread(self, id: str, *, until: str | date | None = None) -> list[schemas.Arrival]:
        """The publishers of an event or a story, in the order in which they took it up."""
        return self._reader.spread(id, parse(Cut, until=until).until)

    def article(self, id: str | int) -> schemas.ArticleDetail:
        return self._reader.article(str(id))

    def export(
        self,
        what: What,
        format: Format = "jsonl",
        *,
        story: str | None = None,
        query: str | None = None,
        **extract: Unpack[ExportArguments],
    ) -> Iterator[str]:
        """What `storyforest export` prints, in parts."""
        return export(self._reader, what, format, story, parse(Extract, q=query, **extract), story_page)

    def save_search(self, name: str, query: str | None = None, **fields: object) -> "SavedSearch":
        """Save a search, with the fields of `POST /v1/searches`. A server makes the calls of its alert."""
        from storyforest.shells.alerts.saved_searches import NewSearch

        return self._saved().save(parse(NewSearch, name=name, q=query, **fields))

    def saved_searches(self) -> "list[SavedSearch]":
        return self._saved().all()

    def remove_search(self, id: str) -> None:
        """Remove a saved search, with its alert. Raises NotFound."""
        self._saved().remove(id)

    def forests(self) -> list[ForestSummary]:
        """All those of this forest's store."""
        return forests_in(self._store)

    def drop(self, *, yes: bool = False) -> Removal:
        """Remove this forest for good. Without `yes`, it only says what would go."""
        return removals.drop(self._store, yes)

    def purge(self, source: str, *, yes: bool = False) -> Removal:
        """Remove a publisher's articles for good, and block it. Without `yes`, it only says what would go."""
        removal = removals.purge(self._store, source, yes, self._own_engine)
        if yes:
            self._pipeline.enrich(self._own_engine())
        return removal

    def unblock(self, source: str) -> None:
        """Take a purged publisher's articles in again."""
        removals.unblock(self._own_engine(), source)

    def close(self) -> None:
        self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _saved(self) -> "SavedSearches":
        from storyforest.shells.alerts.saved_searches import SavedSearches  # It imports an HTTP client.

        return SavedSearches(self._store)

    def _own_engine(self) -> Engine:
        # Another process may have made the forest, or changed its profile, since the last call.
        models = self._pipeline.for_forest(self._store).models
        if not self._engine or self._engine.models is not models:
            self._engine = self._pipeline.engine(self._store)
        return self._engine


def open(
    store: str | PathLike[str] = DEFAULT_STORE,
    forest: str = DEFAULT_FOREST,
    *,
    profile: ProfileName | None = None,
    encoder: str = DEFAULT_ENCODER,
    device: Device = "auto",
    models: str | PathLike[str] | None = None,
    keep_text: bool = True,
    index: str | PathLike[str] | None = None,
) -> Forest:
    """Open a forest in an SQLite file, which is made if need be, or at a redis:// address.

    Without a `profile`, a forest keeps its own, and a new one is standard. The variables that stand for
    the commands' options are not read. `index` is a folder for the search index; see docs/search.md.
    """
    try:
        settings = Settings(
            profile=profile or None,
            encoder=fspath(encoder),
            device=device,
            models=Path(models) if models else None,
            keep_text=keep_text,
        )
    except ValidationError as error:
        raise StoryForestError(explain(error)) from None
    return Forest(fspath(store), forest_name(forest), Pipeline(settings), index)
