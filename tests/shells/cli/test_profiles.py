"""A forest knows its profile. The encoder is missing here, so taking a fast forest for standard fails."""

import json

import httpx
import pytest

import storyforest as library
from storyforest.domain.dialect import PLAIN
from storyforest.domain.errors import ModelMismatch
from storyforest.engine.engine import Engine
from storyforest.engine.pipeline import Pipeline, profile_of
from storyforest.shells.kafka.settings import Kafka
from storyforest.shells.monitoring import Monitor
from storyforest_workers.analyse import AnalyseStep
from storyforest_workers.cluster import ClusterStep
from storyforest_workers.enrich import EnrichStep
from storyforest_workers.ownership import Forests
from storyforest_workers.step import Incoming
from tests.commands import command
from tests.news import DAM, DAM_AGAIN, NOW, VOTE, analyse, groups, write_jsonl
from tests.serving import serving, wait_for
from tests.stores import opened

TOGETHER = {frozenset({"dam", "dam-again"})}


@pytest.fixture
def path(tmp_path, fast, monkeypatch):
    """Of a store whose default forest is fast, and holds one article."""
    monkeypatch.setenv("STORYFOREST_ENCODER", str(tmp_path))
    monkeypatch.setenv("STORYFOREST_STORE", str(tmp_path / "news.db"))
    with opened(tmp_path / "news.db") as store:
        Engine(store, fast.models).apply(analyse(fast, [DAM]))
    return tmp_path / "news.db"


def batch_of(values):
    return [Incoming("topic", 0, offset, NOW, value) for offset, value in enumerate(values)]


def through_the_workers(store, rows, analysing, store_of_analyse=None):
    """The cluster worker names no profile. Gives the reasons of its rejections."""
    sent, plain = [], Pipeline()

    def send(messages):
        sent.extend(message.value for message in messages)
        return []

    step = AnalyseStep(analysing, "default", PLAIN, "analysed", send, store_of_analyse)
    assert not step.handle(batch_of(json.dumps(row).encode() for row in rows)).rejected
    forests = Forests(lambda name: plain.engine(store.of(name)), lambda: 1, lambda: {0})
    cluster = ClusterStep(store, forests, Kafka("127.0.0.1:1"), send, Monitor("cluster"), pipeline=plain)
    return [reason for _, reason in cluster.handle(batch_of(list(sent))).rejected]


def test_python_adds_matches_and_compares_in_the_forests_profile(path, tmp_path):
    with library.open(path, encoder=str(tmp_path)) as forest:
        assert forest.match(DAM_AGAIN).event == forest.article("dam").event
        assert forest.add([DAM_AGAIN]).new == 1
        assert forest.compare("dam", "dam-again").verdict == "same"
    with library.open(path, "other", encoder=str(tmp_path)) as forest:
        assert forest.add([VOTE | {"forest": "default"}]).new == 1


def test_a_profile_that_contradicts_the_forest_is_refused(path, deep):
    with opened(path) as store, pytest.raises(ModelMismatch, match="has the profile fast"):
        deep.engine(store).apply(analyse(deep, [VOTE]))


def test_a_deep_forest_stays_deep_and_a_new_one_is_standard(store, pipeline, deep):
    deep.engine(store).apply(analyse(deep, [DAM]))
    for each in (store, store.of("new")):
        pipeline.engine(each).apply(analyse(pipeline, [VOTE]))
    assert (profile_of(store), profile_of(store.of("new"))) == ("deep", "standard")
    assert pipeline.for_forest(store).analyser is pipeline.analyser  # The encoder is loaded once.


def test_compare_and_follow_take_the_forests_profile(path, tmp_path):
    other = write_jsonl(tmp_path / "other.jsonl", [DAM_AGAIN])
    assert json.loads(command("compare", "dam", other, "--json"))["verdict"] == "same"
    feed = tmp_path / "feed.rss"
    item = "<item><guid>urn:vote</guid><title>Orlu elected mayor</title></item>"
    feed.write_text(f'<rss version="2.0"><channel><title>News</title>{item}</channel></rss>')
    assert json.loads(command("follow", feed, "--once", "--json"))["delivered"] == 1


def test_ingest_reanalyse_expire_and_doctor_take_the_forests_profile(path, tmp_path):
    assert command("ingest", write_jsonl(tmp_path / "more.jsonl", [DAM_AGAIN])).startswith("1 new")
    assert command("reanalyse") == "2 reanalysed\n"
    assert command("expire", "--keep-days", 100_000) == "default: 0 removed\n"
    assert "failed" not in command("doctor")
    with opened(path) as store:
        assert profile_of(store) == "fast" and groups(store) == TOGETHER


def test_a_server_takes_each_forests_profile(path, tmp_path, fast):
    with serving(path, pipeline=Pipeline(encoder=str(tmp_path))) as address, opened(path, "later") as later:
        wait_for(lambda: httpx.get(f"{address}/readyz").is_success)
        Engine(later, fast.models).apply(analyse(fast, [DAM]))
        for forest in ("default", "later"):
            with httpx.Client(base_url=f"{address}/v1", params={"forest": forest}, timeout=60) as api:
                assert api.post("/match", json=DAM_AGAIN).json()["event"] == "event-1"
                assert api.post("/articles", json=[DAM_AGAIN]).json()["items"][0]["outcome"] == "new"
                assert api.post("/compare", json={"a": "dam", "b": "dam-again"}).json()["verdict"] == "same"


def test_workers_learn_a_forests_profile_from_the_store(path, tmp_path):
    without_encoder = Pipeline(encoder=str(tmp_path))
    with opened(path) as store:
        assert through_the_workers(store, [DAM_AGAIN], without_encoder, store) == []
        assert groups(store) == TOGETHER
        enrich = EnrichStep(store, without_encoder, "analysed", lambda _: [])
        assert enrich.handle(batch_of(store.changes(0, 100))).given == 0


def test_one_batch_serves_forests_of_several_profiles(path, pipeline):
    with opened(path) as store:
        assert through_the_workers(store, [VOTE | {"forest": "new"}, DAM_AGAIN], pipeline, store) == []
        assert groups(store) == TOGETHER and profile_of(store.of("new")) == "standard"


def test_a_new_forest_takes_its_profile_from_the_analyse_worker(store, fast, pipeline):
    assert through_the_workers(store, [DAM, DAM_AGAIN], fast) == []
    assert profile_of(store) == "fast" and groups(store) == TOGETHER
    (reason,) = through_the_workers(store, [VOTE], pipeline)
    assert "--profile" in reason
