import json
import re

import pytest

from storyforest.shells.alerts.chat import message_of
from storyforest.shells.alerts.notices import notice_of
from storyforest.shells.alerts.queue import Alert, Call
from storyforest.shells.alerts.settings import settings_in
from storyforest.views.reader import Reader
from tests.news import DAM, analyse

FORMATS = ("slack", "mattermost", "discord", "teams")
HOSTILE = (
    "@everyone <!channel> <@U1> <at>Al</at> ~town-square [pay](https://evil.example) "
    "<https://evil.example|pay> www.evil.example **bold**\n# Heading {{DATE(1)}} \u202e"
)


@pytest.fixture
def message(store, fast):
    """The body for one article, and the lines that it shows."""

    def make(format, name="Dams", q="dam", **fields):
        fast.engine(store).apply(analyse(fast, [DAM | fields]))
        table = {"name": name, "q": q, "url": "http://room.invalid", "format": format, "on": ["broke"]}
        (watch,) = settings_in({"search": [table]}).searches
        call = Call("story-1", 0, alert=Alert("broke", "story-1", "event-1", ["dam"], 1))
        body = json.loads(message_of(notice_of(Reader(store), watch, call, "https://desk.example"), format))
        if format == "teams":
            return body, [block["inlines"][0]["text"] for block in body["attachments"][0]["content"]["body"]]
        return body, (body.get("text") or body["content"]).split("\n")

    return make


def test_a_message_reads_well(message):
    _, lines = message("slack", source="Teller Post", url="https://post.example/dam?a=1&b=2")
    assert lines == [
        "New story for “Dams”",
        "Harrow Valley dam fails",
        "Independent publishers so far: 1",
        "• Teller Post, 2024-03-05 08:00 UTC: Harrow Valley dam fails",
        "https://post.example/dam?a=1&amp;b=2",
        "The story:",
        "https://desk.example/stories/story-1?event=event-1&amp;forest=default",
        "The briefing:",
        "https://desk.example/briefing?q=dam&amp;since=2024-03-05T08%3A00%3A00Z&amp;forest=default",
    ]


@pytest.mark.parametrize("format", FORMATS)
def test_strangers_text_stays_text(message, format):
    url = "https://post.example/@everyone|x><!channel>)"
    body, lines = message(format, name=HOSTILE, title=HOSTILE, source=HOSTILE, url=url)
    links = [line for line in lines if re.fullmatch(r"<?https://[\w./?&;=%-]+>?", line)]
    assert [re.findall(r"//(.*?)/", link)[0] for link in links] == ["post.example", *["desk.example"] * 2]
    text = "\n".join(line for line in lines if line not in links)
    assert "everyone" in text and not re.search(r"[@~]\w|://|\.example|\{\{|\u202e|^#", text, re.MULTILINE)
    if format in ("slack", "mattermost"):
        assert not set("<>") & set(text)
    if format in ("mattermost", "discord"):
        assert not set("[]<>") & set(re.sub(r"\\.", "", text)) and "**bold" not in text
    assert body.get("mrkdwn", False) is False
    assert format != "discord" or body["allowed_mentions"] == {"parse": []}


@pytest.mark.parametrize("url", ["javascript:alert(1)", "https://post.example@evil.example/"])
def test_only_a_plain_web_address_is_linked(message, url):
    _, lines = message("teams", url=url)
    assert [line for line in lines if "/" in line and "desk.example" not in line] == []


def test_a_message_fits_the_room(message):
    body, _ = message("discord", name="*" * 200, q="dam " * 600, title="[dam] " * 100, source="_" * 200)
    assert len(body["content"]) <= 2000 and "stories/story-1" in body["content"]
