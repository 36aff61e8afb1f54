"""The models of Story Forest, one folder each. They know nothing of articles, stores or Kafka.

Start with `reader`: it runs the `encoder`, and on its output the heads, which are small networks for
`triggers`, `entities`, `arguments`, `pos` and `category`. `fast` stands in for all of those without torch.
`svm`, `parent` and `cig` decide in clustering; `summary`, `wmd` and `gcgcn` make summaries and facts. A
folder's `recipe` trains its model, and `weights` says where the files are.
"""


class StoryForestError(Exception):
    """The base of the errors that Story Forest raises on purpose."""


class ModelError(StoryForestError):
    """A model cannot be loaded or trained. The message says what to do about it."""
