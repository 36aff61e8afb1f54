"""The programs that check and run the deployment files."""

import json
import os
import shutil
import subprocess

import yaml

from tests.commands import BIN
from tests.data import ROOT
from tests.requirements import unavailable

DEPLOY = ROOT / "deploy"
PATH = os.pathsep.join([str(BIN), str(ROOT / ".services" / "tools" / "bin"), os.environ["PATH"]])


def tool(name):
    return shutil.which(name, path=PATH) or unavailable(
        f"{name} is not installed; `make servers` installs it"
    )


def run(name, *arguments, **options):
    done = subprocess.run([tool(name), *arguments], capture_output=True, text=True, cwd=ROOT, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def compose(*overrides, **variables):
    """The services as Compose resolves them, with these variables and no others."""
    files = [f"--file={file}" for file in (ROOT / "docker-compose.yml", *overrides)]
    resolved = run(
        "docker-compose", *files, f"--env-file={os.devnull}", "config", "--format=json", env=variables
    )
    return json.loads(resolved.replace("$$", "$"))["services"]


def rules():
    return yaml.safe_load((DEPLOY / "prometheus" / "rules.yml").read_text())["groups"][0]["rules"]
