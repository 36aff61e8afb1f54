from urllib.parse import quote

import pytest
import trustme

from storyforest.domain.errors import StoreError
from storyforest.store import safe_address
from storyforest.store.contract import Commit, Head, StoreAway
from tests.services import free_port
from tests.stores import opened

PASSWORD = "hunter2/#?@"


def refusal(url):
    with pytest.raises(StoreError) as raised:
        opened(url)
    assert "hunter" not in str(raised.value) and not isinstance(raised.value, StoreAway)
    return str(raised.value)


def test_a_password_comes_from_the_address_or_a_variable(own_redis, monkeypatch):
    url, client = own_redis
    client.config_set("requirepass", PASSWORD)
    assert "refuses the user or the password" in refusal(url)
    assert "refuses the user or the password" in refusal(url.replace("//", "//:hunter3@"))
    assert "Percent-encode" in refusal(url.replace("//", f"//:{PASSWORD}@"))
    with opened(url.replace("//", f"//:{quote(PASSWORD, safe='')}@")) as store:
        assert store.address == url
    monkeypatch.setenv("STORYFOREST_STORE_PASSWORD", PASSWORD)
    with opened(url) as store:
        assert store.head() == Head()


def test_tls_verifies_the_server_and_can_show_a_certificate(own_redis, tmp_path):
    authority, port = trustme.CA(), free_port()
    authority.cert_pem.write_to_path(ca := str(tmp_path / "ca.pem"))
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(
        own := str(tmp_path / "own.pem")
    )
    settings = ["tls-cert-file", own, "tls-key-file", own, "tls-ca-cert-file", ca, "tls-port", port]
    own_redis[1].execute_command("CONFIG SET", *settings)
    url, shown = f"rediss://127.0.0.1:{port}", f"ssl_certfile={own}&ssl_ca_certs={ca}"
    assert "ssl_ca_certs=FILE" in refusal(url)
    assert "is not trusted" in refusal(f"rediss://localhost:{port}?{shown}")
    assert "cannot be read" in refusal(f"{url}?ssl_ca_certs={tmp_path}/absent.pem")
    with opened(f"{url}?{shown}") as store:
        assert store.commit(Commit(Head(), changes=[b"one"])) == store.head()


@pytest.mark.parametrize("end", ["/news", "?no_such_option=1", "?socket_timeout=soon"])
def test_a_mistaken_address_is_refused(redis_url, end):
    assert "not of the form" in refusal(redis_url + end)


@pytest.mark.parametrize(
    "location",
    [
        "redis://me:hunter2@cache:6379/1",
        "redis://:hu/nt?er#2@cache",
        "redis://cache?password=hunter2",
        "redis://cache?password=a@hunter2",
        "unix://:hunter2@/run/redis.sock",
    ],
)
def test_an_address_for_logs_has_no_password(location):
    assert "hu" not in safe_address(location) and "er#2" not in safe_address(location)


def test_a_redis_that_may_lose_data_is_warned_of_even_without_config(own_redis):
    url, client = own_redis
    client.execute_command("ACL SETUSER worker on >secret ~storyforest:* +@all -@admin")
    with opened(url) as store, opened(url.replace("//", "//worker:secret@")) as limited:
        assert store.warnings() == limited.warnings() == []
        client.config_set("appendfsync", "everysec")
        assert ["appendfsync everysec" in warning for warning in store.warnings()] == [True]
        client.config_set("appendonly", "no", "maxmemory-policy", "allkeys-lru")
        evicts, forgets = limited.warnings()
        assert "evicts" in evicts and "no append-only file" in forgets
        client.execute_command("ACL SETUSER worker -info")
        assert ["forbids INFO" in warning for warning in limited.warnings()] == [True]


@pytest.mark.parametrize("command", ["xadd", "hincrby"])
def test_a_command_that_is_forbidden_refuses_the_whole_commit(own_redis, command):
    url, client = own_redis
    client.execute_command(f"ACL SETUSER worker on >secret ~storyforest:* +@all -{command}")
    with opened(url.replace("//", "//worker:secret@")) as store:
        with pytest.raises(StoreError, match="permissions"):
            store.commit(Commit(Head(), {"kind": {"a": b"1"}, "links": {"a": b"1"}}, changes=[b"one"]))
        assert (store.head(), store.get("kind", ["a"])) == (Head(), [None])
