"""`storyforest mcp`, through the SDK's own client."""

import os
import re
import subprocess
import sys
from contextlib import closing

import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

from storyforest.engine.stores import open_store
from storyforest.views.filters import Counting, parse
from storyforest.views.reader import Reader
from tests.commands import BIN
from tests.news import analyse

LONG = {
    "id": "long",
    "title": "Quillon lighthouse is restored",
    "text": "The keepers of Quillon lighthouse\npolished its lamp. " * 100 + "Finis.",
    "source": "BBC News",
    "url": "https://wire.example/quillon",
    "published_at": "2025-03-09T10:00Z",
}


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return str(tmp_path_factory.mktemp("mcp") / "news.db")


@pytest.fixture(scope="module")
def reader(path, fast, fast_sample):
    with closing(open_store(path, "default")) as store:
        fast.engine(store).apply([*fast_sample, *analyse(fast, [LONG])])
        yield Reader(store)


@pytest.fixture(scope="module")
def connection(path, reader):
    command = StdioServerParameters(
        command=str(BIN / "storyforest"), args=["mcp", "--store", path], env=dict(os.environ)
    )
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(Client(command)) as client:
        yield portal, client


@pytest.fixture
def ask(connection):
    portal, client = connection

    def call(tool, refused=False, **arguments):
        result = portal.call(client.call_tool, tool, arguments)
        assert result.is_error == refused, result
        return result.content[0].text

    return call


def cited(answer):
    return re.findall(r"^  \[(.+?)\] ", answer, re.MULTILINE)


def test_every_listed_tool_answers_and_changes_nothing(connection, ask, reader):
    portal, client = connection
    head = reader.store.head()
    ids = {"read_story": {"id": reader.article("long").story}, "read_article": {"id": "long"}}
    tools = portal.call(client.list_tools).tools
    assert {tool.name for tool in tools} == {
        "search_articles",
        "search_stories",
        "count_articles",
        "read_briefing",
        *ids,
    }
    for tool in tools:
        assert tool.description and tool.annotations.read_only_hint
        assert tool.input_schema.get("required", []) == list(ids.get(tool.name, {}))
        assert 0 < len(ask(tool.name, **ids.get(tool.name, {}))) < 6000
    assert reader.store.head() == head


def test_a_briefing_cites_the_period_alone_and_gives_the_next_cursor(ask):
    answer = ask("read_briefing", q="Harrowmere", since="2025-04-10")
    assert "New event" in answer and "Follows from" in answer and cited(answer)
    assert set(re.findall(r"\] .*?, (2025-\d\d)", answer)) == {"2025-04"}
    assert "nothing new" in ask("read_briefing", cursor=answer.rpartition("=")[2])


def test_searches_cite_the_articles_that_match(ask):
    citation = "[long] BBC News, 2025-03-09, https://wire.example/quillon"
    for tool in ("search_articles", "search_stories"):
        answer = ask(tool, q='"polished its lamp"')
        assert citation in answer and cited(answer) == ["long"]
        assert cited(ask(tool, about="Quillon lighthouse keepers"))[0] == "long"
    assert len(ask("search_articles", q="Quillon").splitlines()) == 3
    assert set(cited(ask("search_stories", q='"Conrad Bexley"'))) <= set(
        cited(ask("search_articles", q='"Conrad Bexley"'))
    )
    assert "similar name: BBC News" in ask("search_articles", source="BBC Newz")


def test_a_cursor_leads_on(ask):
    first = ask("search_articles", q="Harrowmere", limit=2)
    second = ask("search_articles", q="Harrowmere", limit=2, cursor=first.rpartition("cursor=")[2])
    assert cited(first) + cited(second) == cited(ask("search_articles", q="Harrowmere", limit=4))
    assert len(cited(second)) == 2


def test_counts_say_what_they_leave_out(ask, reader):
    days = reader.counts(parse(Counting, q="Harrowmere"))
    total, *rows, cut = map(str.strip, ask("count_articles", q="Harrowmere", limit=2).splitlines())
    assert total == f"Articles: {sum(day.articles for day in days)}. By day:"
    assert rows == [f"{day.key}: {day.articles}" for day in days[-2:]]
    assert "Only the last 2" in cut


def test_a_folded_story_unfolds(ask, reader):
    story = max(reader.all_trees(), key=lambda tree: len(tree.events))

    def events_in(answer):
        return re.findall(r"^(event-\d+),", answer, re.MULTILINE)

    whole = ask("read_story", id=story.id)
    assert events_in(whole) == [event.id for event in story.events]
    assert {event.articles[0] for event in story.events} <= set(cited(whole))
    folded = ask("read_story", id=story.id, limit=2)
    assert len(events_in(folded)) == 2
    hidden, under = re.search(r"Folded events: (\d+). Unfold with under=(\S+)", folded).groups()
    unfolded = events_in(ask("read_story", id=story.id, under=under))
    assert len(set(unfolded) - set(events_in(folded))) >= int(hidden) > 0


def test_a_long_article_comes_in_parts(ask):
    first = ask("read_article", id="long")
    assert "Finis." not in first
    assert ask("read_article", id="long", start=int(first.rpartition("start=")[2])).endswith("Finis.")


@pytest.mark.parametrize(
    ("tool", "arguments", "message"),
    [
        ("search_articles", {"q": 'flood "dam'}, "q: at character 7, this quotation mark is never closed"),
        ("search_stories", {"model": "BBC"}, "there is no parameter 'model'"),
        ("count_articles", {"since": "2025-03-09", "until": "2025-03-01"}, "is after until"),
        ("read_story", {"id": "story-999"}, "has no story 'story-999'"),
        ("read_article", {}, "id: Field required"),
        ("delete", {}, "There is no tool 'delete'"),
    ],
)
def test_bad_arguments_get_the_products_message(ask, tool, arguments, message):
    assert message in ask(tool, refused=True, **arguments)


def test_other_commands_do_not_import_the_sdk():
    code = "import sys, storyforest.shells.cli; sys.exit('mcp' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
