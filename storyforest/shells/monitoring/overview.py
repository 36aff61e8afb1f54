"""Everything that /ops shows, from the last hour's reports."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import accumulate
from typing import get_args

from storyforest.shells.kafka.settings import Step
from storyforest.shells.monitoring.reports import (
    DELAY_RATIO,
    HISTORY,
    MAX_REJECTIONS,
    Drift,
    Process,
    Rejection,
    Report,
    Stage,
    Work,
)
from storyforest.shells.monitoring.roll_call import LONG_AGO, SILENCE, Absence, Hearing, roll_call

MINUTE = timedelta(minutes=1)

# A value for each minute of the last hour, the oldest first. None where nothing was measured.
Series = list[float | None]


@dataclass(frozen=True)
class StageFigures:
    name: Stage
    taken: Series  # Messages a minute.
    given: Series  # Articles a minute, like the next.
    rejected: Series
    batch_size: Series  # The mean.
    lag: Series  # The most messages that waited in Kafka.
    lag_now: int | None


@dataclass(frozen=True)
class Overview:
    times: list[datetime]  # When each minute of a series ends. The last is now.
    stages: list[StageFigures]
    delay_median: Series  # Seconds from publishing to queryable.
    delay_p95: Series
    processes: list[Process]  # Those that are alive.
    absences: list[Absence]
    is_hearing: bool  # Reports are coming in, so a role without a process has none.
    rejections: list[Rejection]  # The workers' latest, the latest first.
    reasons: dict[str, Counter[str]]  # As in a report, for the whole hour.
    store_bytes: Series
    # These four are of one forest, and all the others of the whole system.
    placed: Series
    drift: Drift | None
    single_share: Series
    largest_event: Series
    notes: list[str]  # Why some figures are missing.

    @property
    def is_enriching(self) -> bool:
        """With Kafka, whether an enrich worker is expected. If none has ever run, it has no lag."""
        return self.stages[-1].lag_now is not None or any(it.role == "enrich" for it in self.processes)

    @property
    def missing_roles(self) -> list[Step]:
        """With Kafka, the steps that need a worker and have none."""
        perhaps_alive = [*self.processes, *(it.process for it in self.absences if it.state == "unknown")]
        present = {process.role for process in perhaps_alive} | (set() if self.is_enriching else {"enrich"})
        return [step for step in get_args(Step) if self.is_hearing and step not in present]


def summarise(
    reports: Iterable[Report], forest: str, now: datetime, notes: list[str], hearing: Hearing | None = None
) -> Overview:
    """Sum the reports up by minute. Without `hearing`, no report can have been missed."""
    hearing = hearing or Hearing(LONG_AGO, now)
    minutes: list[list[Report]] = [[] for _ in range(HISTORY // MINUTE)]
    reasons: defaultdict[str, Counter[str]] = defaultdict(Counter)
    recent = sorted((each for each in reports if now - each.time < HISTORY), key=lambda each: each.time)
    for report in recent:
        minutes[-1 - max(0, (now - report.time) // MINUTE)].append(report)
        for name, counts in report.reasons.items():
            reasons[name].update(counts)
    alive, absences = roll_call(recent, now, hearing)
    rejections = [rejection for report in recent for rejection in report.rejections]
    drifts = [report.drift[forest] for report in recent if forest in report.drift]
    return Overview(
        times=[now - ago * MINUTE for ago in reversed(range(len(minutes)))],
        stages=[_stage(minutes, stage, now) for stage in get_args(Stage)],
        delay_median=[_delay(minute, 0.5) for minute in minutes],
        delay_p95=[_delay(minute, 0.95) for minute in minutes],
        processes=alive,
        absences=absences,
        is_hearing=now - hearing.until < SILENCE and hearing.has_missed(LONG_AGO),
        rejections=rejections[::-1][:MAX_REJECTIONS],
        reasons=dict(reasons),
        store_bytes=_levels(minutes, lambda report: report.store_bytes),
        placed=_totals(minutes, lambda report: report.placed.get(forest, 0)),
        drift=drifts[-1] if drifts else None,
        single_share=_held(_levels(minutes, lambda it: getattr(it.drift.get(forest), "single_share", None))),
        largest_event=_held(_levels(minutes, lambda it: getattr(it.drift.get(forest), "largest", None))),
        notes=notes,
    )


def _stage(minutes: Sequence[list[Report]], stage: Stage, now: datetime) -> StageFigures:
    def total(count: Callable[[Work], int]) -> Series:
        return _totals(minutes, lambda report: count(report.work[stage]) if stage in report.work else 0)

    def most_waiting(minute: list[Report]) -> float | None:
        measured = [report.lag[stage] for report in minute if stage in report.lag]
        met = [work.backlog for report in minute if (work := report.work.get(stage)) and work.backlog]
        return max([*measured, *met], default=None)

    taken, batches = total(lambda work: work.taken), total(lambda work: work.batches)
    lags = [it.lag[stage] for it in minutes[-1] if stage in it.lag and now - it.time < SILENCE]
    return StageFigures(
        stage,
        taken,
        given=total(lambda work: work.given),
        rejected=total(lambda work: work.rejected),
        batch_size=[
            size / count if size and count else None for size, count in zip(taken, batches, strict=True)
        ],
        lag=[most_waiting(minute) for minute in minutes],
        lag_now=lags[-1] if lags else None,
    )


def _totals(minutes: Sequence[list[Report]], count: Callable[[Report], int]) -> Series:
    return [sum(map(count, minute)) if minute else None for minute in minutes]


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
