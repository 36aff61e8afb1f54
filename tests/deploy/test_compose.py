"""Articles go through the compose services, and a real Prometheus watches. Grafana alone is not run."""

import json
import re
import secrets
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial

import httpx
import pytest

from tests.deploy.processes import Stack
from tests.deploy.tools import DEPLOY, compose, rules
from tests.news import DAM, DAM_AGAIN, VOTE

SECRETS = {
    f"STORYFOREST_{name}": secrets.token_hex(16) for name in ("STORE_PASSWORD", "READ_TOKEN", "WRITE_TOKEN")
}


def queries():
    dashboard = json.loads((DEPLOY / "grafana" / "dashboards" / "storyforest.json").read_text())
    return [
        target["expr"].replace("$__rate_interval", "1m")
        for panel in dashboard["panels"]
        for target in panel["targets"]
    ]


def ask(stack, query):
    with suppress(httpx.TransportError):
        answer = httpx.get(
            f"http://{stack.address('prometheus', 9090)}/api/v1/query", params={"query": query}
        )
        if answer.status_code != 503:
            return answer.raise_for_status().json()["data"]["result"]
    return []


def test_redis_is_healthy_without_a_password(tmp_path):
    with Stack(compose(), tmp_path) as stack:
        stack.start("redis")
        assert stack.wait_for(partial(stack.is_healthy, "redis"))


@pytest.mark.usefixtures("pipeline")
def test_the_services_work_together_and_every_metric_exists(tmp_path):
    with Stack(compose(**SECRETS, STORYFOREST_KEEP_DAYS="30"), tmp_path) as stack:
        for together in (("kafka", "redis"), ("analyse", "cluster", "enrich", "api")):
            for name in together:
                stack.start(name)
            for name in together:
                stack.wait_for(partial(stack.is_healthy, name))
        stack.start("prometheus")
        stack.wait_for(lambda: len(ask(stack, "up == 1")) == 4)

        token = {"Authorization": f"Bearer {SECRETS['STORYFOREST_WRITE_TOKEN']}"}
        with httpx.Client(
            base_url=f"http://{stack.address('api', 8000)}/v1", headers=token, timeout=60
        ) as api:
            today = {"published_at": datetime.now(UTC).isoformat()}
            articles = [article | today for article in (DAM, DAM_AGAIN, VOTE)]
            assert api.post("/articles", json=articles, headers={"Authorization": ""}).status_code == 401
            assert api.post("/articles", json=articles).status_code == 202
            stack.wait_for(lambda: all(api.get(f"/articles/{it['id']}").is_success for it in articles))
            stack.wait_for(lambda: all(it["summary"] for it in api.get("/events").json()["items"]))

        # A panel must show something. A rule is silent, but each series that it selects must be there.
        selectors = re.findall(r"storyforest_\w+(?:\{.*?\})?", " ".join(rule["expr"] for rule in rules()))
        missing = {*queries(), *selectors}

        def all_exist():
            missing.difference_update([query for query in missing if ask(stack, query)])
            print("Still missing:", missing)
            return not missing

        stack.wait_for(all_exist)
        stack.wait_for(lambda: not ask(stack, "ALERTS"))

        assert [stack.stop(name) for name in ("analyse", "cluster", "enrich")] == [0, 0, 0]
        for name in ("analyse", "cluster", "enrich", "api"):
            lines = stack.log(name).splitlines()
            assert lines and all(json.loads(line) for line in lines)
            assert not any(secret in line for line in lines for secret in SECRETS.values())
