import json
import logging
import random
import re
from collections import Counter
from contextlib import closing
from datetime import UTC, datetime, timedelta
from functools import reduce
from statistics import quantiles

import pytest
from msgspec.structs import replace

from storyforest.engine.engine import Engine
from storyforest.engine.stores import open_store
from storyforest.shells.monitoring import Monitor
from storyforest.shells.monitoring.logs import Formatter
from storyforest.shells.monitoring.overview import summarise
from storyforest.shells.monitoring.reasons import MAX_KINDS
from storyforest.shells.monitoring.reports import MAX_REJECTIONS, Process, Report, Work
from storyforest.shells.monitoring.roll_call import Hearing
from tests.data import ROOT
from tests.news import NOW, export


def report(name, seconds_ago, **fields):
    return Report(
        NOW - timedelta(seconds=seconds_ago), Process(name, "analyse", "1", NOW - timedelta(days=1)), **fields
    )


def test_series_add_up_all_processes_in_any_order_and_forget_what_is_over_an_hour_old():
    chance = random.Random(1)
    ages = [chance.uniform(0, 4000) for _ in range(500)]
    reports = [report(chance.choice("abc"), age, work={"analyse": Work(6, 5, 1, 2)}) for age in ages]
    seen = summarise(reports, "default", NOW, [])
    stage, counts = seen.stages[1], Counter(int(age // 60) for age in ages)
    assert stage.taken == [6 * counts[ago] or None for ago in reversed(range(60))]
    assert set(stage.batch_size) - {None} == {3} and seen.times[-1] == NOW
    assert summarise(reports[::-1], "default", NOW, []) == seen


def test_a_process_that_has_left_or_fallen_silent_is_not_alive():
    reports = [report("alive", 4, lag={"analyse": 7}), report("silent", 50, lag={"analyse": 9})]
    seen = summarise([*reports, report("left", 6), report("left", 1, last=True)], "default", NOW, [])
    assert [process.name for process in seen.processes] == ["alive"]
    assert [(it.process.name, it.state) for it in seen.absences] == [("silent", "dead")]
    assert (seen.stages[1].lag[-2:], seen.stages[1].lag_now) == ([None, 9], 7)


def test_silence_is_no_death_while_reports_cannot_get_through():
    def seen(since, until):
        hearing = Hearing(NOW - timedelta(seconds=since), NOW - timedelta(seconds=until))
        return summarise([report("early", 300), report("late", 102)], "default", NOW, [], hearing)

    def states(overview):
        return [absence.state for absence in overview.absences]

    away, just_back, long_back = seen(900, 100), seen(5, 0), seen(60, 0)
    assert (states(away), away.missing_roles) == (["unknown", "dead"], [])
    assert (states(just_back), just_back.missing_roles) == (["unknown", "unknown"], [])
    assert (states(long_back), long_back.missing_roles) == (["dead", "dead"], ["analyse", "cluster"])


def test_a_new_process_makes_up_for_one_death_and_an_error_is_a_death_at_once():
    def born(name, seconds_ago, last_heard, **fields):
        started_at = NOW - timedelta(seconds=seconds_ago)
        return replace(report(name, last_heard), process=Process(name, "analyse", "1", started_at, **fields))

    reports = [
        born("a", 900, 200),
        born("b", 900, 100),
        born("new", 50, 0),
        born("c", 900, 1, failure="No GPU."),
    ]
    states = {it.process.name: it.state for it in summarise(reports, "default", NOW, []).absences}
    assert states == {"a": "replaced", "b": "dead", "c": "dead"}


def test_reports_that_are_joined_give_the_same_figures_as_when_apart():
    chance = random.Random(3)

    def some(keys):
        return {key: chance.randint(1, 9) for key in keys if chance.random() < 0.5}

    reports = [
        report(
            "a",
            age,
            work={stage: Work(*chance.sample(range(9), 5)) for stage in some(["intake", "analyse"])},
            delays=some([1, 2, 3]),
            placed=some(["default", "other"]),
            reasons={forest: some("xyz") for forest in some(["", "default"])},
            store_bytes=chance.choice([None, age]),
        )
        for age in range(19, 0, -1)
    ]
    joined = reduce(Report.followed_by, reports)
    assert summarise([joined], "default", NOW, []) == summarise(reports, "default", NOW, [])


def test_delays_are_right_to_within_a_bucket():
    chance, monitor = random.Random(2), Monitor("serve")
    delays = [100 * chance.lognormvariate(0, 1) for _ in range(1000)]
    for half in (delays[:500], delays[500:]):
        monitor.report()
        monitor.committed("default", [datetime.now(UTC) - timedelta(seconds=each) for each in half])
    seen, true = monitor.overview("default"), quantiles(delays, n=20)
    assert [seen.delay_median[-1], seen.delay_p95[-1]] == pytest.approx([true[9], true[18]], rel=0.08)


def test_a_flood_of_rejections_is_counted_in_full_and_kept_in_part():
    monitor = Monitor("serve")
    for number in range(500):
        monitor.rejected("intake", [f"article {number}: {'ab'[number % 2] * (number // 2 + 1)} is '\ud83d'"])
        monitor.show_rejection("intake", f"body:{number}", "half of \ud83d", "x" * 10_000)
    seen = monitor.overview("default")
    assert seen.reasons[""].total() == 500 and len(seen.reasons[""]) == MAX_KINDS + 1
    assert seen.reasons[""]["a is …"] == 1
    assert seen.stages[0].rejected[-1] == 500 and len(seen.rejections) == MAX_REJECTIONS
    assert seen.rejections[0].place == "body:499" and len(seen.rejections[0].excerpt) <= 300


def test_size_and_drift_come_from_the_store_whoever_wrote_it(tmp_path, pipeline, sample):
    location = str(tmp_path / "news.db")
    monitor = Monitor("serve", location)
    assert "no store" in monitor.overview("default").notes[0]
    with closing(open_store(location, "default")) as store:
        for part in (sample[:10], sample[10:]):
            Engine(store, pipeline.models).apply(part)
            sizes = [len(event.articles) for tree in export(store)[1] for event in tree.events]
            seen = monitor.overview("default")
            assert (seen.single_share[-1], seen.largest_event[-1]) == (
                sizes.count(1) / len(sizes),
                max(sizes),
            )
    assert seen.store_bytes[-1] > 100_000 and monitor.overview("other").drift is None
    monitor.report(every_forest=True)
    assert f'largest_event_articles{{forest="default"}} {max(sizes)}.0' in monitor.exposition().decode()


def test_one_thread_s_success_does_not_clear_another_s_trouble():
    monitor = Monitor("cluster")
    with monitor.trouble() as trouble:
        trouble("kafka", "It is away.")
        monitor.set_problem("kafka", None)
        assert monitor.problem == "It is away."
    assert monitor.problem is None and b'storyforest_ready{role="cluster"} 1.0' in monitor.exposition()


def test_an_article_s_text_cannot_forge_a_line_of_the_log():
    record = logging.makeLogRecord({"msg": "Rejected %s", "args": ('"\n\x1b[2J',), "levelname": "WARNING"})
    assert Formatter("text").format(record).isprintable()
    assert json.loads(Formatter("json").format(record))["message"] == 'Rejected "\n\x1b[2J'


def test_every_metric_is_in_the_manual():
    manual = (ROOT / "docs" / "monitoring.md").read_text()
    names = re.findall(r"# TYPE storyforest_(\w+)", Monitor("serve").exposition().decode())
    assert (
        names and [name for name in names if not name.endswith("_created") and f"`{name}" not in manual] == []
    )
