"""What any release stored opens whole. The kept stores are never made again."""

import json
from contextlib import closing, suppress
from itertools import count

import pytest

import storyforest
from storyforest.engine import migration
from storyforest.engine.stores import open_store
from storyforest.store.contract import FORMAT_VERSION
from storyforest.store.integrity import check
from storyforest.store.redis import RedisStore
from storyforest.store.tables import Tables
from tests.news import SAMPLE, read_jsonl
from tests.store.formats.make import PROFILES, exports_of
from tests.stores import fill_with_kept, kept


@pytest.fixture
def location(request, kind, version, tmp_path):
    location = str(tmp_path / "news.db") if kind == "sqlite" else request.getfixturevalue("own_redis")[0]
    fill_with_kept(location, version)
    return location


def holds(found, expected):
    """A later version may add fields."""
    if isinstance(expected, dict):
        return all(name in found and holds(found[name], value) for name, value in expected.items())
    if isinstance(expected, list):
        return len(found) == len(expected) and all(map(holds, found, expected))
    return found == expected


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
@pytest.mark.parametrize("kind", ["sqlite", "redis"])
def test_a_kept_store_opens_whole_and_grows(pipeline, location, kind, version):
    first = read_jsonl(SAMPLE)[0]
    for profile in PROFILES:
        with storyforest.open(location, profile, profile=profile) as forest:
            assert holds(exports_of(forest), json.loads(kept(version, "exports.json"))[kind][profile])
            added = forest.add([first, first | {"id": "late", "text": first["text"][:150] + " More soon."}])
            assert (added.known, added.new) == (1, 1)
            assert forest.article("late").event == forest.article(first["id"]).event
        with closing(open_store(location, profile)) as store:
            assert not list(check(store))


@pytest.mark.parametrize(("kind", "version"), [("sqlite", 1)])
def test_of_the_corrections_of_format_1_a_rename_can_be_undone_and_a_merge_cannot(location):
    with storyforest.open(location, "fast") as forest:
        rename, merge = forest.corrections()
        assert (rename.action, rename.can_undo, merge.action) == ("rename", True, "merge_stories")
        assert merge.made_at <= rename.made_at
        with pytest.raises(storyforest.StoryForestError, match="from an earlier release"):
            forest.correct("undo", correction=merge.id)
        assert forest.story(rename.story).title == "The dam"
        forest.correct("undo", correction=rename.id)
        assert forest.story(rename.story).title != "The dam"
    with closing(open_store(location, "fast")) as store:
        assert not list(check(store))


@pytest.mark.parametrize(("kind", "version"), [("redis", 1)])
def test_a_migration_that_is_cut_off_again_and_again_ends_whole(location, monkeypatch):
    """SQLite rolls back. Redis keeps each commit, so every attempt here is allowed one more than the last."""
    commit, left = RedisStore.commit, 0

    def dying(store, change):
        nonlocal left
        if (left := left - 1) < 0:
            raise KeyboardInterrupt
        return commit(store, change)

    monkeypatch.setattr(migration, "ARTICLES_A_COMMIT", 8)
    monkeypatch.setattr(RedisStore, "commit", dying)
    for attempts in count(1):
        left = attempts
        with suppress(KeyboardInterrupt):
            open_store(location, "default").close()
            break
    assert attempts > 3
    for profile in PROFILES:
        with storyforest.open(location, profile) as forest, closing(open_store(location, profile)) as store:
            assert holds(exports_of(forest), json.loads(kept(1, "exports.json"))["redis"][profile])
            assert not list(check(store))
            assert not any(b'"title":"Dam' in change for change in store.changes(0, 10**6))


@pytest.mark.parametrize(("kind", "version"), [("sqlite", 1)])
def test_an_upgraded_tree_has_significance_and_named_branches(location):
    with storyforest.open(location, "fast") as forest:
        story = forest.story(forest.article("sample-001").story)
        assert forest.story(story.id, limit=1).events[0].source_count > 1
        assert len({event.significance for event in story.events}) > 1
        assert story.branches
        assert {branch.name for branch in story.branches} <= {event.title for event in story.events}
    with closing(open_store(location, "fast")) as store:
        assert all(node.publishers and node.terms for node in Tables(store).stories[story.id].nodes)
