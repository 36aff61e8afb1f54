"""Throw-away Kafka and Redis on 127.0.0.1, for the tests, the benchmarks and `make services`."""

import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

JARS = Path(__file__).parents[2] / ".services" / "kafka"

KAFKA_SETTINGS = """
process.roles=broker,controller
node.id=1
controller.quorum.voters=1@127.0.0.1:{controller}
listeners=PLAINTEXT://127.0.0.1:{port},CONTROLLER://127.0.0.1:{controller}
advertised.listeners=PLAINTEXT://127.0.0.1:{port}
controller.listener.names=CONTROLLER
log.dirs={folder}/data
auto.create.topics.enable=false
offsets.topic.replication.factor=1
offsets.topic.num.partitions=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
group.initial.rebalance.delay.ms=0
"""


class Unavailable(Exception):
    """A server is not installed, and cannot be fetched."""


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def redis_server(port=None):
    port = port or free_port()
    if not shutil.which("redis-server"):
        raise Unavailable("redis-server is not installed (Debian's package: redis-server)")
    with tempfile.TemporaryDirectory() as folder:
        command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--dir", folder, "--save", ""]
        with _serving([*command, "--appendonly", "yes", "--appendfsync", "always"], port, folder):
            yield f"redis://127.0.0.1:{port}"


@contextmanager
def kafka_broker(port=None):
    port = port or free_port()
    java = ["java", "-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-cp", f"{_kafka_jars()}/*"]
    with tempfile.TemporaryDirectory() as folder:
        settings = Path(folder, "server.properties")
        settings.write_text(KAFKA_SETTINGS.format(port=port, controller=free_port(), folder=folder))
        formatting = ["kafka.tools.StorageTool", "format", "-t", "c3Rvcnlmb3Jlc3QtdGVzdA", "-c", settings]
        subprocess.run([*java, *formatting], check=True, capture_output=True)
        with _serving([*java, "kafka.Kafka", settings], port, folder):
            yield f"127.0.0.1:{port}"


def _kafka_jars():
    if not shutil.which("java"):
        raise Unavailable("Kafka needs Java 17 or newer (Debian's package: default-jre-headless)")
    fetched = JARS / "complete"
    if not fetched.exists():
        if not shutil.which("mvn"):
            raise Unavailable("fetching Kafka needs Maven (Debian's package: maven)")
        pom = Path(__file__).with_name("pom.xml")
        command = ["mvn", "-q", "-B", "-f", pom, "dependency:copy-dependencies", f"-DoutputDirectory={JARS}"]
        maven = subprocess.run(command, capture_output=True, text=True)
        if maven.returncode:
            raise Unavailable(f"Maven could not fetch Kafka: {maven.stdout[-500:]}")
        fetched.touch()
    return JARS


@contextmanager
def _serving(command, port, folder):
    if _is_open(port):
        raise RuntimeError(f"port {port} is in use")
    log = Path(folder, "server.log")
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as process:
        try:
            deadline = time.monotonic() + 120
            while not _is_open(port):
                if process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"{command[0]} did not start:\n{log.read_text()[-2000:]}")
                time.sleep(0.1)
            yield
        finally:
            process.kill()


def _is_open(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
