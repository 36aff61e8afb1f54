"""The index's life. Whatever becomes of it, a search gives what a new index would."""

import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import replace
from datetime import timedelta
from functools import partial
from random import Random

import pytest

import storyforest
from storyforest.domain.errors import BadCorrection, StoreError
from storyforest.domain.messages import Corrected
from storyforest.engine import reanalysis, retention
from storyforest.engine.engine import Engine
from storyforest.engine.stores import open_store, with_index
from storyforest.store import copies
from storyforest.views.filters import Counting, Search
from storyforest.views.reader import Reader
from storyforest.views.search import index as search_index
from storyforest.views.search.folders import folder_of
from storyforest.views.search.index import index_of
from storyforest.views.search.upkeep import tend_index
from tests.engine.test_following import Mirror
from tests.engine.test_properties import erratic, history, some_correction
from tests.news import DAM, NOW, TALKS, VOTE, analyse, feed

SECRET = {"id": "secret", "title": "Ferry runs aground", "text": "Qzxvjkwpt.", "published_at": "2024-03-05"}


def found(store, query=""):
    return sorted(article.id for article in Reader(store).find_articles(Search(q=query)).items)


def answers(store):
    reader = Reader(store)
    searches = [Search(q=query) for query in ("-nothing", "flood* OR 召回", "title:quill", '"after sample"')]
    finds = (reader.find_articles, reader.find_events, reader.find_stories)
    counts = [reader.counts(Counting(by=by)) for by in ("day", "source", "category", "entity")]
    return [[item.id for item in find(search).items] for find in finds for search in searches], counts


@pytest.mark.parametrize("seed", range(2))
def test_an_index_that_follows_the_log_equals_a_new_one(store, fast, fast_sample, seed):
    random = Random(seed)
    engine = Engine(store, replace(fast.models, same_event=erratic(2.5), same_story=erratic(6)))
    for turn, batch in enumerate(history(fast_sample, seed)[:10]):
        engine.apply(batch)
        with suppress(BadCorrection):
            correction = some_correction(random, list(Reader(store).all_articles()))
            engine.correct(Corrected(forest="default", id=str(turn), body=correction))
        if turn == 0:
            build = index_of(store).current().position.build
        followed, following = answers(store), store.index_home.opened.pop("default")
        assert followed == answers(store)
        store.index_home.opened["default"] = following
    assert index_of(store).current().position.build == build


def test_it_follows_a_reanalysis_and_so_do_filtered_feeds(store, fast):
    engine = fast.engine(store)
    engine.apply(analyse(fast, [DAM, VOTE]))
    mirrors = [Mirror(store, lang=lang) for lang in ("en", "de")]
    assert [bool(mirror.catch_up()) for mirror in mirrors] == [True, False]

    def as_german(batch):
        return fast.analyse(
            [it.model_copy(update={"article": it.article.model_copy(update=german)}) for it in batch]
        )

    german = {"lang": "de", "title": "Der Damm ist gebrochen", "text": "Drei Dörfer stehen unter Wasser."}
    list(reanalysis.reanalyse(engine, as_german, 10))
    assert len(Reader(store).stories(lang="de")) == 2
    for mirror in mirrors:
        mirror.catch_up()
        mirror.assert_equals_the_store()


@pytest.mark.parametrize("harm", ["deleted", "emptied", "garbled"])
def test_it_is_built_again_when_its_folder_is(connect, fast, harm):
    store = connect()
    fast.engine(store).apply(analyse(fast, [DAM, VOTE]))
    assert found(store, "Maro") == ["dam"]
    for file in folder_of(store).glob("files/*"):
        file.unlink()
        if harm == "garbled":
            file.write_bytes(b"nonsense" * 9)
        elif harm == "emptied":
            file.touch()
    if harm == "deleted":
        shutil.rmtree(folder_of(store).parent)
    fast.engine(store).apply(analyse(fast, [TALKS]))
    assert found(store, "Maro") == found(connect(), "Maro") == ["dam", "talks"]


_DYING = """
import os, sys
from storyforest.engine.stores import open_store
from storyforest.views.search import index

store = open_store(sys.argv[1], "default")
index._BATCH = 10
for moment in sys.stdin:  # Each child is killed as it makes its call of that number.
    if not os.fork():
        calls = iter(range(int(moment)))
        def count(frame, event, _):
            if frame.f_code.co_filename == index.__file__ and next(calls, None) is None:
                os.kill(os.getpid(), 9)
        sys.setprofile(count)
        index.Index(open_store(sys.argv[1], "default")).current()
        os._exit(0)
    print(os.waitstatus_to_exitcode(os.wait()[1]), flush=True)
"""


def test_a_kill_at_any_moment_leaves_an_index_that_catches_up(tmp_path, fast, fast_sample):
    path, random, killed = str(tmp_path / "news.db"), Random(0), 0
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", _DYING, path], **options) as dying:
        for start in range(0, len(fast_sample), 8):
            with closing(open_store(path, "default")) as store:
                fast.engine(store).apply(fast_sample[start : start + 8])
                for _ in range(3):
                    print(random.randrange(20, 200), file=dying.stdin, flush=True)
                    killed += int(dying.stdout.readline()) == -signal.SIGKILL
                assert found(store) == sorted(message.id for message in fast_sample[: start + 8])
    assert killed >= 8
    with closing(open_store(path, "default")) as store, closing(open_store(path, "default")) as other:
        assert answers(store) == answers(with_index(other, tmp_path / "new"))


def test_connections_that_share_a_folder_take_turns(connect, fast, fast_sample):
    engine, readers = fast.engine(connect()), [connect() for _ in range(3)]
    with ThreadPoolExecutor(6) as pool:
        for end in range(20, 81, 20):
            feed(engine, fast_sample[end - 20 : end])
            assert [len(ids) for ids in pool.map(found, readers * 2)] == [end] * 6
    assert index_of(readers[0]).current().position.generation == 4


def test_another_store_at_the_same_address_gets_its_own(tmp_path, fast, monkeypatch):
    monkeypatch.setattr(
        "storyforest.store.contract.time.time", lambda: 1_800_000_000
    )  # So the logs are equal.
    path = tmp_path / "news.db"
    for text in ("Walrus.", "Penguin."):
        path.unlink(missing_ok=True)
        with closing(open_store(str(path), "default")) as store:
            fast.engine(store).apply(analyse(fast, [SECRET | {"text": text}]))
            assert found(store, text) == ["secret"]


def test_a_forest_sees_nothing_of_another(connect, fast):
    store = connect()
    other = store.of(store.forest.upper())
    fast.engine(store).apply(analyse(fast, [DAM]))
    fast.engine(other).apply(analyse(fast, [TALKS]))
    assert (found(store, "Maro"), found(other, "Maro")) == (["dam"], ["talks"])


def test_a_restore_takes_back_what_came_after_the_backup(connect, fast, tmp_path):
    store = connect()
    fast.engine(store).apply(analyse(fast, [DAM]))
    with closing(open_store(str(tmp_path / "backup.db"), store.forest)) as backup:
        copies.copy(store, backup, store.forest, replace=False)
        fast.engine(store).apply(analyse(fast, [TALKS]))
        assert Reader(store).counts(Counting(q="Maro"))[0].articles == 2
        copies.copy(backup, store, store.forest, replace=True, restoring=True)
    assert Reader(store).counts(Counting(q="Maro"))[0].articles == 1


def test_what_expires_is_gone_though_the_log_was_trimmed_past_the_index(store, fast):
    engine, later = fast.engine(store), NOW + timedelta(days=36_500)
    engine.apply(analyse(fast, [DAM]))
    assert found(store) == ["dam"]
    engine.apply(analyse(fast, [VOTE]) + analyse(fast, [TALKS], later))
    list(retention.expire(engine, 1, now=later.timestamp()))
    assert store.first_seq() == store.head().seq
    assert [count.articles for count in Reader(store).counts(Counting())] == [1] and found(store) == ["talks"]


@pytest.mark.parametrize("cleaned_at_once", [1000, 2])
def test_a_removed_articles_words_leave_the_files(connect, fast, monkeypatch, cleaned_at_once):
    monkeypatch.setattr(search_index, "CLEANED_AT_ONCE", cleaned_at_once)
    store = connect()
    fast.engine(store).apply(analyse(fast, [DAM, VOTE, TALKS, SECRET, VOTE | {"id": "copy"}]))
    assert found(store, "qzxvjkwpt") == ["secret"] and holds_the_word(store)
    fast.engine(store).apply(analyse(fast, [{"id": "secret", "withdrawn": True}]))
    tend_index(store)
    assert not found(store, "qzxvjkwpt") and holds_the_word(store) == (cleaned_at_once == 2)
    monkeypatch.setattr(search_index, "CLEANED_WITHIN_SECONDS", -1)
    tend_index(store)
    assert not holds_the_word(store) and found(store) == ["copy", "dam", "talks", "vote"]


def holds_the_word(store):
    """The dictionaries are compressed, so they are asked. No file may be left that they do not stand for."""
    files = folder_of(store) / "files"
    listed = (files / "meta.json").read_text().replace("-", "")
    assert all(file.stem in listed for file in files.glob("*.term"))
    return bool(index_of(store).current().searcher.terms_with_prefix("text_forms", "qzxvjkwpt"))


def test_no_body_reaches_the_index_unless_texts_are_kept(tmp_path):
    with storyforest.open(tmp_path / "news.db", profile="fast", keep_text=False) as forest:
        forest.add([DAM, VOTE])
        assert [it.snippet for it in forest.articles("fails")] == [DAM["title"]]
        assert not forest.articles('"gave way"')
    with closing(open_store(str(tmp_path / "news.db"), "default")) as store:
        assert not index_of(store).current().searcher.terms_with_prefix("text", "")


def test_where_no_folder_can_be_made_a_temporary_one_serves_unless_one_was_named(tmp_path, fast):
    (tmp_path / "news.db.search").touch()
    with closing(open_store(str(tmp_path / "news.db"), "default")) as store:
        fast.engine(store).apply(analyse(fast, [DAM]))
        assert found(store, "Maro") == ["dam"]
    with (
        closing(open_store(str(tmp_path / "news.db"), "default")) as store,
        pytest.raises(StoreError, match="index"),
    ):
        found(with_index(store, tmp_path / "news.db.search"))


def test_a_plain_list_imports_no_tantivy_and_makes_no_index(tmp_path, fast):
    with closing(open_store(str(tmp_path / "storyforest.db"), "default")) as store:
        fast.engine(store).apply(analyse(fast, [DAM]))
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-c",
        "from storyforest.shells.cli import main; main()",
        "stories",
    ]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert DAM["title"] in done.stdout and "tantivy" not in done.stderr
    assert not list(tmp_path.glob("*.search"))


def test_a_temporary_index_loses_removed_words_too(tmp_path, fast):
    (tmp_path / "news.db.search").touch()
    with closing(open_store(str(tmp_path / "news.db"), "default")) as store:
        fast.engine(store).apply(analyse(fast, [DAM, SECRET]))
        assert found(store, "qzxvjkwpt") == ["secret"]
        fast.engine(store).apply(analyse(fast, [{"id": "secret", "withdrawn": True}]))
        tend_index(store)
        assert not index_of(store)._snapshot.searcher.terms_with_prefix("text_forms", "qzxvjkwpt")


def test_it_follows_undos_and_an_expiry_that_leaves_the_log_whole(store, fast, news):
    random, engine = Random(0), fast.engine(store)
    engine.apply(news)
    build, undone = index_of(store).current().position.build, 0

    def assert_equals_a_new_index():
        followed, following = answers(store), store.index_home.opened.pop("default")
        assert followed == answers(store)
        store.index_home.opened["default"] = following

    for turn in range(12):
        with suppress(BadCorrection):
            correction = some_correction(random, list(Reader(store).all_articles()))
            engine.correct(Corrected(forest="default", id=str(turn), body=correction))
            index_of(store).current()
            undo = {"action": "undo", "correction": str(turn)}
            engine.correct(Corrected(forest="default", id=f"undo {turn}", body=undo))
            undone += 1
            assert_equals_a_new_index()
    oldest = [article.id for article in Reader(store).all_articles()][:20]
    assert engine.transact(partial(retention._remove_articles, oldest, 10**6)) == 20
    assert_equals_a_new_index()
    assert undone > 5 and index_of(store).current().position.build == build
