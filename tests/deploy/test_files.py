"""What can be checked without a container engine or a cluster."""

import os
import re

import pytest
import typer
import yaml

from storyforest.domain.errors import StoryForestError
from storyforest.engine.settings import Settings
from storyforest.shells.cli import app_for
from storyforest.shells.cli.options import variable_of
from storyforest.shells.cli.secret_files import SECRET_VARIABLES, read_secret_files
from storyforest_workers.cli import app as workers
from tests.deploy.tools import DEPLOY, ROOT, compose, rules, run

GPU = DEPLOY / "docker-compose.gpu.yml"


def variables_read_by(command):
    program, name = command
    options = typer.main.get_command({"storyforest": app_for([]), "storyforest-worker": workers}[program])
    flags = options.commands[name].params
    variables = {flag.envvar for flag in flags} | {"STORYFOREST_STORE_PASSWORD"}
    # `Settings` reads the variables of its own flags.
    variables |= {variable_of(flag.name) for flag in flags if flag.name in Settings.model_fields}
    return variables | {f"{variable}_FILE" for variable in variables.intersection(SECRET_VARIABLES)}


def test_the_compose_files_fit_their_schema():
    run("check-jsonschema", "--builtin-schema", "vendor.compose-spec", ROOT / "docker-compose.yml", GPU)


@pytest.mark.parametrize("overrides", [(), (GPU,)])
def test_services_are_checked_kept_and_on_loopback(overrides):
    services = compose(*overrides)
    del services["secrets"]
    stages = re.findall(r"^FROM runtime AS (\w+)", (DEPLOY / "Dockerfile").read_text(), re.MULTILINE)
    assert services.keys() == {
        "kafka",
        "redis",
        "analyse",
        "cluster",
        "enrich",
        "api",
        "prometheus",
        "grafana",
    }
    assert services["analyse"]["build"]["target"] == ("cuda" if overrides else "cpu")
    for service in services.values():
        assert service["healthcheck"]["test"] and service["restart"]
        assert all(port["host_ip"] == "127.0.0.1" for port in service.get("ports", ()))
        volumes, variables = service.get("volumes", ()), service["environment"]
        assert all((ROOT / volume["source"]).exists() for volume in volumes if volume["type"] == "bind")
        assert not any(value for name, value in variables.items() if re.search("(PASSWORD|TOKEN)$", name))
        if "build" in service:
            assert service["build"]["target"] in stages
            own = {name for name in variables if name.startswith("STORYFOREST_")}
            assert own <= variables_read_by(service["command"])
        else:
            assert any(volume["type"] == "volume" for volume in volumes)


def test_redis_kafka_and_grafana_wait_for_their_passwords_and_see_no_other():
    services = compose()
    for name in ("redis", "kafka", "grafana"):
        assert services[name]["depends_on"]["secrets"]["condition"] == "service_completed_successfully"
        mounted = [it for it in services[name]["volumes"] if it["source"].endswith("-secret")]
        assert [(it["source"], it["read_only"]) for it in mounted] == [(f"{name}-secret", True)]
    kafka, grafana = (services[name]["environment"] for name in ("kafka", "grafana"))
    protocols = dict(pair.split(":") for pair in kafka["KAFKA_LISTENER_SECURITY_PROTOCOL_MAP"].split(","))
    for name, host in re.findall(r"(\w+)://(\w*):", kafka["KAFKA_LISTENERS"]):
        assert protocols[name].startswith("SASL") or host == "localhost"
    assert grafana["GF_SECURITY_ADMIN_PASSWORD__FILE"] == "/secrets/grafana/password"
    assert "GF_AUTH_ANONYMOUS_ENABLED" not in grafana


def test_a_secret_can_come_from_a_file(tmp_path, monkeypatch):
    monkeypatch.setenv("STORYFOREST_KAFKA_PASSWORD", "")
    monkeypatch.setenv("STORYFOREST_KAFKA_PASSWORD_FILE", str(file := tmp_path / "password"))
    with pytest.raises(StoryForestError, match="STORYFOREST_KAFKA_PASSWORD_FILE"):
        read_secret_files()
    file.write_text("\n")
    with pytest.raises(StoryForestError, match="empty"):
        read_secret_files()
    for written in ("open sesame\n", "the variable comes first"):
        file.write_text(written)
        read_secret_files()
        assert os.environ["STORYFOREST_KAFKA_PASSWORD"] == "open sesame"


def test_the_documented_gpu_command_builds_the_cuda_image():
    (command,) = re.findall(r"docker compose.*gpu\.yml.*", (ROOT / "docs" / "operations.md").read_text())
    assert "--build" in command


@pytest.mark.parametrize("overlay", ["gpu", "example"])
def test_the_manifests_are_valid(overlay, tmp_path):
    (built := tmp_path / "all.yaml").write_text(run("kustomize", "build", DEPLOY / "kubernetes" / overlay))
    objects = list(yaml.safe_load_all(built.read_text()))
    assert run("kubernetes-validate", "--strict", built).count("passed for resource") == len(objects)
    (settings,) = (each["data"] for each in objects if each["kind"] == "ConfigMap")
    pods = [each["spec"]["template"]["spec"] for each in objects if each["kind"] == "Deployment"]
    containers = {pod["containers"][0]["command"][1]: pod["containers"][0] for pod in pods}
    assert settings.keys() <= set().union(*(variables_read_by(it["command"]) for it in containers.values()))
    for name, container in containers.items():
        port = settings["STORYFOREST_PORT" if name == "serve" else "STORYFOREST_MONITOR_PORT"]
        assert container["ports"] == [
            {"name": container["readinessProbe"]["httpGet"]["port"], "containerPort": int(port)}
        ]
        on_a_card = (overlay, name) == ("gpu", "analyse")
        assert (
            ("nvidia.com/gpu" in container["resources"]["limits"])
            == ("cuda" in container["image"])
            == on_a_card
        )


def test_the_rules_pass_their_own_tests():
    run("promtool", "check", "rules", DEPLOY / "prometheus" / "rules.yml")
    run("promtool", "test", "rules", DEPLOY / "prometheus" / "rules.test.yml")


@pytest.mark.parametrize("file", ["deploy/prometheus/rules.test.yml", "docs/operations.md"])
def test_every_alert_is_tested_and_in_the_runbook(file):
    named = set(re.findall(r"StoryForest[A-Z]\w+", (ROOT / file).read_text()))
    assert named == {rule["alert"] for rule in rules()}
