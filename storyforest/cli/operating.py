"""The commands that look after a deployment."""

import json
from collections.abc import Callable
from contextlib import closing
from datetime import UTC, datetime, timedelta
from itertools import islice
from typing import Annotated

import typer

from storyforest.cli import options
from storyforest.cli.connecting import with_kafka
from storyforest.cli.terminal import note, plain, stdout
from storyforest.kafka.settings import Kafka
from storyforest.pipeline import BATCH_SIZE, Pipeline
from storyforest.store import DEFAULT_STORE
from storyforest_models.encoder import DEFAULT_ENCODER

_COLOURS = {"ok": "green", "warning": "yellow", "failed": "red"}


@with_kafka
def doctor(
    store: options.StoreOption = DEFAULT_STORE,
    kafka: Kafka | None = None,
    profile: options.ProfileOption = None,
    encoder: options.EncoderOption = DEFAULT_ENCODER,
    device: options.DeviceOption = "auto",
    models: options.ModelsOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Try the store, Kafka and its topics, the models and the device. It changes nothing."""
    from storyforest.monitoring.doctor import examine

    failed = False
    for finding in examine(store, kafka, Pipeline(encoder, device, models, profile=profile)):
        failed |= finding.status == "failed"
        if as_json:
            print(json.dumps(finding._asdict(), ensure_ascii=False))
        else:
            status = plain(f"{finding.status:8}", _COLOURS[finding.status])
            stdout().print(status + plain(f"{finding.part}: {finding.detail}"), soft_wrap=True)
    raise typer.Exit(int(failed))


@with_kafka
def rejected(
    kafka: Kafka,
    places: Annotated[
        list[str] | None, typer.Argument(metavar="[PLACE]...", help="Only these: TOPIC/PARTITION/OFFSET.")
    ] = None,
    reason: Annotated[str, options.option("reason", "Only those whose reason holds these words.")] = "",
    hours: Annotated[
        float | None, options.option("hours", "Only the last so many hours.", min=0, max=1e5)
    ] = None,
    replay: Annotated[bool, options.option("replay", "Send them again to where they came from.")] = False,
    as_json: options.JsonOption = False,
) -> None:
    """List the messages that the workers have rejected, or replay them."""
    from storyforest.kafka.publisher import Publisher
    from storyforest.kafka.rejections import again, place_of, read_rejections

    since = None if hours is None else datetime.now(UTC) - timedelta(hours=hours)
    chosen = (
        (time, each)
        for time, each in read_rejections(kafka, since)
        if reason.casefold() in each.reason.casefold() and (not places or place_of(each) in places)
    )
    if not replay:
        for time, each in chosen:
            line = f"{time:%Y-%m-%dT%H:%M:%SZ}  {place_of(each)}  {each.reason}  {each.original[:80]!r}"
            print(each.model_dump_json() if as_json else plain(line))
        return
    counts = {"replayed": 0, "skipped": 0}
    with closing(Publisher(kafka)) as publisher:
        while batch := list(islice(chosen, BATCH_SIZE)):
            messages = []
            for time, each in batch:
                if message := again(kafka, time, each):
                    messages.append(message)
                else:
                    note(f"{place_of(each)}: skipped: it was not kept whole, or its topic is not in use")
            publisher.send(messages)
            counts["replayed"] += len(messages)
            counts["skipped"] += len(batch) - len(messages)
    print(json.dumps(counts) if as_json else ", ".join(f"{count} {name}" for name, count in counts.items()))


COMMANDS: tuple[Callable[..., None], ...] = (doctor, rejected)
