"""Kafka and Redis as a company runs them: with TLS, passwords, and a user who is no administrator."""

from contextlib import closing, contextmanager

import trustme
from cryptography.hazmat.primitives import serialization
from kafka import KafkaAdminClient
from kafka.admin import (
    ACL,
    ACLOperation,
    ACLPermissionType,
    ACLResourcePatternType,
    ResourcePattern,
    ResourceType,
)

from tests.services import free_port, kafka_processes, redis_process

USER, PASSWORD = "news", "open-sesame-42"
PREFIX = "acme."  # Of the topics and groups that the user may use.
NAMES = {f"{name}_topic": PREFIX + name for name in ("articles", "analysed", "updates", "rejected", "status")}
NAMES |= {f"{step}_group": PREFIX + step for step in ("analyse", "cluster", "enrich")}

_PROTOCOLS = ("PLAINTEXT", "SSL", "SASL_SSL")
_SETTINGS = """
ssl.keystore.type=PEM
ssl.keystore.location={folder}/server.pem
ssl.truststore.type=PEM
ssl.truststore.location={folder}/ca.pem
listener.name.ssl.ssl.client.auth=required
ssl.principal.mapping.rules=RULE:^.*$/{user}/
sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-512
listener.name.sasl_ssl.plain.sasl.jaas.config={security}.plain.PlainLoginModule required \
    user_{user}="{password}";
listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config={security}.scram.ScramLoginModule required;
authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer
super.users=User:ANONYMOUS
"""


def write_certificates(folder):
    """ca.pem, and server.pem and client.pem with their keys."""
    authority = trustme.CA()
    authority.cert_pem.write_to_path(folder / "ca.pem")
    for name in ("server", "client"):
        issued = authority.issue_cert("127.0.0.1")
        # Java reads keys in PKCS #8 alone.
        key = serialization.load_pem_private_key(issued.private_key_pem.bytes(), None).private_bytes(
            serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        )
        (folder / f"{name}.pem").write_bytes(key + issued.cert_chain_pems[0].bytes())


@contextmanager
def secured_kafka(folder):
    """Yields an address for each protocol. In plain text, anyone is an administrator."""
    with secured_brokers(folder, 1) as (_, addresses):
        yield addresses


@contextmanager
def secured_brokers(folder, count, more_settings=""):
    """Yields the brokers of one cluster, and for each protocol their addresses, as --kafka takes them."""
    nodes = [{protocol: free_port() for protocol in _PROTOCOLS} for _ in range(count)]
    addresses = {name: ",".join(f"127.0.0.1:{ports[name]}" for ports in nodes) for name in _PROTOCOLS}
    settings = _SETTINGS.format(
        folder=folder, user=USER, password=PASSWORD, security="org.apache.kafka.common.security"
    )
    scram = ("--add-scram", f"SCRAM-SHA-512=[name={USER},password={PASSWORD}]")
    rights = (
        (ResourceType.TOPIC, ACLOperation.READ),
        (ResourceType.TOPIC, ACLOperation.WRITE),
        (ResourceType.GROUP, ACLOperation.READ),
    )
    with kafka_processes(nodes, settings + more_settings, scram) as brokers:
        with closing(KafkaAdminClient(bootstrap_servers=brokers[0].address)) as admin:
            for kind, operation in rights:
                names = ResourcePattern(kind, PREFIX, ACLResourcePatternType.PREFIXED)
                admin.create_acls([ACL(f"User:{USER}", "*", operation, ACLPermissionType.ALLOW, names)])
        yield brokers, addresses


@contextmanager
def secured_redis(folder):
    port = free_port()
    settings = {
        "port": 0,
        "tls-port": port,
        "tls-cert-file": folder / "server.pem",
        "tls-key-file": folder / "server.pem",
        "tls-auth-clients": "no",
        "requirepass": PASSWORD,
        "maxmemory": "1gb",
        "maxmemory-policy": "allkeys-lru",
    }
    with redis_process(port, *(each for name, value in settings.items() for each in (f"--{name}", value))):
        yield f"rediss://:{PASSWORD}@127.0.0.1:{port}?ssl_ca_certs={folder / 'ca.pem'}"
