"""Articles with gold labels, and the score of a clustering against them."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from storyforest.domain.article import DEFAULT_FOREST, GOLD_LABELS, ReceivedArticle
from storyforest.domain.errors import BadArticle, StoryForestError
from storyforest.intake.files import read_files
from storyforest.intake.validation import receive


@dataclass(frozen=True)
class Labelled:
    """An article with the gold labels of its event and its story. Either may be missing."""

    received: ReceivedArticle
    event: str | None
    story: str | None
    block: str | None = None  # Labels hold only within one, such as a single crawl of a news site.

    @property
    def group(self) -> str:
        """The widest thing that the article is known to be part of."""
        return self.story or self.event or self.received.id


def read_labelled(*paths: Path) -> list[Labelled]:
    """The articles of some labelled files.

    A bad line stops the reading: a score on part of a file would mislead.
    """
    now = datetime.now(UTC)
    rows: dict[str, Labelled] = {}
    for place, fields in read_files(paths):
        try:
            received = receive(fields, DEFAULT_FOREST, now)
            if received.id in rows or received.article.withdrawn:
                raise BadArticle(f"the id {received.id!r} is repeated or withdrawn")
        except BadArticle as error:
            raise StoryForestError(f"{place}: {error}") from None
        assert isinstance(fields, dict)
        given = {key.strip().lower(): str(value) for key, value in fields.items() if value not in (None, "")}
        article = received.article.model_copy(update={"forest": DEFAULT_FOREST})
        block = given.get("block")
        event, story = (f"{block} {it}" if it and block else it for it in map(given.get, GOLD_LABELS))
        rows[received.id] = Labelled(ReceivedArticle(article=article, received_at=now), event, story, block)
    if not any(row.event or row.story for row in rows.values()):
        raise StoryForestError(f"No article of {paths[0]} has an `event` or a `story` label.")
    return list(rows.values())


def b_cubed(gold: Sequence[Hashable], found: Sequence[Hashable]) -> dict[str, float]:
    """Precision and recall of each article's cluster, averaged over the articles."""
    cells = Counter(zip(gold, found, strict=True))
    scores = {}
    for name, side, sizes in (("precision", 1, Counter(found)), ("recall", 0, Counter(gold))):
        scores[name] = sum(count**2 / sizes[cell[side]] for cell, count in cells.items()) / len(gold)
    f1 = 2 / (1 / scores["precision"] + 1 / scores["recall"])
    return {name: round(score, 4) for name, score in {"f1": f1, **scores}.items()}
