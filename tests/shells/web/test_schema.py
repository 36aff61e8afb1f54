import subprocess

import pytest

from storyforest.engine.engine import Engine
from storyforest.engine.stores import open_store
from tests.commands import BIN
from tests.invariants import check_forest
from tests.news import feed
from tests.serving import serving

EXAMPLES = 10  # For each route, besides the edge cases that are read off the schema.


@pytest.mark.long
def test_schemathesis_finds_no_server_error(tmp_path, pipeline, sample):
    store = open_store(str(tmp_path / "db"), "default")
    feed(Engine(store, pipeline.models), sample)
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    with serving(tmp_path / "db", pipeline=pipeline) as address:
        command = [BIN / "schemathesis", "run", f"{address}/openapi.json", "--checks", checks, "--seed", "1"]
        command += ["--max-examples", str(EXAMPLES), "--phases", "examples,coverage,fuzzing"]
        command += ["--exclude-path", "/readyz", "--request-timeout", "60"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    check_forest(store)
    store.close()
