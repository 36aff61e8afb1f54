"""Templates, and what they all may use. Whatever they insert is escaped."""

import tomllib
from datetime import UTC, datetime
from functools import cache
from itertools import chain, pairwise
from pathlib import Path
from typing import Literal

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from storyforest.domain.own_fields import pairs_of
from storyforest.shells.web.pages.links import links_of
from storyforest.shells.web.pages.overview import overview
from storyforest.shells.web.pages.rails import rails
from storyforest.views import schemas
from storyforest.views.formats import printable, web_address
from storyforest.views.query.syntax import literal

Language = Literal["en", "zh"]

FOLDER = Path(__file__).parent
STATIC = FOLDER / "static"

_TIME_STYLES = {
    "clock": "%H:%M UTC",
    "day": "%m-%d",
    "date": "%Y-%m-%d",
    "hour": "%m-%d %H:%M UTC",
    "full": "%Y-%m-%d %H:%M UTC",
}


@cache
def environment(language: Language) -> Environment:
    """A template's texts are English, and zh.toml has the Chinese for each."""
    texts = tomllib.loads((FOLDER / "zh.toml").read_text("utf-8")) if language == "zh" else {}

    def singular(text: str) -> str:
        return str(texts.get(text, text))

    def plural(one: str, many: str, count: int) -> str:
        return str(texts.get(one, one if count == 1 else many))

    templates = Environment(
        loader=FileSystemLoader(FOLDER / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        extensions=["jinja2.ext.i18n"],
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.install_gettext_callables(singular, plural, newstyle=True)  # type: ignore[attr-defined]
    templates.filters |= {"word": singular, "utc": _utc, "web": web_address, "publisher": _publisher}
    templates.filters |= {"number": _number, "seconds": _seconds, "literal": literal, "pieces": _pieces}
    templates.filters |= {"printable": printable}
    templates.filters["pairs"] = pairs_of
    templates.tests |= {"recent": _is_recent}
    tag = "zh-Hans" if language == "zh" else "en"
    templates.globals |= {"language": tag, "overview_of": overview, "rails_of": rails, "links_of": links_of}
    return templates


def _utc(moment: datetime, style: str) -> str:
    return moment.astimezone(UTC).strftime(_TIME_STYLES[style])


def _publisher(article: schemas.ArticleSummary) -> str:
    return article.publisher or ""


def _pieces(article: schemas.FoundArticle) -> list[tuple[str, bool]]:
    """Its snippet, cut at the ends of each match, and whether each piece is one."""
    cuts = [0, *chain.from_iterable(article.highlights), len(article.snippet)]
    return [(article.snippet[a:b], place % 2 == 1) for place, (a, b) in enumerate(pairwise(cuts))]


def _is_recent(moment: datetime) -> bool:
    return (datetime.now(UTC) - moment).days == 0


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 10 else f"{round(value, 1):g}"


def _seconds(value: float) -> str:
    return f"{value:.2g} s" if value < 10 else f"{value:.0f} s" if value < 600 else f"{value / 60:,.0f} min"
