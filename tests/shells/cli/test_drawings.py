"""The drawings that the commands print."""

from rich.console import Console

from storyforest.shells.cli.drawings import story_tree
from storyforest.shells.cli.tables import Table
from storyforest.views import schemas
from storyforest.views.reader import Reader
from tests.news import DAM, analyse


def test_an_event_has_a_colon_only_if_its_frame_says_something(store, fast):
    fast.engine(store).apply(analyse(fast, [DAM]))
    story = Reader(store).story("story-1")

    def drawn(place):
        frame = schemas.Frame(category="", trigger=None, participants=[], place=place, date=None)
        events = [story.events[0].model_copy(update={"frame": frame})]
        console = Console(width=200)
        with console.capture() as captured:
            console.print(story_tree(story.model_copy(update={"events": events})))
        return captured.get()

    assert "[event-1 ×1]" in drawn(None)
    assert "[event-1 ×1: Eldwick]" in drawn("Eldwick")


def test_a_table_in_a_pipe_has_the_columns_that_it_has_in_a_terminal():
    table = Table(
        ("story", "articles", "title", "to"), [("story-12", 3, "洪水 [b]\x1b\nx", "a"), ("s", 10, "", "b")]
    )
    console = Console(width=100, record=True)
    console.print(table)
    assert list(table.lines()) == [line.rstrip() for line in console.export_text().splitlines()]
