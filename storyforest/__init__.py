"""News articles in, story trees out.

>>> with storyforest.open("news.db") as forest:
...     forest.add(articles)
...     for summary in forest.stories("earthquake"):
...         print(forest.story(summary.id).events)
"""

from storyforest.errors import NotFound, StoryForestError
from storyforest.forest import Forest, open
from storyforest.intake.article import Article

__all__ = ["Article", "Forest", "NotFound", "StoryForestError", "open"]
