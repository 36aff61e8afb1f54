"""The models of Story Forest, one folder each. They know nothing of articles, stores or Kafka."""


class StoryForestError(Exception):
    """The base of the errors that Story Forest raises on purpose."""


class ModelError(StoryForestError):
    """A model cannot be loaded or trained. The message says what to do about it."""
