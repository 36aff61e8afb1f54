"""What an editor can correct. Ids that have been retired by a merge lead to their survivors."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

Id = Annotated[str, StringConstraints(min_length=1, max_length=2000)]
MAX_SPLIT_ARTICLES = 400  # Keeps a correction within the size of a Kafka message.


class _Correction(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)


class MergeEvents(_Correction):
    """The older id survives, in its own story."""

    action: Literal["merge_events"]
    event: Id
    other: Id


class MergeStories(_Correction):
    """The older id survives."""

    action: Literal["merge_stories"]
    story: Id
    other: Id


class MoveArticle(_Correction):
    action: Literal["move_article"]
    article: Id
    event: Id


class MoveEvent(_Correction):
    action: Literal["move_event"]
    event: Id
    story: Id | None = Field(default=None, description="If left out, the parent's story, or else a new one.")
    parent: Id | None = Field(
        default=None, description="An earlier event. If left out, the best one is found."
    )


class SplitEvent(_Correction):
    """The articles leave for an event of their own, in the same story. The larger part keeps the id."""

    action: Literal["split_event"]
    event: Id
    articles: list[Id] = Field(min_length=1, max_length=MAX_SPLIT_ARTICLES)


class Rename(_Correction):
    action: Literal["rename"]
    id: Id = Field(description="Of an event or a story.")
    title: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=300)]


class DeleteArticle(_Correction):
    """Like a withdrawal, but no later version brings the article back."""

    action: Literal["delete_article"]
    article: Id


Correction = Annotated[
    MergeEvents | MergeStories | MoveArticle | MoveEvent | SplitEvent | Rename | DeleteArticle,
    Field(discriminator="action"),
]
