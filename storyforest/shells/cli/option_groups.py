"""Options that come in groups. Each decorator adds a group's flags, and hands the command one object."""

from collections.abc import Callable
from dataclasses import fields
from functools import wraps
from inspect import Parameter, Signature, signature
from typing import Annotated, Any

import typer

from storyforest.domain.dialect import DateOrder, Dialect
from storyforest.engine.settings import Settings
from storyforest.shells.cli.options import option, variable_of
from storyforest.shells.kafka.settings import Kafka

Command = Callable[..., None]
Decorator = Callable[[Command], Command]

MODEL_SETTINGS = ("profile", "encoder", "device", "models")
_KAFKA_HELP = {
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
    "replication": "Of topics that are created. Default: 3, if there are three brokers.",
}


def with_settings(*names: str) -> Decorator:
    """Fill the parameter `settings`. The named fields are flags and variables. The rest are defaults."""
    return lambda command: with_group(command, "settings", list(map(_setting_flag, names)), Settings)


def _setting_flag(name: str) -> Parameter:
    field, dashed = Settings.model_fields[name], name.replace("_", "-")
    spelling = f"--{dashed}/--no-{dashed}" if field.annotation is bool else f"--{dashed}"
    declared = typer.Option(spelling, envvar=variable_of(name), help=field.description)
    return flag(name, field.annotation, declared, field.default)


def with_dialect(*, encoding: bool = True) -> Decorator:
    """Fill the parameter `dialect`. A command that reads no files takes no --encoding."""
    column = option("map", "Read a field from this column. Repeatable.", metavar="FIELD=COLUMN")
    flags = [
        flag("maps", list[str] | None, column),
        flag("timezone", str, option("timezone", "Of dates that name none: Asia/Shanghai, +08:00."), "UTC"),
        flag("date_order", DateOrder | None, option("date-order", "Settles dates such as 05/03/2024.")),
    ]
    if encoding:
        flags.append(flag("encoding", str | None, option("encoding", "Of text files. Default: detected.")))
    return lambda command: with_group(command, "dialect", flags, Dialect.of)


def with_kafka(command: Command) -> Command:
    """Fill the parameter `kafka`. If it has the default None, --kafka may be left out."""
    servers = option("kafka", "The brokers.", metavar="HOST:PORT")
    flags = [flag("kafka", str | None, servers, signature(command).parameters["kafka"].default)]
    for field in fields(Kafka)[1:]:
        name = f"kafka_{field.name}"
        declared = option(name.replace("_", "-"), _KAFKA_HELP[field.name], rich_help_panel="Kafka")
        flags.append(flag(name, field.type, declared, field.default))

    def build(kafka: str | None, **rest: Any) -> Kafka | None:
        given = {name.removeprefix("kafka_"): value for name, value in rest.items()}
        return None if kafka is None else Kafka(kafka, **given)

    return with_group(command, "kafka", flags, build)


def flag(name: str, kind: Any, declared: Any, default: Any = None) -> Parameter:
    return Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[kind, declared])


def with_group(command: Command, name: str, flags: list[Parameter], build: Callable[..., object]) -> Command:
    """Replace the command's parameter `name` by some flags, from which `build` makes its value.

    Typer reads a command's signature, so that is rewritten.
    """
    own = signature(command).parameters.values()
    parameters = [*(parameter for parameter in own if parameter.name != name), *flags]

    @wraps(command)
    def grouped(**arguments: Any) -> None:
        group = build(**{each.name: arguments.pop(each.name) for each in flags})
        command(**arguments, **{name: group})

    grouped.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    grouped.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return grouped
