"""The commands that look after a deployment."""

import json
from contextlib import closing
from datetime import UTC, datetime

import typer

from storyforest.domain.article import DEFAULT_FOREST
from storyforest.engine.pipeline import Pipeline
from storyforest.engine.settings import Settings
from storyforest.engine.stores import open_store
from storyforest.shells.cli import options
from storyforest.shells.cli.option_groups import MODEL_SETTINGS, with_kafka, with_settings
from storyforest.shells.cli.terminal import plain, stdout
from storyforest.shells.kafka.settings import Kafka
from storyforest.store import DEFAULT_STORE

_COLOURS = {"ok": "green", "warning": "yellow", "failed": "red"}


@with_kafka
@with_settings(*MODEL_SETTINGS)
def doctor(
    settings: Settings,
    store: options.StoreOption = DEFAULT_STORE,
    kafka: Kafka | None = None,
    as_json: options.JsonOption = False,
) -> None:
    """Try the store, Kafka and its topics, the models and the device. It changes nothing."""
    from storyforest.shells.monitoring.doctor import examine

    failed = False
    for finding in examine(store, kafka, Pipeline(settings)):
        failed |= finding.status == "failed"
        if as_json:
            print(json.dumps(finding._asdict(), ensure_ascii=False))
        else:
            status = plain(f"{finding.status:8}", _COLOURS[finding.status])
            stdout().print(status + plain(f"{finding.part}: {finding.detail}"), soft_wrap=True)
    raise typer.Exit(int(failed))


def webhooks(store: options.StoreOption = DEFAULT_STORE, as_json: options.JsonOption = False) -> None:
    """Say how each saved search's webhook stands, and list the calls that wait or were given up."""
    from storyforest.shells.alerts.queue import Queue
    from storyforest.shells.alerts.saved_searches import SavedSearches

    with closing(open_store(store, DEFAULT_FOREST, create=False)) as opened:
        for queue in Queue.all_in(opened):
            receiver = queue.receiver
            names = {saved.id: saved.name for saved in SavedSearches(opened.of(receiver.forest)).all()}
            search, state = names.get(receiver.search, receiver.search), receiver.state
            calls = [
                {
                    "type": call.type,
                    "event": call.alert.event if call.alert else call.subject,
                    "state": name,
                    "queued_at": f"{datetime.fromtimestamp(call.queued_at, UTC):%Y-%m-%dT%H:%M:%SZ}",
                    "tries": call.tries,
                    "reason": call.reason,
                }
                for name, some in (("given_up", queue.given_up()), ("waiting", queue.waiting()))
                for call in some
            ]
            if as_json:
                line = {"forest": receiver.forest, "id": receiver.search, "search": search, "state": state}
                print(json.dumps(line | {"calls": calls}, ensure_ascii=False))
                continue
            print(plain(f"{search} (forest {receiver.forest}): {state}"))
            for each in calls:
                print(
                    plain(
                        "  {queued_at}  {type}  {event}  {state}  tries: {tries}  {reason}".format_map(each)
                    )
                )
