"""The compose services as plain processes. Only their addresses and their folders are changed."""

import os
import re
import subprocess
import time
from collections import defaultdict
from contextlib import ExitStack

import yaml

from tests import services
from tests.deploy.tools import DEPLOY, PATH, tool

_ADDRESS = re.compile(r"([a-z0-9.]*):(\d{4,5})\b")


class Stack(ExitStack):
    def __init__(self, composed, folder):
        super().__init__()
        self._composed, self._folder = composed, folder
        self._ports = defaultdict(services.free_port)
        self._processes = {}

    def address(self, service, port):
        return f"127.0.0.1:{self._ports[service, str(port)]}"

    def start(self, name):
        service = self._composed[name]
        (self._folder / name).mkdir(exist_ok=True)
        command = [self._moved(name, part) for part in service.get("entrypoint") or ()]
        command += [self._moved(name, part) for part in service.get("command") or ()]
        if name == "secrets":  # It ends by itself, and the others wait for that.
            subprocess.run(command, env=self._variables(name), check=True)
            return
        if name == "kafka":
            command = self._broker()
        elif name == "redis":
            command += ["--bind", "127.0.0.1", "--port", str(self._ports[name, "6379"])]
        elif name == "prometheus":
            self._write_scrape_settings()
        log = self.enter_context((self._folder / f"{name}.log").open("w"))
        process = subprocess.Popen(
            [tool(command[0]), *command[1:]],
            cwd=self._folder / name,
            env=self._variables(name),
            stdout=log,
            stderr=log,
        )
        self._processes[name] = self.enter_context(process)
        self.callback(process.kill)

    def is_healthy(self, name):
        kind, *test = (self._moved(name, part) for part in self._composed[name]["healthcheck"]["test"])
        if name == "kafka":  # Its script is in the image alone, so only the address is tried.
            return services._is_open(int(test[-1].rpartition(":")[2]))
        done = subprocess.run(test, shell=kind == "CMD-SHELL", env=self._variables(name), capture_output=True)
        return done.returncode == 0

    def wait_for(self, condition):
        deadline = time.monotonic() + 300
        while not (result := condition()):
            assert time.monotonic() < deadline, {name: self.log(name)[-1500:] for name in self._processes}
            for name, process in self._processes.items():
                assert process.poll() is None, self.log(name)
            time.sleep(0.5)
        return result

    def stop(self, name):
        process = self._processes.pop(name)
        process.terminate()
        return process.wait(60)

    def secret(self, name):
        return (self._folder / "volumes" / f"{name}-secret" / "password").read_text()

    def log(self, name):
        return (self._folder / f"{name}.log").read_text()

    def _variables(self, name):
        own = {
            key: str(self._ports[name, value]) if key.endswith("_PORT") else self._moved(name, value)
            for key, value in self._composed[name]["environment"].items()
        }
        return os.environ | own | {"PATH": PATH}

    def _moved(self, name, text):
        text = _ADDRESS.sub(lambda it: self.address(it[1] if it[1] in self._composed else name, it[2]), text)
        if mounts := self._composed[name].get("volumes"):
            roots = "|".join({"/" + volume["target"].split("/")[1] for volume in mounts})
            text = re.sub(rf"(?<![\w/:])({roots})\b", lambda it: f"{self._root(name)}{it[1]}", text)
        return text.replace("0.0.0.0", "127.0.0.1")

    def _root(self, name):
        """A folder that stands for the container's own, with links to its volumes and to no others."""
        root = self._folder / name / "root"
        for volume in self._composed[name]["volumes"]:
            link, source = root / volume["target"].strip("/"), self._folder / "volumes" / volume["source"]
            if volume["type"] == "bind" and source.is_dir():  # An empty one, for settings that are rewritten.
                link.mkdir(parents=True, exist_ok=True)
            elif not link.exists():
                if volume["type"] == "volume":
                    source.mkdir(parents=True, exist_ok=True)
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(source)
        return root

    def _broker(self):
        """The image makes a setting of each KAFKA_ variable but KAFKA_OPTS, and formats an empty volume."""
        variables = self._variables("kafka")
        settings = self._folder / "kafka" / "server.properties"
        settings.write_text(
            "".join(
                f"{key.removeprefix('KAFKA_').lower().replace('_', '.')}={variables[key]}\n"
                for key in self._composed["kafka"]["environment"].keys() - {"KAFKA_OPTS"}
            )
        )
        formatting = ["kafka.tools.StorageTool", "format", "-t", "c3Rvcnlmb3Jlc3QtdGVzdA", "-c", settings]
        subprocess.run(
            [*services.java_for_kafka(), *formatting, "--ignore-formatted"], check=True, capture_output=True
        )
        return [*services.java_for_kafka(), *variables.get("KAFKA_OPTS", "").split(), "kafka.Kafka", settings]

    def _write_scrape_settings(self):
        """Compose's DNS is not here, so each name is replaced by its address. And it scrapes more often."""
        tool("prometheus")
        settings = yaml.safe_load(
            self._moved("prometheus", (DEPLOY / "prometheus/prometheus.yml").read_text())
        )
        settings["global"] = {"scrape_interval": "1s", "evaluation_interval": "1s"}
        settings["rule_files"] = [str(DEPLOY / "prometheus" / file) for file in settings["rule_files"]]
        for job in settings["scrape_configs"]:
            found = [
                self.address(name, dns["port"]) for dns in job.pop("dns_sd_configs") for name in dns["names"]
            ]
            job["static_configs"] = [{"targets": found}]
        (self._root("prometheus") / "etc/prometheus/prometheus.yml").write_text(yaml.safe_dump(settings))
