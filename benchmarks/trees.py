"""The largest trees of two streams, to be read: no score shows a snowball or a chain as they do."""

from collections import Counter

from benchmarks.streams import PIPELINE, analysed, clustered, in_order
from storyforest.domain.gist import spread
from storyforest.engine.engine import Engine
from storyforest.views.reader import Reader
from tests.data import DATA
from tests.news import analyse, read_jsonl


def largest():
    reuters = in_order(analyse(PIPELINE, read_jsonl(DATA / "streams" / "reuters.all.jsonl.gz")))
    for name, messages in (("dtels", analysed("dtels")), ("reuters", reuters)):
        reader = Reader(clustered(messages))
        stories = reader.stories(sort="size")
        print(
            f"{name}: {len(stories)} stories; the largest has {stories[0].article_count / len(messages):.1%}"
        )
        for summary in stories[:20]:
            events = reader.story(summary.id).events
            children = Counter(event.parent for event in events)
            under_root, forks = children.pop(None), sum(count > 1 for count in children.values())
            shape = f"{len(events)} events, {under_root} under the root, {forks} forks"
            print(f"  {summary.title} ({summary.article_count} articles, {shape})")
            for event in spread(events, 5):
                print(f"      {event.started_at:%Y-%m-%d} {event.title[:80]}")


def summaries():
    """The deepest branch of ten trees in each language, from the top."""
    for name in ("allsides", "dtels"):
        store = clustered(analysed(name))
        PIPELINE.enrich(Engine(store, PIPELINE.models))
        reader = Reader(store)
        for summary in reader.stories(sort="size", limit=10):
            branches = {None: []}
            for event in reader.story(summary.id).events:
                branches[event.id] = [*branches[event.parent], event]
            print(f"\n{summary.title}")
            for event in max(branches.values(), key=len)[:5]:
                print(f"  {event.started_at:%Y-%m-%d}", " / ".join(quote.text for quote in event.summary))
