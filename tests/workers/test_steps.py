"""The two steps on a real Redis, with a list in place of Kafka."""

import gzip
import json
from contextlib import closing
from dataclasses import replace
from itertools import count

import pytest
import redis

from storyforest.domain.corrections import DeleteArticle
from storyforest.domain.dialect import PLAIN
from storyforest.domain.errors import ModelMismatch
from storyforest.domain.messages import Analysed, Corrected, MetaChanged
from storyforest.engine.engine import Engine
from storyforest.engine.stores import open_store
from storyforest.shells.kafka.client import partition_of
from storyforest.shells.kafka.settings import Kafka, KafkaAway
from storyforest.shells.monitoring import Monitor
from storyforest.store.integrity import check
from storyforest_workers.analyse import AnalyseStep
from storyforest_workers.cluster import ClusterStep
from storyforest_workers.ownership import Forests
from storyforest_workers.retention import Expiry
from storyforest_workers.retries import with_retries
from storyforest_workers.step import Incoming, NotOwner
from tests.invariants import rebuild, shapes
from tests.news import DAM, NOW, VOTE, export
from tests.workers.processes import count_articles

KAFKA = Kafka("127.0.0.1:9092")
OWN = partition_of("default", 6)
_offsets = count()


class Owner:
    """A cluster worker. `held` is what Kafka would say that it holds."""

    def __init__(self, store, models, keep_days=None):
        self.held, self.sent, self.monitor = {OWN}, [], Monitor("cluster")
        forests = Forests(lambda name: Engine(store.of(name), models), lambda: 6, lambda: self.held)
        expiry = keep_days and Expiry(forests, keep_days)
        self.step = ClusterStep(store, forests, KAFKA, lambda it: self.send(it), self.monitor, expiry)

    def send(self, messages):
        self.sent += messages
        return []

    def handle(self, messages, partition=OWN):
        return self.step.handle([incoming(each.model_dump_json().encode(), partition) for each in messages])

    @property
    def updates(self):
        return [json.loads(each.value) for each in self.sent if each.topic == KAFKA.updates_topic]


def incoming(value, partition=OWN):
    return Incoming(KAFKA.analysed_topic, partition, next(_offsets), NOW, value)


@pytest.fixture
def url(own_redis):
    return own_redis[0]


@pytest.fixture
def store(url):
    with closing(open_store(url, "default")) as opened:
        yield opened


def test_updates_that_kafka_did_not_get_are_sent_by_the_next_owner_without_any_message(
    store, pipeline, sample
):
    def fail(messages):
        if messages:
            raise KafkaAway("gone")

    first, second = Owner(store, pipeline.models), Owner(store, pipeline.models)
    first.send = fail
    with pytest.raises(KafkaAway):
        first.handle(sample[:10])
    second.step.tend({OWN})
    assert rebuild(second.updates) == shapes(export(store)[1]) != {}
    second.handle(sample[:10])
    Engine(store, pipeline.models).apply(sample[10:20])  # As `ingest` would.
    second.step.tend({OWN})
    assert [update["seq"] for update in second.updates] == list(range(1, store.head().seq + 1))


def test_a_former_owner_that_wakes_can_neither_write_nor_take_the_forest_back(store, pipeline, sample):
    former, standby = Owner(store, pipeline.models), Owner(store, pipeline.models)
    former.handle(sample[:5])
    former.held = set()
    standby.step.tend({OWN})
    head = store.head()
    for _ in range(2):
        with pytest.raises(NotOwner):
            former.handle(sample[5:10])
    with pytest.raises(NotOwner):
        former.step.tend({OWN})
    assert store.head() == head
    assert standby.handle(sample[5:10]).given == 5


def test_an_owner_that_is_replaced_in_the_middle_of_a_batch_blames_no_article(store, fast, news):
    def overtaken(*_):
        former.held = set()
        Owner(store, fast.models).step.tend({OWN})
        raise ValueError("records of two moments do not fit together")

    Owner(store, fast.models).handle(news[:1])
    former = Owner(store, replace(fast.models, same_event=overtaken))
    with pytest.raises(NotOwner):
        former.handle(news[1:2])


def test_an_owner_paused_just_before_its_claim_writes_nothing_and_the_true_one_recovers(
    store, pipeline, sample
):
    owner = Owner(store, pipeline.models)
    owner.handle(sample[:5])
    answers = iter([{OWN}, set()])
    with pytest.raises(NotOwner):
        Forests(lambda _: Engine(store, pipeline.models), lambda: 6, lambda: next(answers)).own("default")
    assert with_retries(lambda: owner.handle(sample[5:10]), owner.monitor).given == 5


def test_a_message_in_the_wrong_partition_is_passed_to_the_owner(store, pipeline, sample):
    other = Owner(store, pipeline.models)
    other.handle(sample[:1], partition=(OWN + 1) % 6)
    assert [(each.topic, each.partition) for each in other.sent] == [(KAFKA.analysed_topic, OWN)]
    assert store.forests() == []


def test_a_correction_sees_the_articles_before_it_and_none_after(store, pipeline, sample):
    def deletion(message):
        return Corrected.of("default", DeleteArticle(action="delete_article", article=message.id))

    first, second = sample[:2]
    outcome = Owner(store, pipeline.models).handle([first, deletion(first), deletion(second), second])
    assert [article.id for article in export(store)[0]] == [second.id]
    assert (outcome.given, [json.loads(it.value)["body"]["article"] for it, _ in outcome.rejected]) == (
        3,
        [second.id],
    )


def test_a_stray_analysis_is_rejected_but_a_worker_with_the_wrong_models_stops(store, pipeline, sample):
    def changed(message, **changes):
        return Analysed.of(message.body, message.body.analysis.model_copy(update=changes))

    batch = [sample[0], changed(sample[1], encoder="other"), changed(sample[2], vector=b"")]
    outcome = Owner(store, pipeline.models).handle(batch)
    assert (outcome.given, len(outcome.rejected)) == (1, 2)
    wrong = replace(pipeline.models, background=replace(pipeline.models.background, encoder="other"))
    with pytest.raises(ModelMismatch, match="reanalyse"):
        Owner(store, wrong).handle(batch)


def test_an_article_that_breaks_the_engine_costs_only_itself(store, pipeline, sample):
    def judge(features, group, candidates):
        if sample[7].id in [member.id for member in group.members]:
            raise ZeroDivisionError
        return pipeline.models.same_event(features, group, candidates)

    outcome = Owner(store, replace(pipeline.models, same_event=judge)).handle(sample[:12])
    ((message, reason),) = outcome.rejected
    assert json.loads(message.value)["id"] == sample[7].id and "ZeroDivisionError" in reason
    assert outcome.given == count_articles(store) == 11 and list(check(store)) == []


def test_a_full_redis_is_waited_out_and_said_so(store, url, pipeline, sample):
    owner, seen = Owner(store, pipeline.models), []
    owner.handle(sample[:5])

    def work():
        seen.append((owner.monitor.problem, count_articles(store)))
        with redis.Redis.from_url(url) as client:
            client.config_set("maxmemory", 1 if len(seen) == 1 else 0)
        return owner.handle(sample[5:10])

    assert with_retries(work, owner.monitor).given == 5
    assert "full" in seen[1][0] and seen[1][1] == 5
    assert owner.monitor.problem is None and list(check(store)) == []


def test_the_owner_runs_retention_only_when_asked_and_relays_its_removals(store, pipeline, sample):
    keeping, expiring = Owner(store, pipeline.models), Owner(store, pipeline.models, keep_days=1)
    keeping.handle(sample[:10])
    keeping.step.tend({OWN})
    assert count_articles(store) == 10
    for _ in range(5):
        expiring.step.tend({OWN})
    assert count_articles(store) == 0 and rebuild(keeping.updates + expiring.updates) == {}


def test_of_a_message_with_several_articles_the_good_ones_go_on(pipeline):
    sent = []

    def send(messages):
        sent.extend(json.loads(each.value)["id"] for each in messages)
        return [sent.index("huge")]

    values = [
        json.dumps({"status": "ok", "articles": [DAM, {"id": "blank"}]}).encode(),
        b"[]",
        json.dumps(DAM | {"id": "huge"}).encode(),
        gzip.compress(json.dumps(VOTE).encode()),
        json.dumps([{"title": "Again"}] * 1001).encode(),
    ]
    outcome = AnalyseStep(pipeline, "default", PLAIN, "out", send).handle(list(map(incoming, values)))
    assert sent == ["dam", "huge", "vote"] and outcome.given == 2
    reasons = {values.index(message.value): reason for message, reason in outcome.rejected}
    assert reasons.keys() == {0, 1, 2, 4}
    assert (
        "article 2" in reasons[0]
        and "empty" in reasons[1]
        and "large" in reasons[2]
        and "1,000" in reasons[4]
    )


def test_own_fields_are_changed_in_their_turn_and_one_of_no_article_is_rejected(store, fast, news):
    early, late = (MetaChanged.of("default", news[0].id, {name: 1}) for name in ("early", "late"))
    owner = Owner(store, fast.models)
    outcome = owner.handle([early, news[0], late])
    assert [reason for _, reason in outcome.rejected] == [
        f"The forest 'default' has no article {early.id!r}."
    ]
    assert export(store)[0][0].metadata.keys() & {"early", "late"} == {"late"}
    assert owner.updates[-1]["type"] == "articles_updated"
