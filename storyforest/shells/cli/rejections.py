"""The command that lists and replays rejected articles, from Kafka and from the store."""

import json
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import islice
from typing import Annotated

import typer

from storyforest.domain.article import DEFAULT_FOREST
from storyforest.domain.dialect import PLAIN, Dialect
from storyforest.domain.messages import Rejected
from storyforest.engine.pipeline import BATCH_SIZE, Pipeline
from storyforest.engine.rejections import HTTP_PLACE, Kept, kept_in, original_of
from storyforest.engine.replay import placing_with, replay_kept
from storyforest.engine.settings import Settings
from storyforest.engine.stores import open_store
from storyforest.shells.cli import options
from storyforest.shells.cli.option_groups import MODEL_SETTINGS, with_dialect, with_kafka, with_settings
from storyforest.shells.cli.terminal import note, plain
from storyforest.shells.kafka.publisher import Publisher
from storyforest.shells.kafka.rejections import again, place_of, read_rejections
from storyforest.shells.kafka.settings import Kafka
from storyforest.shells.monitoring.reasons import kind_of
from storyforest.store import DEFAULT_STORE, is_redis
from storyforest.store.contract import Store

Places = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[PLACE]...", help="Only these: TOPIC/PARTITION/OFFSET, http/FOREST/ID, or the start of one."
    ),
]
Messages = Iterator[tuple[datetime, Rejected]]


@dataclass(frozen=True)
class _Choice:
    places: list[str]
    words: str
    since: datetime | None

    @property
    def is_of_kafka_alone(self) -> bool:
        return bool(self.places) and all(it.partition("/")[0] != HTTP_PLACE for it in self.places)

    def takes(self, place: str, reason: str, time: datetime) -> bool:
        return (
            (not self.places or any(f"{place}/".startswith(f"{it.rstrip('/')}/") for it in self.places))
            and any(self.words.casefold() in text.casefold() for text in (reason, kind_of(reason)))
            and (self.since is None or time >= self.since)
        )


@with_kafka
@with_settings(*MODEL_SETTINGS, "keep_text")
@with_dialect(encoding=False)
def rejected(
    settings: Settings,
    dialect: Dialect,
    places: Places = None,
    store: options.StoreOption = DEFAULT_STORE,
    kafka: Kafka | None = None,
    reason: Annotated[str, options.option("reason", "Only those whose reason holds these words.")] = "",
    hours: Annotated[
        float | None, options.option("hours", "Only the last so many hours.", min=0, max=1e5)
    ] = None,
    totals: Annotated[bool, options.option("totals", "Count them by reason.")] = False,
    replay: Annotated[bool, options.option("replay", "Give them another try.")] = False,
    as_json: options.JsonOption = False,
) -> None:
    """List what the workers have rejected, and what was rejected over HTTP; or replay it."""
    if totals and replay:
        raise typer.BadParameter("--totals only counts, so it does not go with --replay.")
    choice = _Choice(
        places or [], reason, None if hours is None else datetime.now(UTC) - timedelta(hours=hours)
    )
    messages = (
        (time, each)
        for time, each in (read_rejections(kafka, choice.since) if kafka else ())
        if choice.takes(place_of(each), each.reason, time)
    )
    with ExitStack() as stack:
        # With Kafka, a file that happens to lie here is not the workers' store.
        opened = None
        if not kafka or (is_redis(store) and not choice.is_of_kafka_alone):
            opened = stack.enter_context(closing(open_store(store, DEFAULT_FOREST, create=False)))
        everything = kept_in(opened, every_forest=True)[::-1] if opened else []
        kept = [each for each in everything if choice.takes(each.place, each.reason, each.time)]
        if totals:
            return _print_totals([*(it.reason for _, it in messages), *(it.reason for it in kept)], as_json)
        if not replay:
            return _print_all(messages, opened, kept, as_json)

        counts = Counter(replayed=0, skipped=0)
        deliver = placing_with(stack.enter_context(closing(Pipeline(settings))))
        if kafka:
            publisher = stack.enter_context(closing(Publisher(kafka)))
            deliver = lambda _, articles, __: publisher.publish(articles)  # noqa: E731
            counts.update(_replay_messages(kafka, publisher, messages, is_remapped=dialect != PLAIN))
        failures = replay_kept(opened, kept, dialect, deliver) if opened else []
    for failed, why in failures:
        note(f"{failed.place}: skipped: {why}")
    counts.update(replayed=len(kept) - len(failures), skipped=len(failures))
    summary = ", ".join(f"{count} {name}" for name, count in counts.items())
    return print(json.dumps(counts) if as_json else summary)


def _print_totals(reasons: list[str], as_json: bool) -> None:
    for kind, count in Counter(map(kind_of, reasons)).most_common():
        as_object = json.dumps({"reason": kind, "count": count}, ensure_ascii=False)
        print(as_object if as_json else plain(f"{count:7,}  {kind}"))


def _print_all(messages: Messages, store: Store | None, kept: list[Kept], as_json: bool) -> None:
    for time, each in messages:
        line = _line(time, place_of(each), each.reason, each.excerpt or each.original)
        print(each.model_dump_json() if as_json else line)
    for it in kept:
        if as_json and store:
            fields = {
                "reason": it.reason,
                "place": it.place,
                "forest": it.forest,
                "time": it.time.isoformat(),
            }
            fields |= {"original": original_of(store, it)}
            print(json.dumps(fields | {"truncated": not it.is_whole}, ensure_ascii=False))
        else:
            print(_line(it.time, it.place, it.reason, it.excerpt))


def _line(time: datetime, place: str, reason: str, excerpt: str) -> str:
    return str(plain(f"{time:%Y-%m-%dT%H:%M:%SZ}  {place}  {reason}  {excerpt[:80]!r}"))


def _replay_messages(
    kafka: Kafka, publisher: Publisher, messages: Messages, is_remapped: bool
) -> Counter[str]:
    counts: Counter[str] = Counter()
    while batch := list(islice(messages, BATCH_SIZE)):
        outgoing = []
        for time, each in batch:
            if message := again(kafka, time, each):
                outgoing.append(message)
            else:
                note(f"{place_of(each)}: skipped: it was not kept whole, or its topic is not in use")
        publisher.send(outgoing)
        counts.update(replayed=len(outgoing), skipped=len(batch) - len(outgoing))
    if is_remapped and counts["replayed"]:
        note("Kafka's messages go back as they were. The analyse workers read them with their own --map.")
    return counts
