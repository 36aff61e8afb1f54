"""What can go wrong. Every message names the cause and, where there is one, the cure."""

from storyforest_models import StoryForestError as StoryForestError


class BadArticle(StoryForestError):
    """One article or message cannot be read. The others go on."""


class BadCorrection(StoryForestError):
    """A correction cannot be made to the forest as it stands. Nothing was changed."""


class NoRoom(StoryForestError):
    """A temporary file cannot be written. The input is not at fault."""

    def __init__(self, cause: str) -> None:
        super().__init__(
            f"There is no room for temporary files ({cause}). "
            "Free some space, or set TMPDIR to a folder that has enough."
        )


class StoreError(StoryForestError):
    """The store cannot be opened, read or written."""


class StaleWriter(StoreError):
    """Another writer has committed, or taken the forest, since this one read it. Nothing was written."""


class MissingRecord(Exception):
    """A record that another one refers to is not in the store.

    Mostly another process's commit fell between two reads, and whoever catches this reads again. If there was
    no such commit, it is a fault in the program or the store, and so it is no StoryForestError.
    """


class ModelMismatch(StoryForestError):
    """Vectors of two encoders would be compared."""


class NotFound(StoryForestError, LookupError):
    """The forest holds nothing by this id."""


class NotSaved(StoryForestError):
    """The forest has a saved search of that name, or has too many."""
