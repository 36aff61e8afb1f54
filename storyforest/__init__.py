"""News articles in, story trees out.

>>> with storyforest.open("news.db") as forest:
...     forest.add(articles)
...     for summary in forest.stories("earthquake"):
...         print(forest.story(summary.id).events)
"""

from storyforest.domain.article import Article
from storyforest.domain.errors import NotFound, StoryForestError
from storyforest.shells.library import Forest, open

__all__ = ["Article", "Forest", "NotFound", "StoryForestError", "open"]
