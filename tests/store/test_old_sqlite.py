"""The default store on the oldest SQLite that it supports, which tests/services/install.sh fetches."""

import os
import subprocess
import sys

from tests.data import ROOT
from tests.news import SAMPLE
from tests.requirements import unavailable
from tests.stores import kept

LIBRARY = ROOT / ".services" / "old-sqlite" / "lib" / "libsqlite3.so.0"

# Python was built for a later SQLite, so it names functions that this one lacks. They are never called.
SCRIPT = """
import os, sys
sys.setdlopenflags(os.RTLD_LAZY)
import sqlite3
assert sqlite3.sqlite_version == "3.34.0", sqlite3.sqlite_version
from tests.commands import command

command("ingest", "sample.jsonl", "--profile", "fast")
assert "Harrowmere" in command("stories", "dam")
command("backup", "backup.db")
command("restore", "backup.db", "--replace")
command("restore", "format-1.db")
print(command("check"))
"""


def test_the_commands_work_on_sqlite_3_34(tmp_path):
    if not LIBRARY.exists():
        unavailable("SQLite 3.34 is not installed; `make servers` fetches it with micromamba")
    (tmp_path / LIBRARY.name).symlink_to(LIBRARY)
    (tmp_path / "format-1.db").write_bytes(kept(1, "sqlite"))
    (tmp_path / "sample.jsonl").write_bytes(b"\n".join(SAMPLE.read_bytes().splitlines()[:10]))
    environment = os.environ | {"LD_LIBRARY_PATH": str(tmp_path), "PYTHONPATH": os.pathsep.join(sys.path)}
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert done.stdout.count(": sound") == 4, done.stderr
