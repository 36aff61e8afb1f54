"""What a process says about itself every few seconds. /ops is made from the last hour of these."""

from collections import Counter
from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Literal, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from storyforest.shells.monitoring.reasons import add_reasons

K = TypeVar("K")

INTERVAL = timedelta(seconds=5)
HISTORY = timedelta(hours=1)
# Delays are counted in buckets, each this much wider than the last, so that processes' counts can be added.
DELAY_RATIO = 1.1
MAX_REJECTIONS = 50

Role = Literal["analyse", "cluster", "enrich", "serve"]
Stage = Literal["intake", "analyse", "cluster", "enrich"]  # `intake` is POST /v1/articles.


class Process(Struct):
    name: str  # HOST:PID
    role: Role
    version: str
    started_at: datetime
    device: str = ""
    model: str = ""
    forests: list[str] = []  # Those that it owns.
    problem: str | None = None  # Why it is not ready.
    failure: str | None = None  # The error that has ended it.


class Work(Struct):
    """One stage's work since the last report: messages taken in, and articles given on or rejected."""

    taken: int = 0
    given: int = 0
    rejected: int = 0
    batches: int = 0
    backlog: int = 0  # The most messages that were seen to wait.

    def __add__(self, other: "Work") -> "Work":
        return Work(
            self.taken + other.taken,
            self.given + other.given,
            self.rejected + other.rejected,
            self.batches + other.batches,
            max(self.backlog, other.backlog),
        )


class Rejection(Struct):
    """An article that a worker has rejected."""

    time: datetime
    stage: Stage
    place: str
    reason: str
    excerpt: str


class Drift(Struct):
    """Of the events that have changed lately."""

    events: int
    single_share: float  # With one article.
    largest: int  # In articles.
    largest_event: str
    largest_story: str
    largest_title: str


class Report(Struct, omit_defaults=True):
    """Its counts are of what has happened since the process's last report."""

    time: datetime
    process: Process
    last: bool = False
    work: dict[Stage, Work] = {}
    delays: dict[int, int] = {}  # By the power of DELAY_RATIO, in seconds.
    rejections: list[Rejection] = []
    # Rejections by forest, and then by kind of reason. A worker knows no forest, and gives "".
    reasons: dict[str, dict[str, int]] = {}
    placed: dict[str, int] = {}  # Articles, by forest.
    lag: dict[Stage, int] = {}
    store_bytes: int | None = None
    store_limit: int | None = None
    drift: dict[str, Drift] = {}  # By forest.

    def followed_by(self, later: "Report") -> "Report":
        """One report for two of the same process: their counts added up, and the later measurements."""
        sized = self if later.store_bytes is None else later
        return replace(
            later,
            work={
                stage: self.work.get(stage, Work()) + later.work.get(stage, Work())
                for stage in self.work | later.work
            },
            delays=_added(self.delays, later.delays),
            rejections=[*self.rejections, *later.rejections][-MAX_REJECTIONS:],
            reasons={
                forest: add_reasons(self.reasons.get(forest, {}), later.reasons.get(forest, {}))
                for forest in self.reasons | later.reasons
            },
            placed=_added(self.placed, later.placed),
            lag=self.lag | later.lag,
            store_bytes=sized.store_bytes,
            store_limit=sized.store_limit,
            drift=self.drift | later.drift,
        )


def _added(some: Mapping[K, int], more: Mapping[K, int]) -> dict[K, int]:
    return dict(Counter(some) + Counter(more))
