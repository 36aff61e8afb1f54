import pytest

from storyforest.engine.engine import Engine
from storyforest.views.reader import Reader
from tests.big_event import follow_ups, reports
from tests.news import DAM, VOTE, analyse, feed


@pytest.mark.long
def test_a_thousand_reports_stay_one_node_and_the_follow_ups_hang_from_it(store, pipeline):
    others = [row | {"published_at": "2024-09-10T12:00:00Z"} for row in (DAM, VOTE)]
    feed(Engine(store, pipeline.models), analyse(pipeline, [*others, *reports(1000), *follow_ups()]))
    reader = Reader(store)
    first, *later = reader.story(reader.article("report-0").story).events
    assert (len(first.articles), first.source_count) == (1000, 200)
    assert [event.articles for event in later] == [[row["id"]] for row in follow_ups()]
    assert later[0].parent == first.id and all(event.parent for event in later)
