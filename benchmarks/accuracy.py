from datetime import timedelta
from random import Random

from benchmarks.streams import PIPELINE, PIPELINES, analysed, analysed_wire, clustered, f1, in_order, labelled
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
    """In their own order, a week of one story's events falls on one day, which is the harder case."""
    names, wire = ("gva", "allsides"), analysed_wire()
    days = [message.body.time // DAY for message in wire]
    print("alone:", *(f"{name} {f1(name, clustered(analysed(name)))};" for name in names), "(aim: 0.02 less)")
    for order, arrange in (("in their own order", list.sort), ("at random", Random(0).shuffle)):
        moved = PIPELINE.analyse([it for name in names for it in retimed(labelled(name), days, arrange)])
        mixed = clustered(in_order(wire + moved))
        print(f"events {order}:", *(f"{name} {f1(name, mixed)};" for name in names))


def retimed(rows, days, arrange):
    """The events start evenly among the wire's articles. Each keeps its gaps."""
    latest_first = sorted(rows, key=lambda row: -row.received.time)
    starts = [(time, event) for event, time in {it.event: it.received.time for it in latest_first}.items()]
    arrange(starts)
    shifts = {
        event: timedelta(days[rank * len(days) // len(starts)] - time // DAY)
        for rank, (time, event) in enumerate(starts)
    }
    for row in rows:
        article = row.received.article.model_copy(
            update={"published_at": row.received.moment + shifts[row.event]}
        )
        yield Received(article=article, received_at=row.received.received_at)


def in_one_forest():
    together = clustered(in_order(message for name in SETS for message in analysed(name)))
    for name in SETS:
        print(f"{name}, with all four in one forest: {f1(name, together)}")


def order_of_arrival():
    random = Random(0)
    messages = analysed("gva")
    within_days = sorted(messages, key=lambda message: (message.body.time // DAY, random.random()))
    print("gva in batches:", f1("gva", clustered(messages)))
    print("one at a time:", f1("gva", clustered(messages, 1)))
    print("one at a time, shuffled within each day:", f1("gva", clustered(within_days, 1)))
    print("shuffled wholly:", f1("gva", clustered(random.sample(messages, len(messages)), 16)))
