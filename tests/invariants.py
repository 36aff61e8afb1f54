"""What must hold of any forest, whatever it was fed."""

from storyforest.domain.ragged import LOW_HALF
from storyforest.domain.records import age, story_id
from storyforest.store import indexes
from storyforest.store.tables import Tables
from storyforest.views.changes import updates_of
from tests.news import export


def check_forest(store):
    articles, trees = export(store)
    placed = [(id, event.id, tree.id) for tree in trees for event in tree.events for id in event.articles]
    assert sorted(placed) == sorted((article.id, article.event, article.story) for article in articles)
    assert len({article.id for article in articles}) == len(articles)
    for tree in trees:
        assert tree.title and tree.events
        earlier = {}
        for event in tree.events:
            assert event.title and event.articles
            assert event.parent is None or earlier[event.parent].started_at <= event.started_at
            earlier[event.id] = event
    updates = updates_of(store, store.changes(0, 10**9))
    assert rebuild(update.model_dump() for update in updates) == shapes(trees)
    _check_indexes(store, trees)
    by_id = {article.id: article for article in articles}
    for reprint in filter(lambda article: article.duplicate_of, articles):
        original = by_id[reprint.duplicate_of]
        assert original.event == reprint.event and not original.duplicate_of


def shapes(trees):
    return {
        tree.id: (
            tree.title,
            {event.id: (event.parent, event.title, set(event.articles)) for event in tree.events},
        )
        for tree in trees
    }


def rebuild(updates):
    """The consumer that docs/kafka.md describes."""
    titles, events, event_of, seq = {}, {}, {}, 0
    for update in updates:
        if update["seq"] <= seq:
            continue
        assert update["seq"] == seq + 1
        seq = update["seq"]
        if source := update.get("split_from"):
            assert source in (events if update["event"] else titles)
        match update["type"]:
            case "story":
                titles[update["story"]] = update["title"]
            case "event":
                assert update["story"] in titles and update["parent"] in (None, *events)
                events[update["event"]] = update
                event_of.update(dict.fromkeys(update["articles"], update["event"]))
            case "articles_removed":
                for id in update["articles"]:
                    del event_of[id]
            case "event_merged" | "event_removed":
                del events[update["event"]]
            case "story_merged" | "story_removed":
                del titles[update["story"]]
        if survivor := update["replaced_by"]:
            assert age(survivor) < age(update["event"] or update["story"])
    trees = {story: (title, {}) for story, title in titles.items()}
    for id, event in events.items():
        trees[event["story"]][1][id] = (event["parent"], event["title"], set())
    for article, id in event_of.items():
        trees[events[id]["story"]][1][id][2].add(article)
    return trees


def _check_indexes(store, trees):
    tables = Tables(store)
    stories = {tree.id for tree in trees}
    assert sorted(map(indexes.id_in, store.members(indexes.LATEST, "", 10**9))) == sorted(stories)
    for story in tables.stories.many(stories):
        for posted in tables.postings.find([str(term) for term in story.posted]):
            assert {story_id(item & LOW_HALF) for item in posted or ()} <= stories
