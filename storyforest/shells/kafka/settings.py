"""How to reach a Kafka cluster, and what things are called there."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from storyforest.domain.errors import StoryForestError
from storyforest_models.lazy import lazy_imports

with lazy_imports():
    import ssl

Step = Literal["analyse", "cluster", "enrich"]
Mechanism = Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"]


class KafkaRefused(StoryForestError):
    """Kafka cannot be used with these settings. Waiting will not help."""


class KafkaAway(StoryForestError):
    """Kafka does not answer. What was being sent may or may not have arrived."""


@dataclass(frozen=True)
class Kafka:
    """The Kafka settings.

    Each field after the first is also a flag and a variable: --kafka-tls and STORYFOREST_KAFKA_TLS.
    """

    servers: str
    tls: bool = False
    ca: Path | None = None
    cert: Path | None = None
    key: Path | None = None
    username: str | None = None
    password: str | None = field(default=None, repr=False)
    mechanism: Mechanism = "PLAIN"
    articles_topic: str = "news.articles"
    analysed_topic: str = "news.analysed"
    updates_topic: str = "news.updates"
    rejected_topic: str = "news.rejected"
    status_topic: str = "news.status"
    analyse_group: str = "storyforest-analyse"
    cluster_group: str = "storyforest-cluster"
    enrich_group: str = "storyforest-enrich"
    start: Literal["earliest", "latest"] = "earliest"
    partitions: int = 6
    replication: int | None = None

    def __post_init__(self) -> None:
        if not all(server.rpartition(":")[2].isdecimal() and "@" not in server for server in self.brokers):
            raise KafkaRefused("--kafka takes HOST:PORT, or several with commas between them.")
        if bool(self.username) != bool(self.password):
            raise KafkaRefused("SASL needs both --kafka-username and --kafka-password.")
        if min(self.partitions, 1 if self.replication is None else self.replication) < 1:
            raise KafkaRefused("A topic needs at least one partition and one replica.")
        if not all(re.fullmatch(r"[A-Za-z0-9._-]{1,249}", topic) for topic in self.topics):
            raise KafkaRefused(
                "A topic's name is made of ASCII letters, digits, dots, dashes and underscores."
            )
        if len(set(self.topics)) < len(self.topics):
            raise KafkaRefused("The topics need different names.")

    @property
    def brokers(self) -> list[str]:
        return [server.strip().rpartition("://")[2] for server in self.servers.split(",")]

    @property
    def topics(self) -> list[str]:
        return [
            self.articles_topic,
            self.analysed_topic,
            self.updates_topic,
            self.rejected_topic,
            self.status_topic,
        ]

    def source(self, step: Step) -> str:
        """The topic that a step reads."""
        return {"analyse": self.articles_topic, "cluster": self.analysed_topic, "enrich": self.updates_topic}[
            step
        ]

    def group(self, step: Step) -> str:
        """A step's consumer group."""
        return {"analyse": self.analyse_group, "cluster": self.cluster_group, "enrich": self.enrich_group}[
            step
        ]

    def ssl_context(self) -> "ssl.SSLContext | None":
        if not (self.tls or self.ca or self.cert):
            return None
        try:
            context = ssl.create_default_context(cafile=self.ca)
            if self.cert:
                context.load_cert_chain(self.cert, self.key)
        except OSError as error:
            files = ", ".join(str(path) for path in (self.ca, self.cert, self.key) if path)
            raise KafkaRefused(f"The certificates for Kafka ({files}) cannot be read: {error}") from error
        return context
