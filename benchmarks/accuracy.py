from datetime import timedelta
from random import Random

from benchmarks.streams import PIPELINES, analysed, analysed_wire, clustered, f1, in_order, labelled
from storyforest.intake.article import Received
from storyforest.store.records import DAY

AIMS = {
    "gva": "event 0.93",
    "allsides": "event 0.95",
    "dtels": "event 0.91, story 0.92",
    "wiki": "story 0.62",
}
SETS = tuple(AIMS)


def both_profiles():
    for name, aim in AIMS.items():
        print(f"{name} (aim: {aim}; fast's events within 0.03)")
        for profile in PIPELINES:
            print(f"  {profile}: {f1(name, clustered(analysed(name, profile), profile=profile))}")


def mixed_with_the_wire():
    names = ("gva", "allsides")
    for profile, pipeline in PIPELINES.items():
        wire = analysed_wire(profile)
        days = [message.body.time // DAY for message in wire]
        moved = pipeline.analyse([received for name in names for received in retimed(labelled(name), days)])
        mixed = clustered(in_order(wire + moved), profile=profile)
        for name in names:
            alone = clustered(analysed(name, profile), profile=profile)
            print(f"{name}, {profile}: alone {f1(name, alone)}; mixed {f1(name, mixed)} (aim: 0.02 less)")


def retimed(rows, days):
    """The events start, in their own order, evenly among the wire's articles. Each keeps its gaps."""
    starts = {}
    for row in sorted(rows, key=lambda row: row.received.time):
        starts.setdefault(row.event, row.received.time // DAY)
    shifts = {
        event: days[rank * len(days) // len(starts)] - starts[event] for rank, event in enumerate(starts)
    }
    for row in rows:
        moved = {"published_at": row.received.moment + timedelta(shifts[row.event])}
        yield Received(
            article=row.received.article.model_copy(update=moved), received_at=row.received.received_at
        )


def alone_and_together():
    together = clustered(in_order(message for name in SETS for message in analysed(name)))
    for name in SETS:
        alone = clustered(analysed(name))
        print(f"{name}: alone {f1(name, alone)}; all four in one forest {f1(name, together)}")


def order_of_arrival():
    random = Random(0)
    messages = analysed("gva")
    within_days = sorted(messages, key=lambda message: (message.body.time // DAY, random.random()))
    print("gva in batches:", f1("gva", clustered(messages)))
    print("one at a time:", f1("gva", clustered(messages, 1)))
    print("one at a time, shuffled within each day:", f1("gva", clustered(within_days, 1)))
    print("shuffled wholly:", f1("gva", clustered(random.sample(messages, len(messages)), 16)))
