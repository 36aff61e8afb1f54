"""A worker with long messages, or with no disk. Nothing here reaches Kafka."""

import gzip
import resource
from unittest.mock import Mock

import httpx

from storyforest.domain.dialect import PLAIN
from storyforest.engine.batches import MAX_BATCH_BYTES
from storyforest.shells.kafka.settings import Kafka
from storyforest.shells.monitoring import Monitor
from storyforest_workers.analyse import AnalyseStep
from storyforest_workers.probes import serve_probes
from storyforest_workers.step import Incoming, Outcome
from storyforest_workers.worker import Worker
from tests.limits import limited
from tests.news import NOW
from tests.services import free_port


def incoming(value, offset=0):
    return Incoming("news.articles", 0, offset, NOW, value)


def test_long_messages_are_handled_and_committed_in_parts():
    worker = Worker("analyse", Kafka(f"127.0.0.1:{free_port()}"), Monitor("analyse"))
    worker.step = Mock(**{"handle.return_value": Outcome()})
    worker.offsets = offsets = Mock(**{"skipped.return_value": 0, "backlog.return_value": 0})
    worker.work([incoming(bytes(MAX_BATCH_BYTES // 2), offset) for offset in range(5)], offsets)
    parts = [[message.offset for message in call.args[0]] for call in worker.step.handle.mock_calls]
    assert parts == [[0, 1], [2, 3], [4]] and offsets.commit.call_count == 3


def test_a_message_that_there_is_no_room_to_unpack_is_rejected_for_that_reason(fast):
    step = AnalyseStep(fast, "default", PLAIN, "news.analysed", lambda _: [])
    with limited(resource.RLIMIT_FSIZE, 1_000_000):
        outcome = step.handle(
            [incoming(gzip.compress(b" " * 5_000_000)), incoming(b'{"title": "Dam fails"}')]
        )
    assert outcome.given == 1 and "no room for temporary files" in outcome.rejected[0][1]


def test_probes_answer_head():
    port = serve_probes("127.0.0.1", 0, Monitor("analyse"), bool)
    answer = httpx.head(f"http://127.0.0.1:{port}/healthz", trust_env=False, verify=False)
    assert (answer.status_code, answer.content) == (200, b"")
