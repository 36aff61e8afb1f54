"""Giving the articles that were rejected over HTTP another try."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from datetime import timedelta
from itertools import groupby

from storyforest.domain.article import ReceivedArticle
from storyforest.domain.dialect import Dialect
from storyforest.domain.errors import BadArticle
from storyforest.engine.ingestion import ingest_spool
from storyforest.engine.lanes import SetAside
from storyforest.engine.pipeline import Pipeline
from storyforest.engine.rejections import Kept, forget_rejections, original_of
from storyforest.engine.spool import Spool
from storyforest.intake.files import read_bytes
from storyforest.intake.validation import receive
from storyforest.store.contract import Store

# Makes one forest's articles durable. It hands on any whose analysis fails.
Deliver = Callable[[Store, list[ReceivedArticle], SetAside], None]


def replay_kept(
    store: Store, chosen: Sequence[Kept], dialect: Dialect, deliver: Deliver
) -> list[tuple[Kept, str]]:
    """Deliver those that can now be read, and forget them. Returns the others, each with the reason."""
    failures: list[tuple[Kept, str]] = []
    by_forest = groupby(sorted(chosen, key=lambda kept: (kept.forest, kept.time)), lambda kept: kept.forest)
    for forest, own in by_forest:
        failures += _replay_forest(store.of(forest), list(own), dialect, deliver)
    return failures


def placing_with(pipeline: Pipeline) -> Deliver:
    """Delivery without Kafka: the articles are placed here and now."""

    def place(store: Store, articles: list[ReceivedArticle], set_aside: SetAside) -> None:
        engine = pipeline.engine(store)
        with closing(Spool(articles)) as spool:
            list(ingest_spool(pipeline, spool, lambda _: engine, set_aside=set_aside))
        pipeline.enrich(engine)

    return place


def _replay_forest(
    store: Store, chosen: list[Kept], dialect: Dialect, deliver: Deliver
) -> list[tuple[Kept, str]]:
    """A body is forgotten only if all its articles are taken. Replaying the good ones again does no harm."""
    reasons: dict[str, str] = {}  # By the rejection's id.
    articles: list[ReceivedArticle] = []
    origins: defaultdict[str, list[str]] = defaultdict(list)  # From an article's id to its rejections'.
    for kept in chosen:
        for read in _read_again(store, kept, kept.dialect(dialect)):
            if isinstance(read, BadArticle):
                reasons.setdefault(kept.id, str(read))
            else:
                articles.append(read)
                origins[read.id].append(kept.id)

    def set_aside(received: ReceivedArticle, error: BadArticle) -> None:
        reasons.update(dict.fromkeys(origins[received.id], str(error)))

    if articles:
        deliver(store, articles, set_aside)
    delivered = {kept.id for kept in chosen} - reasons.keys()
    forget_rejections(store, lambda kept: kept.id in delivered)
    return [(kept, reasons[kept.id]) for kept in chosen if kept.id in reasons]


def _read_again(store: Store, kept: Kept, dialect: Dialect) -> Iterator[ReceivedArticle | BadArticle]:
    """Its articles keep their old time of receipt, so that they replace no version that has come since."""
    original = original_of(store, kept).encode()
    if not (kept.is_whole and original):
        yield BadArticle("it was not kept whole")
        return
    items = (
        [("", original)] if kept.content_type is None else read_bytes(original, kept.content_type, dialect)
    )
    for row, (_, item) in enumerate(items):
        try:
            received = receive(item, kept.forest, kept.time + timedelta(microseconds=row), dialect)
            if received.forest != kept.forest:  # Its sender may have had no right to write there.
                raise BadArticle(f"it was sent to the forest {kept.forest!r}, and names {received.forest!r}")
        except BadArticle as error:
            yield error
        else:
            yield received
