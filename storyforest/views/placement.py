"""Saying where a text would go."""

from datetime import UTC, datetime
from uuid import uuid4

from storyforest.domain.article import ReceivedArticle
from storyforest.domain.errors import BadArticle
from storyforest.engine.pipeline import Pipeline
from storyforest.engine.preview import Previewer
from storyforest.intake.validation import receive
from storyforest.store.contract import Store
from storyforest.store.tables import Tables
from storyforest.views import schemas
from storyforest.views.reasons import matches_of


class Matcher:
    """Answers `Forest.match` and POST /v1/match. It stores nothing, and is for one thread at a time."""

    def __init__(self, store: Store, pipeline: Pipeline) -> None:
        self._store = store
        self._pipeline = pipeline
        self._previewer = Previewer(store, pipeline.models)

    def match(self, given: object) -> schemas.Placing:
        received = receive(given, self._store.forest, datetime.now(UTC))
        if received.article.withdrawn:
            raise BadArticle("a withdrawal has no text to match")
        # Under its own id, it would take the place of a stored version instead of being compared with it.
        article = received.article.model_copy(update={"id": uuid4().hex})
        (message,) = self._pipeline.analyse(
            [ReceivedArticle(article=article, received_at=received.received_at)]
        )
        preview = self._previewer.match(message)
        tables = Tables(self._store)
        story, event = tables.stories.get(preview.story or ""), tables.events.get(preview.event or "")
        return schemas.Placing(
            action=preview.action,
            story=preview.story,
            story_title=story.title if story else None,
            event=preview.event,
            event_title=event.title if event else None,
            parent=preview.parent,
            duplicate_of=preview.duplicate_of,
            keywords=list(preview.keywords.values()),
            matches=matches_of(tables, preview.keywords, preview.links),
            story_scores=preview.story_scores,
        )
