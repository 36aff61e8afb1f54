"""A briefing as HTML for an email: tables, inline styles and absolute links, and no script or image."""

from storyforest.shells.web.pages.renderer import Language, environment
from storyforest.views.briefing.markdown import PageAddress
from storyforest.views.briefing.schemas import Briefing


def to_email(briefing: Briefing, page: PageAddress, language: Language = "en") -> str:
    return environment(language).get_template("email.html").render(briefing=briefing, page_of=page)
