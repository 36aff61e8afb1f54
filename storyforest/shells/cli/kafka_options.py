"""Kafka's settings as flags and variables, for every command that takes --kafka."""

import inspect
from collections.abc import Callable
from dataclasses import fields
from functools import wraps
from typing import Annotated, Any

from storyforest.shells.cli.options import option
from storyforest.shells.kafka.settings import Kafka

_SETTINGS = fields(Kafka)[1:]
_HELP = {
    "tls": "Use TLS. --kafka-ca and --kafka-cert imply it.",
    "ca": "PEM certificates to trust. Default: the system's.",
    "cert": "A PEM client certificate.",
    "key": "Its key, if that is a file of its own.",
    "username": "Log in by SASL.",
    "password": "Best given as the variable.",
    "mechanism": "The SASL mechanism.",
    "articles_topic": "Articles, as they come.",
    "analysed_topic": "Analysed articles, and corrections.",
    "updates_topic": "Changes to the trees.",
    "rejected_topic": "Messages that cannot be used.",
    "status_topic": "The figures for /ops.",
    "analyse_group": "The analyse workers' consumer group.",
    "cluster_group": "The cluster workers' consumer group.",
    "enrich_group": "The enrich workers' consumer group.",
    "start": "Where a new group starts in the articles.",
    "partitions": "Of topics that are created.",
    "replication": "Of topics that are created. Default: the broker's.",
}


def with_kafka(command: Callable[..., None]) -> Callable[..., None]:
    """Fill the command's parameter `kafka: Kafka`. If it has the default None, --kafka may be left out."""
    own = dict(inspect.signature(command).parameters)
    servers = option("kafka", "The brokers.", metavar="HOST:PORT")
    own["kafka"] = own["kafka"].replace(annotation=Annotated[str | None, servers])
    settings = [
        inspect.Parameter(
            f"kafka_{each.name}",
            inspect.Parameter.KEYWORD_ONLY,
            default=each.default,
            annotation=Annotated[
                each.type,
                option(f"kafka-{each.name.replace('_', '-')}", _HELP[each.name], rich_help_panel="Kafka"),
            ],
        )
        for each in _SETTINGS
    ]

    @wraps(command)
    def connected(kafka: str | None, **arguments: Any) -> None:
        given = {each.name: arguments.pop(f"kafka_{each.name}") for each in _SETTINGS}
        command(kafka=None if kafka is None else Kafka(kafka, **given), **arguments)

    parameters = [*own.values(), *settings]
    connected.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    connected.__annotations__ = {each.name: each.annotation for each in parameters}
    return connected
