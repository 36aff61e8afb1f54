"""Running the commands as a user does, each in a process of its own."""

import json
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

BIN = Path(sys.executable).parent


def storyforest(*arguments, status=0, **options):
    done = subprocess.run(
        [BIN / "storyforest", *map(str, arguments)], capture_output=True, encoding="utf-8", **options
    )
    assert done.returncode == status and "Traceback" not in done.stderr, done.stderr
    return done


def exported(what, store, *arguments):
    lines = storyforest("export", what, "--store", store, *arguments).stdout.split("\n")
    return [json.loads(line) for line in lines if line]


@contextmanager
def worker(*arguments):
    with subprocess.Popen([BIN / "storyforest-worker", *arguments]) as process:
        try:
            yield process
        finally:
            process.kill()
