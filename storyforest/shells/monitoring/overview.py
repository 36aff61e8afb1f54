"""Everything that /ops shows, from the last hour's reports."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import accumulate
from typing import get_args

from storyforest.shells.monitoring.reports import (
    DELAY_RATIO,
    HISTORY,
    INTERVAL,
    MAX_REJECTIONS,
    Drift,
    Process,
    Rejection,
    Report,
    Stage,
    Work,
)

MINUTE = timedelta(minutes=1)
SILENCE = 4 * INTERVAL  # After this, a process is taken for dead.

# A value for each minute of the last hour, the oldest first. None where nothing was measured.
Series = list[float | None]


@dataclass(frozen=True)
class StageFigures:
    name: Stage
    taken: Series  # Messages a minute, like the next two.
    given: Series
    rejected: Series
    batch_size: Series  # The mean.
    lag: Series  # Messages that wait in Kafka.


@dataclass(frozen=True)
class Overview:
    times: list[datetime]  # When each minute of a series ends. The last is now.
    stages: list[StageFigures]
    delay_median: Series  # Seconds from publishing to queryable.
    delay_p95: Series
    processes: list[Process]  # Those that are alive.
    rejections: list[Rejection]  # The latest first.
    store_bytes: Series
    # These three are of one forest, and all the others of the whole system.
    drift: Drift | None
    single_share: Series
    largest_event: Series
    notes: list[str]  # Why some figures are missing.


def summarise(reports: Iterable[Report], forest: str, now: datetime, notes: list[str]) -> Overview:
    """Sum the reports up by minute."""
    minutes: list[list[Report]] = [[] for _ in range(HISTORY // MINUTE)]
    recent = sorted((each for each in reports if now - each.time < HISTORY), key=lambda each: each.time)
    for report in recent:
        minutes[-1 - max(0, (now - report.time) // MINUTE)].append(report)
    latest = {report.process.name: report for report in recent}
    alive = [each.process for each in latest.values() if not each.last and now - each.time < SILENCE]
    rejections = [rejection for report in recent for rejection in report.rejections]
    drifts = [report.drift[forest] for report in recent if forest in report.drift]
    return Overview(
        times=[now - ago * MINUTE for ago in reversed(range(len(minutes)))],
        stages=[_stage(minutes, stage) for stage in get_args(Stage)],
        delay_median=[_delay(minute, 0.5) for minute in minutes],
        delay_p95=[_delay(minute, 0.95) for minute in minutes],
        processes=sorted(alive, key=lambda process: (process.role, process.name)),
        rejections=rejections[::-1][:MAX_REJECTIONS],
        store_bytes=_levels(minutes, lambda report: report.store_bytes),
        drift=drifts[-1] if drifts else None,
        single_share=_held(_levels(minutes, lambda it: getattr(it.drift.get(forest), "single_share", None))),
        largest_event=_held(_levels(minutes, lambda it: getattr(it.drift.get(forest), "largest", None))),
        notes=notes,
    )


def _stage(minutes: Sequence[list[Report]], stage: Stage) -> StageFigures:
    def total(count: Callable[[Work], int]) -> Series:
        return [
            sum(count(report.work[stage]) for report in minute if stage in report.work) if minute else None
            for minute in minutes
        ]

    taken, batches = total(lambda work: work.taken), total(lambda work: work.batches)
    return StageFigures(
        stage,
        taken,
        given=total(lambda work: work.given),
        rejected=total(lambda work: work.rejected),
        batch_size=[
            size / count if size and count else None for size, count in zip(taken, batches, strict=True)
        ],
        lag=_levels(minutes, lambda report: report.lag.get(stage)),
    )


def _levels(minutes: Sequence[list[Report]], read: Callable[[Report], float | None]) -> Series:
    """The last value measured in each minute."""
    return [
        next((value for value in map(read, reversed(minute)) if value is not None), None)
        for minute in minutes
    ]


def _held(series: Series) -> Series:
    """Drift is reported only when the forest has changed."""

    def hold(before: float | None, value: float | None) -> float | None:
        return before if value is None else value

    return list(accumulate(series, hold))


def _delay(reports: Sequence[Report], quantile: float) -> float | None:
    counts: Counter[int] = Counter()
    for report in reports:
        counts.update(report.delays)
    wanted = quantile * counts.total()
    for power in sorted(counts):
        wanted -= counts[power]
        if wanted <= 0:
            return DELAY_RATIO**power
    return None
