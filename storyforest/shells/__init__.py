"""The ways in: the Python interface, the commands, the server, and the clients of Kafka and of feeds."""

from typing import Literal

LogFormat = Literal["text", "json"]
