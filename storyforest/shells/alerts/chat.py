"""A call as a message for a chat room's incoming webhook.

Headlines, publishers and the names of searches come from strangers. They must mention nobody, and become no
link and no markup. The only links are whole addresses, shown as they are, each on its own line.
"""

import html
import json
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple
from urllib.parse import quote

from storyforest.shells.alerts.notices import Notice
from storyforest.shells.alerts.settings import Format

_ARTICLES = 3
_MAX_TEXT = 200
_MAX_MESSAGE = {"discord": 2000}
_USUAL_MAX_MESSAGE = 3900

_UNSEEN = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")  # Control and direction characters.
# A space without width goes where a room would see a mention, a channel, an address or a template.
_LIVE = re.compile(r"(?<=[@#~])(?=\S)|(?<=:)(?=/)|(?<=\w[.。])(?=[^\W\d]{2})(?![一-鿿])|(?<=\{)(?=\{)")
_MARKDOWN = re.compile(r"[\\`*_~|\[\]#$<>]")
_WEB_ADDRESS = re.compile(r"https?://[\w.:\[\]-]+(?=[/?#]|$)", re.IGNORECASE | re.ASCII)


class Line(NamedTuple):
    """Some text, or else a link."""

    text: str = ""
    link: str = ""
    is_bold: bool = False


def message_of(notice: Notice, format: Format) -> bytes:
    lines = list(_lines_of(notice))
    limit = _MAX_MESSAGE.get(format, _USUAL_MAX_MESSAGE)

    def written(write: Callable[[Line], str]) -> str:
        """The lines that fit. None is cut, which could leave half an escape."""
        text = ""
        for line in map(write, lines):
            text += line + "\n" if len(text) + len(line) < limit else ""
        return text.rstrip()

    body: dict[str, Any]
    match format:
        case "slack":
            body = {
                "text": written(_for_slack),
                "mrkdwn": False,
                "unfurl_links": False,
                "unfurl_media": False,
            }
        case "mattermost":
            body = {"text": written(_for_mattermost)}
        case "discord":
            body = {"content": written(_in_markdown), "allowed_mentions": {"parse": []}}
        case _:
            card = {"type": "AdaptiveCard", "version": "1.2", "body": list(map(_for_teams, lines))}
            attachment = {"contentType": "application/vnd.microsoft.card.adaptive", "content": card}
            body = {"type": "message", "attachments": [attachment]}
    return json.dumps(body).encode()


def _lines_of(notice: Notice) -> Iterator[Line]:
    alert, story, event = notice.call.alert, notice.story, notice.event
    occasion = alert.occasion if alert else None
    what = {
        None: "New event",
        "broke": "New story",
        "spread": "Spreading",
        "developed": "New development",
    }[occasion]
    yield Line(f"{what} for “{_inert(notice.watch.name)}”")
    yield Line(_inert(story.title if occasion == "spread" else event.title), is_bold=True)
    if occasion != "spread" and story.title != event.title:
        yield Line(f"In the story: {_inert(story.title)}")
    if alert:
        yield Line(f"Independent publishers so far: {alert.publishers}")
    for article in notice.articles[:_ARTICLES]:
        source = f"{_inert(article.publisher)}, " if article.publisher else ""
        headline = f": {_inert(article.title)}" if article.title else ""
        yield Line(f"• {source}{article.published_at:%Y-%m-%d %H:%M} UTC{headline}")
        yield from _link(article.url or "")
    for name, address in notice.links.items() if notice.public_url else ():
        yield Line(f"The {name}:")
        yield from _link(address)


def _inert(text: str) -> str:
    text = " ".join(_UNSEEN.sub(" ", text).split())
    return _LIVE.sub("\u200b", text if len(text) <= _MAX_TEXT else text[: _MAX_TEXT - 1] + "…")


def _link(address: str) -> Iterator[Line]:
    """Only a web address, without a user's name, which could pass for the host."""
    if site := _WEB_ADDRESS.match(address):
        yield Line(link=site[0] + quote(address[site.end() :], safe="/?#&=%+:,;"))


def _for_slack(line: Line) -> str:
    return html.escape(line.link or line.text, quote=False)


def _for_mattermost(line: Line) -> str:
    """It reads Slack's <…> before it reads Markdown, so a backslash would not do for those."""
    return _in_markdown(line._replace(text=html.escape(line.text, quote=False)))


def _in_markdown(line: Line) -> str:
    text = _MARKDOWN.sub(r"\\\g<0>", line.text)
    return f"<{line.link}>" if line.link else f"**{text}**" if line.is_bold and text else text


def _for_teams(line: Line) -> dict[str, Any]:
    """A TextRun is not read as Markdown."""
    run: dict[str, Any] = {"type": "TextRun", "text": line.link or line.text}
    if line.link:
        run["selectAction"] = {"type": "Action.OpenUrl", "url": line.link}
    if line.is_bold:
        run["weight"] = "Bolder"
    return {"type": "RichTextBlock", "inlines": [run], "spacing": "Small"}
