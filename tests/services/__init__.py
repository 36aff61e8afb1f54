"""Throw-away Kafka and Redis on 127.0.0.1, for the tests, the benchmarks and `make services`."""

import shutil
import signal
import socket
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock

from tests.data import ROOT

JARS = ROOT / ".services" / "kafka"

KAFKA_SETTINGS = """
process.roles=broker,controller
node.id={node}
controller.quorum.voters={voters}
controller.listener.names=CONTROLLER
listeners={listeners},CONTROLLER://127.0.0.1:{controller}
advertised.listeners={listeners}
listener.security.protocol.map=CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,SSL:SSL,SASL_SSL:SASL_SSL
log.dirs={folder}/data
auto.create.topics.enable=false
offsets.topic.replication.factor={nodes}
offsets.topic.num.partitions=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
group.initial.rebalance.delay.ms=0
broker.heartbeat.interval.ms=500
broker.session.timeout.ms=5000
"""


class Unavailable(Exception):
    """A server is not installed, and cannot be fetched."""


class Server:
    """It can be killed, and started again on the same data."""

    def __init__(self, command, port, folder, address):
        self.address, self.folder = address, Path(folder)
        self._command, self._port, self._log = command, port, Path(folder, "server.log")

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()

    def start(self):
        if _is_open(self._port):
            raise RuntimeError(f"port {self._port} is in use")
        with self._log.open("w") as output:
            self._process = subprocess.Popen(self._command, stdout=output, stderr=output)
        try:
            deadline = time.monotonic() + 120
            while not _is_open(self._port):
                if self._process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"{self._command[0]} did not start:\n{self._log.read_text()[-2000:]}")
                time.sleep(0.01)
        except BaseException:
            self.kill()
            raise

    def kill(self):
        self._process.kill()
        self._process.wait()

    @contextmanager
    def frozen(self):
        """Its connections stay open, and nothing answers on them."""
        self._process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self._process.send_signal(signal.SIGCONT)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def redis_process(port=None, *settings):
    port = port or free_port()
    with tempfile.TemporaryDirectory() as folder:
        command = [redis_program(), "--bind", "127.0.0.1", "--port", str(port), "--dir", folder]
        command += ["--save", "", "--appendonly", "yes", "--appendfsync", "always", *map(str, settings)]
        with Server(command, port, folder, f"redis://127.0.0.1:{port}") as server:
            yield server


@contextmanager
def kafka_process(port=None, listeners=None, settings="", formatting=()):
    """`listeners` gives the ports of protocols other than plain text."""
    ports = {"PLAINTEXT": port or free_port(), **(listeners or {})}
    with kafka_processes([ports], settings, formatting) as (server,):
        yield server


@contextmanager
def kafka_processes(nodes, settings="", formatting=()):
    """One cluster, whose brokers are its controllers too. A node is a port for each protocol."""
    java = java_for_kafka()
    controllers = [free_port() for _ in nodes]
    voters = ",".join(f"{node}@127.0.0.1:{port}" for node, port in enumerate(controllers, 1))
    with ExitStack() as stack:
        servers = []
        for node, (ports, controller) in enumerate(zip(nodes, controllers, strict=True), 1):
            folder = stack.enter_context(tempfile.TemporaryDirectory())
            listeners = ",".join(f"{protocol}://127.0.0.1:{port}" for protocol, port in ports.items())
            own = {"node": node, "controller": controller, "listeners": listeners, "folder": folder}
            file = Path(folder, "server.properties")
            file.write_text(KAFKA_SETTINGS.format(nodes=len(nodes), voters=voters, **own) + settings)
            tool = ["kafka.tools.StorageTool", "format", "-t", "c3Rvcnlmb3Jlc3QtdGVzdA", "-c", file]
            subprocess.run([*java, *tool, *formatting], check=True, capture_output=True)
            port = ports["PLAINTEXT"]
            servers.append(Server([*java, "kafka.Kafka", file], port, folder, f"127.0.0.1:{port}"))
        with ThreadPoolExecutor(len(servers)) as together:  # None listens until most have started.
            list(together.map(stack.enter_context, servers))
        yield servers


@contextmanager
def redis_server(port=None):
    with redis_process(port) as server:
        yield server.address


@contextmanager
def kafka_broker(port=None):
    with kafka_process(port) as server:
        yield server.address


def redis_program():
    if not (path := shutil.which("redis-server")):
        raise Unavailable("redis-server is not installed (Debian's package: redis-server)")
    return path


def java_for_kafka():
    """The start of a command, with the options that make a short-lived JVM cheapest."""
    options = ["-Xms256m", "-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData"]
    return ["java", *options, "-cp", f"{_kafka_jars()}/*"]


def _kafka_jars():
    if not shutil.which("java"):
        raise Unavailable("Kafka needs Java 17 or newer (Debian's package: default-jre-headless)")
    fetched = JARS / "complete"
    JARS.mkdir(parents=True, exist_ok=True)
    with FileLock(JARS / "fetching"):  # Two test processes would spoil each other's copies.
        if not fetched.exists():
            _fetch_kafka()
            fetched.touch()
    return JARS


def _fetch_kafka():
    if not shutil.which("mvn"):
        raise Unavailable("fetching Kafka needs Maven (Debian's package: maven)")
    pom = Path(__file__).with_name("pom.xml")
    command = ["mvn", "-q", "-B", "-f", pom, "dependency:copy-dependencies", f"-DoutputDirectory={JARS}"]
    maven = subprocess.run(command, capture_output=True, text=True)
    if maven.returncode:
        raise Unavailable(f"Maven could not fetch Kafka: {maven.stdout[-500:]}")


def _is_open(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
