from random import Random

from benchmarks.streams import analysed, clustered, f1, in_order
from storyforest.store.records import DAY

SETS = ("gva", "allsides", "dtels", "wiki")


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
