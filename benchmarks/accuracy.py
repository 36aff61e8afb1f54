from datetime import timedelta
from random import Random

from benchmarks.streams import PIPELINE, PIPELINES, analysed, analysed_wire, clustered, f1, in_order, labelled
from storyforest.domain.article import ReceivedArticle
from storyforest.domain.records import DAY
from storyforest.training.evaluation import score_stream
from storyforest.training.variants import changed
from storyforest.views.reader import Reader

WITH_EVENTS = ("gnews", "ntrex", "gva", "allsides", "dtels")
SETS = (*WITH_EVENTS, "wiki")
WEEKS = 16


def both_profiles(profiles=PIPELINES):
    for name in SETS:
        for profile in profiles:
            print(f"{name}, {profile}: {f1(name, clustered(analysed(name, profile), profile=profile))}")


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
        yield ReceivedArticle(article=article, received_at=row.received.received_at)


def in_one_forest(profile="standard"):
    """Each set starts on the same day. A longer one is wrapped round to its start, and events stay whole."""
    moved = []
    for name in WITH_EVENTS:
        rows, starts = sorted(labelled(name), key=lambda row: row.received.time), {}
        for row in rows:
            start = starts.setdefault(row.block or row.event, row.received.time // DAY)
            shift = timedelta(18_000 + (start - rows[0].received.time // DAY) % (7 * WEEKS) - start)
            moved.append(changed(row, published_at=row.received.moment + shift).received)
    together = clustered(in_order(PIPELINES[profile].analyse(moved)), profile=profile)
    for name in WITH_EVENTS:
        print(f"{name}, with all five in the same {WEEKS} weeks of one forest: {f1(name, together)}")


def thinned(profile="standard"):
    for seed in range(3):
        rows = Random(seed).sample(labelled("gnews"), len(labelled("gnews")) // 10)
        ids = {row.received.id for row in rows}
        store = clustered([it for it in analysed("gnews", profile) if it.id in ids], profile=profile)
        scores = score_stream(rows, Reader(store).all_articles())
        print(f"a tenth of gnews, seed {seed}: event F1 {scores['f1']:.3f}")


def order_of_arrival(profile="standard"):
    random = Random(0)
    for name in WITH_EVENTS:
        shuffled = sorted(analysed(name, profile), key=lambda it: (it.body.time // DAY, random.random()))
        print(
            f"{name}, shuffled within each day and sent one at a time:",
            f1(name, clustered(shuffled, 1, profile)),
        )
