"""News articles in, story trees out.

>>> with storyforest.open("news.db") as forest:
...     forest.add(articles)
...     for summary in forest.stories("earthquake"):
...         print(forest.story(summary.id).events)
"""

from importlib import import_module
from typing import TYPE_CHECKING

from storyforest.domain.errors import NotFound, StoryForestError

__all__ = ["Article", "Forest", "NotFound", "StoryForestError", "open"]

if TYPE_CHECKING:
    from storyforest.domain.article import Article
    from storyforest.shells.library import Forest, open
else:
    # Every command imports this package, and few need the library. So it is loaded when it is asked for.
    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module("storyforest.shells.library"), name)

    def __dir__():
        return sorted({*globals(), *__all__})
