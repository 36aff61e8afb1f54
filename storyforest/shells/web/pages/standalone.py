"""A story as one HTML file that needs no server."""

from base64 import b64encode
from collections.abc import Iterable
from hashlib import sha256

from markupsafe import Markup

from storyforest.shells.web.pages.branches import grow, most_significant
from storyforest.shells.web.pages.outline import outline_of
from storyforest.shells.web.pages.panel import Panel
from storyforest.shells.web.pages.renderer import STATIC, Language, environment
from storyforest.views import schemas

_ASSETS = ("style.css", "story.css", "page.js", "story.js")


def standalone(story: schemas.Story, articles: Iterable[schemas.ArticleSummary]) -> str:
    """It is worded in the language of most of its articles. Its policy lets only its own assets run."""
    by_id = {article.id: article for article in articles}
    language: Language = "zh" if 2 * sum(it.lang == "zh" for it in by_id.values()) > len(by_id) else "en"
    tree = grow(story.events, story.branches)
    panels = {
        node.event.id: Panel(
            node.event,
            node.parent.event if node.parent else None,
            [by_id[id] for id in node.event.articles if id in by_id],
        )
        for node in tree.nodes
    }
    assets = {name: (STATIC / name).read_text("utf-8") for name in _ASSETS}
    hashes = " ".join(
        f"'sha256-{b64encode(sha256(it.encode()).digest()).decode()}'" for it in assets.values()
    )
    page = environment(language).get_template("story.html")
    return page.render(
        story=story,
        tree=tree,
        outline=outline_of(story.events, story.branches),
        until=story.cut and story.cut.until,
        panel=panels[most_significant(story.events).id],
        panels=panels.values(),
        is_chosen=False,
        link=None,
        address=lambda event: f"#{event or ''}",
        assets={name: Markup(text) for name, text in assets.items()},
        policy=f"default-src 'none'; style-src {hashes}; script-src {hashes}",
    )
