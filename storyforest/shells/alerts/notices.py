"""What a call says. It is read from the forest when the call is made, so no removed text is ever sent."""

import json
from contextlib import suppress
from dataclasses import dataclass

from msgspec.structs import replace

from storyforest.domain.errors import NotFound
from storyforest.shells.alerts.queue import ARTICLES_A_CALL, Call
from storyforest.shells.alerts.saved_searches import address_of, parameters_of
from storyforest.shells.alerts.settings import Watch
from storyforest.store.tables import Tables
from storyforest.views import schemas
from storyforest.views.reader import Reader


@dataclass(frozen=True)
class Notice:
    watch: Watch
    forest: str
    story: schemas.StorySummary
    event: schemas.Event
    articles: list[schemas.ArticleSummary]
    call: Call
    public_url: str

    @property
    def subject(self) -> str:
        """The call's subject as things are now: its articles may have moved since it was queued."""
        alert = self.call.alert
        return replace(alert, story=self.story.id, event=self.event.id).subject if alert else self.event.id

    @property
    def links(self) -> dict[str, str]:
        """To the pages. They are paths, unless the operator has given the server's address."""
        since = min(article.published_at for article in self.articles)
        search = parameters_of(self.watch.filters) | {"since": f"{since:%Y-%m-%dT%H:%M:%SZ}"}
        paths = {
            "story": address_of(f"/stories/{self.story.id}", self.forest, {"event": self.event.id}),
            "briefing": address_of("/briefing", self.forest, search),
        }
        return {name: self.public_url + path for name, path in paths.items()}

    def json(self) -> bytes:
        """The body for a program."""
        fields: dict[str, object] = {
            "type": self.call.type,
            "search": self.watch.name,
            "forest": self.forest,
            "event": self.event.model_dump(mode="json"),
            "articles": [article.model_dump(mode="json") for article in self.articles],
        }
        if alert := self.call.alert:
            story = self.story.model_dump(mode="json")
            fields |= {
                "story": story,
                "publishers": alert.publishers,
                "step": alert.step,
                "links": self.links,
            }
        return json.dumps(fields).encode()


def notice_of(reader: Reader, watch: Watch, call: Call, public_url: str) -> Notice | None:
    """None if the call has no article left to show."""
    store = reader.store
    while True:
        head = store.head()
        with suppress(NotFound):
            if articles := _articles_of(reader, call):
                event = reader.event(articles[0].event)
                for story in reader.summaries([event.story]):
                    return Notice(watch, store.forest, story, event, articles, call, public_url)
        if store.head() == head:  # Otherwise a merge may have come between the reads.
            return None


def _articles_of(reader: Reader, call: Call) -> list[schemas.ArticleSummary]:
    """Those that have stayed in its story or event. If none has, it is told where they have gone."""
    if not (alert := call.alert):
        return reader.articles(reader.event(call.subject).articles[:ARTICLES_A_CALL])
    home = Tables(reader.store).resolve(alert.event if alert.occasion == "developed" else alert.story)
    articles = reader.articles(alert.articles)
    stayed = [article for article in articles if home in (article.story, article.event)]
    return stayed if stayed or alert.occasion == "spread" else articles  # A step is one story's alone.
