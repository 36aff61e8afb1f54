"""The HTTP API and the pages.

Start with `app`, which puts the server together. `routes` has the API and `pages` the HTML; `access` checks
each request, `processor` does the writing, and `webhooks` runs the saved searches.
"""

from storyforest.views import schemas


def story_page(story: schemas.Story, articles: list[schemas.ArticleSummary]) -> str:
    """A story as one HTML file, for the exports."""
    from storyforest.shells.web.pages.standalone import standalone  # It imports the web framework.

    return standalone(story, articles)
