"""The HTTP API and the pages.

Start with `app`, which puts the server together. `routes` has the API and `pages` the HTML; `access` checks
each request, and `processor` does the writing. `shells.alerts` runs the saved searches.
"""

from typing import Literal
from urllib.parse import quote, urlencode

from storyforest.views import schemas
from storyforest.views.briefing.markdown import to_markdown
from storyforest.views.briefing.schemas import Briefing
from storyforest.views.filters import BadQuery
from storyforest.views.formats import web_address

TextFormat = Literal["markdown", "html"]


def story_page(story: schemas.Story, articles: list[schemas.ArticleSummary]) -> str:
    """A story as one HTML file, for the exports."""
    from storyforest.shells.web.pages.standalone import standalone  # It imports the web framework.

    return standalone(story, articles)


def briefing_text(
    briefing: Briefing,
    format: TextFormat,
    site: str | None,
    forest: str,
    language: Literal["en", "zh"] = "en",
) -> str:
    """A briefing as Markdown, or as HTML for an email. With the server's address, it links to the pages."""
    if site and not web_address(site):
        raise BadQuery("site: it is the server's whole address, such as https://news.example")
    if format not in ("markdown", "html"):
        raise BadQuery("format: a briefing is written as markdown or html")

    def page(kind: str, id: str) -> str | None:
        query = f"?{urlencode({'forest': forest})}" if forest else ""
        return f"{site.rstrip('/')}/{kind}/{quote(id, safe='')}{query}" if site else None

    if format == "markdown":
        return to_markdown(briefing, page)
    from storyforest.shells.web.pages.email import to_email  # It imports the web framework.

    return to_email(briefing, page, language)
