"""Analysing batches in the background, so that one bad article does not fail the others.

A lane is a thread or a process that analyses one batch at a time.
"""

import gc
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from typing import Self

from storyforest.analysis.analyser import Analyser
from storyforest.domain.analysis import Analysis
from storyforest.domain.article import DEFAULT_FOREST, ReceivedArticle
from storyforest.domain.errors import BadArticle, StoryForestError
from storyforest.domain.messages import Analysed
from storyforest.intake.validation import receive
from storyforest_models.devices import fault_of_machine, naming_faults_of_machine

LANES = 2
# Each is longer than the encoder reads, so that no article asks more of the machine than these do.
_PLAIN_ARTICLES = [
    receive({"title": text, "text": text * 40}, DEFAULT_FOREST, datetime(2024, 1, 1, tzinfo=UTC))
    for text in ("A flood hurt two people in Paris on Monday. ", "周一，北京发生洪水，两人受伤。")
]

Outcomes = Sequence[Analysis | BadArticle]
Work = Callable[[Sequence[ReceivedArticle]], Outcomes]
SetAside = Callable[[ReceivedArticle, BadArticle], None]  # Is told of an article whose analysis failed.


def refuse(received: ReceivedArticle, error: BadArticle) -> None:
    """The `SetAside` of a caller that cannot do without any article."""
    raise BadArticle(f"The article {received.id!r} cannot be used: {error}.")


@dataclass(frozen=True)
class Lanes:
    """Threads or processes that each analyse one batch at a time. A `Pipeline` owns them."""

    executor: Executor
    work: Work

    @classmethod
    def in_threads(cls, analyser: Analyser) -> Self:
        """While one thread runs Python, the other keeps the GPU, or its share of the cores, at work."""
        threads = ThreadPoolExecutor(LANES, initializer=analyser.reader.share_cores, initargs=(LANES,))
        return cls(threads, partial(analyse_or_halve, analyser))

    @classmethod
    def in_processes(cls, work: Work) -> Self:
        """For the fast profile, which is all Python, so that threads would only take turns."""
        count = min(LANES, max((os.cpu_count() or 1) - 1, 1))
        return cls(ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), _follow_parent), work)

    def submit(self, batch: Sequence[ReceivedArticle]) -> Future[Outcomes]:
        return self.executor.submit(self.work, batch)


class RunningBatch:
    """A batch that is being analysed.

    One that holds only withdrawals starts no lane, and so loads no model.
    """

    def __init__(self, batch: Sequence[ReceivedArticle], lanes: Callable[[], Lanes]) -> None:
        self._batch = batch
        readable = [received for received in batch if not received.article.withdrawn]
        with _naming_a_killed_lane():
            self._outcomes = lanes().submit(readable) if readable else None

    def wait(self, set_aside: SetAside) -> list[Analysed]:
        """The messages for the engine, in order. An article whose analysis failed goes to `set_aside`."""
        with _naming_a_killed_lane():
            outcomes = iter(self._outcomes.result() if self._outcomes else ())
        messages = []
        for received in self._batch:
            analysis = None if received.article.withdrawn else next(outcomes)
            if isinstance(analysis, BadArticle):
                set_aside(received, analysis)
            else:
                messages.append(Analysed.of(received, analysis))
        return messages


def analyse_or_halve(analyser: Analyser, batch: Sequence[ReceivedArticle]) -> Outcomes:
    """Each article's analysis, or its error.

    A batch that fails is tried again in halves, down to the article at fault.
    """
    try:
        return analyser.analyse(batch)
    except Exception:
        pass  # The rest runs outside the handler, whose traceback would keep the batch's tensors alive.
    if half := len(batch) // 2:
        return [*analyse_or_halve(analyser, batch[:half]), *analyse_or_halve(analyser, batch[half:])]
    return [_analyse_suspect(analyser, batch[0])]


def _analyse_suspect(analyser: Analyser, received: ReceivedArticle) -> Analysis | BadArticle:
    """An article is blamed only if it fails again just after plain ones have succeeded."""
    with naming_faults_of_machine():
        for plain in _PLAIN_ARTICLES:
            analyser.analyse([plain])
    try:
        return analyser.analyse([received])[0]
    except Exception as error:
        if fault := fault_of_machine(error):  # An article's cost is bounded, so this is never its fault.
            raise fault from error
        return BadArticle(f"its analysis failed ({type(error).__name__}: {error})")


@contextmanager
def _naming_a_killed_lane() -> Iterator[None]:
    try:
        yield
    except BrokenProcessPool as error:
        raise StoryForestError(
            "A process that analyses articles was killed, perhaps for lack of memory. What was stored is "
            "kept: run the command again, with a lower --batch-size if memory is short."
        ) from error


def _follow_parent() -> None:
    """A lane's process leaves Ctrl-C to its parent, and ends with it even after `kill -9`."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.set_threshold(50_000)
    threading.Thread(target=watch, daemon=True).start()
