import multiprocessing
import signal
import time
from random import Random

from storyforest.store.integrity import check
from tests.commands import command
from tests.invariants import check_forest
from tests.news import SAMPLE, export
from tests.stores import opened


def test_ingest_killed_again_and_again_stores_every_article_once(empty, fast_sample):
    # Forked from one process that has imported the commands, each run starts in a moment.
    processes = multiprocessing.get_context("forkserver")
    processes.set_forkserver_preload(["tests.commands"])
    arguments = ("ingest", SAMPLE, "--store", empty, "--batch-size", 2, "--profile", "fast")
    random = Random(0)
    with opened(empty) as store:
        for _ in range(3):
            process = processes.Process(target=command, args=arguments)
            revision = store.head().revision
            process.start()
            while store.head().revision == revision and process.is_alive():
                time.sleep(0.002)
            process.join(random.uniform(0, 0.03))
            process.kill()
            process.join()
            assert process.exitcode == -signal.SIGKILL
            assert list(check(store)) == []
        known = len(export(store)[0])
        assert 0 < known < len(fast_sample)
        assert command(*arguments) == f"{len(fast_sample) - known} new, {known} known, 0 rejected\n"
        assert sorted(article.id for article in export(store)[0]) == sorted(
            message.id for message in fast_sample
        )
        check_forest(store)
