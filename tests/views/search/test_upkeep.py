"""A server's index, when another process or a failover changes the store under it."""

import pwd
from contextlib import closing
from threading import Event

import pytest

from storyforest.engine.stores import open_store, with_index
from storyforest.shells import removals
from storyforest.views.search import index as search_index
from storyforest.views.search.folders import folder_of
from storyforest.views.search.index import index_of
from storyforest.views.search.upkeep import Round, tend_index
from tests.news import DAM, TALKS, VOTE, analyse
from tests.views.search.test_index import SECRET, found, holds_the_word


@pytest.fixture
def served(empty, tmp_path):
    with closing(open_store(empty, "default")) as store:
        yield with_index(store, tmp_path / "server")


@pytest.mark.parametrize("is_asked", [True, False])
def test_a_server_rids_its_files_of_what_another_process_removed(empty, served, fast, monkeypatch, is_asked):
    monkeypatch.setattr(search_index, "CLEANED_AT_ONCE", 2)
    monkeypatch.setattr(search_index, "SOON_SECONDS_AN_ARTICLE", 1000)
    upkeep = Round(served, Event())
    with closing(open_store(empty, "default")) as elsewhere:
        fast.engine(elsewhere).apply(analyse(fast, [DAM, VOTE, TALKS, SECRET]))
        upkeep.make()
        fast.engine(elsewhere).apply(analyse(fast, [{"id": "secret", "withdrawn": True}]))
        upkeep.make()
        assert holds_the_word(served)
        if is_asked:
            tend_index(elsewhere, at_once=True)
        else:
            monkeypatch.setattr(search_index, "SOON_SECONDS_AN_ARTICLE", 0)
    upkeep.make()
    assert not holds_the_word(served) and found(served) == ["dam", "talks", "vote"]


def test_a_server_rids_its_files_of_a_forest_that_another_process_dropped(empty, served, fast):
    fast.engine(served).apply(analyse(fast, [DAM, SECRET]))
    assert found(served, "qzxvjkwpt")
    with closing(open_store(empty, "default")) as elsewhere:
        removals.drop(elsewhere, yes=True)
    Round(served, Event()).make()
    held = served.index_home.opened["default"]._snapshot  # A search would bring it up to date itself.
    assert not held.searcher.terms_with_prefix("text_forms", "") and not holds_the_word(served)


def test_a_server_removes_the_index_of_a_forest_that_is_gone(served, fast):
    for name in ("kept", "gone"):
        found(served.of(name))
    fast.engine(served.of("kept")).apply(analyse(fast, [DAM]))
    served.index_home.opened.clear()  # As after a restart.
    Round(served, Event()).make()
    assert folder_of(served.of("kept")).exists() and not folder_of(served.of("gone")).exists()


@pytest.mark.parametrize("since", [[], [VOTE], [VOTE, TALKS]], ids=["ahead", "level", "behind"])
def test_an_index_of_a_history_that_a_failover_lost_is_built_again(served, store, fast, since):
    """The store goes back with no mark in its log, and may then count up to the index's change, or on."""
    fast.engine(served).apply(analyse(fast, [DAM]))
    store.load(served.dump(), replace=False)
    fast.engine(served).apply(analyse(fast, [SECRET]))
    assert found(served) == ["dam", "secret"]
    lost = index_of(served).current().position
    served.load(store.dump(), replace=True)
    fast.engine(served).apply(analyse(fast, since))
    seq = served.head().seq
    assert [seq < lost.seq, seq == lost.seq, seq > lost.seq][len(since)]
    assert found(served) == sorted(["dam", *(row["id"] for row in since)])
    assert index_of(served).current().position.build != lost.build


def test_without_a_home_a_temporary_folder_serves(redis_url, fast, monkeypatch, tmp_path):
    monkeypatch.delenv("XDG_CACHE_HOME")
    monkeypatch.delenv("HOME", raising=False)
    monkeypatch.setattr(pwd, "getpwuid", {}.__getitem__)
    monkeypatch.chdir(tmp_path)
    with closing(open_store(redis_url, "homeless")) as store:
        fast.engine(store).apply(analyse(fast, [DAM]))
        assert found(store, "Maro") == ["dam"] and folder_of(store).is_dir()
    assert not list(tmp_path.iterdir())
