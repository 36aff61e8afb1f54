"""Two workers of each kind over real Kafka and Redis, and the things that can be done to them."""

import json
import signal
import time
from collections import defaultdict
from contextlib import ExitStack, closing, contextmanager, suppress
from datetime import UTC, datetime
from itertools import count

from storyforest.engine.stores import open_store
from storyforest.intake.validation import receive
from storyforest.shells.kafka.admin import Admin
from storyforest.shells.kafka.client import partition_of
from storyforest.shells.kafka.publisher import Outgoing, Publisher
from storyforest.shells.kafka.settings import Kafka, KafkaAway
from storyforest.store.contract import StoreAway
from storyforest.store.integrity import check
from storyforest.store.tables import Tables
from tests.invariants import rebuild, shapes
from tests.news import export
from tests.services import kafka_process, redis_process
from tests.workers.processes import WorkerProcess, read_topic, wait_for


@contextmanager
def deployment(folder, forests, *, analysers=2, batch_size=256, profile="standard"):
    with ExitStack() as stack:
        redis, broker = stack.enter_context(redis_process()), stack.enter_context(kafka_process())

        def start(role, number, *more):
            arguments = (
                role,
                "--kafka",
                broker.address,
                "--batch-size",
                batch_size,
                "--profile",
                profile,
                *more,
            )
            return stack.enter_context(WorkerProcess(folder / f"{role}-{number}.log", *arguments))

        running = Deployment(
            redis,
            broker,
            Kafka(broker.address),
            forests,
            [start("analyse", number) for number in range(analysers)],
            [start("cluster", number, "--store", redis.address) for number in range(2)],
        )
        stack.enter_context(closing(running))
        running.wait(running.is_steady)
        yield running


class Deployment:
    def __init__(self, redis, broker, kafka, forests, analysers, clusterers):
        self.redis, self.broker, self.analysers, self.clusterers = redis, broker, analysers, clusterers
        self.workers = [*analysers, *clusterers]
        self.kafka = kafka
        self.store = open_store(redis.address, "default")
        self.sent = {forest: [] for forest in forests}
        self.bad = set()
        self.takeovers = defaultdict(list)  # By fault, the seconds until the other worker has claimed.
        self._publisher, self._admin = Publisher(self.kafka), Admin(self.kafka)
        self._turns = count()

    def close(self):
        for client in (self._publisher, self._admin, self.store):
            client.close()

    def wait(self, condition, seconds=300):
        def met():
            with suppress(KafkaAway, StoreAway):
                return condition()

        return wait_for(met, *(it for it in self.workers if it.process.returncode is None), seconds=seconds)

    def publish(self, forest, rows):
        batch = [receive(row, forest, datetime.now(UTC)) for row in rows]
        self.wait(lambda: self._publisher.publish(batch) is None)
        self.sent[forest] += [received.id for received in batch]

    def reject(self, text):
        """Send a message that is no article."""
        message = Outgoing(self.kafka.articles_topic, "bad", text.encode())
        self.wait(lambda: self._publisher.send([message]) is None)
        self.bad.add(text)

    def is_steady(self):
        return all(worker.is_ready() for worker in self.workers)

    def lag(self):
        return self._admin.lag("analyse") + self._admin.lag("cluster")

    def settle(self, seconds=1800):
        stores = [self.store.of(forest) for forest in self.sent]
        self.wait(lambda: self.lag() == 0, seconds)
        self.wait(lambda: all(Tables(store).state.relayed == store.head().seq for store in stores))

    def verify(self):
        updates = read_topic(self.kafka, self.kafka.updates_topic)
        for forest, ids in self.sent.items():
            store = self.store.of(forest)
            articles, trees = export(store)
            assert sorted(article.id for article in articles) == sorted(ids)
            assert Tables(store).state.articles == len(ids), "an article was placed twice"
            assert list(check(store)) == []
            assert rebuild(update for update in updates if update["forest"] == forest) == shapes(trees)
        rejected = read_topic(self.kafka, self.kafka.rejected_topic)
        assert {each["original"] for each in rejected} == self.bad
        assert all(each["reason"] for each in rejected)

    # The faults. Each returns when what it broke has been started again, and need not yet be working.

    def kill_analyser(self):
        victim = self.analysers[next(self._turns) % len(self.analysers)]
        victim.kill()
        victim.start()

    def kill_owner(self):
        with self._taken_over("kill -9") as victim:
            victim.kill()
        victim.start()

    def drain_owner(self):
        with self._taken_over("SIGTERM") as victim:
            victim.process.terminate()
            assert victim.process.wait(60) == 0
        victim.start()

    def pause_owner(self):
        with self._taken_over("a pause") as victim:
            victim.process.send_signal(signal.SIGSTOP)
        victim.process.send_signal(signal.SIGCONT)

    def restart_redis(self):
        self.redis.kill()
        self.wait(lambda: all(each.metric("waiting", cause="store") for each in self.clusterers))
        assert not any(each.is_ready() for each in self.clusterers)
        self.redis.start()

    def restart_broker(self):
        self.broker.kill()
        self.wait(lambda: any(each.metric("waiting", cause="kafka") for each in self.workers))
        self.broker.start()

    def send_bad_messages(self):
        turn = next(self._turns)
        articles = [
            b"\xff not JSON %d" % turn,
            b"",
            b"%d" % turn,
            b'{"title": "x", "withdrawn": "%d?"}' % turn,
        ]
        articles += [None, json.dumps({"id": turn, "text": "long " * 190_000}).encode()]
        bad = [Outgoing(self.kafka.articles_topic, "bad", value) for value in articles]
        bad += [Outgoing(self.kafka.analysed_topic, each, b'{"version": %d}' % turn) for each in self.sent]
        self.wait(lambda: self._publisher.send(bad) is None)
        self.bad |= {(each.value or b"").decode(errors="backslashreplace") for each in bad}

    @contextmanager
    def _taken_over(self, fault):
        """Yields the owner of a forest, and waits until the other worker has claimed it."""
        forest = list(self.sent)[next(self._turns) % len(self.sent)]
        victim = self.wait(lambda: self._owner(forest))
        store = self.store.of(forest)
        epoch, started = store.head().epoch, time.monotonic()
        yield victim
        self.wait(lambda: store.head().epoch > epoch)
        self.takeovers[fault].append(time.monotonic() - started)

    def _owner(self, forest):
        """Once both workers are in the group, and the forest has been claimed."""
        members = self._admin.members("cluster")
        for worker in self.clusterers:
            own = [held for id, held in members.items() if id.split("-")[-2] == str(worker.process.pid)]
            if not (own and own[0] and worker.is_ready()):
                return None
            if partition_of(forest, self.kafka.partitions) in own[0]:
                owner = worker
        return owner if owner.metric("largest_event_articles", forest=forest) else None
