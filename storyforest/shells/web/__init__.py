"""The HTTP API and the pages."""

from storyforest.views import schemas


def story_page(story: schemas.Story, articles: list[schemas.ArticleSummary]) -> str:
    """A story as one HTML file, for the exports."""
    from storyforest.shells.web.pages.standalone import standalone  # It imports the web framework.

    return standalone(story, articles)
