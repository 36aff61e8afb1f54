"""Running the commands. A process takes seconds to start, so most tests run them in their own."""

import io
import json
import logging
import os
import subprocess
import sys
from contextlib import chdir, contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from unittest.mock import patch

from typer.testing import CliRunner

from storyforest.shells.cli import app_for, main

BIN = Path(sys.executable).parent


def storyforest(*arguments, status=0, **options):
    """Run a command in a new process, for a test of imports, signals or pipes, or for a benchmark."""
    done = subprocess.run(
        [BIN / "storyforest", *map(str, arguments)], capture_output=True, encoding="utf-8", **options
    )
    assert done.returncode == status and "Traceback" not in done.stderr, done.stderr
    return done


def invoke(*arguments, status=0, cwd=".", env=None):
    """Run a command in this process, through the same entry point. `env` adds to the variables."""
    with (
        chdir(cwd),
        patch.dict(os.environ, env or {}),
        patch.object(sys, "argv", ["storyforest", *map(str, arguments)]),
        patch.object(logging.root, "handlers", []),  # A command sets up its own.
        redirect_stdout(io.StringIO()) as stdout,
        redirect_stderr(io.StringIO()) as stderr,
    ):
        code = 0
        try:
            main()
        except SystemExit as end:
            code = end.code or 0
    assert code == status and "Traceback" not in stderr.getvalue(), stderr.getvalue()
    return subprocess.CompletedProcess(arguments, status, stdout.getvalue(), stderr.getvalue())


def command(*arguments, status=0):
    """Like `invoke`, but it gives stdout alone, and the product's errors are raised and not printed."""
    words = list(map(str, arguments))
    done = CliRunner().invoke(app_for(words), words, catch_exceptions=False)
    assert done.exit_code == status, done.output
    return done.stdout


def exported(what, store, *arguments):
    lines = invoke("export", what, "--store", store, *arguments).stdout.split("\n")
    return [json.loads(line) for line in lines if line]


@contextmanager
def worker(*arguments):
    with subprocess.Popen([BIN / "storyforest-worker", *arguments]) as process:
        try:
            yield process
        finally:
            process.kill()
