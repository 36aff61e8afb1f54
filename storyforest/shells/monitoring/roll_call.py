"""Which processes are alive, and which have died, as far as their reports can tell."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal, NamedTuple

from storyforest.shells.monitoring.reports import INTERVAL, Process, Report

SILENCE = 4 * INTERVAL  # After this, a process is taken for dead.
LONG_AGO = datetime.min.replace(tzinfo=UTC)


class Hearing(NamedTuple):
    """The time in which a server would have got any report. Silence outside it shows nothing."""

    since: datetime
    until: datetime

    def has_missed(self, last_heard: datetime) -> bool:
        """Whether a process that was last heard at this time should have been heard again."""
        return self.until - max(last_heard, self.since) >= SILENCE


@dataclass
class Absence:
    """A process that has stopped reporting, and had not been told to stop."""

    process: Process
    last_heard: datetime
    # It is `unknown` while reports cannot get through, and `replaced` once another has started in its role.
    state: Literal["unknown", "dead", "replaced"]


def roll_call(
    reports: Iterable[Report], now: datetime, hearing: Hearing
) -> tuple[list[Process], list[Absence]]:
    """The living and the absent, from reports that are in order of time. The latest absence is first."""
    latest = {(report.process.role, report.process.name): report for report in reports}.values()
    newcomers = sorted((report.process for report in latest), key=lambda process: process.started_at)
    alive, absent = [], []
    for report in sorted(latest, key=lambda report: report.time):
        process = report.process
        if process.failure or (not report.last and hearing.has_missed(report.time)):
            heirs = [it for it in newcomers if it.role == process.role and it.started_at > report.time]
            absent.append(Absence(process, report.time, "replaced" if heirs else "dead"))
            if heirs:
                newcomers.remove(heirs[0])
        elif not report.last:
            # The latest reports are read a turn after they are sent.
            if now - report.time < SILENCE + 2 * INTERVAL:
                alive.append(process)
            else:
                absent.append(Absence(process, report.time, "unknown"))
    return sorted(alive, key=lambda process: (process.role, process.name)), absent[::-1]
