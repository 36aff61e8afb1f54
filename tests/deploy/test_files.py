"""What can be checked without a container engine or a cluster."""

import re

import pytest
import typer
import yaml

from storyforest.cli import app
from storyforest_workers.cli import app as workers
from tests.deploy.tools import DEPLOY, ROOT, compose, rules, run

GPU = DEPLOY / "docker-compose.gpu.yml"


def variables_read_by(command):
    program, name = command
    options = typer.main.get_command({"storyforest": app, "storyforest-worker": workers}[program])
    return {option.envvar for option in options.commands[name].params} | {"STORYFOREST_STORE_PASSWORD"}


def test_the_compose_files_fit_their_schema():
    run("check-jsonschema", "--builtin-schema", "vendor.compose-spec", ROOT / "docker-compose.yml", GPU)


@pytest.mark.parametrize("overrides", [(), (GPU,)])
def test_services_are_checked_kept_and_on_loopback(overrides):
    services = compose(*overrides)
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
