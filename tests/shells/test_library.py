from datetime import UTC, datetime

import pytest

import storyforest
from tests.news import DAM, DAM_AGAIN, VOTE


def test_add_search_and_read_again_after_reopening(location, pipeline):
    with storyforest.open(location, forest="python") as forest:
        added = forest.add(iter([DAM_AGAIN, {"text": ""}, storyforest.Article(**DAM), VOTE | {"id": 7}]))
        assert (added.new, list(added.rejected)) == (3, [1])
        assert forest.add(DAM).known == 1
        forest.add([VOTE | {"forest": "python elsewhere"}])
    with storyforest.open(location, forest="python") as forest:
        assert [story.article_count for story in forest.stories(sort="size")] == [2, 1]
        assert len(forest.stories(limit=1)) == 1 and forest.stories("dam Selwick") == []
        (found,) = forest.stories("HARROW")
        (event,) = forest.story(found.id).events
        assert event.articles == ["dam", "dam-again"] and event.parent is None
        assert event.started_at == datetime(2024, 3, 5, 8, tzinfo=UTC)
        assert forest.event(event.id) == event and forest.article(7).text == VOTE["text"]
        with pytest.raises(storyforest.NotFound):
            forest.story("story-99")
    with storyforest.open(location, forest="python elsewhere") as forest:
        assert [story.title for story in forest.stories()] == [VOTE["title"]]
