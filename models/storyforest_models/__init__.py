"""The models of Story Forest, one folder each. They know nothing of articles, stores or Kafka."""


class ModelError(Exception):
    """A model cannot be loaded or trained. The message says what to do about it."""
