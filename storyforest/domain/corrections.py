"""What an editor can correct. Ids that have been retired by a merge lead to their survivors."""

from typing import Annotated, Any, Literal, get_args

from pydantic import (
    ConfigDict,
    Discriminator,
    Field,
    StringConstraints,
    TypeAdapter,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
)
from pydantic_core import ErrorDetails, PydanticCustomError

from storyforest.domain.validated import BUILT_AT_FIRST_USE, Validated

Id = Annotated[str, StringConstraints(min_length=1, max_length=2000)]
MAX_LEAVING = 400  # In one split. It keeps a correction within the size of a Kafka message.
MAX_TITLE = 300
MAX_SOURCE = 2000  # As in an article.
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_SOURCE)]
IN_PLAIN_WORDS = "correction"  # The type of a validation error whose message is a whole sentence.


class _Correction(Validated):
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
    """Its developments go with it."""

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
    articles: list[Id] = Field(min_length=1, max_length=MAX_LEAVING)


class SplitStory(_Correction):
    """Just these events leave, for a story of their own. The part with more articles keeps the id."""

    action: Literal["split_story"]
    story: Id
    events: list[Id] = Field(min_length=1, max_length=MAX_LEAVING)


class Rename(_Correction):
    action: Literal["rename"]
    id: Id = Field(description="Of an event or a story.")
    title: Annotated[str, StringConstraints(strip_whitespace=True, max_length=MAX_TITLE)] | None = Field(
        description="Null or empty clears the name."
    )


class DeleteArticle(_Correction):
    """Like a withdrawal, but no later version brings the article back until this is undone."""

    action: Literal["delete_article"]
    article: Id


class RenamePublisher(_Correction):
    """Stored and later articles from `source` are shown, counted and filtered as those of `publisher`."""

    action: Literal["rename_publisher"]
    source: Name = Field(description="A publisher, or just one of its editions or addresses.")
    publisher: Name = Field(description="A new name, or that of another publisher, which it then joins.")


class BlockPublisher(_Correction):
    """Its articles are not taken in until this is undone. `purge` also removes those that are stored."""

    action: Literal["block_publisher"]
    source: Name


class Undo(_Correction):
    action: Literal["undo"]
    correction: Id = Field(description="The id that the correction returned.")


Edit = MergeEvents | MergeStories | MoveArticle | MoveEvent | SplitEvent | SplitStory | Rename | DeleteArticle
PublisherEdit = RenamePublisher | BlockPublisher

# What to tell an editor who has left a field out, or empty.
_REQUESTS = {
    "article": "Choose an article.",
    "articles": "Choose the articles that are to leave the event.",
    "correction": "Choose the correction to undo.",
    "event": "Choose an event.",
    "events": "Choose the events that are to leave the story.",
    "id": "Give the id of the story or event to rename.",
    "other": "Choose the other one to merge it with.",
    "parent": "Choose the parent, or leave it out.",
    "publisher": "Give the name that the publisher is to go by.",
    "source": "Give the publisher's name or address.",
    "story": "Choose a story.",
    "title": "Give a title, or an empty one to clear the name.",
}


def _in_plain_words(given: Any, validate: ValidatorFunctionWrapHandler) -> Any:
    try:
        return validate(given)
    except ValidationError as error:
        sentences = dict.fromkeys(map(_sentence, error.errors()[:3]))
        raise PydanticCustomError(IN_PLAIN_WORDS, "{text}", {"text": " ".join(sentences)}) from None


def _sentence(problem: ErrorDetails) -> str:
    if len(problem["loc"]) < 2:
        kinds = get_args(Edit | PublisherEdit)
        actions = [get_args(kind.model_fields["action"].annotation)[0] for kind in kinds]
        return f"Say what to do: the action is {', '.join(actions)} or undo."
    action, name = problem["loc"][:2]
    match problem["type"]:
        case "extra_forbidden":
            return f"There is no {ascii(name)[:40]} in {action}. Leave it out."
        case "missing" | "too_short" | "string_too_short":
            return _REQUESTS[str(name)]
        case "too_long":
            return f"At most {MAX_LEAVING} {name} can leave at once. Choose the smaller part, or split twice."
        case "string_too_long" if name == "title":
            return f"A title can have at most {MAX_TITLE} characters."
        case _ if name in ("source", "publisher"):
            return f"Give '{name}' as a name of at most {MAX_SOURCE:,} characters."
    shape = {"title": "text", "articles": "a list of ids", "events": "a list of ids"}.get(str(name), "an id")
    return f"Give '{name}' as {shape}."


Correction = Annotated[Edit | PublisherEdit | Undo, Discriminator("action"), WrapValidator(_in_plain_words)]
CORRECTION: TypeAdapter[Correction] = TypeAdapter(Correction, config=BUILT_AT_FIRST_USE)
