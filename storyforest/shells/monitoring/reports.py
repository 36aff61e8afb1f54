"""What a process says about itself every few seconds. /ops is made from the last hour of these."""

from datetime import datetime, timedelta
from typing import Literal

from msgspec import Struct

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


class Work(Struct):
    """One stage's messages since the last report: taken in, given on, and rejected."""

    taken: int = 0
    given: int = 0
    rejected: int = 0
    batches: int = 0


class Rejection(Struct):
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
    lag: dict[Stage, int] = {}
    store_bytes: int | None = None
    store_limit: int | None = None
    drift: dict[str, Drift] = {}  # By forest.
