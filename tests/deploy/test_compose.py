"""Articles go through the compose services, and a real Prometheus watches. Grafana alone is not run."""

import json
import re
import secrets
from contextlib import closing, suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

import httpx
import pytest
import redis

from storyforest.shells.kafka.admin import Admin
from storyforest.shells.kafka.settings import Kafka, KafkaRefused
from tests.deploy.processes import Stack
from tests.deploy.tools import DEPLOY, compose, rules
from tests.news import DAM, DAM_AGAIN, VOTE

TOKENS = {f"STORYFOREST_{name}_TOKEN": secrets.token_hex(16) for name in ("READ", "WRITE")}


def queries():
    dashboard = json.loads((DEPLOY / "grafana" / "dashboards" / "storyforest.json").read_text())
    return [
        target["expr"].replace("$__rate_interval", "1m")
        for panel in dashboard["panels"]
        for target in panel["targets"]
    ]


def ask(stack, query):
    with suppress(httpx.TransportError):
        url = f"http://{stack.address('prometheus', 9090)}/api/v1/query"
        answer = httpx.get(url, params={"query": query}, verify=False)  # No certificates to load.
        if answer.status_code != 503:
            return answer.raise_for_status().json()["data"]["result"]
    return []


def redis_of(stack, password=None):
    return redis.Redis.from_url(f"redis://{stack.address('redis', 6379)}", password=password)


def test_passwords_are_made_once_and_differ_between_deployments(tmp_path):
    def passwords(folder):
        folder.mkdir(exist_ok=True)
        with Stack(composed, folder) as stack:
            stack.start("secrets")
            return [stack.secret(name) for name in ("redis", "kafka", "grafana")]

    composed = compose()
    first, again, other = (passwords(tmp_path / name) for name in ("one", "one", "other"))
    assert first == again and len({*first, *other}) == 6 and min(map(len, first)) >= 32


@pytest.mark.parametrize("own", ["", 'my "own" \\ pass\'word #é'])
def test_redis_that_ran_without_a_password_gets_one_and_keeps_its_data(redis_installed, tmp_path, own):
    composed, before = compose(STORYFOREST_STORE_PASSWORD=own), compose()
    before["redis"]["command"] = before["redis"]["command"][:-2]
    before["redis"]["healthcheck"]["test"] = ["CMD", "redis-cli", "-u", "redis://127.0.0.1:6379", "ping"]
    with Stack(before, tmp_path) as stack:
        stack.start("redis")
        stack.wait_for(partial(stack.is_healthy, "redis"))
        redis_of(stack).set("kept", "yes")
    with Stack(composed, tmp_path) as stack:
        stack.start("secrets")
        stack.start("redis")
        stack.wait_for(partial(stack.is_healthy, "redis"))
        assert redis_of(stack, own or stack.secret("redis")).get("kept") == b"yes"
        with pytest.raises(redis.AuthenticationError):
            redis_of(stack).get("kept")


@pytest.mark.long
@pytest.mark.usefixtures("encoder", "kafka_installed", "redis_installed")
def test_the_services_work_together_and_every_metric_exists(tmp_path):
    with Stack(compose(**TOKENS, STORYFOREST_KEEP_DAYS="30"), tmp_path) as stack:
        stack.start("secrets")
        for together in (("kafka", "redis"), ("analyse", "cluster", "enrich", "api")):
            for name in together:
                stack.start(name)
            for name in together:
                stack.wait_for(partial(stack.is_healthy, name))
        stack.start("prometheus")
        stack.wait_for(lambda: len(ask(stack, "up == 1")) == 4)

        for port in (9092, 19092):
            broker = Kafka(
                stack.address("kafka", port), username="storyforest", password=stack.secret("kafka")
            )
            with closing(Admin(broker)) as admin:
                assert admin.partitions(broker.articles_topic)
            with closing(Admin(replace(broker, password="wrong"))) as admin, pytest.raises(KafkaRefused):
                admin.partitions(broker.articles_topic)

        token = {"Authorization": f"Bearer {TOKENS['STORYFOREST_WRITE_TOKEN']}"}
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
        hidden = [*TOKENS.values(), stack.secret("redis"), stack.secret("kafka")]
        for name in ("analyse", "cluster", "enrich", "api"):
            lines = stack.log(name).splitlines()
            assert lines and all(json.loads(line) for line in lines)
            assert not any(secret in line for line in lines for secret in hidden)
